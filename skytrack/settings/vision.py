"""What to look for, and how to keep hold of it between detections."""

from typing import Literal

from pydantic import Field

from skytrack.settings.section import Section
from skytrack.subjects import Label


class SubjectSettings(Section):
    label: Label = Field("drone", alias="class")
    """The kind of subject."""
    size_m: float | None = Field(None, ge=0.05, le=100)
    """Its real span if it flies, or else its height. Unset, the aircraft stands farther off."""
    size_tolerance: float = Field(0.35, ge=0.1, le=0.8)
    """How wrong `size_m` may be, as a share of it. Lower it only for a measured subject."""


class TrackerSettings(Section):
    kind: Literal["auto", "nanotrack", "vittrack", "dsst", "patch_colour", "own"] = "auto"
    """The tracker that bridges detections. `auto` is the best one whose weights are there."""
    preset: Literal["default", "cta_kalman", "detector", "cta", "kalman", "lstm"] = "default"
    """A published way to join detector, tracker and predictor. See docs/methods.md."""
    predictor: Literal["kalman", "lstm"] = "kalman"
    """What predicts the subject's path in the image."""
    mask: bool = False
    """Outline the subject, and draw its box round that outline."""
    budget_mpx_per_s: float = Field(1.5, ge=0.1, le=1000)
    """Millions of pixels a second for the detector. The aerial network's count a third."""

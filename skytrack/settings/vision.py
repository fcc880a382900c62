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


class TrackerSettings(Section):
    kind: Literal["dsst"] = "dsst"
    """The tracker that bridges detections."""

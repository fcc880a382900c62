"""Which networks find objects, and what runs them."""

from typing import Literal

from pydantic import Field

from skytrack.settings.section import Section


class DetectorSettings(Section):
    runtime: Literal["cpu"] = "cpu"
    """What runs the detector."""
    threads: int = Field(1, ge=1, le=64)
    """Threads for each network."""
    delay_s: float = Field(0.0, ge=0, le=2)
    """How late `track` and lockstep `sim` deliver a detection, to mimic a slower board."""

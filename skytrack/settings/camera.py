"""Where frames come from, and how the camera sits on the aircraft."""

from pydantic import Field

from skytrack.settings.section import Section


class CameraSettings(Section):
    source: str = "/dev/video0"
    """A V4L2 device, a video file, an rtsp:// or rtp:// address, or `cmd:` and a command."""
    hfov_deg: float = Field(90.0, ge=5, le=170)
    """The horizontal field of view."""
    tilt_deg: float = Field(15.0, ge=-45, le=90)
    """How far a fixed camera looks below the aircraft's nose."""
    delay_s: float = Field(0.1, ge=0, le=1)
    """From exposure to the frame's arrival."""

"""Where frames come from, and how the camera sits on the aircraft."""

import math

from pydantic import Field

from skytrack.geometry import Quaternion, from_euler
from skytrack.settings.section import Section, UserPath


class CameraSettings(Section):
    source: str = "/dev/video0"
    """A V4L2 device, a video file, an rtsp:// or rtp:// address, or `cmd:` and a command."""
    mode: str = Field("1280x720@30", pattern=r"^[1-9]\d{1,3}x[1-9]\d{1,3}@[1-9]\d{0,2}$")
    """The size and rate asked of a V4L2 device."""
    hfov_deg: float = Field(90.0, ge=5, le=170)
    """The horizontal field of view, where there is no calibration."""
    calibration: UserPath | None = None
    """A lens file from `skytrack calibrate lens`, OpenCV or ROS."""
    tilt_deg: float = Field(15.0, ge=-45, le=90)
    """How far a fixed camera looks below the aircraft's nose."""
    pan_deg: float = Field(0.0, ge=-45, le=45)
    """How far it looks to the right of the nose."""
    roll_deg: float = Field(0.0, ge=-45, le=45)
    """How far its right side is turned down."""
    delay_s: float = Field(0.1, ge=0, le=1)
    """From exposure to the frame's arrival."""
    stereo_baseline_m: float | None = Field(None, ge=0.03, le=2)
    """For a rectified side-by-side stereo camera: the distance between its lenses."""

    @property
    def mount(self) -> Quaternion:
        """Turns a fixed camera's frame into the aircraft's."""
        return from_euler(*map(math.radians, (self.roll_deg, -self.tilt_deg, self.pan_deg)))

"""The lens that the settings describe."""

from skytrack.geometry import Lens
from skytrack.settings.camera import CameraSettings


def lens_for(settings: CameraSettings, width: int, height: int) -> Lens:
    return Lens.from_hfov(width, height, settings.hfov_deg)

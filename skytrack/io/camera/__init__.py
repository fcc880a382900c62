"""Live cameras."""

from skytrack.io.camera.lens import lens_for
from skytrack.io.camera.reader import Camera, CameraStatus

__all__ = ["Camera", "CameraStatus", "lens_for"]

"""Live cameras."""

from skytrack.io.camera.lens import lens_for
from skytrack.io.camera.reader import Camera, CameraStatus, Shot

__all__ = ["Camera", "CameraStatus", "Shot", "lens_for"]

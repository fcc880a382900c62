"""How the camera's own movement shifted the image from one frame to the next."""

import cv2
import numpy as np

from skytrack.geometry import Array, Image, Lens, Pose

FLOW_WIDTH_PX = 256
MIN_POINTS = 8


def _projection(lens: Lens) -> Array:
    """Turns forward-right-down rays into homogeneous pixels."""
    return lens.matrix[:, (2, 0, 1)]


def motion_between(before: Pose, after: Pose) -> Array:
    """The homography of far things, which only turning and zooming move."""
    turn = after.matrix.T @ before.matrix
    return np.asarray(_projection(after.lens) @ turn @ np.linalg.inv(_projection(before.lens)))


class CameraMotion:
    """From the pose where there is one, or else from sparse optical flow."""

    def __init__(self) -> None:
        self._pose: Pose | None = None
        self._grey: Image | None = None

    def step(self, small: Image, width_px: int, pose: Pose | None) -> Array:
        """`small` is the thumbnail of a frame that is `width_px` wide."""
        before, self._pose = self._pose, pose
        if pose:
            self._grey = None
            return motion_between(before, pose) if before else np.eye(3)
        zoom = FLOW_WIDTH_PX / max(small.shape)
        size = max(round(small.shape[1] * zoom), 1), max(round(small.shape[0] * zoom), 1)
        grey = cv2.resize(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), size)
        earlier, self._grey = self._grey, np.asarray(grey, np.uint8)
        motion = np.eye(3)
        if earlier is not None and earlier.shape == grey.shape:
            motion[:2] = _flow(earlier, self._grey)
            motion[:2, 2] *= width_px / size[0]
        return motion


def _flow(before: Image, after: Image) -> Array:
    """The 2×3 similarity that most of the picture agrees on; none where it is blank."""
    height, width = before.shape
    grid = np.mgrid[0.08:0.92:7j, 0.08:0.92:6j].reshape(2, -1).T * (width, height)
    points = grid.astype(np.float32)
    criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03
    found, valid, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(16, 16), maxLevel=2, criteria=criteria,
        minEigThreshold=1e-3,
    )  # fmt: skip
    kept = valid[:, 0] > 0
    if kept.sum() >= MIN_POINTS:
        fit, agree = cv2.estimateAffinePartial2D(
            points[kept], found[kept], ransacReprojThreshold=0.7, maxIters=50, refineIters=2
        )
        if fit is not None and agree.sum() >= MIN_POINTS:
            return np.asarray(fit, dtype=float)
    return np.eye(2, 3)

"""Range to the lock from a rectified side-by-side stereo camera."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from skytrack.geometry import Box, Image, Lens, norm
from skytrack.messages.vision import Frame, Scene

NEAREST_M = 1.5
LEAST_DISPARITY_PX = 3.0  # below this, a tenth of a pixel is more than 3% of the range
LEAST_MATCH = 0.7


def seen_in_stereo(
    frame: Frame, baseline_m: float | None, see: Callable[[Frame], Scene]
) -> tuple[Frame, Scene]:
    """Gives `see` the left picture, or with no baseline the whole frame. Returns what it saw."""
    if not baseline_m:
        return frame, see(frame)
    width = frame.image.shape[1] // 2
    left = replace(frame, image=np.ascontiguousarray(frame.image[:, :width]))
    scene = see(left)
    if not (scene.pose and scene.lock and scene.lock.source != "kalman"):
        return left, scene
    right = frame.image[:, width : 2 * width]
    range_m = stereo_range_m(left.image, right, scene.lock.box, scene.pose.lens, baseline_m)
    return left, replace(scene, stereo_range_m=range_m)


def stereo_range_m(
    left: Image, right: Image, box: Box, lens: Lens, baseline_m: float
) -> float | None:
    """None where the match is poor or the subject is too far off."""
    # The middle of the box, since its corners show the background.
    core = Box.around(*box.centre, box.w * 0.8, box.h * 0.8)
    x, y, w, h = map(round, core.intersection(Box(0, 0, lens.width, lens.height)))
    reach = min(round(lens.fx * baseline_m / NEAREST_M), x)
    if min(w, h, reach) < 4:
        return None
    strip, patch = right[y : y + h, x - reach : x + w], left[y : y + h, x : x + w]
    scores = cv2.matchTemplate(strip, patch, cv2.TM_CCOEFF_NORMED)[0]
    best = int(scores.argmax())
    if scores[best] < LEAST_MATCH or not 0 < best < len(scores) - 1:
        return None
    before, peak, after = scores[best - 1 : best + 2].tolist()
    disparity_px = reach - best - (before - after) / (2 * (before - 2 * peak + after))
    if disparity_px < LEAST_DISPARITY_PX:
        return None
    return float(lens.fx * baseline_m / disparity_px * norm(lens.rays([box.centre])[0]))

"""Tells a live picture from a late, black or repeated one."""

import math

import numpy as np

from skytrack.geometry import Image

# Covers a camera that stamps 29.97 frames a second as 30, and any crystal's error.
DRIFT = 0.002
BLACK_LEVEL = 24


class LagMeter:
    """How much later a frame arrived than the promptest one did, by the stream's timestamps.

    Delay that every frame shares cannot be seen this way; `camera.delay_s` stands for it.
    """

    def __init__(self) -> None:
        self._offset_s = math.inf
        self._stamp_s = math.inf

    def lag_s(self, stamp_s: float, arrived_s: float) -> float | None:
        """None while a backlog drains, because the age of its frames is not known."""
        step_s, self._stamp_s = stamp_s - self._stamp_s, stamp_s
        offset_s = arrived_s - stamp_s
        if step_s < 0:
            self._offset_s = offset_s
            return None
        gained_s = self._offset_s - offset_s
        self._offset_s = min(self._offset_s + DRIFT * step_s, offset_s)
        return None if gained_s > 0.2 * step_s else offset_s - self._offset_s


def picture_fault(image: Image, previous: Image | None) -> str:
    """Why `image` shows nothing new, or an empty text."""
    # A sparse grid settles almost every frame; a small subject can hide between its points.
    grid = np.s_[::24, ::24]
    if image[grid].max() < BLACK_LEVEL and image.max() < 2 * BLACK_LEVEL:
        return "the picture is black"
    if (
        previous is not None
        and np.array_equal(image[grid], previous[grid])
        and np.array_equal(image, previous)
    ):
        return "the picture is frozen"
    return ""

"""How the subject's tight box, as the detector draws it, lies to the tracker's."""

import math
from dataclasses import dataclass

import numpy as np

from skytrack.geometry import Box


@dataclass(frozen=True, slots=True)
class BoxOffsetTuning:
    time_constant_s: float = 0.2
    freshly_drawn_s: float = 0.3  # a detection this soon shows how the operator framed it
    framing_kept: float = 0.6  # the rest may be only the pose that the subject had then


TUNING = BoxOffsetTuning()


class BoxOffsetFilter:
    """A tracker's box is smooth but drifts; a detection's is noisy but true. This joins them.

    Only their difference is filtered, so a real change of size comes through with no lag.
    """

    def __init__(self, drawn_s: float = -math.inf) -> None:
        """`drawn_s` is when the operator drew the box, if that framing is to be kept."""
        self._drawn_s, self._framing = drawn_s, np.ones(2)
        self._offset = np.zeros(4)
        self._at_s = -math.inf

    def update(self, tracked: Box, detected: Box, now_s: float) -> None:
        shift = np.subtract(detected.centre, tracked.centre) / tracked[2:]
        offset = np.concatenate((shift, np.log(np.divide(detected[2:], tracked[2:]))))
        if now_s - self._drawn_s < TUNING.freshly_drawn_s:
            self._drawn_s = -math.inf
            self._framing = np.exp(-TUNING.framing_kept * offset[2:].clip(-0.6, 0.6))
        gain = min(1 - math.exp((self._at_s - now_s) / TUNING.time_constant_s), 0.6)
        self._offset += gain * (offset - self._offset)
        self._at_s = now_s

    def tight(self, tracked: Box) -> Box:
        right, down, wider, taller = self._offset.tolist()
        x, y = tracked.centre
        size = tracked.w * math.exp(wider), tracked.h * math.exp(taller)
        return Box.around(x + right * tracked.w, y + down * tracked.h, *size)

    def loose(self, detected: Box) -> Box:
        wider, taller = np.exp(self._offset[2:]).tolist()
        return Box.around(*detected.centre, detected.w / wider, detected.h / taller)

    def framed(self, detected: Box) -> Box:
        """As the operator would have drawn it."""
        return Box.around(*detected.centre, *(self._framing * detected[2:]).tolist())

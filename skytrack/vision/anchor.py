"""What detections say of the subject: its class, and how its tight box lies to the tracker's."""

import math
from collections import deque

import numpy as np

from skytrack.geometry import Box
from skytrack.messages.vision import Detection
from skytrack.subjects import Label

FOLLOW_S = 0.2
FRESHLY_DRAWN_S = 0.3
FRAMING_KEPT = 0.6  # the rest may be only the pose that the subject had then
VOTES, CONFIRMING_VOTES = 20, 8


class Anchor:
    """A tracker's box is smooth but drifts; a detection's is noisy but true. This joins them.

    Only their difference is filtered, so a real change of size comes through with no lag.
    """

    def __init__(self, drawn_s: float = -math.inf) -> None:
        """`drawn_s` is when the operator drew the box, if that framing is to be kept."""
        self._drawn_s, self._framing = drawn_s, np.ones(2)
        self._offset = np.zeros(4)
        self._at_s = -math.inf
        self._votes: deque[Label] = deque(maxlen=VOTES)

    @property
    def label(self) -> Label | None:
        """The class that nearly all recent detections agree on."""
        needed = max(CONFIRMING_VOTES, 0.8 * len(self._votes))
        return next((each for each in set(self._votes) if self._votes.count(each) >= needed), None)

    def vote(self, detection: Detection) -> None:
        self._votes.append(detection.label)

    def update(self, tracked: Box, detected: Box, now_s: float) -> None:
        shift = np.subtract(detected.centre, tracked.centre) / tracked[2:]
        offset = np.concatenate((shift, np.log(np.divide(detected[2:], tracked[2:]))))
        if now_s - self._drawn_s < FRESHLY_DRAWN_S:
            self._drawn_s = -math.inf
            self._framing = np.exp(-FRAMING_KEPT * offset[2:].clip(-0.6, 0.6))
        gain = min(1 - math.exp((self._at_s - now_s) / FOLLOW_S), 0.6)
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

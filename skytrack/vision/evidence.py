"""How likely each box is to be the subject, mostly from evidence other than the tracker's word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skytrack.geometry import Box
from skytrack.kalman import BoxFilter
from skytrack.messages.vision import Frame
from skytrack.vision.trackers import Floats, Match

NOISE = 0.12
W_LOOK, LOOK0, W_SCORE, W_SIZE, FAR, OUT, W_OTHER, W_DET, VAGUE = (
    12.0,
    0.2,
    3.0,
    3.0,
    4.5,
    7.0,
    6.0,
    1.5,
    1.5,
)


class Neighbour(NamedTuple):
    """An object that the detector has lately seen."""

    box: Box
    other: bool  # it has been seen apart from the subject


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    box: Box
    score: float  # the tracker's
    look: Floats
    likeness: float
    odds: float  # the log odds that it is the subject


@dataclass(frozen=True, slots=True)
class Moment:
    """What was expected in one frame, kept until the detector has answered for that frame."""

    frame: Frame
    expected: BoxFilter
    neighbours: Sequence[Neighbour]
    lost: bool = False
    sighting: Sighting | None = None


def log_odds(moment: Moment, match: Match, likeness: float, detected: bool, doubt: float) -> float:
    box, expected = match.box, moment.expected
    vague = math.log(max(expected.spread_px(NOISE) / expected.size / 0.3, 1))
    # A heavy tail, because cameras jerk and subjects dodge.
    astray = 2.5 * math.log1p(expected.sigmas(box, NOISE) ** 2 / 4) + VAGUE * vague
    resized = abs(math.log(box.w / expected.w)) + abs(math.log(box.h / expected.h))
    taken = max((box.iou(each.box) for each in moment.neighbours if each.other), default=0.0)
    detected = detected or (
        moment.lost and any(box.iou(each.box) > 0.5 for each in moment.neighbours)
    )
    return (
        W_LOOK * (likeness - LOOK0)
        + W_SCORE * (match.score - 0.9)
        - min(astray, FAR if moment.lost else OUT)
        - W_SIZE * max(resized - 0.3, 0) / (1 + vague)
        - W_OTHER * max(taken - box.iou(expected.box) / (1 + vague), 0)
        + (W_DET if detected else -doubt)
    )


DOUBT, DOUBT_MAX = 5.0, 4.0


class Agreement:
    """The doubt that grows while the detector, which used to see the subject, does not."""

    def __init__(self, now_s: float) -> None:
        self.doubt = 0.0
        self._hit_rate = 0.5
        self._checked_s = now_s

    def check(self, now_s: float, hit: bool, likeness: float) -> None:
        dt_s, self._checked_s = min(now_s - self._checked_s, 0.15), now_s
        grown = self.doubt - DOUBT * dt_s * math.log(1.05 - self._hit_rate)
        self.doubt = 0.0 if hit else min(max(grown, 0.0), DOUBT_MAX * self._hit_rate)
        # A miss on something that plainly is the subject tells against the detector instead.
        if hit or likeness > 0.6:
            self._hit_rate += (hit - self._hit_rate) * dt_s / 1.5

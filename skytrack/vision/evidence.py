"""How likely each box is to be the subject, mostly from evidence other than the tracker's word."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import mul
from typing import NamedTuple

from skytrack.geometry import Box, clamp
from skytrack.messages.vision import Frame
from skytrack.vision.course import NOISE, Course
from skytrack.vision.trackers import Floats


class Neighbour(NamedTuple):
    """An object that the detector has lately seen."""

    box: Box
    score: float
    own: bool  # its track is the subject's
    other: bool  # it has been seen apart from the subject
    mingled: bool = False  # but since then, the two may have traded tracks


class Clues(NamedTuple):
    """What speaks for or against one box. The same fields hold each clue's weight."""

    base: float
    fresh: float  # likeness, by all that has been learnt
    settled: float  # likeness without the latest looks, which a slipping lock has not spoilt
    off_colour: float
    unsure: float  # how far the tracker's score falls short
    untracked: float
    astray: float
    resized: float
    detected: float
    own: float
    other: float
    doubt: float


# Log odds, by whether the subject flies and whether it is lost. An aircraft's box holds mostly
# background, so there the detector counts for more and looks for less.
WEIGHTS = {
    (False, False): Clues(-1.2, 5.5, 4, -2, -1.5, -0.9, -1.1, -1.5, 0.5, 2.5, -2, -0.8),
    (False, True): Clues(-0.5, 5, 6, -8, -1.5, 0, -1, -1.3, 1, 3, -3, -2),
    (True, False): Clues(-1.6, 5, 3.7, 0, -1, 0, -0.9, -2, 5, 1.3, -2.5, -0.9),
    (True, True): Clues(-3.2, 3, 3, 0, -1, 0, -0.6, -0.9, 7, 1, -3, -2),
}
FARTHEST = {False: 8.0, True: 5.0}
COLOUR = 0.55
# However alike it looks, a neighbour that has kept its distance is not the subject.
SURELY = {False: 6.0, True: 1.0}


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    box: Box
    score: float | None  # the tracker's, unless only the detector found it
    look: Floats
    likenesses: tuple[float, float, float]  # fresh, settled, and of colour alone
    odds: float = 0.0  # the log odds that it is the subject

    @property
    def likeness(self) -> float:
        return (self.likenesses[0] + self.likenesses[1]) / 2


@dataclass(frozen=True, slots=True)
class Moment:
    """What was expected and found in one frame, kept until the detector has answered for it."""

    frame: Frame
    course: Course
    neighbours: Sequence[Neighbour]
    posed: bool
    lost: bool
    found: Sequence[Sighting] = ()
    sighting: Sighting | None = None
    answered: bool = False  # the neighbours are this frame's own detections


class Agreement:
    """The doubt that grows while the detector, which used to see the subject, does not."""

    def __init__(self, now_s: float) -> None:
        self.doubt, self.hit_rate = 0.0, 0.3
        self.hit_s, self._checked_s = -math.inf, now_s

    def check(self, now_s: float, hit: bool, likeness: float) -> None:
        dt_s, self._checked_s = min(now_s - self._checked_s, 0.15), now_s
        if hit:
            self.doubt, self.hit_s = 0.0, now_s
        else:
            surprise = -math.log(1 - 0.95 * self.hit_rate)
            self.doubt = min(self.doubt + 5 * dt_s * surprise, 4 * self.hit_rate)
        # A miss on something that plainly is the subject tells against the detector instead.
        if hit or likeness > 0.6:
            self.hit_rate += (hit - self.hit_rate) * dt_s / 1.5


def agreeing(a: Box, b: Box, aerial: bool) -> float:
    """From 0 to 1. People mark small aircraft loosely, so there a box inside another agrees."""
    shared = a.intersection(b).area
    if not shared:
        return 0.0
    iou = shared / (a.area + b.area - shared)
    inside = shared / min(a.area, b.area) if aerial and iou > 0.03 else 0.0
    return clamp((iou - 0.2) / 0.4, inside, 1)


def ranked(
    moment: Moment, found: Iterable[Sighting], aerial: bool, agreement: Agreement
) -> list[Sighting]:
    """With their odds, the likeliest first."""
    weights = WEIGHTS[aerial, moment.lost]
    doubt = agreement.hit_rate if moment.lost else agreement.doubt
    weighed = [
        replace(each, odds=sum(map(mul, weights, _clues(moment, each, aerial, doubt))))
        for each in found
    ]
    return sorted(weighed, key=lambda each: -each.odds)


def _clues(moment: Moment, seen: Sighting, aerial: bool, doubt: float) -> Clues:
    box, expected = seen.box, moment.course.expected
    fresh, settled, colour = seen.likenesses
    near = [(agreeing(box, each.box, aerial), each) for each in moment.neighbours]
    # Between detections, a neighbour's box is only a prediction, and empty sky may lie there.
    backing = 1.0 if moment.answered else clamp(seen.likeness / 0.25, 0, 1)
    detected = backing * max((share * each.score for share, each in near), default=0.0)
    # A heavy tail, because cameras jerk and subjects dodge. A vague prediction proves little.
    astray = 2.5 * math.log1p(expected.sigmas(box, NOISE) ** 2 / 4)
    astray += 1.5 * math.log(max(expected.spread_px(NOISE) / expected.size / 0.3, 1))
    resized = abs(math.log(box.w / expected.w)) + abs(math.log(box.h / expected.h))
    return Clues(
        base=1.0,
        fresh=fresh,
        settled=settled,
        off_colour=max(COLOUR - colour, 0),
        unsure=0.0 if seen.score is None else 1 - seen.score,
        untracked=seen.score is None,
        astray=min(astray, FARTHEST[moment.lost]),
        resized=max(resized - 0.3, 0),
        detected=detected,
        own=backing * max((share for share, each in near if each.own), default=0.0),
        other=max((share * SURELY[each.mingled] for share, each in near if each.other), default=0),
        doubt=doubt * (1 - detected),
    )

"""How Vision errs, as `benchmarks/vision_errors.py` measured it."""

import math
from collections import Counter
from dataclasses import dataclass
from random import Random

import numpy as np

from skytrack.geometry import Box
from skytrack.messages.vision import Candidate
from skytrack.subjects import Label
from skytrack.vision.detection.scheduler import PEOPLE_EVERY_S
from skytrack_sim.world import Drift

PROOF_S = 1.0  # for a drone to be shown to fly, once skytrack has control
MERGE_CHANCE = 0.22  # that the lock's box takes in someone who overlaps the subject
FOUND = (15.0, 25.0, 35.0, 45.0), (0.01, 0.09, 0.43, 0.62)  # by a bystander's height at 1280 px
FALSE_PEOPLE_PER_S, FALSE_FOR_S, FALSE_CONFIRMED = 0.54 / 60, 2.1, 0.5
# These three are assumed.
FALSE_HEIGHTS = 0.03, 0.4  # as a share of the picture's width; a near tree gives the largest
HELD = (4.0, 5.0, 8.0), (0.0, 0.8, 0.97)  # the share of frames, by the box's longer side
WANDER = 0.02  # of a box's place and size, as a share of its size


@dataclass(frozen=True)
class Slip:
    """A spell in which a box is too small or too large."""

    per_minute: float
    for_s: float
    size: float  # as a share of the true one


@dataclass(frozen=True)
class Profile:
    slips: tuple[Slip, ...]
    fit_sigma: float = 0.0  # of a drawn box that no detector corrects


DETECTED = Profile((Slip(0.48, 0.2, 0.75), Slip(0.96, 0.6, 1.43)))
TRACKED = Profile((Slip(1.31, 3.3, 1.46),), fit_sigma=0.021)
DRONE = Profile((Slip(5.9, 0.5, 0.73), Slip(10.0, 0.3, 1.3)))


def held_chance(box: Box) -> float:
    return float(np.interp(max(box.w, box.h), *HELD))


class BoxErrors:
    """Those of one lock."""

    def __init__(self, profile: Profile, random: Random) -> None:
        self._profile, self._random = profile, random
        self._bias = random.gauss(0, profile.fit_sigma)
        self._drifts = [Drift(random, WANDER, 1.0) for _ in range(3)]
        self._slip_size, self._slip_left_s = 1.0, 0.0

    def step(self, step_s: float, cluttered: bool) -> None:
        """Against the sky, a box does not slip."""
        for drift in self._drifts:
            drift.step(step_s)
        self._slip_left_s -= step_s
        for slip in self._profile.slips if cluttered else ():
            if self._random.random() < slip.per_minute / 60 * step_s:
                self._slip_size = slip.size
                self._slip_left_s = self._random.expovariate(1 / slip.for_s)

    def applied(self, box: Box) -> Box:
        across, down, wander = (drift.value for drift in self._drifts)
        (x, y), scale = box.centre, math.exp(self._bias + wander)
        box = Box.around(x + across * box.w, y + down * box.h, box.w * scale, box.h * scale)
        size = self._slip_size if self._slip_left_s > 0 else 1.0
        return box._replace(w=box.w * size, h=box.h * size)


class PeopleDetector:
    """The look round the whole frame. It misses those who are far, and sees some who are not."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._looked_s = self._false_until_s = -math.inf
        self._hits: Counter[int] = Counter()
        self._false = Candidate(1000, Box(0, 0, 0, 0), "person", 0.0)

    def is_due(self, now_s: float) -> bool:
        return now_s - self._looked_s >= PEOPLE_EVERY_S

    def look(
        self, now_s: float, shown: list[tuple[int, Label, Box]], size: tuple[int, int]
    ) -> list[Candidate]:
        random, self._looked_s = self._random, now_s
        found = [
            (number, label, box)
            for number, label, box in shown
            if random.random() < np.interp(box.h * 1280 / size[0], *FOUND)
        ]
        self._hits.update(number for number, _, _ in found)
        if now_s > self._false_until_s and random.random() < FALSE_PEOPLE_PER_S * PEOPLE_EVERY_S:
            self._false_until_s = now_s + random.expovariate(1 / FALSE_FOR_S)
            h = size[0] * math.exp(random.uniform(*map(math.log, FALSE_HEIGHTS)))
            box = Box.around(random.uniform(0, size[0]), random.uniform(0, size[1]), 0.4 * h, h)
            sure = random.random() < FALSE_CONFIRMED
            box = box.intersection(Box(0, 0, *size))
            self._false = Candidate(self._false.id + 1, box, "person", 0.6 if sure else 0.38, sure)
        real = [Candidate(n + 10, box, label, 0.8, self._hits[n] > 1) for n, label, box in found]
        return [*real, self._false] if now_s <= self._false_until_s else real

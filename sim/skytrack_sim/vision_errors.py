"""How Vision errs, as `benchmarks/vision_errors.py` measured it."""

import math
from collections import Counter
from dataclasses import dataclass
from random import Random

import numpy as np

from skytrack.geometry import Box
from skytrack.messages.vision import Candidate
from skytrack.subjects import Label
from skytrack.vision.attention import PEOPLE_EVERY_S
from skytrack_sim.world import Drift

PROOF_S = 1.0  # for a drone to be shown to fly, once skytrack has control
MERGE_CHANCE = 0.3  # that the lock's box takes in someone who overlaps the subject
HELD = (4.0, 5.0, 8.0), (0.0, 0.8, 0.97)  # the share of frames, by the box's longer side
FOUND = (20.0, 35.0, 60.0), (0.0, 0.5, 0.9)  # the same for a bystander, by height at 1280 px
FALSE_PEOPLE_PER_S, FALSE_FOR_S, FALSE_CONFIRMED = 2 / 60, 1.5, 0.2
FALSE_HEIGHTS = 0.03, 0.5  # as a share of the picture's width


@dataclass(frozen=True)
class Slip:
    """A spell in which a box is too small or too large."""

    per_minute: float
    for_s: float
    size: float  # as a share of the true one


@dataclass(frozen=True)
class Profile:
    """Each sigma is a share of the box's size."""

    bias_sigma: float  # lasts as long as the lock
    wander_sigma: float
    cut: Slip
    merged: Slip


DETECTED = Profile(0.0, 0.02, Slip(0.3, 0.5, 0.7), Slip(0.3, 0.5, 1.35))
TRACKED = Profile(0.02, 0.02, Slip(0.3, 0.5, 0.7), Slip(0.3, 0.5, 1.35))
DRONE = Profile(0.0, 0.02, Slip(0.3, 0.5, 0.7), Slip(0.3, 0.5, 1.35))


def held_chance(box: Box) -> float:
    return float(np.interp(max(box.w, box.h), *HELD))


class BoxErrors:
    """Those of one lock."""

    def __init__(self, profile: Profile, random: Random) -> None:
        self._profile, self._random = profile, random
        self._bias = random.gauss(0, profile.bias_sigma)
        self._drifts = [Drift(random, sigma, 1.0) for sigma in (0.02, 0.02, profile.wander_sigma)]
        self._slip_size, self._slip_left_s = 1.0, 0.0

    def step(self, step_s: float) -> None:
        for drift in self._drifts:
            drift.step(step_s)
        self._slip_left_s -= step_s
        for slip in (self._profile.cut, self._profile.merged):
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

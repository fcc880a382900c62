"""Where the subject is heading in the image."""

import math
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from skytrack.geometry import Array, Box, clamp
from skytrack.kalman import BoxFilter, Predictor

NOISE = 0.12  # of a sighting's place, in box sizes
STILL = np.eye(3)


@dataclass(frozen=True, slots=True)
class ImageMotionTuning:
    aerial_agility: float = 6.0  # the noise of acceleration, in box sizes
    ground_agility: float = 1.5
    restart_sigmas: float = 5.0  # after a miss this large, a filter doubts all that it knew
    smallest_px: float = 6.0
    settling_s: float = 1.0  # the time in which a lost subject is taken to come to rest


TUNING = ImageMotionTuning()


def agility(aerial: bool) -> float:
    return TUNING.aerial_agility if aerial else TUNING.ground_agility


class ImageMotionFilter:
    """Two Kalman filters: one moves with the background, and one ignores it.

    Optical flow is wrong on water and on a blank sky, and a camera that follows the subject holds
    it still in the image. Each filter counts by how well it has lately predicted.
    """

    def __init__(self, box: Box, aerial: bool, predictor: Predictor = BoxFilter.at) -> None:
        self._predictor = predictor
        self._filters = [predictor(box, agility(aerial)) for _ in range(2)]
        self._errors = [0.05, 0.02]  # mean squares, in sizes
        self._posed = False
        self.expected = copy(self._filters[0])

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _filters=[copy(each) for each in self._filters])
        return twin

    def predict(self, dt_s: float, motion: Array, whole: Box, posed: bool, lost: bool) -> None:
        """With a pose, the camera's motion is known, and only the first filter counts."""
        world, plain = self._filters
        size = world.w, world.h
        for each, moved_by in (world, motion), (plain, STILL):
            if lost:
                each.slow(math.exp(-dt_s / TUNING.settling_s))
            each.predict(dt_s, moved_by)
            each.x, each.y = (
                clamp(each.x, -whole.w, 2 * whole.w),
                clamp(each.y, -whole.h, 2 * whole.h),
            )
        w, h = size if lost else (world.w, world.h)
        for each in self._filters:
            each.w, each.h = (
                clamp(w, TUNING.smallest_px, whole.w),
                clamp(h, TUNING.smallest_px, whole.h),
            )
        self._posed = posed
        self._blend()

    def update(self, box: Box, trust: float, size_gain: float) -> None:
        errors = []
        for each, error in zip(self._filters, self._errors, strict=True):
            miss = math.dist(box.centre, (each.x, each.y)) / each.size
            errors.append(error + 0.2 * (min(miss, 1.5) ** 2 + 1e-3 - error))
            if each.sigmas(box, NOISE) > TUNING.restart_sigmas:
                each.position_variance += miss**2
                each.velocity_variance += 4.0
            each.update(box, NOISE / trust**2, size_gain)
        self._errors = errors
        self._blend()

    def restart(self, box: Box) -> None:
        """At the place of `box`, and halfway to its size."""
        old = self.expected
        box = Box.around(*box.centre, math.sqrt(box.w * old.w), math.sqrt(box.h * old.h))
        self._filters = [self._predictor(box, old.agility) for _ in self._filters]
        self._blend()

    def stretch(self, wider: float, taller: float) -> None:
        for each in self._filters:
            each.w, each.h = each.w * wider, each.h * taller

    @property
    def alternative(self) -> Box:
        """The prediction of the filter that counts less."""
        return self._filters[not self._posed and self._errors[0] < self._errors[1]].box

    def _blend(self) -> None:
        (world, plain), (error, plain_error) = self._filters, self._errors
        share = 0.0 if self._posed else error**2 / (error**2 + plain_error**2)
        self.expected = expected = copy(world)
        expected.x += share * (plain.x - world.x)
        expected.y += share * (plain.y - world.y)
        apart = math.hypot(plain.x - world.x, plain.y - world.y) / world.size
        expected.position_variance += (error + share * (plain_error - error)) / 2
        expected.position_variance += share * (1 - share) * apart**2

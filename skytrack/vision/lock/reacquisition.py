"""The evidence that piles up for one place, before a lost subject counts as found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from skytrack.geometry import Array, Box
from skytrack.kalman import BoxFilter
from skytrack.vision.lock.state import Sighting


@dataclass(frozen=True, slots=True)
class ReacquisitionTuning:
    """Both are log odds."""

    promising: float = -2.5  # the least with which a place is looked at again
    convincing: float = 4.0  # the sum with which the subject is found


TUNING = ReacquisitionTuning()


class Reacquisition:
    def __init__(self) -> None:
        self.filter: BoxFilter | None = None
        self._odds, self._patrols = 0.0, 0

    def patrol(self, likeliest: Box, expected: BoxFilter) -> Box:
        """Where the tracker, which has nothing else to do, looks next."""
        self._patrols = turn = self._patrols + 1
        reach = expected.spread_px(0) * 2 * (turn * 0.382 % 1) * (turn % 3 > 0)
        reach = min(reach, 6 * expected.size)
        across, down = reach * math.cos(2.4 * turn), reach * math.sin(2.4 * turn)
        return likeliest._replace(x=likeliest.x + across, y=likeliest.y + down)

    def drop_unless_promising(self, found: Sequence[Sighting]) -> None:
        if not found or found[0].odds < TUNING.promising:
            self.drop()

    def drop(self) -> None:
        self.filter = None

    def predict(self, dt_s: float, motion: Array) -> None:
        if self.filter:
            self.filter.predict(dt_s, motion)

    def weigh(self, found: Sequence[Sighting], late_s: float, drift: Array) -> bool:
        """Returns whether it is convinced.

        One sighting is never enough, and two places that fit alike add nothing.
        """
        if not found or found[0].odds < TUNING.promising:
            return False
        best, place = found[0], BoxFilter.at(found[0].box, 3.0)
        place.predict(late_s, drift)
        if self.filter and self.filter.sigmas(place.box, 0.3) < 3:
            self.filter.update(place.box, 0.1, 0.5)
        else:
            self.filter, self._odds = place, 0.0
        rival = max((each.odds for each in found if each.box.iou(best.box) < 0.1), default=0.0)
        self._odds = max(self._odds + min(best.odds - max(rival, 0), 0.6 * TUNING.convincing), 0)
        return self._odds >= TUNING.convincing

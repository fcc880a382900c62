"""The evidence that piles up for one place, before a lost subject counts as found."""

from collections.abc import Sequence

from skytrack.geometry import Array
from skytrack.kalman import BoxFilter
from skytrack.vision.evidence import Sighting

WORTH_A_LOOK = -2.5
CONVINCING = 4.0


class Hunch:
    def __init__(self) -> None:
        self.filter: BoxFilter | None = None
        self._odds = 0.0

    def drop(self) -> None:
        self.filter = None

    def predict(self, dt_s: float, motion: Array) -> None:
        if self.filter:
            self.filter.predict(dt_s, motion)

    def convinced_by(self, found: Sequence[Sighting], late_s: float, drift: Array) -> bool:
        """One look is never enough, and two places that fit alike add nothing."""
        if not found or found[0].odds < WORTH_A_LOOK:
            return False
        best, place = found[0], BoxFilter.at(found[0].box, 3.0)
        place.predict(late_s, drift)
        if self.filter and self.filter.sigmas(place.box, 0.3) < 3:
            self.filter.update(place.box, 0.1, 0.5)
        else:
            self.filter, self._odds = place, 0.0
        rival = max((each.odds for each in found if each.box.iou(best.box) < 0.1), default=0.0)
        self._odds = max(self._odds + min(best.odds - max(rival, 0), 0.6 * CONVINCING), 0)
        return self._odds >= CONVINCING

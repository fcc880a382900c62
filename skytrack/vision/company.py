"""Who is around the subject, and how far that should make a sighting suspect."""

import math
from collections.abc import Sequence

from skytrack.geometry import Box
from skytrack.vision.crops import scaled, share_inside
from skytrack.vision.evidence import Neighbour, Sighting

CROWDED_SHARE = 0.3
NEAR_S = 1.0
RECENT_S = 0.25
# A sighting is veiled when its likeness falls to this share of its mean over `USUAL_S`.
SUDDEN_DROP, USUAL_S = 0.62, 1.5
# The least likeness to learn from: with the detector's word, without it, and beside a stranger.
BACKED, UNBACKED, BESIDE = 0.1, 0.3, 0.55


class Company:
    """Trackers box two objects as one, learn both, and then leave with either."""

    def __init__(self, aerial: bool) -> None:
        self._aerial, self._usual = aerial, 0.5
        self._others: list[Box] = []
        self._now_s = 0.0
        self._near_s = self._crowded_s = self._loomed_s = -math.inf

    @property
    def near(self) -> bool:
        """Whether anything has lately been within about a body's length."""
        return self._now_s - self._near_s < NEAR_S

    @property
    def looming(self) -> bool:
        """Whether something too large for a close look has lately been beside the subject."""
        return self._now_s - self._loomed_s < NEAR_S

    def glimpse(self, place: Box, parts: Sequence[Box]) -> None:
        if large := [box for box in parts if box.h > 1.15 * place.h]:
            self._loomed_s = self._near_s = self._now_s
            if any(share_inside(place, box) > CROWDED_SHARE for box in large):
                self._crowded_s = self._now_s

    def see(self, now_s: float, expected: Box, neighbours: Sequence[Neighbour]) -> None:
        self._now_s, self._others = now_s, [each.box for each in neighbours if each.other]
        around = scaled(expected, 3)
        if any(not n.own and n.box.iou(around) and n.box.iou(expected) < 0.3 for n in neighbours):
            self._near_s = now_s

    def crowded_at(self, time_s: float) -> None:
        """The detector found something else in the subject's place."""
        self._crowded_s = time_s

    def veils(self, seen: Sighting) -> bool:
        """Looks change slowly. On the ground, a sudden change means that someone is in front."""
        dropped = not self._aerial and self.near and seen.likeness < SUDDEN_DROP * self._usual
        return dropped or self._cover(seen.box) > CROWDED_SHARE

    def lets_learn(self, seen: Sighting, dt_s: float, backed: bool, same_track: bool) -> bool:
        """In company, the detector's word counts only if it has kept to the same track."""
        clear = self._now_s - self._crowded_s >= RECENT_S and not self.veils(seen)
        self._usual += (seen.likeness - self._usual) * min(dt_s / USUAL_S, 1)
        backed = backed and (self._aerial or same_track or not self.near)
        needed = BESIDE if self._cover(scaled(seen.box, 1.3)) else BACKED if backed else UNBACKED
        return clear and seen.likeness >= needed

    def _cover(self, box: Box) -> float:
        return max((share_inside(box, other) for other in self._others), default=0.0)

"""Who is around the subject, and how far that should make a sighting suspect."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from skytrack.geometry import Box
from skytrack.messages.vision import Detection
from skytrack.vision.crops import scaled, share_inside
from skytrack.vision.lock.evidence import Neighbour
from skytrack.vision.lock.state import Sighting

CROWDED_SHARE = 0.3  # with this much of its box inside another, the subject is crowded


@dataclass(frozen=True, slots=True)
class OcclusionTuning:
    near_s: float = 1.0  # for how long a neighbour counts as near
    crowded_s: float = 0.25  # for how long nothing is learnt after it was crowded
    sudden_drop: float = 0.62  # a likeness at this share of its usual one is veiled
    usual_s: float = 1.5  # the time over which the usual likeness is taken
    backed: float = 0.1  # the least likeness to learn from, with the detector's word
    unbacked: float = 0.3  # and without it
    beside: float = 0.55  # and beside a stranger


TUNING = OcclusionTuning()


class OcclusionMonitor:
    """Trackers box two objects as one, learn both, and then leave with either."""

    def __init__(self, aerial: bool) -> None:
        self._aerial, self._usual = aerial, 0.5
        self._others: list[Box] = []
        self._now_s = 0.0
        self._near_s = self._crowded_s = self._loomed_s = -math.inf

    @property
    def near(self) -> bool:
        """Whether anything has lately been within about a body's length."""
        return self._now_s - self._near_s < TUNING.near_s

    @property
    def looming(self) -> bool:
        """Whether something too large for a close look has lately been beside the subject."""
        return self._now_s - self._loomed_s < TUNING.near_s

    def see_cut(self, place: Box, cut: Sequence[Detection]) -> None:
        """Takes in the objects that the edge of the detector's window has cut."""
        if large := [each.box for each in cut if each.score > 0.3 and each.box.h > 1.15 * place.h]:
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
        dropped = (
            not self._aerial and self.near and seen.likeness < TUNING.sudden_drop * self._usual
        )
        return dropped or self._cover(seen.box) > CROWDED_SHARE

    def lets_learn(self, seen: Sighting, dt_s: float, backed: bool, same_track: bool) -> bool:
        """In company, the detector's word counts only if it has kept to the same track."""
        clear = self._now_s - self._crowded_s >= TUNING.crowded_s and not self.veils(seen)
        self._usual += (seen.likeness - self._usual) * min(dt_s / TUNING.usual_s, 1)
        backed = backed and (self._aerial or same_track or not self.near)
        needed = (
            TUNING.beside
            if self._cover(scaled(seen.box, 1.3))
            else TUNING.backed
            if backed
            else TUNING.unbacked
        )
        return clear and seen.likeness >= needed

    def _cover(self, box: Box) -> float:
        return max((share_inside(box, other) for other in self._others), default=0.0)

"""The lock's states, and the rules by which it moves between them.

TRACKING ──a new frame──► COASTING ──unseen for COAST_S──► LOST
    ▲                        │                               │
    └────a good sighting─────┴──sightings that pile up───────┘
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from skytrack.geometry import Box, Floats
from skytrack.messages.vision import LockSource

COAST_S = 0.5


class LockState(Enum):
    TRACKING = auto()  # the subject is sighted in this frame
    COASTING = auto()  # it is not, and is sought on its course
    LOST = auto()  # it is sought everywhere, and one sighting is not enough


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """A box that may be the subject."""

    box: Box
    score: float | None  # the tracker's, unless only the detector found it
    embedding: Floats
    likenesses: tuple[float, float, float]  # fresh, settled, and of colour alone
    odds: float = 0.0  # the log odds that it is the subject

    @property
    def likeness(self) -> float:
        return (self.likenesses[0] + self.likenesses[1]) / 2


@dataclass(frozen=True, slots=True)
class LockStatus:
    """The state with all that belongs to it. Each method is a transition."""

    state: LockState
    seen_s: float
    sighting: Sighting | None = None  # while tracking
    source: LockSource = "tracker"  # of that sighting

    @classmethod
    def sighted(cls, now_s: float, sighting: Sighting) -> Self:
        return cls(LockState.TRACKING, now_s, sighting)

    def next_frame(self, now_s: float) -> Self:
        lost = self.state is not LockState.TRACKING and now_s - self.seen_s > COAST_S
        return replace(self, state=LockState.LOST if lost else LockState.COASTING, sighting=None)

    def confirmed(self) -> Self:
        return replace(self, source="detector")

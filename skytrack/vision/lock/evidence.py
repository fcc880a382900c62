"""What the lock knows of one frame. It is kept until the detector has answered for that frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skytrack.geometry import Box
from skytrack.messages.vision import Frame
from skytrack.vision.lock.image_motion import ImageMotionFilter
from skytrack.vision.lock.state import LockState, LockStatus, Sighting


class Neighbour(NamedTuple):
    """An object that the detector has lately seen."""

    box: Box
    score: float
    own: bool  # its track is the subject's
    other: bool  # it has been seen apart from the subject
    mingled: bool = False  # but since then, the two may have traded tracks


@dataclass(frozen=True, slots=True)
class FrameEvidence:
    frame: Frame
    status: LockStatus
    motion: ImageMotionFilter  # as it stood before this frame's sighting
    neighbours: Sequence[Neighbour] = ()
    posed: bool = False
    found: Sequence[Sighting] = ()  # the likeliest first
    answered: bool = False  # the neighbours are this frame's own detections

    @property
    def lost(self) -> bool:
        return self.status.state is LockState.LOST

"""What Vision needs of a way to hold the lock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from skytrack.geometry import Array, Box
from skytrack.messages.vision import Detection, Frame, Lock
from skytrack.subjects import Label
from skytrack.vision.detection.scheduler import Focus
from skytrack.vision.mot.tracker import Track

Detected = Sequence[tuple[Detection, Track | None]]
Tracked = Sequence[tuple[Track, Box]]  # each where it is expected in the present frame


@dataclass(frozen=True, slots=True)
class LockStart:
    frame: Frame
    box: Box
    label: Label
    tight: bool  # the lock reports the detector's box, and not the operator's framing
    track: Track | None


class LockMethod(Protocol):
    """Lives for one subject."""

    @property
    def track(self) -> Track | None:
        """The subject's, among all objects' tracks."""

    def advance(self, frame: Frame, motion: Array, posed: bool, tracked: Tracked) -> None:
        """Takes in a new frame, since whose forerunner the image has moved by `motion`."""

    def focus(self) -> Focus: ...

    def await_detections(self) -> None:
        """The detector has been asked about the present frame."""

    def absorb(self, detected: Detected, cut: Sequence[Detection], drift: Array) -> bool:
        """Takes in the detector's answer, since whose frame the image has moved by `drift`.

        `cut` are those that a window's edge has cut. True means that one was rejected as a jump.
        """

    def lock(self) -> Lock | None: ...

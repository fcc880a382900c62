"""Trackers: each learns one subject's looks, and finds it near where it is expected."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from skytrack.geometry import Box, Floats, Image

RunNetwork = Callable[..., list[Floats]]


class Match(NamedTuple):
    box: Box
    score: float  # 0 to 1, where a half is a doubtful match


class Tracker(Protocol):
    size_gain: float
    """How much of a match's size to believe in one step."""

    def start(self, image: Image, box: Box) -> None:
        """Forgets any earlier subject, and learns this one."""

    def search(self, image: Image, expected: Box) -> list[Match]:
        """The places near `expected` that look like the subject."""

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        """Takes in how the subject has looked for the last `dt_s`."""

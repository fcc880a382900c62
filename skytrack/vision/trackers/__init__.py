"""Trackers: each learns one subject's looks, and finds it near where it is expected."""

from typing import NamedTuple, Protocol

from skytrack.geometry import Box, Image


class Match(NamedTuple):
    box: Box
    score: float  # 0 to 1, where a half is a doubtful match


class Tracker(Protocol):
    def start(self, image: Image, box: Box) -> None:
        """Forgets any earlier subject, and learns this one."""

    def search(self, image: Image, expected: Box) -> list[Match]:
        """The places near `expected` that look like the subject, the best first."""

    def learn(self, image: Image, box: Box) -> None:
        """Takes in how the subject looks now."""

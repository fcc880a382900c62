"""The subject's class, as its recent detections have it."""

from collections import deque

from skytrack.messages.vision import Detection
from skytrack.subjects import Label

VOTES, CONFIRMING_VOTES = 20, 8


class ClassVote:
    def __init__(self) -> None:
        self._votes: deque[Label] = deque(maxlen=VOTES)

    @property
    def label(self) -> Label | None:
        """The class that nearly all recent detections agree on."""
        needed = max(CONFIRMING_VOTES, 0.8 * len(self._votes))
        return next((each for each in set(self._votes) if self._votes.count(each) >= needed), None)

    def vote(self, detection: Detection) -> None:
        self._votes.append(detection.label)

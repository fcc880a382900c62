"""The tracker and the detector that a program has added through `skytrack.api`."""

from collections.abc import Callable
from dataclasses import dataclass

from skytrack.messages.vision import Detector
from skytrack.runtimes.detector import load_detector
from skytrack.settings import Settings
from skytrack.vision.trackers import Tracker


@dataclass
class Own:
    tracker: Callable[[], Tracker] | None = None
    detector: Callable[[], Detector] | None = None


OWN = Own()


def detector_for(settings: Settings) -> Detector:
    return OWN.detector() if OWN.detector else load_detector(settings)

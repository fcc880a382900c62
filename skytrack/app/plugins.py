"""The tracker and the detector that a program has added through `skytrack.api`."""

from collections.abc import Callable
from dataclasses import dataclass

from skytrack.inference.detector import load_detector
from skytrack.messages.vision import Detector
from skytrack.settings import Settings
from skytrack.vision.trackers import Tracker


@dataclass
class Plugins:
    tracker: Callable[[], Tracker] | None = None
    detector: Callable[[], Detector] | None = None


PLUGINS = Plugins()


def detector_for(settings: Settings) -> Detector:
    return PLUGINS.detector() if PLUGINS.detector else load_detector(settings)

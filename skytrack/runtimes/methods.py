"""Builds the published methods that the settings put in place of the default ones."""

from collections.abc import Callable
from functools import partial

from skytrack.settings import Settings
from skytrack.vision.relay import PRESETS, Relay
from skytrack.vision.subject import Subject


def load_subject(settings: Settings) -> Callable[..., Subject]:
    stages = PRESETS.get(settings.tracker.preset)
    return partial(Relay, stages) if stages else Subject

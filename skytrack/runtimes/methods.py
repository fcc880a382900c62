"""Builds the published methods that the settings put in place of the default ones."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from skytrack.kalman import BoxFilter, Predictor
from skytrack.runtimes.model_file import WEIGHTS
from skytrack.runtimes.store import BACKBONE
from skytrack.runtimes.tracker import as_network, load_network
from skytrack.settings import Settings
from skytrack.vision.lstm import Lstm
from skytrack.vision.mask import Outliner
from skytrack.vision.relay import PRESETS, Relay
from skytrack.vision.subject import Subject

MOTION, MASK = WEIGHTS / "motion.npz", WEIGHTS / "mask.onnx"


def load_lstm(path: Path = MOTION) -> Lstm:
    with np.load(path) as weights:
        return Lstm(*(weights[name].astype(float) for name in Lstm._fields))


def load_subject(settings: Settings) -> Callable[..., Subject]:
    own = settings.tracker
    predictor: Predictor = (
        load_lstm().start if "lstm" in (own.predictor, own.preset) else BoxFilter.at
    )
    if own.preset in PRESETS:
        return partial(Relay, PRESETS[own.preset], predictor=predictor)
    return partial(Subject, predictor=predictor)


def load_outliner(settings: Settings) -> Outliner | None:
    if not settings.tracker.mask:
        return None
    return Outliner(load_network(settings, BACKBONE), as_network(onnx.load(MASK), settings))

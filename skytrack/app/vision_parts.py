"""Builds the parts of Vision that the settings name: tracker, lock and outliner."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from skytrack.app.plugins import PLUGINS
from skytrack.errors import UserError
from skytrack.inference.model_file import WEIGHTS
from skytrack.inference.store import BACKBONE, HEAD, VITTRACK, Weights
from skytrack.inference.tracker_networks import as_network, load_network
from skytrack.kalman import BoxFilter, Predictor
from skytrack.settings import Settings
from skytrack.subjects import KINDS
from skytrack.vision.embedding import Embedder
from skytrack.vision.lock.machine import LockMachine
from skytrack.vision.lock.method import LockMethod, LockStart
from skytrack.vision.published.lstm import Lstm
from skytrack.vision.published.mask import Outliner
from skytrack.vision.published.patch_colour import PatchColour
from skytrack.vision.published.relay import PRESETS, Relay
from skytrack.vision.trackers import Tracker
from skytrack.vision.trackers.dsst import Dsst
from skytrack.vision.trackers.pair import SiameseWithCorrelator
from skytrack.vision.trackers.siamese import SEARCH_CELLS, NanoTrack, VitTrack
from skytrack.vision.trackers.silhouette import SilhouetteTracker

MOTION, MASK = WEIGHTS / "motion.npz", WEIGHTS / "mask.onnx"


def load_lstm(path: Path = MOTION) -> Lstm:
    with np.load(path) as weights:
        return Lstm(*(weights[name].astype(float) for name in Lstm._fields))


def load_tracker(settings: Settings) -> tuple[Tracker, Embedder]:
    def present(*files: Weights) -> bool:
        return all((settings.models / each.name).exists() for each in files)

    kind, aerial = settings.tracker.kind, KINDS[settings.subject.label].aerial
    if kind == "auto" and settings.tracker.preset != "default":
        kind = "dsst"  # the presets' own CTA
    if kind == "auto":
        kind = (
            "nanotrack" if present(BACKBONE, HEAD) else "vittrack" if present(VITTRACK) else "dsst"
        )
    if kind == "nanotrack":
        backbone = load_network(settings, BACKBONE)
        heads = {cells: load_network(settings, HEAD, cells) for cells in SEARCH_CELLS}
        # An aircraft's box is mostly background, which a correlation filter would stay with.
        nanotrack = NanoTrack(backbone, heads)
        return nanotrack if aerial else SiameseWithCorrelator(nanotrack), Embedder(backbone)
    if kind == "own":
        if not PLUGINS.tracker:
            raise UserError("tracker.kind=own needs skytrack.api.add_tracker: see docs/api.md")
        return PLUGINS.tracker(), Embedder(
            load_network(settings, BACKBONE) if present(BACKBONE) else None
        )
    if kind == "vittrack":
        return VitTrack(load_network(settings, VITTRACK)), Embedder(None)
    if kind == "patch_colour":
        return PatchColour(), Embedder(None)
    # An aircraft's size comes from the shipped detector. On the ground there may be none.
    bare = settings.tracker.preset != "default" or aerial
    return Dsst() if bare else SilhouetteTracker(Dsst()), Embedder(None)


def load_lock_method(settings: Settings) -> Callable[[LockStart], LockMethod]:
    own, (tracker, embedder) = settings.tracker, load_tracker(settings)
    uses_lstm = "lstm" in (own.predictor, own.preset)
    predictor: Predictor = load_lstm().start if uses_lstm else BoxFilter.at
    if own.preset in PRESETS:
        return partial(Relay, tracker=tracker, stages=PRESETS[own.preset], predictor=predictor)
    return partial(LockMachine, tracker=tracker, embedder=embedder, predictor=predictor)


def load_outliner(settings: Settings) -> Outliner | None:
    if not settings.tracker.mask:
        return None
    return Outliner(load_network(settings, BACKBONE), as_network(onnx.load(MASK), settings))

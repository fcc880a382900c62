"""Runs skytrack once through labelled clips, and sums up how it did."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skytrack.app.playback import Choice, Playback
from skytrack.evaluation.datasets import Clip
from skytrack.evaluation.metrics import OnePass, one_pass
from skytrack.geometry import Array, Box
from skytrack.messages.vision import Detector
from skytrack.settings import Settings
from skytrack.subjects import KINDS

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Pass:
    """What skytrack reported for each frame of a clip. Numbers are NaN where it had no lock."""

    clip: Clip
    kind: str  # "air" or "ground"
    boxes: Array
    scores: Array
    sources: list[str]
    diagonal_px: float
    cpu_ms: float

    @property
    def figures(self) -> dict[str, float]:
        return {**one_pass(self.boxes, self.clip.truth)._asdict(), "cpu_ms": self.cpu_ms}


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def run(
    clip: Clip, settings: Settings, unaided: bool = False, detector: Detector | None = None
) -> Pass:
    """Of the labels, it is given only the class and, unless `unaided`, the first box."""
    subject = settings.subject.model_copy(update={"label": clip.label or settings.subject.label})
    first = int(np.isfinite(clip.truth[:, 0]).argmax())
    choice = Choice() if unaided else Choice(Box(*clip.truth[first].tolist()), start_index=first)
    playback = Playback(settings.model_copy(update={"subject": subject}), choice)
    playback.vision.detector = detector or playback.vision.detector
    rows, sources = np.full((len(clip.truth), 5), np.nan), [""] * len(clip.truth)
    for frame, scene in playback.scenes(clip.frames()):
        if scene and (lock := scene.lock):
            rows[frame.index], sources[frame.index] = (*lock.box, lock.score), lock.source
    kind = "air" if KINDS[subject.label].aerial else "ground"
    diagonal_px, cpu_ms = math.hypot(*frame.image.shape[:2]), playback.cpu_s / playback.tracked
    return Pass(clip, kind, rows[:, :4], rows[:, 4], sources, diagonal_px, 1000 * cpu_ms)


def bootstrap(count: int, figures: Callable[[np.ndarray], Sequence[float]]) -> list[Estimate]:
    """`figures` takes indices of clips. Frames of a clip are alike, so whole clips are drawn."""
    draws = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    bounds = np.percentile([figures(draw) for draw in draws], (2.5, 97.5), axis=0)
    rows = np.vstack((figures(np.arange(count)), bounds)).T.tolist()
    return [Estimate(*row) for row in rows]


def means(passes: Sequence[Pass]) -> dict[str, Estimate]:
    """Each clip counts the same, however long it is."""
    rows = np.array([list(each.figures.values()) for each in passes])
    estimates = bootstrap(len(rows), lambda drawn: rows[drawn].mean(axis=0))
    return dict(zip((*OnePass._fields, "cpu_ms"), estimates, strict=True))

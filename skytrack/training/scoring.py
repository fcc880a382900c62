"""How well and how fast a detector finds what is marked in stills."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skytrack.geometry import Box
from skytrack.inference.classes import label_of
from skytrack.messages.vision import Detection, Detector, DetectRequest, Frame, Window
from skytrack.subjects import KINDS, Label
from skytrack.training.dataset import Still
from skytrack.vision.crops import frame_box, scaled

Pairing = Callable[[Box, Box], bool]
Result = tuple[Sequence[Detection], Sequence[tuple[Label, Box]]]


class DetectionScores(NamedTuple):
    map50: float
    map_centre: float  # counts a detection whose centre is in the marked box, doubled
    median_ms: float
    p95_ms: float
    cpu_ms: float  # of this process, so without a worker's


def overlapping(found: Box, true: Box) -> bool:
    return found.iou(true) >= 0.5


def centred(found: Box, true: Box) -> bool:
    return scaled(true, 2).intersection(Box.around(*found.centre, 1, 1)).area > 0


def average_precision(results: Sequence[Result], label: Label, match: Pairing) -> float:
    """The area under the envelope of precision over recall. Each object is found once."""
    hits, total = [], 0
    for found, marked in results:
        left = [box for name, box in marked if name == label]
        total += len(left)
        for one in sorted((d for d in found if d.label == label), key=lambda d: -d.score):
            best = max((box for box in left if match(one.box, box)), key=one.box.iou, default=None)
            hits.append((one.score, best is not None))
            if best:
                left.remove(best)
    right = np.array([hit for _, hit in sorted(hits, key=lambda pair: -pair[0])], bool)
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][right].sum() / total)


def score(detector: Detector, stills: Iterable[Still]) -> DetectionScores:
    """On whole pictures, over the classes that are marked. One that it lacks scores 0."""
    results: list[Result] = []
    times_s = []
    kinds = {KINDS[label].aerial for label in detector.labels}
    for index, still in enumerate(stills):
        image, marks = still.read()
        windows = tuple(Window(frame_box(image), 1.0, aerial) for aerial in kinds)
        before = time.perf_counter(), time.process_time()
        found = detector.detect(DetectRequest(Frame(index, 0.0, image), windows)).found
        times_s.append((time.perf_counter() - before[0], time.process_time() - before[1]))
        results.append((found, [(label, m.box) for m in marks if (label := label_of(m.name))]))
    labels = {label for _, marked in results for label, _ in marked}
    map50, map_centre = (
        sum(average_precision(results, label, match) for label in labels) / max(len(labels), 1)
        for match in (overlapping, centred)
    )
    (median_ms, cpu_ms), (p95_ms, _) = (1000 * np.percentile(times_s, (50, 95), axis=0)).tolist()
    return DetectionScores(map50, map_centre, median_ms, p95_ms, cpu_ms)

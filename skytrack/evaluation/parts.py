"""What the correlation tracker and the Kalman filter each add to the detector.

The figures are those of "A Versatile UAS Development Platform Able to Support a Novel Tracking
Algorithm in Real-Time". All frames are pooled, and a miss is as far off as the picture's diagonal.
"""

from collections.abc import Sequence

import numpy as np

from skytrack.evaluation.metrics import NEAR_PX, distances_px, overlaps
from skytrack.evaluation.passes import Estimate, Pass, bootstrap
from skytrack.geometry import Array
from skytrack.messages.vision import Detections, Detector, DetectRequest, Window

FIGURES = "map", "precision", "recall", "distance_px"
PRESETS = "detector", "cta", "kalman", "cta_kalman", "lstm", "default"


class ClipDetector:
    """Answers each question about one clip once, and finds nothing in `gap` frames mid-clip."""

    def __init__(self, detector: Detector, frames: int, gap: int) -> None:
        self._detector, self.labels = detector, detector.labels
        self._gap = range((frames - gap) // 2, (frames + gap) // 2)
        self._answers: dict[tuple[int, tuple[Window, ...]], Detections] = {}

    def detect(self, request: DetectRequest) -> Detections:
        key = request.frame.index, request.windows
        if request.frame.index in self._gap:
            return Detections(*key, ())
        if key not in self._answers:
            self._answers[key] = self._detector.detect(request)
        return self._answers[key]


def eleven_point_ap(hits: Array, objects: float) -> float:
    """`hits` has 1 or 0 for each box, the surest first."""
    found = np.cumsum(hits)
    precision, recall = found / np.arange(1, len(hits) + 1), found / objects
    return float(np.mean([precision[recall >= n / 10].max(initial=0) for n in range(11)]))


def table_row(passes: Sequence[Pass], iou: float | None = None) -> dict[str, Estimate]:
    """A box is right from an overlap of `iou`, or else if its centre lies within 20 px.

    mAP is the mean over the clips' classes.
    """
    columns = []
    for number, each in enumerate(passes):
        pair = each.boxes, each.clip.truth
        right = overlaps(*pair) >= iou if iou else distances_px(*pair) <= NEAR_PX
        given = np.isfinite(each.boxes[:, 0])
        clip = np.full(len(given), number)
        columns.append(np.column_stack((clip, each.scores, right))[given])
    boxes = np.concatenate(columns)
    boxes = boxes[np.argsort(-boxes[:, 1], kind="stable")]
    clips, hits = boxes[:, 0].astype(int), boxes[:, 2]
    shown = np.array([np.isfinite(each.clip.truth[:, 0]).sum() for each in passes])
    off_px = np.array([_total_distance_px(each) for each in passes])
    labels = np.array([str(each.clip.label) for each in passes])

    def figures(drawn: np.ndarray) -> list[float]:
        times = np.bincount(drawn, minlength=len(passes))
        right, objects = times[clips] @ hits, times @ shown
        each_class = [times * (labels == label) for label in np.unique(labels[drawn])]
        aps = [eleven_point_ap(np.repeat(hits, n[clips]), n @ shown) for n in each_class]
        given = max(times[clips].sum(), 1)
        return [float(np.mean(aps)), right / given, right / objects, times @ off_px / objects]

    return dict(zip(FIGURES, bootstrap(len(passes), figures), strict=True))


def _total_distance_px(result: Pass) -> float:
    truth = result.clip.truth
    off_px = np.minimum(distances_px(result.boxes, truth), result.diagonal_px)
    return float(off_px[np.isfinite(truth[:, 0])].sum())

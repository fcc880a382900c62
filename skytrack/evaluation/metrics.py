"""Scores for one subject. Boxes are rows of x, y, w, h, and NaN where there is none."""

from typing import NamedTuple

import numpy as np

from skytrack.geometry import Array

NEAR_PX = 20.0
OVERLAPS = np.linspace(0, 1, 21)
DISTANCES_PX = np.arange(51.0)


def overlaps(boxes: Array, truth: Array) -> Array:
    """Intersection over union, 0 where either box is missing."""
    ends = np.minimum(boxes[..., :2] + boxes[..., 2:], truth[..., :2] + truth[..., 2:])
    shared = np.maximum(ends - np.maximum(boxes[..., :2], truth[..., :2]), 0).prod(axis=-1)
    union = boxes[..., 2:].prod(axis=-1) + truth[..., 2:].prod(axis=-1) - shared
    return np.asarray(np.nan_to_num(shared / union))


def distances_px(boxes: Array, truth: Array) -> Array:
    """Between centres, infinite where either box is missing."""
    offsets = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    return np.asarray(np.nan_to_num(np.hypot(*offsets.T), nan=np.inf, posinf=np.inf))


def success_curve(boxes: Array, truth: Array) -> Array:
    shown = np.isfinite(truth[:, 0])
    return np.asarray((overlaps(boxes, truth)[shown, None] > OVERLAPS).mean(axis=0))


def precision_curve(boxes: Array, truth: Array) -> Array:
    shown = np.isfinite(truth[:, 0])
    return np.asarray((distances_px(boxes, truth)[shown, None] <= DISTANCES_PX).mean(axis=0))


def wrong_locks(boxes: Array, truth: Array) -> Array:
    """1 for each frame with a box that neither overlaps the subject nor lies near it."""
    apart = (overlaps(boxes, truth) == 0) & (distances_px(boxes, truth) > NEAR_PX)
    return np.asarray(np.isfinite(boxes[:, 0]) & apart, dtype=float)


class OnePass(NamedTuple):
    auc: float
    precision: float
    wrong_lock: float


def one_pass(boxes: Array, truth: Array) -> OnePass:
    return OnePass(
        float(success_curve(boxes, truth).mean()),
        float(precision_curve(boxes, truth)[int(NEAR_PX)]),
        float(wrong_locks(boxes, truth).mean()),
    )

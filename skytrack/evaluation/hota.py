"""HOTA: Luiten and others, "A Higher Order Metric for Evaluating Multi-Object Tracking"."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from skytrack.evaluation.metrics import overlaps
from skytrack.geometry import Array

THRESHOLDS = np.arange(1, 20) / 20


class HotaTally(NamedTuple):
    """Sums for each threshold of overlap. Those of several sequences add up."""

    hits: Array
    errors: Array
    association: Array


def tally(tracks: Array, truth: Array) -> HotaTally:
    """Both have rows of frame, id, x, y, w, h."""
    _, true_ids, true_counts = np.unique(truth[:, 1], return_inverse=True, return_counts=True)
    _, own_ids, own_counts = np.unique(tracks[:, 1], return_inverse=True, return_counts=True)
    lengths = np.add.outer(true_counts, own_counts)
    together, frames = np.zeros(lengths.shape), []
    for number in np.intersect1d(truth[:, 0], tracks[:, 0]):
        true, own = truth[:, 0] == number, tracks[:, 0] == number
        iou = overlaps(truth[true, None, 2:6], tracks[None, own, 2:6])
        rivals = iou.sum(axis=0) + iou.sum(axis=1, keepdims=True) - iou
        together[np.ix_(true_ids[true], own_ids[own])] += iou / np.maximum(rivals, 1e-12)
        frames.append((true_ids[true], own_ids[own], iou))
    alignment = together / (lengths - together)
    pairs = np.zeros((*lengths.shape, len(THRESHOLDS)))
    for true, own, iou in frames:
        rows, columns = linear_sum_assignment(alignment[np.ix_(true, own)] * iou, maximize=True)
        pairs[true[rows], own[columns]] += iou[rows, columns, None] >= THRESHOLDS - 1e-12
    hits = pairs.sum(axis=(0, 1))
    association = (pairs**2 / (lengths[..., None] - pairs)).sum(axis=(0, 1))
    return HotaTally(hits, len(truth) + len(tracks) - 2 * hits, association)


def hota(tallies: Iterable[HotaTally]) -> float:
    hits, errors, association = np.sum(list(tallies), axis=0)
    return float(np.sqrt(association / np.maximum(hits + errors, 1)).mean())

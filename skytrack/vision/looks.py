"""What is in a box, as a unit vector. The dot product of two says how alike they look."""

from collections.abc import Sequence

import cv2
import numpy as np

from skytrack.geometry import Box, Image
from skytrack.vision.crops import crop, scaled
from skytrack.vision.trackers import Floats, Network
from skytrack.vision.trackers.dsst import features

SIDE_PX = 24
STRIPES, TONES, HUES = 3, 6, 5
BINS = TONES * HUES * HUES
COLOUR_SHARE = 0.45
BG = 2

_LEVELS = np.arange(256)
# Most things are nearly grey, so the bins are narrowest there.
_HUE = np.minimum((np.tanh((_LEVELS - 128) / 24) + 1) / 2 * HUES, HUES - 1).astype(int)
_BIN_PARTS = np.dstack((_LEVELS * TONES // 256 * HUES**2, _HUE * HUES, _HUE)).astype(np.uint8)
_TAPER = np.hanning(SIDE_PX + 2)[1:-1]
_WEIGHTS = np.outer(np.sqrt(_TAPER), _TAPER).ravel()
_STRIPE = np.arange(SIDE_PX**2) * STRIPES // SIDE_PX**2 * BINS


def unit_rows(rows: np.ndarray) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.asarray(rows / (lengths + 1e-6), np.float32)


def colour_bins(image: Image) -> np.ndarray:
    parts = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), _BIN_PARTS)
    return np.asarray(cv2.transform(parts, np.ones((1, 3))))


def own_colours(image: Image, boxes: Sequence[Box]) -> Floats:
    """As `colours`, but those that also surround the box count for little."""
    count, edge = len(boxes), SIDE_PX // 3
    side = SIDE_PX + 2 * edge
    patches = np.concatenate(
        [crop(image, scaled(box, side / SIDE_PX), (side, side)) for box in boxes]
    )
    bins = colour_bins(patches).reshape(count, side, side) + BINS * np.arange(count)[:, None, None]
    inner = bins[:, edge:-edge, edge:-edge].reshape(count, -1)
    around = np.bincount(bins.ravel(), minlength=count * BINS) - np.bincount(
        inner.ravel(), minlength=count * BINS
    )
    slots = inner + _STRIPE * count
    totals = np.bincount(slots.ravel(), np.tile(_WEIGHTS, count), count * BINS * STRIPES).reshape(
        STRIPES, -1
    )
    within = totals.sum(axis=0) / _WEIGHTS.sum()
    totals *= (within / (within + around / (side**2 - SIDE_PX**2) + 1e-9)) ** BG
    return unit_rows(
        np.sqrt(totals).reshape(STRIPES, count, BINS).transpose(1, 0, 2).reshape(count, -1)
    )


def colours(image: Image, boxes: Sequence[Box]) -> Floats:
    """Colour histograms of the top, middle and bottom of each box, weighted to its centre."""
    count, length = len(boxes), STRIPES * BINS
    if not count:
        return np.zeros((0, length), np.float32)
    patches = np.concatenate([crop(image, box, (SIDE_PX, SIDE_PX)) for box in boxes])
    bins = colour_bins(patches).reshape(count, -1) + _STRIPE + length * np.arange(count)[:, None]
    totals = np.bincount(bins.ravel(), np.tile(_WEIGHTS, count), count * length)
    return unit_rows(np.sqrt(totals).reshape(count, length))


class Looks:
    """Colour, with the features of NanoTrack's backbone or, without it, of gradients."""

    def __init__(self, backbone: Network | None) -> None:
        self._backbone = backbone

    def describe(self, image: Image, boxes: Sequence[Box]) -> Floats:
        count = len(boxes)
        if self._backbone:
            patches = np.stack([crop(image, scaled(box, 1.25), (64, 64)) for box in boxes])
            cells = self._backbone(patches.transpose(0, 3, 1, 2).astype(np.float32, order="C"))[0]
            # The outer columns are mostly background, and a subject that turns swaps the inner.
            shapes = (cells[..., 1] + cells[..., 2]).reshape(count, -1)
        else:
            patches = np.concatenate([crop(image, scaled(box, 1.15), (32, 32)) for box in boxes])
            cells = features(patches, 8)[:8].reshape(8, count, -1)
            shapes = cells.transpose(1, 0, 2).reshape(count, -1)
            shapes = shapes - shapes.mean(axis=1, keepdims=True) / 2
        parts = (
            (1 - COLOUR_SHARE) ** 0.5 * unit_rows(shapes),
            COLOUR_SHARE**0.5 * own_colours(image, boxes),
        )
        return np.hstack(parts)

"""What is in a box, as a unit vector. The dot product of two says how alike they look."""

from collections.abc import Sequence

import numpy as np

from skytrack.geometry import Box, Floats, Image
from skytrack.vision.crops import crop, scaled
from skytrack.vision.pixel_maps import BINS, colour_bins, gradient_cells
from skytrack.vision.trackers import RunNetwork

SIDE_PX, RIM_PX = 24, 8
STRIPES = 3
COLOUR_LENGTH = STRIPES * BINS
COLOUR_SHARE = 0.45

_TAPER = np.hanning(SIDE_PX + 2)[1:-1]
_WEIGHTS = np.outer(np.sqrt(_TAPER), _TAPER).ravel()
_STRIPE = np.arange(SIDE_PX**2) * STRIPES // SIDE_PX**2


def unit_rows(rows: np.ndarray) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.asarray(rows / (lengths + 1e-6), np.float32)


def colours(image: Image, boxes: Sequence[Box]) -> Floats:
    """Histograms of the top, middle and bottom of each box.

    They are weighted to its centre, and colours that also surround the box count for little.
    """
    count, side = len(boxes), SIDE_PX + 2 * RIM_PX
    if not count:
        return np.zeros((0, COLOUR_LENGTH), np.float32)
    patches = [crop(image, scaled(box, side / SIDE_PX), (side, side)) for box in boxes]
    bins = colour_bins(np.concatenate(patches)).reshape(count, side, side)
    bins = bins + BINS * np.arange(count)[:, None, None]
    inner = bins[:, RIM_PX:-RIM_PX, RIM_PX:-RIM_PX].reshape(count, -1)
    length = count * BINS
    around = np.bincount(bins.ravel(), None, length) - np.bincount(inner.ravel(), None, length)
    slots = (inner + _STRIPE * length).ravel()
    stripes = np.bincount(slots, np.tile(_WEIGHTS, count), STRIPES * length).reshape(STRIPES, -1)
    within = stripes.sum(axis=0) / _WEIGHTS.sum()
    own = within / (within + around / (side**2 - SIDE_PX**2) + 1e-9)
    roots = (np.sqrt(stripes) * own).reshape(STRIPES, count, BINS)
    return unit_rows(roots.transpose(1, 0, 2).reshape(count, -1))


class Embedder:
    """Colour, with the features of NanoTrack's backbone or, without it, of gradients."""

    def __init__(self, backbone: RunNetwork | None) -> None:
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
            cells = gradient_cells(patches, 8)[:8].reshape(8, count, -1)
            shapes = cells.transpose(1, 0, 2).reshape(count, -1)
            shapes = shapes - shapes.mean(axis=1, keepdims=True) / 2
        parts = (
            (1 - COLOUR_SHARE) ** 0.5 * unit_rows(shapes),
            COLOUR_SHARE**0.5 * colours(image, boxes),
        )
        return np.hstack(parts)

"""The output layouts of the YOLO family."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from skytrack.vision.detection.decoding.boxes import (
    LOGIT_FLOOR,
    SCORE_FLOOR,
    Boxes,
    InputSize,
    OutputTensor,
    Tensor,
    sigmoid,
)


@lru_cache(maxsize=64)
def cells(size: InputSize, strides: tuple[int, ...] = (8, 16, 32)) -> Tensor:
    """Column, row and stride of each cell, in the order of the outputs."""
    levels = []
    for stride in strides:
        rows, columns = np.indices((size[1] // stride, size[0] // stride)).reshape(2, -1)
        levels.append(np.stack((columns, rows, np.full_like(rows, stride)), axis=1))
    return np.concatenate(levels).astype(np.float32)


def yolox(outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """1×N×(5+classes): offsets and log sizes in cells, objectness, class scores."""
    kept = np.flatnonzero(outputs[0].values[0, :, 4] > SCORE_FLOOR)
    rows, cell = outputs[0].values[0, kept], cells(size)[kept]
    centres, sizes = (rows[:, :2] + cell[:, :2]) * cell[:, 2:], np.exp(rows[:, 2:4]) * cell[:, 2:]
    return Boxes.from_scores(centres, sizes, rows[:, 4:5] * rows[:, 5:])


def yolov5(outputs: Sequence[OutputTensor], _size: InputSize) -> Boxes:
    """1×N×(5+classes): centre and size in pixels, objectness, class scores."""
    rows = outputs[0].values[0]
    rows = rows[rows[:, 4] > SCORE_FLOOR]
    return Boxes.from_scores(rows[:, :2], rows[:, 2:4], rows[:, 4:5] * rows[:, 5:])


def yolov8(outputs: Sequence[OutputTensor], _size: InputSize) -> Boxes:
    """1×(4+classes)×N: centre and size in pixels, class scores."""
    columns = outputs[0].values[0]
    rows = columns[:, columns[4:].max(axis=0) > SCORE_FLOOR].T
    return Boxes.from_scores(rows[:, :2], rows[:, 2:4], rows[:, 4:])


def end_to_end(outputs: Sequence[OutputTensor], _size: InputSize) -> Boxes:
    """1×N×6: two corners in pixels, score, class."""
    rows = outputs[0].values[0]
    return Boxes.from_corners(rows[:, :4], rows[:, 4], rows[:, 5])


@dataclass(frozen=True)
class Head:
    """What a Darknet `[yolo]` section says of its tensor."""

    anchors: tuple[tuple[float, float], ...]  # widths and heights in pixels
    scale_x_y: float = 1.0
    new_coords: bool = False  # size is a squared sigmoid, as from YOLOv5 on, not an exponential


def anchored(heads: Sequence[Head], outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """Raw logits for `heads`, which go from coarse to fine.

    Each is 1×(anchors·(5+classes))×rows×columns, or 1×anchors×rows×columns×(5+classes).
    """
    parts = []
    for head, output in zip(heads, sorted(outputs, key=lambda o: o.values.shape[2]), strict=True):
        height, width = output.values.shape[2:4]
        maps = np.moveaxis(output.values[0], -1, 1) if output.values.ndim == 5 else output.values
        maps = maps.reshape(len(head.anchors), -1, height, width)
        objectness = maps[:, 4]
        kept = np.flatnonzero(objectness > output.floor(LOGIT_FLOOR))
        if not len(kept):
            continue
        anchor, row, column = np.unravel_index(kept, objectness.shape)
        logits = output.real(maps[anchor, :, row, column])
        rows = sigmoid(logits)
        rows[:, :2] = (rows[:, :2] - 0.5) * head.scale_x_y + 0.5
        rows[:, 0] = (rows[:, 0] + column) * (size[0] / width)
        rows[:, 1] = (rows[:, 1] + row) * (size[1] / height)
        growth = 4 * rows[:, 2:4] ** 2 if head.new_coords else np.exp(logits[:, 2:4])
        rows[:, 2:4] = growth * np.array(head.anchors)[anchor]
        parts.append(rows)
    rows = np.concatenate(parts) if parts else np.empty((0, 6))
    return Boxes.from_scores(rows[:, :2], rows[:, 2:4], rows[:, 4:5] * rows[:, 5:])

"""The output layouts of the YOLO family."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from skytrack.vision.decoding.boxes import Boxes, Tensor


@lru_cache(maxsize=64)
def _cells(width: int, height: int) -> Tensor:
    """Column, row and stride of each of YOLOX's output rows."""
    levels = []
    for stride in (8, 16, 32):
        rows, columns = np.indices((height // stride, width // stride)).reshape(2, -1)
        levels.append(np.stack((columns, rows, np.full_like(rows, stride)), axis=1))
    return np.concatenate(levels).astype(np.float32)


def yolox(outputs: Sequence[Tensor], size: tuple[int, int], floor: float) -> Boxes:
    """1×N×(5+classes): offsets and log sizes in cells, objectness, class scores."""
    kept = np.flatnonzero(outputs[0][0, :, 4] > floor)
    rows, cells = outputs[0][0, kept], _cells(*size)[kept]
    scores = rows[:, 4] * rows[:, 5:].max(axis=1)
    centres = (rows[:, :2] + cells[:, :2]) * cells[:, 2:]
    boxes = Boxes(centres, np.exp(rows[:, 2:4]) * cells[:, 2:], scores, rows[:, 5:].argmax(axis=1))
    return Boxes(*(column[scores > floor] for column in boxes))

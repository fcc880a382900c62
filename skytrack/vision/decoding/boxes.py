"""What every decoder returns, and the suppression of doubles."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from skytrack.messages.vision import Detection

Tensor = NDArray[Any]

SAME_OBJECT_IOU = 0.5
# Networks often give one vehicle or one aircraft two classes. A rider and a bike both stay.
_RIVALS = {"truck": "car", "airplane": "drone", "helicopter": "drone", "bird": "drone"}


class Boxes(NamedTuple):
    """Candidates in the pixels of the network's input."""

    centres: Tensor  # N×2
    sizes: Tensor  # N×2
    scores: Tensor
    classes: Tensor


class Decoder(Protocol):
    def __call__(self, outputs: Sequence[Tensor], size: tuple[int, int], floor: float) -> Boxes:
        """The candidates that score above `floor`, for an input of `size` (width, height)."""


def without_doubles(found: Sequence[Detection]) -> tuple[Detection, ...]:
    """The surest of each group of overlapping detections, surest first."""
    if len(found) < 2:
        return tuple(found)
    groups = np.unique([_RIVALS.get(one.label, one.label) for one in found], return_inverse=True)[1]
    boxes, scores = [one.box for one in found], [one.score for one in found]
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, groups.tolist(), 0.0, SAME_OBJECT_IOU)
    return tuple(found[index] for index in kept)

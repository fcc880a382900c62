"""What every decoder takes and returns, and the suppression of doubles."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skytrack.messages.vision import Detection

Tensor = NDArray[Any]
InputSize = tuple[int, int]  # width, height

SCORE_FLOOR = 0.1
LOGIT_FLOOR = math.log(SCORE_FLOOR / (1 - SCORE_FLOOR))
SAME_OBJECT_IOU = 0.5
# Networks often give one vehicle or one aircraft two classes. A rider and a bike both stay.
_RIVALS = {"truck": "car", "airplane": "drone", "helicopter": "drone", "bird": "drone"}


class OutputTensor(NamedTuple):
    """One of a network's tensors. An accelerator's stays in integers until few values are left."""

    values: Tensor
    scale: float = 1.0

    def floor(self, real: float) -> float:
        """The stored values above this stand for more than `real`."""
        stored = real / self.scale
        return stored if self.values.dtype.kind == "f" else math.floor(stored)

    def real(self, stored: Tensor) -> Tensor:
        return stored.astype(np.float32) * self.scale


class Boxes(NamedTuple):
    """Candidates in the pixels of the network's input."""

    centres: Tensor  # N×2
    sizes: Tensor  # N×2
    scores: Tensor
    classes: Tensor

    @classmethod
    def from_corners(cls, corners: Tensor, scores: Tensor, classes: Tensor) -> "Boxes":
        first, last = corners[:, :2], corners[:, 2:]
        return cls((first + last) / 2, last - first, scores, classes.astype(int))

    @classmethod
    def from_scores(cls, centres: Tensor, sizes: Tensor, scores: Tensor) -> "Boxes":
        """Each with its best class, from N×classes `scores`."""
        return cls(centres, sizes, scores.max(axis=1), scores.argmax(axis=1))


Decoder = Callable[[Sequence[OutputTensor], InputSize], Boxes]


def sigmoid(logits: Tensor) -> Tensor:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def softmax(logits: Tensor) -> Tensor:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def without_doubles(found: Sequence[Detection]) -> tuple[Detection, ...]:
    """The surest of each group of overlapping detections, surest first."""
    if len(found) < 2:
        return tuple(found)
    numbers: dict[str, int] = {}
    groups = [numbers.setdefault(_RIVALS.get(one.label, one.label), len(numbers)) for one in found]
    boxes, scores = [one.box for one in found], [one.score for one in found]
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, groups, 0.0, SAME_OBJECT_IOU)
    return tuple(found[index] for index in kept)

"""What the network should give for a picture, and how far it is from that."""

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional

from skytrack.geometry import Floats
from skytrack.training.dataset import Mark
from skytrack.vision.detection.decoding.centres import FIRST_CLASS, GAIN, STRIDE, UNIT_PX

_CENTRE, _OFFSET, _SIZE = 0, slice(1, 3), slice(3, 5)  # as in the network's output
_CLASS, _EMPTY, _NEAR, _TRUST = range(FIRST_CLASS, FIRST_CLASS + 4)


def target(marks: Sequence[Mark], classes: Sequence[str], side: int) -> Floats:
    """The maps to compare with. Objects of other classes count as background."""
    maps = np.zeros((_TRUST + 1, side // STRIDE, side // STRIDE), np.float32)
    maps[_EMPTY] = 1
    cells = np.indices(maps.shape[1:])[::-1] + 0.5
    for name, box, size_trust in sorted(marks, key=lambda mark: -mark.box.area):
        if name not in classes:
            continue
        offsets = np.divide(box.centre, STRIDE)[:, None, None] - cells
        distance, extent = np.hypot(*offsets), max(box.w, box.h) / STRIDE
        # Cells beside the centre may fire or not. Asking either of them only lowers the scores.
        maps[_EMPTY][distance < max(1.3, 0.2 * extent) + (not size_trust)] = 0
        if not all(0 <= value < side for value in box.centre):
            maps[_EMPTY][distance < 0.4 * extent] = 0
            continue
        near = distance < 1.3
        maps[_CENTRE][near] = distance[near] < (0.9 if extent > 8 else 0.72)
        maps[_OFFSET][:, near] = offsets[:, near]
        maps[_SIZE][:, near] = [[math.log(length / UNIT_PX)] for length in (box.w, box.h)]
        maps[_CLASS][near], maps[_TRUST][near] = classes.index(name), size_trust
        maps[_NEAR][near] = 1.5 - distance[near]
    maps[_EMPTY] *= 1 - maps[_CENTRE]
    return maps


def mirrored(targets: Tensor) -> Tensor:
    """For the same pictures, flipped from left to right."""
    flipped = targets.flip(3)
    flipped[:, _OFFSET.start].neg_()
    return flipped


def loss(output: Tensor, wanted: Tensor) -> Tensor:
    logit, near = output[:, _CENTRE], wanted[:, _NEAR]
    chance = logit.sigmoid()
    # The focal loss: sure answers fade out, which leaves the hard background to learn from.
    missed = -functional.logsigmoid(logit) * (1 - chance) * wanted[:, _CENTRE]
    false = -functional.logsigmoid(-logit) * chance**2 * wanted[:, _EMPTY]
    errors = (output[:, :FIRST_CLASS] / GAIN - wanted[:, :FIRST_CLASS]).abs()
    box = errors[:, _OFFSET].sum(1) * (0.2 + 0.8 * wanted[:, _TRUST])
    width, height = errors[:, _SIZE].unbind(1)
    box += (6 * width + 2 * height) * wanted[:, _TRUST]  # an aircraft's range comes from its width
    kind = functional.cross_entropy(
        output[:, FIRST_CLASS:], wanted[:, _CLASS].long(), reduction="none", label_smoothing=0.02
    )
    found = (missed + 3 * false).sum() / wanted[:, _CENTRE].sum().clamp(min=1)
    return 2 * found + ((box + kind) * near).sum() / near.sum().clamp(min=1)

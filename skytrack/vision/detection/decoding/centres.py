"""The layout of skytrack's own detector: a map of objects' centres, one cell to 8 pixels.

Its channels are the logit of there being a centre, the centre's offset in cells, the log of width
and height in `UNIT_PX`, and the classes' logits. Offsets and sizes are multiplied by `GAIN`, so
that they keep their precision beside the logits when the whole map is 8-bit.
"""

from collections.abc import Sequence

import numpy as np

from skytrack.vision.detection.decoding.boxes import (
    LOGIT_FLOOR,
    Boxes,
    InputSize,
    OutputTensor,
    sigmoid,
    softmax,
)

STRIDE = 8
UNIT_PX = 24.0
GAIN = 6.0
FIRST_CLASS = 5

_NEAR = np.indices((3, 3)).reshape(2, -1) - 1


def centres(outputs: Sequence[OutputTensor], _size: InputSize) -> Boxes:
    cells = outputs[0].values[0]
    logits = cells[0]
    row, column = np.divmod(np.flatnonzero(logits > outputs[0].floor(LOGIT_FLOOR)), logits.shape[1])
    rows = np.clip(row[:, None] + _NEAR[0], 0, logits.shape[0] - 1)
    columns = np.clip(column[:, None] + _NEAR[1], 0, logits.shape[1] - 1)
    peaks = logits[row, column] >= logits[rows, columns].max(axis=1)
    rows, columns = rows[peaks], columns[peaks]
    # The cells round a peak describe the same object, and their mean is steadier than any one.
    near = outputs[0].real(cells[:, rows, columns])
    chance = sigmoid(near[0])
    near[1:FIRST_CLASS] /= GAIN
    near[1] += columns + 0.5
    near[2] += rows + 0.5
    weights = chance**2
    mean = ((near * weights).sum(axis=2) / weights.sum(axis=1)).T
    scores = chance.max(axis=1, keepdims=True) * softmax(mean[:, FIRST_CLASS:])
    return Boxes.from_scores(mean[:, 1:3] * STRIDE, np.exp(mean[:, 3:5]) * UNIT_PX, scores)

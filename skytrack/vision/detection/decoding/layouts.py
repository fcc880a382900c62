"""Each kind of detector: the picture that it takes, and how to know it by what it gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from skytrack.geometry import ZERO, Vec3
from skytrack.vision.detection.decoding import queries, yolo
from skytrack.vision.detection.decoding.boxes import Decoder, InputSize, Tensor
from skytrack.vision.detection.decoding.centres import FIRST_CLASS, STRIDE, centres

LayoutName = Literal[
    "centres",
    "yolox",
    "yolov5",
    "yolov8",
    "end_to_end",
    "anchored",
    "detr",
    "rt_detr",
    "rt_detr_list",
    "ssd",
    "ssd_priors",
]


@dataclass(frozen=True)
class Layout:
    """The network takes (level - mean) / spread, in a picture whose sides `multiple` divides."""

    decode: Decoder
    rgb: bool = True
    mean: Vec3 = ZERO
    spread: Vec3 = (255, 255, 255)
    multiple: int = 64
    padding: int | None = 114  # the level of the margin; None repeats the picture's edge
    outputs: tuple[str, ...] = ()  # what the names of its tensors begin with, where that matters


def layouts(heads: Sequence[yolo.Head] = ()) -> dict[LayoutName, Layout]:
    return {
        "centres": Layout(centres, False, (128, 128, 128), (128, 128, 128), 16, None),
        "yolox": Layout(yolo.yolox, False, spread=(1, 1, 1), multiple=32),
        "yolov5": Layout(yolo.yolov5),
        "yolov8": Layout(yolo.yolov8),
        "end_to_end": Layout(yolo.end_to_end),
        "anchored": Layout(partial(yolo.anchored, heads)),
        "detr": Layout(
            queries.detr,
            mean=(123.675, 116.28, 103.53),
            spread=(58.395, 57.12, 57.375),
            outputs=("logits", "pred_boxes"),
        ),
        "rt_detr": Layout(queries.rt_detr),
        "rt_detr_list": Layout(queries.rt_detr_list),
        "ssd": Layout(
            queries.ssd,
            spread=(1, 1, 1),
            outputs=("detection_boxes", "detection_scores", "detection_classes"),
        ),
        "ssd_priors": Layout(
            queries.ssd_priors,
            mean=(127, 127, 127),
            spread=(128, 128, 128),
            outputs=("scores", "boxes"),
        ),
    }


def chosen(layout: Layout, names: Sequence[str]) -> list[int]:
    """Which of the outputs with these names the decoder takes, in its order."""
    if not layout.outputs:
        return list(range(len(names)))
    return [i for start in layout.outputs for i, name in enumerate(names) if name.startswith(start)]


def readings(
    outputs: Mapping[str, Tensor], size: InputSize, heads: Sequence[yolo.Head]
) -> dict[LayoutName, int | None]:
    """Each layout that fits what a network gave for a blank picture, with its number of classes.

    Shapes alone would confuse several, so the values must lie where that layout puts them.
    """
    found: dict[LayoutName, int | None] = {}
    tensors, table = list(outputs.values()), layouts()
    if len(chosen(table["ssd"], list(outputs))) == 3:
        found["ssd"] = None
    if len(chosen(table["detr"], list(outputs))) == 2 and _shares(outputs["pred_boxes"]):
        found["detr"] = outputs["logits"].shape[2] - 1
    if list(outputs) == ["scores", "boxes"] and tensors[0].ndim == 3:
        chances, corners = tensors
        if np.allclose(chances.sum(axis=2), 1, atol=0.02) and 0.2 < corners.mean() < 0.8:
            found["ssd_priors"] = chances.shape[2]
    if all(tensor.ndim >= 4 for tensor in tensors):
        depths = {math.prod(tensor.shape[1::3]) for tensor in tensors}
        logits = not any(map(_shares, tensors))  # some exports have applied the sigmoid already
        if len(heads) == len(tensors) and len(depths) == 1 and logits:
            values, spare = divmod(min(depths), len(heads[0].anchors))
            found |= {} if spare else {"anchored": values - 5}
        if len(tensors) == 1 and tensors[0].shape[2:] == (size[1] // STRIDE, size[0] // STRIDE):
            found["centres"] = tensors[0].shape[1] - FIRST_CLASS
    elif tensors[0].ndim == 3 and tensors[0].size and not found:
        found = _table_readings(tensors[0][0], size, alone=len(tensors) == 1)
    return found


def _table_readings(table: Tensor, size: InputSize, alone: bool) -> dict[LayoutName, int | None]:
    found: dict[LayoutName, int | None] = {}
    rows, columns = table.shape
    counts = [
        len(yolo.cells(size, strides))
        for strides in ((8, 16, 32), (4, 8, 16, 32), (8, 16, 32, 64), (16, 32))
    ]
    if min(rows, columns) < 5:
        return found
    if columns in counts and alone and _pixels(table[:2]) and _shares(table[4:]):
        found["yolov8"] = rows - 4
    if rows / 3 in counts and _pixels(table[:, :2]) and _shares(table[:, 4:]):
        found["yolov5"] = columns - 5
    if (
        rows == counts[0]
        and not _pixels(table[:, :2])
        and table[:, :4].min() < 0
        and _shares(table[:, 4:])
    ):
        found["yolox"] = columns - 5
    if not found and alone and rows <= 1000 and _shares(table[:, 4]):
        if columns == 6 and np.array_equal(table[:, 5], table[:, 5].round()):
            # A model with its own suppression gives only zeros for a blank picture.
            in_shares = _shares(table[:, :4]) and table[:, :4].any()
            found["rt_detr_list" if in_shares else "end_to_end"] = None
        elif _shares(table):
            found["rt_detr"] = columns - 4
    return found


def _shares(values: Tensor) -> bool:
    return bool(values.min() >= -0.01 and values.max() <= 1.01)


def _pixels(values: Tensor) -> bool:
    return bool(values.mean() > 8)

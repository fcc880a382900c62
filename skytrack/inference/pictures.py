"""From a window of a frame to a network's input, for every runtime."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from skytrack.geometry import Box, Image
from skytrack.inference.engines import TensorSpec
from skytrack.messages.vision import Window
from skytrack.vision.crops import frame_box
from skytrack.vision.detection.decoding.boxes import InputSize, Tensor
from skytrack.vision.detection.decoding.layouts import Layout

_OVERLAP = 0.15  # of neighbouring tiles
_SQUEEZE = 0.75  # a window is shrunk this far to fit a network's input, before it is tiled


class Piece(NamedTuple):
    """Whole pixels of a frame, and the size that a network sees them at."""

    left: int
    top: int
    width: int
    height: int
    size: InputSize

    def in_frame(self, box: Box) -> Box:
        across, down = self.width / self.size[0], self.height / self.size[1]
        return Box(
            self.left + box.x * across, self.top + box.y * down, box.w * across, box.h * down
        )

    def of(self, image: Image) -> Image:
        part = image[self.top : self.top + self.height, self.left : self.left + self.width]
        width, height = self.size
        if self.size == (self.width, self.height):
            return part
        if self.width > 2 * width:
            # Sampling alone would step over a small aircraft, and averaging all of a 4K frame
            # would cost more than the network.
            double = cv2.resize(part, (2 * width, 2 * height))
            return np.asarray(cv2.resize(double, self.size, interpolation=cv2.INTER_AREA), np.uint8)
        return np.asarray(cv2.resize(part, self.size), np.uint8)


def pieces(image: Image, window: Window, limit: InputSize | None = None) -> Iterator[Piece]:
    """The part of `window` that is inside the frame, in tiles no larger than `limit`."""
    seen: Box = window.region.intersection(frame_box(image))
    left, top = round(seen.x), round(seen.y)
    width, height = round(seen.x + seen.w) - left, round(seen.y + seen.h) - top
    if not width or not height:
        return
    zoom, across, down = window.zoom, width, height
    if limit:
        fit = min(limit[0] / width, limit[1] / height)
        if fit >= _SQUEEZE * zoom:
            zoom = min(zoom, fit)
        else:
            across, down = min(width, int(limit[0] / zoom)), min(height, int(limit[1] / zoom))
    size = max(round(across * zoom), 1), max(round(down * zoom), 1)
    for y in _starts(height, down):
        for x in _starts(width, across):
            yield Piece(left + x, top + y, across, down, size)


def _starts(whole: int, tile: int) -> list[int]:
    steps = math.ceil((whole - tile) / (tile * (1 - _OVERLAP)))
    return [(whole - tile) * step // max(steps, 1) for step in range(steps + 1)]


class Filler:
    """Writes pictures into input buffers. Scaling and quantising are one lookup in a table."""

    def __init__(self, port: TensorSpec, layout: Layout) -> None:
        self._layout = layout
        tables = (np.arange(256) - np.array(layout.mean)[:, None]) / np.array(layout.spread)[
            :, None
        ]
        if port.dtype == "int8":
            tables = np.clip(np.floor(tables / port.scale + 0.5), -128, 127)
        self._tables: Tensor = tables.astype(port.dtype)
        self._alike = bool((tables == tables[0]).all())

    def fill(self, buffer: Tensor, picture: Image) -> None:
        """`picture` goes in the top left corner."""
        target, layout = buffer[0], self._layout
        interleaved = target.shape[2] in (3, 4)
        height, width = target.shape[:2] if interleaved else target.shape[1:]
        source: Tensor = picture
        if picture.shape[:2] != (height, width):
            margins = 0, height - picture.shape[0], 0, width - picture.shape[1]
            border = cv2.BORDER_REPLICATE if layout.padding is None else cv2.BORDER_CONSTANT
            source = cv2.copyMakeBorder(picture, *margins, border, value=[layout.padding or 0] * 3)
        levels = target.dtype == np.uint8  # such a model scales its input itself
        if not interleaved:
            planes = cv2.split(source)[:: -1 if layout.rgb else 1]
            for plane, table, out in zip(planes, self._tables, target, strict=True):
                out[:] = plane if levels else cv2.LUT(plane, table)
        elif target.shape[2] == 4:
            cv2.cvtColor(source, cv2.COLOR_BGR2RGBA if layout.rgb else cv2.COLOR_BGR2BGRA, target)
        else:
            if layout.rgb:
                source = cv2.cvtColor(source, cv2.COLOR_BGR2RGB)
            if levels:
                target[:] = source
            else:
                cv2.LUT(
                    source, self._tables[0] if self._alike else self._tables.T[None].copy(), target
                )

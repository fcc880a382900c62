"""Draws what Vision knows on a picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from skytrack.geometry import Box, Image
from skytrack.messages.vision import LockSource, Scene

Bgr = tuple[int, int, int]

SOURCE_COLOURS: dict[LockSource, Bgr] = {
    "detector": (80, 230, 80),
    "tracker": (255, 200, 60),
    "kalman": (40, 170, 255),
}
WHITE: Bgr = (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_scene(image: Image, scene: Scene, lines: Sequence[str] = ()) -> Image:
    """A copy of `image`, which may be scaled, with the lock, the candidates and `lines` of text."""
    canvas = image.copy()
    zoom = canvas.shape[1] / scene.size[0]
    unit = max(max(canvas.shape) / 1280, 0.75)
    for candidate in scene.candidates:
        _mark(canvas, candidate.box, zoom, unit, f"{candidate.id} {candidate.label}", WHITE, 1)
    if lock := scene.lock:
        caption = f"{lock.source} {lock.score:.2f}"
        _mark(canvas, lock.box, zoom, unit, caption, SOURCE_COLOURS[lock.source], 2)
        if lock.centroid:
            *outline, centroid = (np.array([*lock.outline, lock.centroid]) * zoom).astype(np.int32)
            cv2.polylines(canvas, [np.array(outline)], True, WHITE, round(unit), cv2.LINE_AA)
            cv2.circle(canvas, centroid.tolist(), round(2 * unit), WHITE, cv2.FILLED, cv2.LINE_AA)
    for row, line in enumerate(lines, 1):
        _text(canvas, line, (round(10 * unit), round(26 * unit * row)), 0.6 * unit, WHITE)
    return canvas


def _mark(
    canvas: Image, box: Box, zoom: float, unit: float, caption: str, colour: Bgr, weight: int
) -> None:
    # The frame stands clear of the box, or it would hide a subject that is a few pixels wide.
    gap = 2 * unit
    left, top = round(box.x * zoom - gap), round(box.y * zoom - gap)
    right, bottom = round((box.x + box.w) * zoom + gap), round((box.y + box.h) * zoom + gap)
    cv2.rectangle(canvas, (left, top), (right, bottom), colour, max(round(weight * unit), 1))
    corner = max(left, 0), max(top - round(7 * unit), round(14 * unit))
    _text(canvas, caption, corner, 0.45 * unit, colour)


def _text(canvas: Image, text: str, corner: tuple[int, int], scale: float, colour: Bgr) -> None:
    weight = max(round(1.5 * scale), 1)
    (width, height), below = cv2.getTextSize(text, FONT, scale, weight)
    x, y = corner
    canvas[max(y - height - 2, 0) : y + below, max(x - 2, 0) : x + width + 2] //= 3
    cv2.putText(canvas, text, corner, FONT, scale, colour, weight, cv2.LINE_AA)

"""Paints one body on a small transparent picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from skytrack.geometry import Array, Image, Pose
from skytrack_sim.render.bodies import NEAR_M, Body, placed, shape_of

_FRACTION_BITS = 4
_MARGIN_PX = 4  # room for blur
_SAMPLES = 24_000  # small bodies get up to 64 of these to a pixel


class Light(NamedTuple):
    towards_sun_ned: Array
    shade: float  # the brightness of what the sun does not reach


class Sprite(NamedTuple):
    left: int
    top: int
    image: Image  # BGRA, the colours already multiplied by alpha

    @property
    def area(self) -> tuple[slice, slice]:
        height, width = self.image.shape[:2]
        return slice(self.top, self.top + height), slice(self.left, self.left + width)


def paint_body(pose: Pose, body: Body, light: Light) -> Sprite | None:
    """None where the body is out of view."""
    shape, (turn, offset), lens = shape_of(body), placed(pose, body), pose.lens
    points = shape.points @ turn + offset
    ahead = points[:, 0] >= NEAR_M
    if not ahead.any():
        return None
    # What lies behind the lens is moved up to it, which puts it far outside the frame.
    points[~ahead, 0] = NEAR_M
    pixels = lens.pixels(points)
    left, top = (max(math.floor(low) - _MARGIN_PX, 0) for low in map(np.min, pixels.T))
    right, bottom = np.minimum(
        [high.max() + _MARGIN_PX + 1 for high in pixels.T], (lens.width, lens.height)
    )
    width, height = int(right) - left, int(bottom) - top
    if width <= 0 or height <= 0:
        return None
    fine = min(max(round(math.sqrt(_SAMPLES / (width * height))), 1), 8)
    grid = np.clip((pixels - (left, top)) * fine - 0.5, -30_000, 30_000) * 2**_FRACTION_BITS
    corners = grid.round().astype(np.int32)

    sun = turn @ (light.towards_sun_ned @ pose.matrix) / body.size_m
    sunny = shape.outward @ sun > 0
    centres, flat = shape.centres @ turn + offset, np.abs(shape.facings).sum(axis=1) > 0
    shown = ((shape.facings @ turn) * centres).sum(axis=1) <= 0
    gains = light.shade + (1 - light.shade) * np.maximum(shape.facings @ sun, 0) ** 0.5
    lit = np.column_stack((shape.colours, np.full(len(gains), 255))) * shape.opacities[:, None]
    shaded = np.column_stack((lit[:, :3] * gains[:, None], lit[:, 3]))
    # Paint replaces what is under it, so translucent rotors go first.
    far_first = np.lexsort((-np.linalg.norm(centres, axis=1), shape.opacities == 1))
    order = np.arange(len(gains)) if shape.stacked else far_first

    canvas = np.zeros((height * fine, width * fine, 4), np.uint8)
    sunlit = sunny & np.repeat(~flat, shape.ends - shape.starts)
    before = np.append(0, np.cumsum(sunlit))
    # Each solid is painted in shade, and then the hull of its sunlit corners over that.
    layers = [
        (corners, shape.starts.tolist(), shape.ends.tolist(), shaded.tolist()),
        (corners[sunlit], before[shape.starts].tolist(), before[shape.ends].tolist(), lit.tolist()),
    ]
    for part in order[shown[order]].tolist():
        for outlines, starts, ends, colours in layers:
            if starts[part] < ends[part]:
                outline = cv2.convexHull(outlines[starts[part] : ends[part]])
                cv2.fillConvexPoly(canvas, outline, colours[part], 8, _FRACTION_BITS)
    image = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
    return Sprite(left, top, np.asarray(image, np.uint8))


def paste(image: Image, sprite: Sprite) -> None:
    under = image[sprite.area]
    clear = cv2.cvtColor(~sprite.image[..., 3], cv2.COLOR_GRAY2BGR)
    colour = cv2.cvtColor(sprite.image, cv2.COLOR_BGRA2BGR)
    under[:] = cv2.add(cv2.multiply(under, clear, scale=1 / 255), colour)

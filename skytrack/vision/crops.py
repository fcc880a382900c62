"""Cutting pieces out of a frame at a cost that does not depend on the frame's size."""

import cv2
import numpy as np

from skytrack.geometry import Box, Image

THUMBNAIL_PX = 512


def crop(image: Image, region: Box, size: tuple[int, int]) -> Image:
    """`region`, to a fraction of a pixel, at `size`. The frame's edge is repeated beyond it."""
    step_x, step_y = region.w / size[0], region.h / size[1]
    to_frame = np.array(
        ((step_x, 0, region.x + step_x / 2 - 0.5), (0, step_y, region.y + step_y / 2 - 0.5))
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    piece = cv2.warpAffine(image, to_frame, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(piece, np.uint8)


def thumbnail(image: Image) -> Image:
    """Picks pixels instead of averaging them, which would read the whole frame."""
    zoom = min(THUMBNAIL_PX / max(image.shape), 1)
    size = max(round(image.shape[1] * zoom), 1), max(round(image.shape[0] * zoom), 1)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def scaled(box: Box, factor: float) -> Box:
    return Box.around(*box.centre, box.w * factor, box.h * factor)


def frame_box(image: Image) -> Box:
    return Box(0, 0, image.shape[1], image.shape[0])


def share_inside(box: Box, region: Box) -> float:
    return box.intersection(region).area / box.area

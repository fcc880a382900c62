"""Fits a box that a finger drew to the thing inside it, by the colours that lie only there."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from skytrack.geometry import Array, Box, Image
from skytrack.messages.vision import Refused
from skytrack.vision.crops import crop, frame_box

Mask = NDArray[np.bool]

SIDE_PX = 160  # the drawn box is looked at no larger than this
SLIP = 0.05  # of its size: how far the subject may stick out of it
RIM = 0.2  # of its size: the band round it that shows the background
BACKGROUND_COLOURS = 32
LEAST_CONTRAST = 9.0  # in OpenCV's Lab units
FAINT = 0.15  # of the subject's contrast: odd patches of ground that touch it have less
RIVALS = 0.6  # other things with this share of the subject's weight make the box ambiguous
LEAST_FILL = 0.15
SPECK = 0.08  # of its size: nobody draws that box round anything smaller
NOTHING = "nothing stands out in the box"


def fitted(image: Image, drawn: Box) -> Box:
    zoom = min(SIDE_PX / max(drawn.w, drawn.h), 2.0)
    slip_px, rim_px = (share * drawn.area**0.5 + 2 / zoom for share in (SLIP, RIM))
    inner = _padded(drawn, slip_px)
    region = _padded(inner, rim_px).intersection(frame_box(image))
    size = max(round(region.w * zoom), 4), max(round(region.h * zoom), 4)
    rows, columns = np.indices(size[::-1])
    x = region.x + (columns + 0.5) / zoom - drawn.centre[0]
    y = region.y + (rows + 0.5) / zoom - drawn.centre[1]
    inside = (abs(x) < inner.w / 2) & (abs(y) < inner.h / 2)
    if (~inside).sum() < 4 * BACKGROUND_COLOURS:
        raise Refused("the box is too large")
    contrast = _contrast(crop(image, region, size), ~inside)
    usual = max(float(np.percentile(contrast[~inside], 99)), LEAST_CONTRAST)
    centrality = np.exp(-2 * ((x / drawn.w) ** 2 + (y / drawn.h) ** 2))
    weights = np.minimum(contrast / usual - 1, 2) * centrality
    mask = _main_blob((contrast > usual) & inside, weights)
    mask = _main_blob(mask & (contrast > FAINT * np.percentile(contrast[mask], 75)), weights)
    left, top, w, h = cv2.boundingRect(mask.view(np.uint8))
    if mask.sum() < LEAST_FILL * w * h or max(w, h) < SPECK * max(size):
        raise Refused(NOTHING)
    # The blur has widened it by a pixel.
    x_px, y_px = region.x + (left + 0.5) / zoom, region.y + (top + 0.5) / zoom
    return Box(x_px, y_px, max(w - 1, 1) / zoom, max(h - 1, 1) / zoom)


def _padded(box: Box, by_px: float) -> Box:
    return Box.around(*box.centre, box.w + 2 * by_px, box.h + 2 * by_px)


def _contrast(picture: Image, background: Mask) -> Array:
    """How far each pixel's colour lies from the nearest of the background's."""
    lab = cv2.cvtColor(cv2.GaussianBlur(picture, (3, 3), 0), cv2.COLOR_BGR2Lab).astype(np.float32)
    samples, until = lab[background][::3], (cv2.TERM_CRITERIA_COUNT, 6, 0.0)
    cv2.setRNGSeed(0)
    _, _, colours = cv2.kmeans(
        samples, BACKGROUND_COLOURS, np.empty(0), until, 1, cv2.KMEANS_PP_CENTERS
    )
    return np.asarray(cdist(lab.reshape(-1, 3), colours).min(axis=1).reshape(background.shape))


def _main_blob(mask: Mask, weights: Array) -> Mask:
    """The weightiest, with the pieces that lie close to it."""
    joined = cv2.dilate(mask.view(np.uint8), np.ones((7, 3), np.uint8))
    count, labels = cv2.connectedComponents(joined)
    masses = np.bincount(labels[mask], weights[mask], count)
    if masses.max() < 4:
        raise Refused(NOTHING)
    if masses.sum() > (1 + RIVALS) * masses.max():
        raise Refused("the box holds several things")
    return np.asarray(mask & (labels == masses.argmax()))

"""Hand-made features of pixels: their gradients and their colours."""

import math

import cv2
import numpy as np

from skytrack.geometry import Floats, Image

ORIENTATIONS = 8
TONES, HUES = 5, 7
BINS = TONES * HUES * HUES

_LUMA, _CHROMA = np.mgrid[:256, :256]
# Chroma is taken against brightness, so that shade does not change a hue. Most things are nearly
# grey, so the bins are narrowest there.
_HUE = ((np.tanh((_CHROMA - 128) * 6.7 / (_LUMA + 50)) + 1) / 2.001 * HUES).astype(np.uint8).ravel()
_TONE = (np.arange(256) * TONES // 256 * HUES**2).astype(np.uint8)


def colour_bins(image: Image) -> np.ndarray:
    planes = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    luma, red, blue = (np.asarray(plane, np.uint8) for plane in planes)
    row = luma.astype(np.uint16) << 8
    return np.asarray(_TONE.take(luma) + _HUE.take(row + red) * HUES + _HUE.take(row + blue))


def gradient_cells(patch: Image, cell_px: int) -> Floats:
    """Channels×rows×columns: histograms of gradient orientation, brightness and two of colour."""
    rows, columns = patch.shape[0] // cell_px, patch.shape[1] // cell_px
    colour = cv2.cvtColor(patch, cv2.COLOR_BGR2YCrCb)
    grey = colour[..., 0].astype(np.float32)
    along_x = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1)
    strength, angle = cv2.cartToPolar(along_x, cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1))
    strength = cv2.divide(strength, cv2.blur(strength, (9, 9)) + 6)
    bins = (angle * (ORIENTATIONS / math.tau) + 0.5).astype(np.uint8) % ORIENTATIONS
    planes = (bins == np.arange(ORIENTATIONS, dtype=np.uint8)[:, None, None]) * strength
    stack = planes.reshape(-1, patch.shape[1])
    cells = cv2.resize(stack, (columns, rows * ORIENTATIONS), interpolation=cv2.INTER_AREA)
    tones = cv2.resize(colour, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
    tones -= np.array(cv2.mean(tones)[:3], np.float32)
    return np.concatenate((cells.reshape(-1, rows, columns), tones.transpose(2, 0, 1) / 64))

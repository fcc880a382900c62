"""DSST: Danelljan and others, "Accurate Scale Estimation for Robust Visual Tracking"."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skytrack.geometry import Box, Image
from skytrack.vision.crops import crop, scaled
from skytrack.vision.trackers import Floats, Match

CELLS = 32
CELL_PX = 2
CONTEXT = 2.5
ORIENTATIONS = 8
SCALES = 1.04 ** np.arange(-8, 9)
SCALE_PATCH_PX = 16
MEMORY_S = 1.5
REGULARISER = 0.01
# The correlation peak of a subject in plain view is about this high.
GOOD_PEAK = 0.5


def features(patch: Image, cell_px: int) -> Floats:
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


class CorrelationFilter:
    """A ridge regression over every shift of a sample, solved in the Fourier domain."""

    def __init__(self, shape: tuple[int, ...], sigma: float) -> None:
        offsets = np.meshgrid(*(np.arange(n) - n // 2 for n in shape), indexing="ij")
        wanted = np.exp(-sum(offset**2 for offset in offsets) / (2 * sigma**2))
        tapers = [np.cos(math.pi * o / (n + 1)) ** 2 for o, n in zip(offsets, shape, strict=True)]
        self._taper = np.prod(tapers, axis=0).astype(np.float32)
        self._wanted = fft.rfftn(wanted.astype(np.float32))
        self._numerator = self._denominator = np.zeros(1, np.float32)

    def _spectrum(self, sample: Floats) -> NDArray[np.complex64]:
        return np.asarray(fft.rfftn(sample * self._taper, axes=range(1, sample.ndim)))

    def learn(self, sample: Floats, rate: float) -> None:
        spectrum = self._spectrum(sample)
        conjugate = spectrum.conj()
        energy = (spectrum * conjugate).real.sum(axis=0)
        self._numerator = (1 - rate) * self._numerator + rate * self._wanted * conjugate
        self._denominator = (1 - rate) * self._denominator + rate * energy

    def respond(self, sample: Floats) -> Floats:
        product = (self._numerator * self._spectrum(sample)).sum(axis=0)
        return np.asarray(fft.irfftn(product / (self._denominator + REGULARISER), sample.shape[1:]))


def peak_offset(line: Floats, index: int) -> float:
    """How far from the middle of `line` its peak at `index` lies, by a parabola."""
    before, at, after = line[index - 1], line[index], line[(index + 1) % len(line)]
    bend = before - 2 * at + after
    return index - len(line) // 2 + (float((before - after) / (2 * bend)) if bend < 0 else 0.0)


class Dsst:
    """One filter finds the subject's place, and a second, over a row of scales, its size."""

    size_gain = 1.0

    def __init__(self) -> None:
        self._place = CorrelationFilter((CELLS, CELLS), CELLS / CONTEXT / 12)
        self._scale = CorrelationFilter((len(SCALES),), 1.0)

    def start(self, image: Image, box: Box) -> None:
        self._learn(image, box, 1.0)

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        self._learn(image, box, 1 - math.exp(-dt_s / MEMORY_S))

    def search(self, image: Image, expected: Box) -> list[Match]:
        response = self._place.respond(_surroundings(image, expected))
        _, peak, _, (column, row) = cv2.minMaxLoc(response)
        x, y = expected.centre
        x += peak_offset(response[row], column) * expected.w * CONTEXT / CELLS
        y += peak_offset(response[:, column], row) * expected.h * CONTEXT / CELLS
        box = Box.around(x, y, expected.w, expected.h)
        by_scale = self._scale.respond(_pyramid(image, box))
        growth = (SCALES[1] / SCALES[0]) ** peak_offset(by_scale, int(by_scale.argmax()))
        return [Match(scaled(box, float(growth)), min(peak / GOOD_PEAK, 1.0))]

    def _learn(self, image: Image, box: Box, rate: float) -> None:
        self._place.learn(_surroundings(image, box), rate)
        self._scale.learn(_pyramid(image, box), rate)


def _surroundings(image: Image, box: Box) -> Floats:
    return features(crop(image, scaled(box, CONTEXT), (CELLS * CELL_PX,) * 2), CELL_PX)


def _pyramid(image: Image, box: Box) -> Floats:
    """Features×scales. The patches are stacked, so that one pass takes the features of all."""
    size = SCALE_PATCH_PX, SCALE_PATCH_PX
    patches = np.concatenate([crop(image, scaled(box, 1.2 * s), size) for s in SCALES.tolist()])
    found = features(patches, 4)
    return found.reshape(len(found), len(SCALES), -1).transpose(0, 2, 1).reshape(-1, len(SCALES))

"""DSST: Danelljan and others, "Accurate Scale Estimation for Robust Visual Tracking"."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skytrack.geometry import Box, Floats, Image
from skytrack.vision.crops import crop, scaled
from skytrack.vision.pixel_maps import BINS, colour_bins, gradient_cells
from skytrack.vision.trackers import Match

CELLS = 32
CELL_PX = 2
CONTEXT = 2.5
SCALES = 1.04 ** np.arange(-8, 9)
SCALE_PATCH_PX = 16
MEMORY_S = 2.0
REGULARISER = 0.01
# The correlation peak of a subject in plain view is about this high.
GOOD_PEAK = 0.5
SIGMA = 12  # the wanted peak is this many times narrower than the subject
SQUARE = 0.5  # how far the searched region is made square, from 0 to 1
CORE = 0.8  # the part of a box whose colours are surely the subject's
COLOUR_SHARE = 0.4
COLOUR_S = 2.5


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


class ColourMap:
    """How much each colour speaks for the subject and against its surroundings, as in Staple."""

    def __init__(self) -> None:
        self._inside = self._outside = np.zeros(BINS)

    def learn(self, patch: Image, box_px: tuple[int, int], rate: float) -> None:
        bins = colour_bins(patch)
        left, top = ((len(bins) - round(CORE * side)) // 2 for side in box_px)
        inside = np.bincount(bins[top:-top, left:-left].ravel(), None, BINS)
        left, top = ((len(bins) - side) // 2 for side in box_px)
        outside = np.bincount(bins.ravel(), None, BINS) - np.bincount(
            bins[top:-top, left:-left].ravel(), None, BINS
        )
        self._inside = (1 - rate) * self._inside + rate * inside / inside.sum()
        self._outside = (1 - rate) * self._outside + rate * outside / outside.sum()

    def respond(self, patch: Image, box_px: tuple[int, int]) -> Floats:
        belief = (self._inside / (self._inside + self._outside + 1e-3)).astype(np.float32)
        means = cv2.blur(belief.take(colour_bins(patch)), box_px)
        return np.asarray(means[::CELL_PX, ::CELL_PX], np.float32)


class Correlator:
    """DSST's filter for the subject's place, beside a colour map. It keeps the size as it is."""

    size_gain = 0.0

    def start(self, image: Image, box: Box) -> None:
        stretch = (box.h / box.w) ** (SQUARE / 2)
        self._context = max(CONTEXT * stretch, 1.6), max(CONTEXT / stretch, 1.6)
        across, down = (max(round(CELLS * CELL_PX / each), 4) for each in self._context)
        self._box_px = across, down
        self._shape = CorrelationFilter((CELLS, CELLS), CELLS / CONTEXT / SIGMA)
        self._colour = ColourMap()
        self.learn(image, box, math.inf)

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        patch = crop(image, self._around(box), (CELLS * CELL_PX,) * 2)
        self._shape.learn(gradient_cells(patch, CELL_PX), 1 - math.exp(-dt_s / MEMORY_S))
        self._colour.learn(patch, self._box_px, 1 - math.exp(-dt_s / COLOUR_S))

    def search(self, image: Image, expected: Box) -> list[Match]:
        region = self._around(expected)
        patch = crop(image, region, (CELLS * CELL_PX,) * 2)
        response = (1 - COLOUR_SHARE) * self._shape.respond(gradient_cells(patch, CELL_PX))
        response += COLOUR_SHARE * self._colour.respond(patch, self._box_px)
        _, peak, _, (column, row) = cv2.minMaxLoc(response)
        x = expected.x + peak_offset(response[row], column) * region.w / CELLS
        y = expected.y + peak_offset(response[:, column], row) * region.h / CELLS
        return [Match(expected._replace(x=x, y=y), min(peak / GOOD_PEAK, 1.0))]

    def _around(self, box: Box) -> Box:
        return Box.around(*box.centre, box.w * self._context[0], box.h * self._context[1])


class Dsst:
    """One filter finds the subject's place, and a second, over a row of scales, its size."""

    size_gain = 1.0

    def __init__(self) -> None:
        self._place = Correlator()
        self._scale = CorrelationFilter((len(SCALES),), 1.0)

    def start(self, image: Image, box: Box) -> None:
        self._place.start(image, box)
        self._scale.learn(_pyramid(image, box), 1.0)

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        self._place.learn(image, box, dt_s)
        self._scale.learn(_pyramid(image, box), 1 - math.exp(-dt_s / MEMORY_S))

    def search(self, image: Image, expected: Box) -> list[Match]:
        ((box, score),) = self._place.search(image, expected)
        by_scale = self._scale.respond(_pyramid(image, box))
        growth = (SCALES[1] / SCALES[0]) ** peak_offset(by_scale, int(by_scale.argmax()))
        return [Match(scaled(box, float(growth)), score)]


def _pyramid(image: Image, box: Box) -> Floats:
    """Features×scales. The patches are stacked, so that one pass takes the features of all."""
    size = SCALE_PATCH_PX, SCALE_PATCH_PX
    patches = np.concatenate([crop(image, scaled(box, 1.2 * s), size) for s in SCALES.tolist()])
    found = gradient_cells(patches, 4)
    return found.reshape(len(found), len(SCALES), -1).transpose(0, 2, 1).reshape(-1, len(SCALES))

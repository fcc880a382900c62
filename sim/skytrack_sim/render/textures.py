"""Land, water, clouds and a skyline, made from noise. All of them tile."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy import fft

from skytrack.geometry import Array, Floats, Image

SIDE = 512
_CROPS = np.array([(62, 122, 84), (52, 102, 66), (72, 132, 112), (96, 148, 164), (72, 98, 118)])


def noise(random: Generator, falloff: float, shape: tuple[int, int] = (SIDE, SIDE)) -> Floats:
    """Unit variance, with an amplitude that falls as frequency to the power `falloff`."""
    frequency = np.hypot(fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])).astype(np.float32)
    gain = np.maximum(frequency, 3 / SIDE) ** -falloff
    field = fft.irfft2(fft.rfft2(random.standard_normal(shape, np.float32)) * gain)
    return np.asarray((field - field.mean()) / field.std(), np.float32)


def as_image(values: Array | Floats) -> Image:
    return np.clip(values, 0, 255).astype(np.uint8)


def land(random: Generator) -> Image:
    """Fields with hedges, tracks and scrub."""
    edges = np.cumsum(random.random((2, SIDE)) < 0.016, axis=1)
    plots = random.integers(len(_CROPS), size=edges[:, -1] + 1)[np.ix_(*edges)]
    colours = _CROPS[plots] * random.uniform(0.85, 1.15, 3)
    borders = (plots != np.roll(plots, 1, axis=0)) | (plots != np.roll(plots, 1, axis=1))
    colours[borders] *= 0.65
    colours[noise(random, 1.1) > 1.7] = 40, 72, 48
    colours[noise(random, 0.9) > 2.5] = 120, 150, 165
    for track in random.integers(SIDE, size=2):
        colours[track : track + 3] = colours[:, track - 4 : track - 1] = 135, 142, 146
    return as_image(colours * (1 + 0.1 * noise(random, 0.8))[..., None])


def sea(random: Generator) -> Image:
    return as_image((1 + 0.07 * noise(random, 0.8))[..., None] * np.array((135.0, 105, 58)))


def grain(random: Generator, water: bool) -> Image:
    """Tufts and stones, or ripples. 128 leaves a colour as it is."""
    spots = noise(random, 1.0)
    if water:
        return as_image(128 + 12 * spots + 50 * (noise(random, 0.9) > 2.4))
    return as_image(128 + 17 * noise(random, 0.75) - 32 * (spots > 1.8) + 36 * (spots < -2.4))


def clouds(random: Generator) -> Image:
    """How thick the cloud is. Below 128 the sky is clear."""
    return as_image(random.uniform(85, 135) + 42 * noise(random, random.uniform(1.45, 1.9)))


def sky_colours(random: Generator, haze: Array) -> Image:
    """A table: rows rise from the horizon to the zenith, and columns are the cloud's thickness."""
    up, thickness = np.mgrid[0:1:256j, -1:1:256j][..., None]
    zenith = np.array((215, 140, 85)) * random.uniform(0.88, 1.1, 3)
    clear = zenith + (haze - zenith) * np.exp(-4.5 * up)
    cloud = np.array((246, 243, 241)) - np.clip(thickness - 0.3, 0, 1) * (95, 110, 120)
    cover = np.clip(thickness * random.uniform(2.5, 7), 0, 1) * (1 - np.exp(-12 * up))
    return as_image(clear + (cloud - clear) * cover)


def skyline(random: Generator, haze: Array, rows: int, horizon_row: int) -> Image:
    """Hills and woods all round, as BGRA with the colours multiplied by alpha."""
    shape = rows, 8 * SIDE
    above = horizon_row - np.arange(rows)[:, None]
    picture = np.zeros((*shape, 4), np.float32)
    for falloff, height, clearness in ((1.7, 0.4, 0.3), (0.8, 0.17, 0.7)):
        ridge = horizon_row * height * (1 + 0.45 * noise(random, falloff, (1, shape[1])))
        cover = np.clip(np.minimum(ridge - above, above + 3), 0, 1)[..., None]
        wood = (1 + 0.2 * noise(random, 0.7, shape))[..., None] * np.array((48, 72, 54))
        layer = np.dstack((haze + (wood - haze) * clearness, np.full(shape, 255)))
        picture += (layer - picture) * cover
    return as_image(picture)


class Tiles:
    """An endless texture, with each smaller copy that a distant view needs against aliasing."""

    def __init__(self, texture: Image, period_m: float) -> None:
        self._period_m = period_m
        self._atlas = np.zeros((SIDE + 1, 3 * SIDE + 1, *texture.shape[2:]), np.uint8)
        for side in (SIDE >> level for level in range(SIDE.bit_length() - 1)):
            copy = cv2.resize(texture, (side, side), interpolation=cv2.INTER_AREA)
            wrapped = cv2.copyMakeBorder(copy, 0, 1, 0, 1, cv2.BORDER_WRAP)
            self._atlas[: side + 1, 2 * side : 3 * side + 1] = wrapped

    def sample(self, points_m: Floats, pixels_per_m: Floats) -> Image:
        """The texture at 2×H×W points on its plane."""
        side = np.clip(pixels_per_m * self._period_m, 2, SIDE)
        # Keeping only a float's exponent rounds it down to a power of two.
        side.view(np.uint32)[:] &= 0x7F800000
        at = points_m * (1 / self._period_m)
        at -= np.floor(at)
        at[0] += 2
        at *= side
        return np.asarray(cv2.remap(self._atlas, at[0], at[1], cv2.INTER_LINEAR), np.uint8)

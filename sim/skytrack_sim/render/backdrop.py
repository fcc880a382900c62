"""Ground, sky and the skyline between them."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from skytrack.geometry import ZERO, Array, Floats, Image, Lens, Pose, Vec3
from skytrack_sim.render import textures
from skytrack_sim.render.sprites import Sprite, paste
from skytrack_sim.render.textures import Tiles

CLOUD_BASE_M = 900.0
HAZE_M = 1200.0  # the distance at which half the ground's colour is lost
_SKYLINE_ROWS, _HORIZON_ROW, _ROWS_PER_RAD = 48, 42, 650.0


@lru_cache(maxsize=8)
def _rays(lens: Lens, size: tuple[int, int]) -> Floats:
    """3×N unit vectors in the camera's frame, for the view of `lens` in a picture of `size`."""
    centres = np.indices(size[::-1])[::-1].reshape(2, -1).T + 0.5
    rays = lens.rays(centres * (lens.width / size[0], lens.height / size[1]))
    return np.ascontiguousarray(rays.T / np.linalg.norm(rays, axis=1), np.float32)


def _rows(wanted: np.ndarray[tuple[int], np.dtype[np.bool]]) -> slice | None:
    found = np.flatnonzero(wanted)
    return slice(found[0], found[-1] + 1) if len(found) else None


def _padded(image: Image) -> Image:
    """OpenCV samples four channels in a third of the time that it takes for three."""
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), np.uint8)


class Plane(NamedTuple):
    through_ned_m: Vec3 = ZERO
    rise: complex = 0j  # for each metre north and east

    @property
    def axes(self) -> Array:
        """Turns the world's frame into its own."""
        down = np.array((self.rise.real, self.rise.imag, 1.0)) / math.hypot(abs(self.rise), 1.0)
        north = np.cross((0, 1, 0), down) / math.hypot(down[0], down[2])
        return np.array((north, np.cross(down, north), down))


LEVEL = Plane()


class Backdrop:
    """The ground is a plane, and the clouds lie in a plane above it."""

    def __init__(self, random: np.random.Generator, water: bool) -> None:
        haze = np.array((228, 214, 200)) * random.uniform(0.85, 1.03)
        self._haze = np.append(haze, 255).astype(np.uint8)
        self._colour = Tiles(_padded((textures.sea if water else textures.land)(random)), 400.0)
        self._grain = Tiles(textures.grain(random, water), 23.0)
        self._clouds = Tiles(textures.clouds(random), 7000.0)
        self._sky_colours = _padded(textures.sky_colours(random, haze))
        self._skyline = textures.skyline(random, haze, _SKYLINE_ROWS, _HORIZON_ROW)

    def picture(self, pose: Pose, plane: Plane, size: tuple[int, int]) -> Image:
        """The view from `pose`, at a `size` that may be less than its lens gives."""
        axes, through = plane.axes, plane.through_ned_m
        turn = (axes @ pose.matrix).astype(np.float32)
        rays = (turn @ _rays(pose.lens, size)).reshape(3, size[1], size[0])
        # The texture is pinned where the plane touches the ground, so it stays put as that tilts.
        from_pin_m = axes @ np.subtract(pose.position_ned_m, through)
        position_m = np.add(from_pin_m, (*through[:2], 0)).astype(np.float32)
        focal_px = pose.lens.fx * size[0] / pose.lens.width
        highest, lowest = rays[2].min(axis=1), rays[2].max(axis=1)
        image = np.empty((size[1], size[0], 4), np.uint8)
        if rows := _rows(highest <= 0):
            density = self._clouds.sample(
                *_hits(rays[:, rows], position_m, CLOUD_BASE_M, focal_px)[:2]
            )
            up = np.abs(rays[2, rows]) * 255
            image[rows] = cv2.remap(
                self._sky_colours, density.astype(np.float32), up, cv2.INTER_LINEAR
            )
        if rows := _rows(lowest > 0):
            ground = self._ground(rays[:, rows], position_m, focal_px)
            cv2.copyTo(ground, (rays[2, rows] > 0).view(np.uint8), image[rows])
        image = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), np.uint8)
        top, bottom = np.array((-_HORIZON_ROW, _SKYLINE_ROWS - _HORIZON_ROW)) / _ROWS_PER_RAD
        if rows := _rows((lowest > top) & (highest < bottom)):
            north, east, down = rays[:, rows]
            column = cv2.phase(north, east) * ((self._skyline.shape[1] - 1) / math.tau)
            row = down * _ROWS_PER_RAD + _HORIZON_ROW
            strip = cv2.remap(self._skyline, column, row, cv2.INTER_LINEAR)
            paste(image, Sprite(0, rows.start, np.asarray(strip, np.uint8)))
        return image

    def _ground(self, rays: Floats, position_m: Floats, focal_px: float) -> Image:
        height_m = max(-float(position_m[2]), 0.1)
        points_m, pixels_per_m, distance_m = _hits(rays, position_m, height_m, focal_px)
        grain = cv2.cvtColor(self._grain.sample(points_m, pixels_per_m), cv2.COLOR_GRAY2BGRA)
        colour = cv2.multiply(self._colour.sample(points_m, pixels_per_m), grain, scale=1 / 128)
        fog = np.empty_like(colour)
        fog[:] = np.tile(self._haze, (colour.shape[1], 1))
        veil = cv2.convertScaleAbs(distance_m / (distance_m + HAZE_M), alpha=255)
        haze = cv2.multiply(
            cv2.subtract(fog, colour), cv2.cvtColor(veil, cv2.COLOR_GRAY2BGRA), scale=1 / 255
        )
        return np.asarray(cv2.add(colour, haze), np.uint8)


def _hits(
    rays: Floats, position_m: Floats, gap_m: float, focal_px: float
) -> tuple[Floats, Floats, Floats]:
    """Where rays meet a level plane `gap_m` away, how finely they sample it, and their length."""
    steepness = np.abs(rays[2]) + np.float32(1e-4)
    distance_m = gap_m / steepness
    points_m = rays[:2] * distance_m
    points_m += position_m[:2, None, None]
    # A pixel's footprint is long and thin at a low angle; this is between its two sides.
    return points_m, np.sqrt(steepness) * steepness * (1.4 * focal_px / gap_m), distance_m

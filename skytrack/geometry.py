"""Boxes, lenses and rotations.

The world is north-east-down. Bodies and cameras are forward-right-down. Pixels count from the top
left corner of the image, so the centre of the first pixel is (0.5, 0.5).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Floats = NDArray[np.float32]
Image = NDArray[np.uint8]
Vec3 = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # w, x, y, z, as in MAVLink

ZERO: Vec3 = (0.0, 0.0, 0.0)
GRAVITY_MPS2 = 9.80665
EARTH_RADIUS_M = 6_371_000.0


def vec3(values: Array) -> Vec3:
    x, y, z = values.tolist()
    return x, y, z


def norm(vector: Array) -> float:
    return math.hypot(*vector.tolist())


def capped(vector: complex, length: float) -> complex:
    """Shortened to `length` if it is longer."""
    size = abs(vector)
    return vector * (length / size) if size > length else vector


def horizontal(vector: Vec3) -> complex:
    """The horizontal part, as north + east·j. Its phase is the compass bearing."""
    return complex(vector[0], vector[1])


def ned(horizontal: complex, down: float) -> Vec3:
    return horizontal.real, horizontal.imag, down


def unit(horizontal: complex) -> complex:
    return horizontal / abs(horizontal) if horizontal else 0j


def along(horizontal: complex, direction: complex) -> float:
    """The dot product."""
    return horizontal.real * direction.real + horizontal.imag * direction.imag


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def wrap_rad(angle_rad: float) -> float:
    return (angle_rad + math.pi) % math.tau - math.pi


# These run many times in each control step, where scipy's Rotation costs 20 times as much.
def from_euler(roll_rad: float, pitch_rad: float, yaw_rad: float) -> Quaternion:
    cr, sr = math.cos(roll_rad / 2), math.sin(roll_rad / 2)
    cp, sp = math.cos(pitch_rad / 2), math.sin(pitch_rad / 2)
    cy, sy = math.cos(yaw_rad / 2), math.sin(yaw_rad / 2)
    return (
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    )


def to_euler(rotation: Quaternion) -> Vec3:
    """Roll, pitch and yaw in radians."""
    w, x, y, z = rotation
    return (
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
        math.asin(clamp(2 * (w * y - z * x), -1.0, 1.0)),
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
    )


def compose(outer: Quaternion, inner: Quaternion) -> Quaternion:
    """The rotation of something that is turned by `inner` on a body turned by `outer`."""
    a, b, c, d = outer
    w, x, y, z = inner
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


def between(first: Quaternion, second: Quaternion, share: float) -> Quaternion:
    """Interpolates between two rotations that lie close together."""
    if sum(a * b for a, b in zip(first, second, strict=True)) < 0:
        second = (-second[0], -second[1], -second[2], -second[3])
    w, x, y, z = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    size = math.hypot(w, x, y, z)
    return w / size, x / size, y / size, z / size


def inverse(rotation: Quaternion) -> Quaternion:
    return rotation[0], -rotation[1], -rotation[2], -rotation[3]


def to_matrix(rotation: Quaternion) -> Array:
    w, x, y, z = rotation
    return np.array(
        (
            (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
            (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
            (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
        )
    )


def offset_m(origin_deg: tuple[float, float], latitude_deg: float, longitude_deg: float) -> complex:
    """Where a place lies from a nearby origin."""
    north = math.radians(latitude_deg - origin_deg[0])
    east = wrap_rad(math.radians(longitude_deg - origin_deg[1]))
    return complex(north, east * math.cos(math.radians(origin_deg[0]))) * EARTH_RADIUS_M


def latitude_longitude(origin_deg: tuple[float, float], offset: complex) -> tuple[float, float]:
    """The inverse of `offset_m`."""
    east = offset.imag / EARTH_RADIUS_M / math.cos(math.radians(origin_deg[0]))
    longitude = math.degrees(wrap_rad(math.radians(origin_deg[1]) + east))
    return origin_deg[0] + math.degrees(offset.real / EARTH_RADIUS_M), longitude


class Box(NamedTuple):
    """A rectangle in pixels."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, w: float, h: float) -> Self:
        return cls(centre_x - w / 2, centre_y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    def intersection(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.w, other.x + other.w)
        bottom = min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0.0), max(bottom - y, 0.0))

    def union(self, other: "Box") -> "Box":
        """The smallest box round both."""
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.w, other.x + other.w)
        return Box(x, y, right - x, max(self.y + self.h, other.y + other.h) - y)

    def iou(self, other: "Box") -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0


@dataclass(frozen=True)
class Lens:
    """A pinhole camera with OpenCV's distortion coefficients."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_hfov(cls, width: int, height: int, hfov_deg: float) -> Self:
        focal_px = width / 2 / math.tan(math.radians(hfov_deg) / 2)
        return cls(width, height, focal_px, focal_px, width / 2, height / 2)

    @cached_property
    def matrix(self) -> Array:
        return np.array(((self.fx, 0.0, self.cx), (0.0, self.fy, self.cy), (0.0, 0.0, 1.0)))

    def rays(self, pixels: ArrayLike) -> Array:
        """N×3 directions in the camera's frame for N×2 pixels, each 1 long in the forward axis."""
        points = np.asarray(pixels, dtype=float)
        rays = np.ones((len(points), 3))
        if self.distortion:
            undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
            # OpenCV's default of five iterations is 5 px off at the edge of a wide lens.
            until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-6
            found = undistort(
                points[:, None], self.matrix, np.array(self.distortion), criteria=until
            )
            rays[:, 1:] = found[:, 0]
        else:
            rays[:, 1:] = (points - (self.cx, self.cy)) / (self.fx, self.fy)
        return rays

    def pixels(self, rays: Array) -> Array:
        """N×2 pixels for N×3 directions in the camera's frame; NaN for those behind the camera."""
        ahead = np.where(rays[:, :1] > 1e-6, rays[:, :1], np.nan)
        if not self.distortion:
            return rays[:, 1:] / ahead * (self.fx, self.fy) + (self.cx, self.cy)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        points = np.ascontiguousarray((rays / ahead)[:, None, (1, 2, 0)])
        found = project(points, np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion))
        return np.asarray(found[0][:, 0], dtype=float)


@dataclass(frozen=True)
class Pose:
    """Where a camera was and how it pointed at one moment."""

    position_ned_m: Vec3
    rotation: Quaternion
    lens: Lens

    @cached_property
    def matrix(self) -> Array:
        """Turns the camera's frame into the world's."""
        return to_matrix(self.rotation)

    def rays_ned(self, pixels: ArrayLike) -> Array:
        """N×3 unit vectors in the world for N×2 pixels."""
        rays = self.lens.rays(pixels) @ self.matrix.T
        return np.asarray(rays / np.sqrt((rays * rays).sum(axis=1, keepdims=True)))

    def pixels_of_rays(self, rays_ned: Array) -> Array:
        return self.lens.pixels(rays_ned @ self.matrix)

    def pixels_of_points(self, points_ned_m: ArrayLike) -> Array:
        return self.pixels_of_rays(np.asarray(points_ned_m, dtype=float) - self.position_ned_m)

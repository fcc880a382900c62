"""A Kalman filter for a box in the image."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from skytrack.geometry import Array, Box, clamp

FAR_PX = 20_000.0
# As a share of the camera's motion: a pose is never timed exactly, and flow is an average.
MOTION_ERROR = 0.2


def moved(box: Box, motion: Array) -> Box:
    """Where a box lands when the image moves by a 3×3 homography."""
    x, y, scale = _mapped(*box.centre, motion)
    return Box.around(x, y, box.w * scale, box.h * scale)


def _mapped(x: float, y: float, motion: Array) -> tuple[float, float, float]:
    (a, b, c), (d, e, f), (g, h, i) = motion.tolist()
    depth = g * x + h * y + i
    x, y = a * x + b * y + c, d * x + e * y + f
    reach = math.hypot(x, y)
    if reach >= depth * FAR_PX:
        # It is turning behind the camera, and stays far outside the image on its own side.
        return (x * FAR_PX / reach, y * FAR_PX / reach, 1.0) if reach else (FAR_PX, 0.0, 1.0)
    x, y = x / depth, y / depth
    scale = math.sqrt(abs((a - g * x) * (e - h * y) - (b - h * x) * (d - g * y))) / depth
    return x, y, clamp(scale, 0.1, 10.0)


@dataclass(slots=True)
class BoxFilter:
    """A centre with constant velocity, and a size.

    Both axes have the same noise, so they share one 2×2 covariance. Noise is counted in box sizes,
    which makes it the same for near and far subjects and at any resolution.
    """

    x: float
    y: float
    w: float
    h: float
    agility: float  # how fast the velocity wanders, in sizes a second for each √second
    vx: float = 0.0
    vy: float = 0.0
    position_variance: float = 0.01
    covariance: float = 0.0
    velocity_variance: float = 9.0

    @classmethod
    def at(cls, box: Box, agility: float) -> Self:
        return cls(*box.centre, box.w, box.h, agility)

    @property
    def box(self) -> Box:
        return Box.around(self.x, self.y, self.w, self.h)

    @property
    def size(self) -> float:
        return math.sqrt(self.w * self.h)

    def ahead(self, dt_s: float) -> Box:
        return Box.around(self.x + self.vx * dt_s, self.y + self.vy * dt_s, self.w, self.h)

    def predict(self, dt_s: float, motion: Array) -> None:
        """Moves on by `dt_s`, during which the camera moved the image by `motion`."""
        ahead = self.x + self.vx * dt_s, self.y + self.vy * dt_s
        self.x, self.y, scale = _mapped(*ahead, motion)
        slip = MOTION_ERROR * math.dist(ahead, (self.x, self.y)) / self.size
        self.position_variance += min(slip, 1.0) ** 2
        self.w, self.h = self.w * scale, self.h * scale
        noise = self.agility**2 * dt_s
        self.position_variance += dt_s * (
            2 * self.covariance + dt_s * (self.velocity_variance + noise / 3)
        )
        self.covariance += dt_s * (self.velocity_variance + noise / 2)
        self.velocity_variance += noise

    def slow(self, factor: float) -> None:
        self.vx, self.vy = self.vx * factor, self.vy * factor
        self.covariance *= factor
        self.velocity_variance *= factor**2

    def spread_px(self, noise: float) -> float:
        """The standard deviation of where a measurement with this noise should fall."""
        return math.sqrt(self.position_variance + noise**2) * self.size

    def sigmas(self, box: Box, noise: float) -> float:
        """The Mahalanobis distance of a measurement."""
        return math.dist(box.centre, (self.x, self.y)) / self.spread_px(noise)

    def update(self, box: Box, noise: float, size_gain: float) -> None:
        x, y = box.centre
        total = self.position_variance + noise**2
        gain, velocity_gain = self.position_variance / total, self.covariance / total
        self.vx += velocity_gain * (x - self.x)
        self.vy += velocity_gain * (y - self.y)
        self.x += gain * (x - self.x)
        self.y += gain * (y - self.y)
        self.velocity_variance -= velocity_gain * self.covariance
        self.position_variance *= 1 - gain
        self.covariance *= 1 - gain
        self.w += size_gain * (box.w - self.w)
        self.h += size_gain * (box.h - self.h)


Predictor = Callable[[Box, float], BoxFilter]  # starts a filter from a box and an agility

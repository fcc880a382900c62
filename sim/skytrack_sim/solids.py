"""What the aircraft can hit, beside the ground."""

import cmath
import math
from collections.abc import Iterable

import numpy as np

from skytrack.geometry import Vec3, horizontal, to_euler
from skytrack_sim.render import Body

AIRCRAFT_RADIUS_M = 0.35
# As they are drawn, in heights: a trunk's radius, and a crown's radius, middle and half height.
TRUNK, CROWN = 0.035, (0.3, 0.57, 0.43)
WALL_HALF_LENGTH = 1.5


class Solids:
    def __init__(self, scenery: Iterable[Body]) -> None:
        self._bodies = list(scenery)
        self._places_m = np.array([horizontal(body.position_ned_m) for body in self._bodies])
        self._reaches_m = np.array([2 * body.size_m + AIRCRAFT_RADIUS_M for body in self._bodies])

    def touch(self, aircraft_ned_m: Vec3) -> bool:
        if not self._bodies:
            return False
        near = np.flatnonzero(abs(self._places_m - horizontal(aircraft_ned_m)) < self._reaches_m)
        return any(_touches(self._bodies[index], aircraft_ned_m) for index in near)


def _touches(body: Body, aircraft_ned_m: Vec3) -> bool:
    """All lengths are in the body's heights."""
    offset = (horizontal(aircraft_ned_m) - horizontal(body.position_ned_m)) / body.size_m
    up = 0.5 + (body.position_ned_m[2] - aircraft_ned_m[2]) / body.size_m
    radius = AIRCRAFT_RADIUS_M / body.size_m
    if body.label == "wall":
        offset *= cmath.rect(1, -to_euler(body.rotation)[2])
        beside, above = max(abs(offset.imag) - WALL_HALF_LENGTH, 0), max(up - 1, 0)
        return math.hypot(offset.real, beside, above) < radius
    width, middle, height = CROWN
    in_crown = math.hypot(abs(offset) / (width + radius), (up - middle) / (height + radius)) < 1
    return in_crown or (abs(offset) < TRUNK + radius and up < middle)

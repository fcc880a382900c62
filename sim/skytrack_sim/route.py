"""Where something is at each time."""

import cmath
import math
from dataclasses import dataclass
from random import Random

import numpy as np

from skytrack.geometry import Array, Vec3, clamp, vec3
from skytrack_sim.scenario import Actor

STEP_S = 0.05


@dataclass(frozen=True, slots=True)
class Waypoint:
    position_m: Vec3  # north, east, up
    heading_rad: float
    acceleration_mps2: complex
    travelled_m: float


class Route:
    """Before its start and after its end, it stands still."""

    def __init__(self, times_s: Array, positions_m: Array, heading_rad: float = 0.0) -> None:
        self.points_m = positions_m
        self.start_s, self.duration_s = float(times_s[0]), float(times_s[-1] - times_s[0])
        grid_s = self.start_s + np.arange(math.ceil(self.duration_s / STEP_S) + 2) * STEP_S
        points = np.column_stack([np.interp(grid_s, times_s, axis) for axis in positions_m.T])
        velocity = np.gradient(points[:, 0] + 1j * points[:, 1], STEP_S)
        moving = np.abs(velocity) > 0.05
        last_moved = np.maximum.accumulate(np.where(moving, np.arange(len(moving)), -1))
        headings = np.unwrap(np.where(last_moved < 0, heading_rad, np.angle(velocity[last_moved])))
        # Smoothed over half a second, so that the corners of a coarse route do not flip a drone.
        push = np.convolve(np.gradient(velocity, STEP_S), np.full(11, 1 / 11))[5:-5]
        travelled = np.cumsum(np.abs(velocity)) * STEP_S
        self._table = np.column_stack((points, headings, push.real, push.imag, travelled))

    def at(self, elapsed_s: float) -> Waypoint:
        row, share = divmod(clamp(elapsed_s, 0.0, self.duration_s) / STEP_S, 1)
        before, after = self._table[int(row)], self._table[int(row) + 1]
        values = before + (after - before) * share
        heading, push_north, push_east, travelled = values[3:].tolist()
        push = complex(push_north, push_east) if 0 < elapsed_s < self.duration_s else 0j
        return Waypoint(vec3(values[:3]), heading, push, travelled)


def route_of(actor: Actor, variety: float, random: Random) -> Route:
    """Joins the legs, each a little longer or shorter, in the same time overall."""
    stretches = [leg.for_s * (1 + random.uniform(-variety, variety)) for leg in actor.legs]
    fit = sum(leg.for_s for leg in actor.legs) / (sum(stretches) or 1)
    place, up_m = complex(*actor.start_m[:2]), actor.start_m[2]
    heading = math.radians(actor.heading_deg)
    speed = climb = turn = elapsed_s = 0.0
    points = [actor.start_m]
    for leg, stretch_s in zip(actor.legs, stretches, strict=True):
        leg_turn = math.radians(leg.turn_dps) * (1 + random.uniform(-variety, variety))
        elapsed_s += stretch_s * fit
        most = leg.acceleration_mps2 * STEP_S
        while len(points) <= round(elapsed_s / STEP_S):
            speed += clamp(leg.speed_mps - speed, -most, most)
            climb += clamp(leg.climb_mps - climb, -most, most)
            turn += (leg_turn - turn) * STEP_S / 0.3
            heading += turn * STEP_S
            place, up_m = place + cmath.rect(speed * STEP_S, heading), up_m + climb * STEP_S
            points.append((place.real, place.imag, up_m))
    times_s = np.arange(len(points), dtype=float) * STEP_S
    return Route(times_s, np.array(points), math.radians(actor.heading_deg))

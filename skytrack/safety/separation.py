"""How fast the aircraft may close on a hazard, and which way it gives way."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from skytrack.geometry import Vec3, along, clamp, level, unit
from skytrack.history import between_points
from skytrack.messages.flight import Hazard, Telemetry

MARGIN_M = 0.3
REACTION_S = 0.35  # a gap closes no faster than in this time, which covers the estimate's lag
RUN_ON_CLEARANCE_M = 2.0
OVERHEAD_M = 3.0  # a path this far above a subject's centre clears its top by 2 m
# If this process dies, PX4 flies on for its 0.5 s timeout and then stops in Position or in Hold.
# Each is a delay in seconds and a deceleration in m/s², fitted to PX4's runs from 2.5 to 10 m/s.
RUN_ONS = (1.5, 8.0), (1.05, 2.9)
GIVE_WAY_S = 2.5
GIVE_WAY_MPS = 2.5


class Bound(NamedTuple):
    """The velocity along the unit vector (`level`, `down`) may be `most_mps` at most."""

    name: str
    level: complex
    down: float
    most_mps: float


def stopping_distance_m(speed_mps: float, braking_mps2: float) -> float:
    """After a setpoint of zero. PX4 needs 1.5 m from 3 m/s, and 4 m from 6 m/s."""
    speed_mps = max(speed_mps, 0.0)
    return 0.38 * speed_mps + speed_mps**2 / (2 * braking_mps2)


def run_on_m(speed_mps: float, braking_mps2: float) -> float:
    return max(
        delay_s * speed_mps + speed_mps**2 / (2 * min(braking_mps2, most_mps2))
        for delay_s, most_mps2 in RUN_ONS
    )


def run_on_speed_mps(room_m: float, braking_mps2: float) -> float:
    """The inverse of `run_on_m`."""
    return min(
        _speed_that_stops_in(room_m, delay_s, min(braking_mps2, most_mps2))
        for delay_s, most_mps2 in RUN_ONS
    )


def _speed_that_stops_in(room_m: float, delay_s: float, braking_mps2: float) -> float:
    lag_mps = braking_mps2 * delay_s
    return math.sqrt(lag_mps**2 + 2 * braking_mps2 * max(room_m, 0.0)) - lag_mps


def least_radius_m(
    speed_mps: float, height_m: float, share: float, separation_m: float, braking_mps2: float
) -> float:
    """The level distance at which `bounds` leave room to keep pace with a subject.

    `share` is the shortest plausible range over the likely one.
    """
    keep_m, near_height_m = separation_m + MARGIN_M, max(abs(height_m) * share - 0.2, 0.0)
    if near_height_m > keep_m:
        return 0.0
    radius_m = math.sqrt(keep_m**2 - near_height_m**2)
    stop_m = radius_m + max(
        stopping_distance_m(speed_mps, braking_mps2) + REACTION_S * speed_mps, 1.0
    )
    run_m = run_on_m(speed_mps, braking_mps2) + RUN_ON_CLEARANCE_M
    return max(stop_m / share, run_m if near_height_m > OVERHEAD_M else run_m / share)


def bounds(
    hazard: Hazard, aircraft: Telemetry, back_off_mps: float, can_climb: bool
) -> Iterator[Bound]:
    """`back_off_mps` is how fast the limits let the aircraft retreat."""
    own, near = aircraft.position_ned_m, _nearest(hazard, aircraft.position_ned_m)
    braking_mps2 = aircraft.braking_mps2
    offset, below_m = level(near) - level(own), near[2] - own[2]
    distance_m, keep_m = math.hypot(abs(offset), below_m), hazard.separation_m + MARGIN_M
    towards, down = (offset / distance_m, below_m / distance_m) if distance_m else (0j, 1.0)

    def lengthwise(velocity: Vec3) -> float:
        return along(level(velocity), towards) + velocity[2] * down

    # It keeps its velocity, which may be towards us.
    receding_mps = lengthwise(hazard.velocity_ned_mps)
    closing_mps = lengthwise(aircraft.velocity_ned_mps) - receding_mps
    gap_m = distance_m - keep_m
    room_m = gap_m - stopping_distance_m(closing_mps, braking_mps2)
    yield Bound("separation", towards, down, receding_mps + room_m / REACTION_S)

    # It stops dead. That matters only if we would not pass it at a safe height.
    if abs(below_m) < keep_m:
        ahead = unit(offset)
        speed_mps = along(level(aircraft.velocity_ned_mps), ahead)
        room_m = abs(offset) - math.sqrt(keep_m**2 - below_m**2)
        room_m -= stopping_distance_m(speed_mps, braking_mps2)
        yield Bound("separation", ahead, 0.0, max(room_m, 0.0) / REACTION_S)
        # It stops, and this process dies. Where a wrong range could mean contact, assume the worst.
        likely_m = abs(level(hazard.likely_ned_m) - level(own))
        reach_m = likely_m if below_m > OVERHEAD_M else abs(offset)
        yield Bound(
            "run-on", ahead, 0.0, run_on_speed_mps(reach_m - RUN_ON_CLEARANCE_M, braking_mps2)
        )

    gaining_mps = max(closing_mps, -receding_mps - back_off_mps)
    if receding_mps < -1.0 and gap_m < GIVE_WAY_S * gaining_mps:
        yield from _give_way(hazard, offset, below_m, can_climb)


def _give_way(hazard: Hazard, offset: complex, below_m: float, can_climb: bool) -> Iterator[Bound]:
    """Leaves the hazard's path: aside, and upward unless it is above us."""
    left = unit(level(hazard.velocity_ned_mps)) * -1j
    aside_m = along(offset, left)
    if math.hypot(aside_m, below_m) < hazard.separation_m + 2.0:
        yield Bound("giving way", left * math.copysign(1.0, aside_m), 0.0, -GIVE_WAY_MPS)
        if can_climb and below_m > -1.0:
            yield Bound("giving way", 0j, 1.0, -GIVE_WAY_MPS)


def _nearest(hazard: Hazard, own: Vec3) -> Vec3:
    """Of the places where the hazard may be, the one nearest to us."""
    near, likely = hazard.near_ned_m, hazard.likely_ned_m
    length_m2 = math.dist(near, likely) ** 2
    passed_m2 = sum((o - n) * (far - n) for o, n, far in zip(own, near, likely, strict=True))
    return (
        between_points(near, likely, clamp(passed_m2 / length_m2, 0.0, 1.0)) if length_m2 else near
    )

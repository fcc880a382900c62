"""How fast the aircraft may close on a hazard."""

import math
from collections.abc import Iterator

from skytrack.geometry import Vec3, along, clamp, horizontal, ned, unit
from skytrack.history import between_points
from skytrack.messages.flight import Dynamics, Hazard, Telemetry
from skytrack.safety.bounds import Bound
from skytrack.safety.stopping import (
    REACTION_S,
    room_for_m,
    run_on_m,
    run_on_speed_mps,
    stopping_distance_m,
)

MARGIN_M = 0.3
RUN_ON_CLEARANCE_M = 2.0
OVERHEAD_M = 3.0  # a path this far above a subject's centre clears its top by 2 m


def least_radius_m(
    speed_mps: float, height_m: float, share: float, separation_m: float, dynamics: Dynamics
) -> float:
    """The level distance at which `bounds` leave room to keep pace with a subject.

    `share` is the shortest plausible range over the likely one.
    """
    keep_m, near_height_m = separation_m + MARGIN_M, max(abs(height_m) * share - 0.2, 0.0)
    if near_height_m > keep_m:
        return 0.0
    stop_m = math.sqrt(keep_m**2 - near_height_m**2) + max(room_for_m(speed_mps, dynamics), 1.0)
    run_m = run_on_m(speed_mps, dynamics) + RUN_ON_CLEARANCE_M
    return max(stop_m / share, run_m if near_height_m > OVERHEAD_M else run_m / share)


def bounds(hazard: Hazard, aircraft: Telemetry) -> Iterator[Bound]:
    own, velocity = aircraft.position_ned_m, aircraft.velocity_ned_mps
    near, keep_m = _nearest(hazard, own), hazard.separation_m + MARGIN_M
    offset, below_m = horizontal(near) - horizontal(own), near[2] - own[2]
    dynamics = aircraft.dynamics

    # Wherever it is, we would pass it at a safe height. So only that height must be kept.
    side = math.copysign(1.0, below_m)
    gap_m = min(side * (end[2] - own[2]) for end in (hazard.near_ned_m, hazard.likely_ned_m))
    if gap_m >= keep_m:
        passing_mps = abs(horizontal(velocity)) + abs(horizontal(hazard.velocity_ned_mps))
        if abs(offset) < keep_m + room_for_m(passing_mps, dynamics):
            receding_mps = side * hazard.velocity_ned_mps[2]
            room_m = (
                gap_m
                - keep_m
                - aircraft.dynamics.vertical_delay_s * max(side * velocity[2] - receding_mps, 0)
            )
            yield Bound(hazard.name, (0.0, 0.0, side), receding_mps + room_m / REACTION_S)
        return

    # It keeps its velocity, which may be towards us.
    distance_m = math.dist(near, own)
    normal = ned(offset / distance_m, below_m / distance_m) if distance_m else (0.0, 0.0, 1.0)
    towards = Bound(hazard.name, normal, 0.0)
    receding_mps = towards.along(hazard.velocity_ned_mps)
    room_m = distance_m - keep_m
    room_m -= stopping_distance_m(towards.along(velocity) - receding_mps, dynamics)
    yield towards._replace(most_mps=receding_mps + room_m / REACTION_S)

    # It stops dead, or from crossing our way it turns in.
    ahead = unit(offset)
    room_m = abs(offset) - math.sqrt(max(keep_m**2 - below_m**2, 0.0))
    room_m -= stopping_distance_m(along(horizontal(velocity), ahead), dynamics)
    room_m -= hazard.turn_in_s * abs(along(horizontal(hazard.velocity_ned_mps), ahead * 1j))
    yield Bound(hazard.name, ned(ahead, 0.0), room_m / REACTION_S)

    # It stops, and this process dies. Where a wrong range could mean contact, assume the worst.
    likely_m = abs(horizontal(hazard.likely_ned_m) - horizontal(own))
    room_m = (likely_m if below_m > OVERHEAD_M else abs(offset)) - RUN_ON_CLEARANCE_M
    yield Bound("run-on", ned(ahead, 0.0), run_on_speed_mps(room_m, dynamics))


def _nearest(hazard: Hazard, own: Vec3) -> Vec3:
    """Of the places where the hazard may be, the one nearest to us."""
    near, likely = hazard.near_ned_m, hazard.likely_ned_m
    length_m2 = math.dist(near, likely) ** 2
    passed_m2 = sum((o - n) * (far - n) for o, n, far in zip(own, near, likely, strict=True))
    return (
        between_points(near, likely, clamp(passed_m2 / length_m2, 0.0, 1.0)) if length_m2 else near
    )

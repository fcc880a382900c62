"""The last check on every setpoint.

Later steps outrank earlier ones: smoothness, then separation, then speed, floor, ceiling and fence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from skytrack.geometry import along, capped, clamp, level, ned, unit
from skytrack.messages.flight import STALE_S, Hazard, Setpoint, Telemetry
from skytrack.safety.separation import REACTION_S, Bound, bounds, stopping_distance_m
from skytrack.settings.flight import LimitSettings

CLIMB_MPS, SINK_MPS = 2.5, 1.2
YAW_RADPS = math.radians(90)
BACK_MPS = 0.5  # towards the inside of a limit
HEIGHT_MARGIN_M = 0.4
VERTICAL_LAG_S = 0.4
FENCE_MARGIN_M = 2.0
LARGEST = 1e6  # no real input is larger, in any unit, and the squares of smaller ones are safe


@dataclass(frozen=True, slots=True)
class Situation:
    now_s: float
    step_s: float
    aircraft: Telemetry
    hazards: Sequence[Hazard]
    ground_down_m: float
    last: Setpoint


@dataclass(frozen=True, slots=True)
class Room:
    """The velocities that floor, ceiling and fence allow."""

    least_sink_mps: float
    most_sink_mps: float
    outward: complex
    most_outward_mps: float
    outside: bool
    can_climb: bool


def admit(
    wish: Setpoint, situation: Situation, limits: LimitSettings
) -> tuple[Setpoint, tuple[str, ...]]:
    """The setpoint that may be sent, and the names of the limits that changed it."""
    if not _is_sound(wish, situation):
        return Setpoint(), ("bad input",)
    room = _room(situation, limits)
    cuts: list[str] = []
    barred: list[complex] = []  # the level directions in which a limit took speed away
    velocity, sink = level(wish.velocity_ned_mps), wish.velocity_ned_mps[2]

    def take(name: str, new_velocity: complex, new_sink: float) -> None:
        nonlocal velocity, sink
        if abs(new_velocity - velocity) > 1e-6:
            cuts.extend({name} - {*cuts})
            barred.append(unit(velocity - new_velocity))
        velocity, sink = new_velocity, new_sink

    last, most_change = situation.last.velocity_ned_mps, limits.acceleration_mps2 * situation.step_s
    take(
        "acceleration",
        level(last) + capped(velocity - level(last), most_change),
        clamp(sink, last[2] - most_change, last[2] + most_change),
    )
    if room.outside:
        take("outside", 0j, 0.0)
    take("speed", capped(velocity, limits.speed_mps), sink)
    for bound in _separation(situation, limits, room):
        excess = along(velocity, bound.level) + sink * bound.down - bound.most_mps
        if excess > 0:
            cuts.extend({bound.name} - {*cuts})
            take(bound.name, velocity - bound.level * excess, sink - bound.down * excess)

    allowed_sink = clamp(sink, room.least_sink_mps, room.most_sink_mps)
    if allowed_sink < sink and room.most_sink_mps <= 0:
        cuts.append("floor")
    if allowed_sink > sink and room.least_sink_mps >= 0:
        cuts.append("ceiling")
    level_mps = math.sqrt(limits.speed_mps**2 - allowed_sink**2)
    take("speed", capped(velocity, level_mps), allowed_sink)
    outward_mps, around_mps = along(velocity, room.outward), along(velocity, room.outward * 1j)
    if outward_mps > room.most_outward_mps:
        outward_mps = room.most_outward_mps
        rest_mps = math.sqrt(level_mps**2 - outward_mps**2)
        take(
            "fence",
            room.outward * complex(outward_mps, clamp(around_mps, -rest_mps, rest_mps)),
            sink,
        )

    push = capped(level(wish.acceleration_ned_mps2), limits.acceleration_mps2)
    push = 0j if room.outside else _clear_of(barred, push)
    yaw_radps = clamp(wish.yaw_rate_radps, -YAW_RADPS, YAW_RADPS)
    return Setpoint(ned(velocity, sink), ned(push, 0.0), yaw_radps), tuple(cuts)


def _clear_of(barred: Sequence[complex], push: complex) -> complex:
    """Feed-forward acts like extra speed, so none of it may press against a limit."""
    for direction in barred:
        push -= direction * max(along(push, direction), 0.0)
    return push if all(along(push, direction) < 1e-6 for direction in barred) else 0j


def _is_sound(wish: Setpoint, situation: Situation) -> bool:
    aircraft = situation.aircraft
    numbers = [
        *(*wish.velocity_ned_mps, *wish.acceleration_ned_mps2, wish.yaw_rate_radps),
        *(*aircraft.position_ned_m, *aircraft.velocity_ned_mps, *aircraft.home_ned_m),
        *(*situation.last.velocity_ned_mps, situation.ground_down_m),
    ]
    for hazard in situation.hazards:
        numbers += *hazard.near_ned_m, *hazard.likely_ned_m, *hazard.velocity_ned_mps
        numbers.append(hazard.separation_m)
    fresh = abs(situation.now_s - aircraft.time_s) <= STALE_S and 0 <= situation.step_s <= STALE_S
    able = aircraft.position_valid and aircraft.braking_mps2 > 0.1
    return fresh and able and sum(map(abs, numbers)) < LARGEST


def _room(situation: Situation, limits: LimitSettings) -> Room:
    """Each limit is measured from the point at which the aircraft could stop."""
    aircraft = situation.aircraft
    back_mps = min(BACK_MPS, limits.speed_mps / 2)
    vertical_mps = 0.7 * limits.speed_mps  # leaves enough of the speed limit to obey the fence

    def most_mps(gap_m: float, top_mps: float) -> float:
        return clamp(gap_m / (2 * REACTION_S), -back_mps, top_mps)

    down_m, sink_mps = aircraft.position_ned_m[2], aircraft.velocity_ned_mps[2]
    above_floor_m = situation.ground_down_m - limits.floor_m - down_m
    below_ceiling_m = down_m - (aircraft.home_ned_m[2] - limits.ceiling_m)
    floor_gap_m = above_floor_m - HEIGHT_MARGIN_M - VERTICAL_LAG_S * max(sink_mps, 0.0)
    ceiling_gap_m = below_ceiling_m - HEIGHT_MARGIN_M - VERTICAL_LAG_S * max(-sink_mps, 0.0)
    least_sink_mps = -most_mps(ceiling_gap_m, min(CLIMB_MPS, vertical_mps))
    # Where rising ground meets the ceiling, the aircraft stays under the ceiling and stops.
    most_sink_mps = max(most_mps(floor_gap_m, min(SINK_MPS, vertical_mps)), least_sink_mps)

    velocity = level(aircraft.velocity_ned_mps)
    from_home = level(aircraft.position_ned_m) - level(aircraft.home_ned_m)
    stop = from_home + unit(velocity) * stopping_distance_m(abs(velocity), aircraft.braking_mps2)
    farthest = max(stop, from_home, key=abs)
    fence_gap_m = limits.fence_m - FENCE_MARGIN_M - abs(farthest)
    return Room(
        least_sink_mps,
        most_sink_mps,
        unit(farthest),
        most_mps(fence_gap_m, limits.speed_mps),
        outside=min(above_floor_m, below_ceiling_m, limits.fence_m - abs(from_home)) < 0,
        can_climb=below_ceiling_m > 2.0,
    )


def _separation(situation: Situation, limits: LimitSettings, room: Room) -> list[Bound]:
    """Twice over, since obeying one hazard's bound can break another's."""
    back_off_mps = min(0.7 * limits.speed_mps, room.most_outward_mps)
    found = [
        bound
        for hazard in situation.hazards
        for bound in bounds(hazard, situation.aircraft, back_off_mps, room.can_climb)
    ]
    return found * 2

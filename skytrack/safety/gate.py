"""The last check on every setpoint.

Every bound allows standing still. So all can be met at once, and no doubt about a range or about
the ground can make the aircraft move: the gate only takes speed away.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skytrack.geometry import Vec3, along, capped, clamp, horizontal, ned, unit
from skytrack.messages.flight import LARGEST, STALE_S, Hazard, Setpoint, Telemetry
from skytrack.safety import separation
from skytrack.safety.bounds import SLACK_MPS, Bound, nearest_allowed
from skytrack.safety.stopping import REACTION_S, stopping_distance_m
from skytrack.settings.flight import LimitSettings
from skytrack.world.ground import Ground

CLIMB_MPS, SINK_MPS = 2.5, 1.2
YAW_RADPS = math.radians(90)
BACK_MPS = 0.5  # towards the inside of the fence or the ceiling
FLOOR_MARGIN_M, CEILING_MARGIN_M, FENCE_MARGIN_M = 0.25, 0.4, 2.0
UP, DOWN = (0.0, 0.0, -1.0), (0.0, 0.0, 1.0)


@dataclass(frozen=True, slots=True)
class Situation:
    now_s: float
    step_s: float
    aircraft: Telemetry
    hazards: Sequence[Hazard]
    ground: Ground
    last: Setpoint
    anchor_ned_m: Vec3 | None = None  # in a hold: where it came to rest, and may always go back to


def admit(
    desired: Setpoint, situation: Situation, limits: LimitSettings
) -> tuple[Setpoint, tuple[str, ...]]:
    """The setpoint that may be sent, and the names of the limits that changed it."""
    if not _is_sound(desired, situation):
        return Setpoint(), ("bad input",)
    aircraft, edges = situation.aircraft, list(_edges(situation.aircraft, limits))
    velocity, active = _tamed(desired.velocity_ned_mps, situation, edges, limits)

    headings = unit(horizontal(velocity)), unit(horizontal(aircraft.velocity_ned_mps))
    bounds = [
        *edges,
        _floor(situation, limits),
        Bound("", UP, CLIMB_MPS),
        Bound("", DOWN, SINK_MPS),
    ]
    bounds += (_ground_ahead(heading, situation, limits) for heading in headings if heading)
    for hazard in situation.hazards:
        bounds += separation.bounds(hazard, aircraft)
    velocity, held_by = nearest_allowed(velocity, [_eased(each, situation) for each in bounds])
    active += held_by
    if held_by and (speed_mps := abs(horizontal(velocity))) > SLACK_MPS:
        # It may have been turned aside, towards other ground.
        ground = _eased(_ground_ahead(unit(horizontal(velocity)), situation, limits), situation)
        if speed_mps > ground.most_mps + SLACK_MPS:
            velocity = _scaled(velocity, ground.most_mps / speed_mps)
            active.append(ground)

    push = capped(horizontal(desired.acceleration_ned_mps2), limits.acceleration_mps2)
    yaw_radps = clamp(desired.yaw_rate_radps, -YAW_RADPS, YAW_RADPS)
    names = tuple(dict.fromkeys(bound.name for bound in active if bound.name))
    return Setpoint(velocity, ned(_clear_of(active, push), 0.0), yaw_radps), names


def _tamed(
    desired: Vec3, situation: Situation, edges: Sequence[Bound], limits: LimitSettings
) -> tuple[Vec3, list[Bound]]:
    """Smooth, within the speed limit, and on its way back if it has passed fence or ceiling."""
    last, most_mps = situation.last.velocity_ned_mps, limits.acceleration_mps2 * situation.step_s
    change, active = horizontal(desired) - horizontal(last), []
    if abs(change) > most_mps + SLACK_MPS:
        active.append(Bound("acceleration", ned(unit(change), 0.0), 0.0))
    sink_mps = clamp(desired[2], last[2] - most_mps, last[2] + most_mps)
    velocity = ned(
        horizontal(last) + capped(change, most_mps), clamp(sink_mps, -CLIMB_MPS, SINK_MPS)
    )
    for edge in edges if situation.anchor_ned_m is None else ():
        if edge.most_mps < 0 and (excess := edge.along(velocity) - edge.most_mps) > 0:
            north, east, down = (v - n * excess for v, n in zip(velocity, edge.normal, strict=True))
            velocity = north, east, down
            active.append(edge)
    if (speed_mps := math.hypot(*velocity)) > limits.speed_mps + SLACK_MPS:
        active.append(Bound("speed", ned(unit(horizontal(velocity)), 0.0), limits.speed_mps))
        velocity = _scaled(velocity, limits.speed_mps / speed_mps)
    return velocity, active


def _edges(aircraft: Telemetry, limits: LimitSettings) -> Iterator[Bound]:
    """Ceiling and fence, each measured from the point at which the aircraft could stop."""
    position, home = aircraft.position_ned_m, aircraft.home_ned_m
    gap_m = position[2] - (home[2] - limits.ceiling_m) - CEILING_MARGIN_M
    gap_m -= aircraft.dynamics.vertical_delay_s * max(-aircraft.velocity_ned_mps[2], 0.0)
    yield Bound("ceiling", UP, max(gap_m / (2 * REACTION_S), -BACK_MPS))
    farthest = max(
        _stop_m(aircraft) - horizontal(home), horizontal(position) - horizontal(home), key=abs
    )
    gap_m = limits.fence_m - FENCE_MARGIN_M - abs(farthest)
    yield Bound("fence", ned(unit(farthest), 0.0), max(gap_m / (2 * REACTION_S), -BACK_MPS))


def _floor(situation: Situation, limits: LimitSettings) -> Bound:
    aircraft = situation.aircraft
    ground_m = situation.ground.highest_down_m(
        horizontal(aircraft.position_ned_m), _stop_m(aircraft)
    )
    return Bound("floor", DOWN, (ground_m - _floor_down_m(aircraft, limits)) / (2 * REACTION_S))


def _ground_ahead(heading: complex, situation: Situation, limits: LimitSettings) -> Bound:
    """It can stop before any place where the ground may reach up to the floor."""
    aircraft = situation.aircraft
    place_m, speed_mps = horizontal(aircraft.position_ned_m), horizontal(aircraft.velocity_ned_mps)
    room_m = situation.ground.run_m(place_m, heading, _floor_down_m(aircraft, limits))
    room_m -= stopping_distance_m(along(speed_mps, heading), aircraft.dynamics)
    return Bound("ground", ned(heading, 0.0), room_m / REACTION_S)


def _floor_down_m(aircraft: Telemetry, limits: LimitSettings) -> float:
    """The highest that the ground may be, under the height at which a descent could stop."""
    sinking_m = aircraft.dynamics.vertical_delay_s * max(aircraft.velocity_ned_mps[2], 0.0)
    return aircraft.position_ned_m[2] + sinking_m + limits.floor_m + FLOOR_MARGIN_M


def _stop_m(aircraft: Telemetry) -> complex:
    velocity = horizontal(aircraft.velocity_ned_mps)
    ahead_m = stopping_distance_m(abs(velocity), aircraft.dynamics)
    return horizontal(aircraft.position_ned_m) + unit(velocity) * ahead_m


def _eased(bound: Bound, situation: Situation) -> Bound:
    """So that it allows standing still, and in a hold the way back after a gust."""
    anchor, least_mps = situation.anchor_ned_m, 0.0
    if anchor:
        away_m = bound.along(anchor) - bound.along(situation.aircraft.position_ned_m)
        least_mps = clamp(away_m / REACTION_S, 0.0, SINK_MPS)
    return bound if bound.most_mps >= least_mps else bound._replace(most_mps=least_mps)


def _clear_of(active: Sequence[Bound], push: complex) -> complex:
    """Feed-forward acts like extra speed, so none of it may press against a limit."""
    barred = [unit(horizontal(bound.normal)) for bound in active]
    for direction in barred:
        push -= direction * max(along(push, direction), 0.0)
    return push if all(along(push, direction) < 1e-6 for direction in barred) else 0j


def _scaled(velocity: Vec3, share: float) -> Vec3:
    return ned(horizontal(velocity) * share, velocity[2] * share)


def _is_sound(desired: Setpoint, situation: Situation) -> bool:
    aircraft = situation.aircraft
    numbers = [
        *(*desired.velocity_ned_mps, *desired.acceleration_ned_mps2, desired.yaw_rate_radps),
        *(*aircraft.position_ned_m, *aircraft.velocity_ned_mps, *aircraft.home_ned_m),
        *(*situation.last.velocity_ned_mps, *(situation.anchor_ned_m or ())),
        situation.ground.highest_down_m(0j),
    ]
    for hazard in situation.hazards:
        numbers += *hazard.near_ned_m, *hazard.likely_ned_m, *hazard.velocity_ned_mps
        numbers += hazard.separation_m, hazard.turn_in_s
    fresh = abs(situation.now_s - aircraft.time_s) <= STALE_S and 0 <= situation.step_s <= STALE_S
    able = aircraft.position_valid and aircraft.dynamics.braking_mps2 > 0.1
    return fresh and able and sum(map(abs, numbers)) < LARGEST

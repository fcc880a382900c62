"""Makes room for a threat: back by the way that the aircraft came, or else a few metres up."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skytrack.geometry import ZERO, Array, Vec3, along, clamp, horizontal, ned, unit
from skytrack.messages.flight import Setpoint, Telemetry, Threat
from skytrack.safety.gate import CLIMB_MPS
from skytrack.world.trail import Trail

TIMES_S = np.linspace(0.0, 3.0, 16)  # how far ahead it looks
COMING_MPS = 0.4
BEGIN_M, END_M = 0.5, 1.5  # the margins over the separation at which it begins and ends
LINGER_S = 0.7
CLIMB_M, CLIMB_GAIN, NEAR_TOP_M = 4.0, 1.4, 0.2
CALM_S = 5.0  # after this long it may climb as far again
PASSING_S = 3.0
UNSEEN_M = 2.0  # how much higher it goes over a drone that it loses from sight by climbing
TURNING_MPS2 = 4.0
OUTRUN_MPS = 4.0  # from anything faster, going back is not enough
ABOVE_M = 1.2  # it does not count on climbing past what is higher than this
AIM_M = 1.5  # how far along the trail it steers to
LEAST_MPS, SPARE_MPS = 1.0, 0.7  # going back: at least, and over the threat's own speed


class GivingWay:
    def __init__(self, speed_mps: float) -> None:
        self.doing = ""  # the name of its alert
        self._speed_mps = speed_mps
        self._pressed_s, self._top_down_m = -math.inf, 0.0
        self._climbed_s = -math.inf

    def step(
        self,
        now_s: float,
        desired: Setpoint,
        aircraft: Telemetry,
        threats: Sequence[Threat],
        trail: Trail,
        ceiling_down_m: float,
    ) -> Setpoint | None:
        """None if there is no need to, or no room."""
        own, moving_s = aircraft.position_ned_m, _moving_s(aircraft)
        threats = [each for each in threats if _is_coming(each, own) or _is_inside(each, own)]
        before, self.doing = self.doing, ""
        if not threats:
            return None
        onward = own + np.outer(TIMES_S, ned(horizontal(aircraft.velocity_ned_mps), 0.0))
        threat = min(threats, key=lambda each: _margin_m([each], onward, moving_s))
        if _margin_m([threat], onward, moving_s) < (END_M if before else BEGIN_M):
            if now_s - self._pressed_s > CALM_S:
                over_down_m = threat.position_ned_m[2] - threat.separation_m - END_M
                over_down_m = own[2] if _is_above(threat, own) else over_down_m
                self._top_down_m = max(min(own[2] - CLIMB_M, over_down_m), ceiling_down_m)
            self._pressed_s = now_s
        if now_s - self._pressed_s > LINGER_S:
            return None

        speed_mps = abs(horizontal(threat.velocity_ned_mps)) + SPARE_MPS
        back, back_mps = _back(aircraft, trail, min(max(speed_mps, LEAST_MPS), self._speed_mps))
        rise = np.outer(
            np.minimum(moving_s * CLIMB_MPS, max(own[2] - self._top_down_m, 0)), (0, 0, -1)
        )
        climb_mps = clamp(CLIMB_GAIN * (own[2] - self._top_down_m), 0.0, CLIMB_MPS)
        kept = horizontal(desired.velocity_ned_mps)
        moves = {
            "back": (back, ned(back_mps, 0.0)),
            "up": (onward + rise, ned(kept, -climb_mps)),
            "back and up": (back + rise, ned(back_mps, -climb_mps)),
        }
        margins_m = {name: _margin_m(threats, path, moving_s) for name, (path, _) in moves.items()}
        if abs(back_mps) < LEAST_MPS / 2:  # the trail is used up
            margins_m = {"up": margins_m["up"]}
        # To break off a climb would lose the time that it took to begin.
        climbing = now_s - self._climbed_s < LINGER_S
        if climbing or (speed_mps > OUTRUN_MPS and rise.any() and not _is_above(threat, own)):
            margins_m = {name: margins_m[name] for name in margins_m if "up" in name}
        enough = (name for name, margin_m in margins_m.items() if margin_m >= END_M)
        move = next(enough, max(margins_m, key=margins_m.__getitem__))
        worse = margins_m[move] < _margin_m(threats, onward, moving_s) - 1e-6
        if (worse and (_is_above(threat, own) or not climbing)) or (
            move == "up" and not rise.any()
        ):
            self.doing = f"no room for {threat.name}"
            return None
        self.doing = f"{move} for {threat.name}"
        self._climbed_s = now_s if "up" in move else self._climbed_s
        push = desired.acceleration_ned_mps2 if move == "up" else ZERO
        return replace(desired, velocity_ned_mps=moves[move][1], acceleration_ned_mps2=push)

    def over_unseen(
        self, now_s: float, desired: Setpoint, aircraft: Telemetry, ceiling_down_m: float
    ) -> Setpoint | None:
        """For a subject that flies. If we have just climbed from it, it may be rising after us."""
        gap_m = aircraft.position_ned_m[2] - max(self._top_down_m - UNSEEN_M, ceiling_down_m)
        if now_s - self._climbed_s > PASSING_S or gap_m < NEAR_TOP_M:
            return None
        self.doing, self._climbed_s = "up for subject", now_s
        return Setpoint(ned(0j, -min(CLIMB_GAIN * gap_m, CLIMB_MPS)), ZERO, desired.yaw_rate_radps)

    def kept_up(self, now_s: float, desired: Setpoint) -> Setpoint:
        """What it climbed from passes beneath it, out of sight."""
        north, east, sink_mps = desired.velocity_ned_mps
        if sink_mps <= 0 or now_s - self._climbed_s > PASSING_S:
            return desired
        push = ned(horizontal(desired.acceleration_ned_mps2), 0.0)
        return replace(desired, velocity_ned_mps=(north, east, 0.0), acceleration_ned_mps2=push)


def is_approached(aircraft: Telemetry, threats: Sequence[Threat]) -> bool:
    """Whether anyone is about to come within the separation, over the ground."""
    own = aircraft.position_ned_m
    return any(
        _is_coming(each, own) and np.hypot(*_offsets_m(each, own).T[:2]).min() < each.separation_m
        for each in threats
    )


def _is_coming(threat: Threat, own: Vec3) -> bool:
    towards_us = unit(horizontal(own) - horizontal(threat.position_ned_m))
    return along(horizontal(threat.velocity_ned_mps), towards_us) > COMING_MPS


def _is_inside(threat: Threat, own: Vec3) -> bool:
    return math.dist(threat.position_ned_m, own) < threat.separation_m


def _is_above(threat: Threat, own: Vec3) -> bool:
    return own[2] - threat.position_ned_m[2] > ABOVE_M


def _offsets_m(threat: Threat, path: Array | Vec3) -> Array:
    return np.asarray(threat.position_ned_m + np.outer(TIMES_S, threat.velocity_ned_mps) - path)


def _moving_s(aircraft: Telemetry) -> Array:
    """At each of TIMES_S, for how long a move that is begun now has taken effect."""
    return np.maximum(TIMES_S - aircraft.dynamics.stop_delay_s, 0.0)


def _margin_m(threats: Sequence[Threat], path: Array, moving_s: Array) -> float:
    """By how much the separation would be kept, once a move has had time to tell."""
    return min(
        float(np.linalg.norm(_offsets_m(each, path)[moving_s > 0], axis=1).min())
        - each.separation_m
        for each in threats
    )


def _back(aircraft: Telemetry, trail: Trail, speed_mps: float) -> tuple[Array, complex]:
    """The path back along the trail, at our height, and the velocity that begins it."""
    own, own_mps = aircraft.position_ned_m, horizontal(aircraft.velocity_ned_mps)
    delay_s = aircraft.dynamics.stop_delay_s
    places = np.array([horizontal(own), *map(horizontal, trail.way_back()[1:])])
    walked_m = np.append(0.0, abs(np.diff(places)).cumsum())
    path = np.interp(_moving_s(aircraft) * speed_mps, walked_m, places)
    heading = unit(complex(np.interp(AIM_M, walked_m, places)) - horizontal(own))
    velocity = heading * min(speed_mps, float(walked_m[-1]) / (2 * delay_s))
    # Whatever speed it has in another direction carries it on for a while.
    astray_mps = own_mps - heading * clamp(along(own_mps, heading), 0.0, speed_mps)
    path += astray_mps * np.minimum(TIMES_S, delay_s + abs(astray_mps) / (2 * TURNING_MPS2))
    return np.column_stack((path.real, path.imag, np.full(len(path), own[2]))), velocity

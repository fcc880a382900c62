"""Keeping one place: after Stop, while watching, and in a search."""

import cmath
import math
from dataclasses import replace

from skytrack.geometry import ZERO, Vec3, horizontal, ned, to_euler, wrap_rad
from skytrack.guidance.placing import ABOVE_FLOOR_M, highest_down_m
from skytrack.guidance.planner import ControlStep, Proposal
from skytrack.guidance.stations import Station
from skytrack.guidance.steering import Steering
from skytrack.messages.flight import FRESH_S, STALE_S, Setpoint, State, Telemetry
from skytrack.settings import Settings
from skytrack.world.subject import Motion

AT_REST_MPS = 0.3
CLIMB_MPS = 1.0
SPIN_RADPS = math.radians(20)
LOOK_S = 3.0  # how long a search looks where the subject was heading, before it spins
CHECK_S, PASS_ON_S = 7.0, 6.0  # how long it watches what may be a drone, and then searches on
BOB_M, BOB_S = 0.8, 3.0
OFF_CENTRE_RAD, CENTRED_RAD = math.radians(22), math.radians(12)


class HoldPlanner:
    """Lives for one stay in one place."""

    def __init__(self, settings: Settings, steering: Steering, step: ControlStep) -> None:
        aircraft = step.aircraft
        self._causes: tuple[str, ...] = ()
        self._settings, self._steering = settings, steering
        self._anchor_m: complex | None = None  # once it is at rest
        sinking_m = aircraft.dynamics.vertical_delay_s * aircraft.velocity_ned_mps[2]
        self._anchor_down_m = aircraft.position_ned_m[2] + sinking_m
        self._spin = 1.0
        self._checking_s = -math.inf
        self._centring = False

    def plan(self, step: ControlStep) -> Proposal:
        desired = self._desired(step)
        return Proposal(desired, self._causes, anchor_ned_m=self._anchor_ned_m(step.aircraft))

    def _desired(self, step: ControlStep) -> Setpoint:
        task, world = step.task, step.world
        if task.state is State.HOLDING:
            faces = step.now_s - world.sighted_s <= FRESH_S and not task.awaits_go
            return self._hold(step, step.motion if faces else None)
        if task.state is not State.SEARCHING:
            return self._hover(step, step.motion)
        if world.prospect and step.now_s - world.prospect[0] < STALE_S:
            may_rise = task.follow.level == "follow"
            if checking := self._check(step, world.prospect[1], may_rise):
                return checking
        return self._search(step, step.motion, task.searched_s)

    def _anchor_ned_m(self, aircraft: Telemetry) -> Vec3:
        place_m = horizontal(aircraft.position_ned_m) if self._anchor_m is None else self._anchor_m
        return ned(place_m, self._anchor_down_m)

    def _hold(self, step: ControlStep, look_at: Motion | None, above_m: float = 0.0) -> Setpoint:
        """Brakes, and then keeps the place and height at which it came to rest."""
        aircraft = step.aircraft
        low = aircraft.position_ned_m[2] > self._floor_down_m(aircraft)
        self._causes = ("under the floor",) if low else ()
        if self._anchor_m is None and abs(horizontal(aircraft.velocity_ned_mps)) < AT_REST_MPS:
            self._anchor_m = horizontal(aircraft.position_ned_m)
        anchor = self._anchor_ned_m(aircraft)
        station = Station(horizontal(anchor), 0j, 0j, anchor[2] - above_m, 0.0)
        desired = self._steering.move(step.step_s, aircraft, station, step.last)
        turn_radps = self._steering.face(step.step_s, aircraft, look_at) if look_at else 0.0
        return replace(desired, yaw_rate_radps=turn_radps)

    def _hover(self, step: ControlStep, look_at: Motion | None, above_m: float = 0.0) -> Setpoint:
        """Holds, but climbs to the floor if the pilot has left it lower."""
        desired = self._hold(step, look_at, above_m)
        if self._causes:
            self._causes = ("to the floor",)
            self._climb_to(self._floor_down_m(step.aircraft) - ABOVE_FLOOR_M, step)
        return desired

    def _floor_down_m(self, aircraft: Telemetry) -> float:
        """Over the ground as it is measured, or else over home. Doubt is no reason to move."""
        ground_down_m = aircraft.home_ned_m[2]
        if aircraft.clearance_m is not None:
            ground_down_m = aircraft.position_ned_m[2] + aircraft.clearance_m
        return ground_down_m - self._settings.limits.floor_m

    def _climb_to(self, down_m: float, step: ControlStep) -> float:
        """Raises the anchor. Returns how far the aircraft has yet to climb."""
        down_m = max(down_m, highest_down_m(step.aircraft, self._settings.limits))
        higher_m = max(self._anchor_down_m - CLIMB_MPS * step.step_s, down_m)
        self._anchor_down_m = min(self._anchor_down_m, higher_m)
        return step.aircraft.position_ned_m[2] - down_m

    def _search(self, step: ControlStep, heading_to: Motion | None, searched_s: float) -> Setpoint:
        if heading_to and searched_s < LOOK_S:
            offset = horizontal(heading_to.position_ned_m) - horizontal(
                step.aircraft.position_ned_m
            )
            crossing = horizontal(heading_to.velocity_ned_mps) * offset.conjugate()
            self._spin = math.copysign(1.0, crossing.imag)
            return self._hover(step, replace(heading_to, velocity_ned_mps=ZERO))
        lost, desired = self._settings.lost, self._hover(step, None)
        top_down_m = step.aircraft.home_ned_m[2] - lost.climb_to_m
        if lost.action == "climb" and self._climb_to(top_down_m, step) > 0.5:
            return desired
        return replace(desired, yaw_rate_radps=self._spin * SPIN_RADPS)

    def _check(self, step: ControlStep, direction: complex, may_rise: bool) -> Setpoint | None:
        """Keeps the camera still on a drone that may not fly, and bobs to give it parallax.

        None once that has had its time, so that the search goes on.
        """
        if step.now_s - self._checking_s > CHECK_S + PASS_ON_S:
            self._checking_s = step.now_s
        if (checked_s := step.now_s - self._checking_s) > CHECK_S:
            return None
        rises = may_rise and checked_s % BOB_S < BOB_S / 2
        desired = self._hover(step, None, BOB_M * rises)
        self._causes += ("parallax",) if rises else ()
        nose_rad = to_euler(step.aircraft.attitude)[2]
        off_rad = wrap_rad(cmath.phase(direction) - nose_rad)
        self._centring = abs(off_rad) > (CENTRED_RAD if self._centring else OFF_CENTRE_RAD)
        return replace(
            desired, yaw_rate_radps=math.copysign(2 * SPIN_RADPS, off_rad) * self._centring
        )


def without_unflown_speed(last: Setpoint, aircraft: Telemetry) -> Setpoint:
    """For a hold to start from. To ease out of speed that was only asked for would be to fly it."""
    flown_mps = horizontal(aircraft.velocity_ned_mps)
    if abs(flown_mps) >= abs(horizontal(last.velocity_ned_mps)):
        return last
    return Setpoint(ned(flown_mps, last.velocity_ned_mps[2]))

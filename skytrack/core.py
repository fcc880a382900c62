"""The Follower: estimate, supervisor, law, gate. It reads no clock, socket or file."""

import math
from dataclasses import replace

from skytrack.geometry import along, clamp, level, ned, unit
from skytrack.guidance.planner import Moment, Planner, aim_at
from skytrack.guidance.subject import Motion, Subject
from skytrack.guidance.world import World
from skytrack.messages.flight import (
    FRESH_S,
    STALE_S,
    Adjust,
    Decision,
    Inputs,
    Notice,
    Setpoint,
    State,
    SubjectState,
    Telemetry,
)
from skytrack.messages.vision import Scene
from skytrack.safety import gate
from skytrack.safety.alerts import Alerts
from skytrack.safety.rules import ENGAGED
from skytrack.safety.separation import least_radius_m
from skytrack.safety.supervisor import Outlook, Supervisor
from skytrack.settings import Settings
from skytrack.settings.flight import DISTANCE_M, HEIGHT_M
from skytrack.subjects import SELF_PICKED

BAND_MARGIN_M = 0.7  # a station keeps this far inside floor and ceiling
PACE_MEMORY_S = 1.0


class Follower:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._follow = settings, settings.follow
        self._world = World(settings.subject)
        self._supervisor = Supervisor(settings.lost)
        self._alerts = Alerts(settings.limits)
        self._planner: Planner | None = None
        self._last = Setpoint()
        self._stepped_s = -math.inf
        self._pace_mps = 0.0

    def step(self, now_s: float, inputs: Inputs) -> Decision:
        step_s, self._stepped_s = clamp(now_s - self._stepped_s, 1e-4, 0.1), now_s
        world, supervisor = self._world, self._supervisor
        aircraft = _usable(now_s, inputs.telemetry)
        supervisor.obey(now_s, inputs.events)
        for event in inputs.events:
            if isinstance(event, Adjust):
                self._adjust(event)
        if inputs.scene:
            self._see(now_s, inputs.scene, aircraft)
        was_engaged = supervisor.state in ENGAGED
        notices = supervisor.step(now_s, inputs.events, self._outlook(aircraft))
        notices += map(Notice, inputs.scene.notices if inputs.scene else ())
        engaged = supervisor.state in ENGAGED

        motion = world.motion(now_s)
        known = motion if now_s - world.sighted_s <= self._settings.lost.coast_s else None
        planned: Setpoint | None = None
        cuts: tuple[str, ...] = ()
        if engaged != was_engaged or not (engaged or known):
            self._planner = None
        if aircraft and (engaged or (known and self._follow.level == "shadow")):
            planned, cuts = self._plan(now_s, step_s, aircraft, motion)
            if engaged:
                notices += self._alerts.step(now_s, aircraft, cuts)
        points = engaged and self._settings.gimbal.kind != "none"
        aimed_at = known if supervisor.state is not State.SEARCHING else None
        return Decision(
            supervisor.state,
            supervisor.cause,
            {"own": planned, "zero": Setpoint(), "none": None}[supervisor.stream],
            supervisor.hand_over,
            aim_at(aircraft, aimed_at) if aircraft and points else None,
            tuple(notices),
            level=self._follow.level,
            station=self._follow.station,
            distance_m=self._follow.distance_m,
            awaits_go=supervisor.awaits_go,
            planned=planned,
            cuts=cuts,
            subject=_describe(aircraft, world.subject, known),
            station_ned_m=self._planner.station_ned_m if self._planner else None,
        )

    def _adjust(self, change: Adjust) -> None:
        follow = self._follow
        if change.level == "follow" != follow.level:
            self._supervisor.await_go()
        update = {
            "level": change.level or follow.level,
            "station": change.station or follow.station,
            "distance_m": _within(change.distance_m, DISTANCE_M, follow.distance_m),
            "height_m": _within(change.height_m, HEIGHT_M, follow.height_m),
        }
        self._follow = follow.model_copy(update=update)

    def _see(self, now_s: float, scene: Scene, aircraft: Telemetry | None) -> None:
        first_pick = self._world.subject_id == 0 and not scene.selected
        if scene.subject_id != self._world.subject_id and not first_pick:
            self._supervisor.await_go()
        self._world.see(now_s, scene, aircraft)

    def _outlook(self, aircraft: Telemetry | None) -> Outlook:
        world = self._world
        return Outlook(
            aircraft,
            self._follow.level,
            world.pictured_s,
            world.sighted_s,
            has_subject=world.subject is not None,
            may_seek=world.subject_id == 0 and self._settings.subject.label in SELF_PICKED,
        )

    def _plan(
        self, now_s: float, step_s: float, aircraft: Telemetry, motion: Motion | None
    ) -> tuple[Setpoint, tuple[str, ...]]:
        limits, world = self._settings.limits, self._world
        taking_over = self._planner is None
        if self._planner is None:
            self._planner = Planner(self._settings)
            self._last = Setpoint(ned(level(aircraft.velocity_ned_mps), 0.0))
        flying = self._supervisor.state in ENGAGED and not taking_over
        ground_down_m = world.ground_down_m(now_s, step_s, aircraft, motion, flying)
        top_down_m = aircraft.home_ned_m[2] - limits.ceiling_m + BAND_MARGIN_M
        band_down_m = top_down_m, max(ground_down_m - limits.floor_m - BAND_MARGIN_M, top_down_m)
        wish = self._wish(
            now_s, self._planner, Moment(step_s, aircraft, self._last, band_down_m), motion
        )
        # At the level `watch` the aircraft leaves its place only for what is really too near.
        hazards = world.hazards(now_s, aircraft, motion, doubtful=self._follow.level != "watch")
        situation = gate.Situation(now_s, step_s, aircraft, hazards, ground_down_m, self._last)
        self._last, cuts = gate.admit(wish, situation, limits)
        return self._last, cuts

    def _wish(
        self, now_s: float, planner: Planner, moment: Moment, motion: Motion | None
    ) -> Setpoint:
        state, subject = self._supervisor.state, self._world.subject
        if state is State.SEARCHING:
            searched_s = now_s - self._supervisor.lost_at_s - self._settings.lost.coast_s
            return planner.search(moment, motion, searched_s)
        if state is State.HOLDING or not (subject and motion):
            in_view = now_s - self._world.sighted_s <= FRESH_S
            return planner.hold(
                moment, motion if in_view and not self._supervisor.awaits_go else None
            )
        if self._follow.level == "watch":
            return planner.hold(moment, motion)
        # The station lies far enough off for the gate to let the aircraft keep pace.
        away = unit(level(motion.position_ned_m) - level(moment.aircraft.position_ned_m))
        pace_mps = clamp(
            along(level(motion.velocity_ned_mps), away), 0.0, self._settings.limits.speed_mps
        )
        self._pace_mps += (pace_mps - self._pace_mps) * moment.step_s / PACE_MEMORY_S
        height_m = planner.height_m(moment, motion, self._follow)
        least_m = least_radius_m(
            self._pace_mps,
            height_m,
            subject.size.least_share,
            subject.separation_m,
            moment.aircraft.braking_mps2,
        )
        return planner.follow(moment, subject, motion, self._follow, least_m)


def _usable(now_s: float, aircraft: Telemetry | None) -> Telemetry | None:
    """Carried forward to now; or None if it is stale or unsound."""
    if not aircraft or not abs(now_s - aircraft.time_s) <= STALE_S:
        return None
    numbers = *aircraft.position_ned_m, *aircraft.velocity_ned_mps, *aircraft.attitude
    if not sum(map(abs, (*numbers, *aircraft.home_ned_m))) < gate.LARGEST:
        return None
    (north, east, down), (v_north, v_east, v_down) = numbers[:3], numbers[3:6]
    age_s = now_s - aircraft.time_s
    position = north + v_north * age_s, east + v_east * age_s, down + v_down * age_s
    return replace(aircraft, position_ned_m=position)


def _within(
    value: float | None, bounds: tuple[float, float], otherwise: float | None
) -> float | None:
    return clamp(value, *bounds) if value is not None and math.isfinite(value) else otherwise


def _describe(
    aircraft: Telemetry | None, subject: Subject | None, motion: Motion | None
) -> SubjectState | None:
    if not (aircraft and subject and motion):
        return None
    range_m = math.dist(motion.position_ned_m, aircraft.position_ned_m)
    return SubjectState(
        motion.position_ned_m, motion.velocity_ned_mps, range_m, subject.range_sigma_m
    )

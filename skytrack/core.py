"""The Follower: estimate, supervisor, law, gate. It reads no clock, socket or file."""

import math
from dataclasses import replace

from skytrack.geometry import clamp, level, ned
from skytrack.guidance.giving_way import GivingWay, is_approached
from skytrack.guidance.placing import highest_down_m
from skytrack.guidance.planner import Moment, Planner, aim_at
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
from skytrack.safety import clearances, gate
from skytrack.safety.alerts import Alerts
from skytrack.safety.rules import ENGAGED
from skytrack.safety.supervisor import Outlook, Supervisor
from skytrack.settings import Settings
from skytrack.settings.flight import DISTANCE_M, HEIGHT_M
from skytrack.subjects import SELF_PICKED
from skytrack.world.subject import Motion, Subject
from skytrack.world.surroundings import World


class Follower:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._follow = settings, settings.follow
        self._world = World(settings.subject)
        self._supervisor = Supervisor(settings.lost)
        self._alerts = Alerts(settings.limits)
        self._planner: Planner | None = None
        self._giving_way = GivingWay(settings.limits.speed_mps)
        self._last = Setpoint()
        self._stepped_s = -math.inf

    def step(self, now_s: float, inputs: Inputs) -> Decision:
        step_s, self._stepped_s = clamp(now_s - self._stepped_s, 1e-4, 0.1), now_s
        world, supervisor = self._world, self._supervisor
        aircraft = _usable(now_s, inputs.telemetry)
        supervisor.obey(now_s, inputs.events)
        for event in inputs.events:
            if isinstance(event, Adjust):
                self._adjust(event)
        if aircraft:
            world.locate(aircraft)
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
        settling = world.subject_id == 1 and world.subject and world.sighted_s == -math.inf
        first = world.subject_id == 0 or bool(settling)
        return Outlook(
            aircraft,
            self._follow.level,
            world.pictured_s,
            world.sighted_s,
            has_subject=world.subject is not None and not first,
            may_seek=first and self._settings.subject.label in SELF_PICKED,
        )

    def _plan(
        self, now_s: float, step_s: float, aircraft: Telemetry, motion: Motion | None
    ) -> tuple[Setpoint, tuple[str, ...]]:
        limits, world = self._settings.limits, self._world
        if self._planner is None:
            self._planner, self._giving_way = Planner(self._settings), GivingWay(limits.speed_mps)
            self._last = Setpoint(ned(level(aircraft.velocity_ned_mps), 0.0))
        planner, moment = self._planner, Moment(now_s, step_s, aircraft, self._last, world.ground)
        desired = self._desired(planner, moment, motion)
        causes, threats = planner.causes, list(clearances.threats(now_s, world, aircraft, motion))
        if self._supervisor.state is State.HOLDING:
            causes += ("approached",) if is_approached(aircraft, threats) else ()
        else:
            top_down_m = highest_down_m(aircraft, limits)
            move = self._giving_way.step(now_s, desired, aircraft, threats, world.trail, top_down_m)
            causes += (self._giving_way.doing,) if self._giving_way.doing else ()
            if move:
                desired = move
                planner.weigh_anchor()
        hazards = list(clearances.hazards(now_s, world, aircraft, motion, limits))
        anchor = planner.anchor_ned_m(aircraft)
        situation = gate.Situation(
            now_s, step_s, aircraft, hazards, world.ground, self._last, anchor
        )
        self._last, cuts = gate.admit(desired, situation, limits)
        return self._last, tuple(dict.fromkeys(causes + cuts))

    def _desired(self, planner: Planner, moment: Moment, motion: Motion | None) -> Setpoint:
        world, supervisor, now_s = self._world, self._supervisor, moment.now_s
        if supervisor.state is State.SEARCHING:
            if world.prospect and now_s - world.prospect[0] < STALE_S:
                may_rise = self._follow.level == "follow"
                if checking := planner.check(moment, world.prospect[1], may_rise):
                    return checking
            searched_s = now_s - supervisor.lost_at_s - self._settings.lost.coast_s
            return planner.search(moment, motion, searched_s)
        if supervisor.state is State.HOLDING or not (world.subject and motion):
            faces = now_s - world.sighted_s <= FRESH_S and not supervisor.awaits_go
            return planner.hold(moment, motion if faces else None)
        if self._follow.level == "watch":
            return planner.hover(moment, motion)
        return planner.follow(moment, world.subject, world.subject.trusted(motion), self._follow)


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

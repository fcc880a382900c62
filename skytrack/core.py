"""The Follower: estimate, supervisor, law, gate. It reads no clock, socket or file."""

import math
from dataclasses import replace

from skytrack.geometry import Vec3, clamp, level, ned
from skytrack.guidance.following import aim_at
from skytrack.guidance.planner import Planner, Task
from skytrack.guidance.steering import Moment
from skytrack.messages.flight import (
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
        station: Vec3 | None = None
        if engaged != was_engaged or not (engaged or known):
            self._planner = None
        if aircraft and (engaged or (known and self._follow.level == "shadow")):
            planned, cuts, station = self._plan(now_s, step_s, aircraft, motion)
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
            station_ned_m=station,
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
    ) -> tuple[Setpoint, tuple[str, ...], Vec3 | None]:
        """The setpoint that has passed the gate, what shaped it, and the station."""
        settings, world, supervisor = self._settings, self._world, self._supervisor
        if self._planner is None:
            self._planner = Planner(settings, world)
            self._last = Setpoint(ned(level(aircraft.velocity_ned_mps), 0.0))
        searched_s = now_s - supervisor.lost_at_s - settings.lost.coast_s
        task = Task(supervisor.state, self._follow, supervisor.awaits_go, searched_s)
        plan = self._planner.plan(Moment(now_s, step_s, aircraft, self._last), task, motion)
        hazards = list(clearances.hazards(now_s, world, aircraft, motion, settings.limits))
        situation = gate.Situation(
            now_s, step_s, aircraft, hazards, world.ground, self._last, plan.anchor_ned_m
        )
        self._last, cuts = gate.admit(plan.desired, situation, settings.limits)
        return self._last, tuple(dict.fromkeys(plan.causes + cuts)), plan.station_ned_m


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

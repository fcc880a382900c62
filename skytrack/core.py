"""The Follower wires world, supervisor, planner and gate. It reads no clock, socket or file."""

import math

from skytrack.geometry import Vec3, clamp, horizontal, ned
from skytrack.guidance.aiming import aim_at
from skytrack.guidance.holding import without_unflown_speed
from skytrack.guidance.planner import ControlStep, Planner, Task
from skytrack.guidance.task_planner import TaskPlanner
from skytrack.messages.flight import Adjust, Decision, Inputs, Notice, Setpoint, State, Telemetry
from skytrack.safety import clearances, gate
from skytrack.safety.alerts import Alerts
from skytrack.safety.rules import ENGAGED
from skytrack.safety.supervisor import Outlook, Supervisor
from skytrack.settings import Settings
from skytrack.world.aircraft import carried_forward
from skytrack.world.model import WorldModel
from skytrack.world.subject import Motion


class Follower:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._follow = settings, settings.follow
        self._world = WorldModel(settings.subject)
        self._supervisor = Supervisor(settings.lost)
        self._alerts = Alerts(settings.limits)
        self._planner: Planner | None = None
        self._last = Setpoint()
        self._stepped_s = -math.inf

    def step(self, now_s: float, inputs: Inputs) -> Decision:
        step_s, self._stepped_s = clamp(now_s - self._stepped_s, 1e-4, 0.1), now_s
        settings, world, supervisor = self._settings, self._world, self._supervisor
        aircraft = carried_forward(now_s, inputs.telemetry)
        self._take_in(now_s, inputs, aircraft)

        was_engaged, was_held = supervisor.state in ENGAGED, supervisor.state is State.HOLDING
        outlook = Outlook.of(world, aircraft, self._follow.level, settings.subject.label)
        notices = supervisor.step(now_s, inputs.events, outlook)
        notices += map(Notice, inputs.scene.notices if inputs.scene else ())
        engaged = supervisor.state in ENGAGED

        motion = world.motion(now_s)
        known = motion if now_s - world.sighted_s <= settings.lost.coast_s else None
        planned: Setpoint | None = None
        active_limits: tuple[str, ...] = ()
        station: Vec3 | None = None
        if engaged != was_engaged or not (engaged or known):
            self._planner = None
        if aircraft and supervisor.state is State.HOLDING and not was_held:
            self._last = without_unflown_speed(self._last, aircraft)
        if aircraft and (engaged or (known and self._follow.level == "shadow")):
            planned, active_limits, station = self._plan(now_s, step_s, aircraft, motion)
            if engaged:
                notices += self._alerts.step(now_s, aircraft, active_limits)
        points = engaged and settings.gimbal.kind != "none"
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
            active_limits=active_limits,
            subject=world.subject_state(aircraft, known) if aircraft and known else None,
            station_ned_m=station,
        )

    def _take_in(self, now_s: float, inputs: Inputs, aircraft: Telemetry | None) -> None:
        world, supervisor = self._world, self._supervisor
        supervisor.obey(now_s, inputs.events)
        for change in (event for event in inputs.events if isinstance(event, Adjust)):
            if change.level == "follow" != self._follow.level:
                supervisor.await_go()
            self._follow = self._follow.adjusted(change)
        if aircraft:
            world.locate(aircraft)
        if inputs.scene:
            if world.shows_another_subject(inputs.scene):
                supervisor.await_go()
            world.see(now_s, inputs.scene, aircraft)

    def _plan(
        self, now_s: float, step_s: float, aircraft: Telemetry, motion: Motion | None
    ) -> tuple[Setpoint, tuple[str, ...], Vec3 | None]:
        """The setpoint that has passed the gate, what shaped it, and the station."""
        settings, world, supervisor = self._settings, self._world, self._supervisor
        if self._planner is None:
            self._planner = TaskPlanner(settings)
            self._last = Setpoint(ned(horizontal(aircraft.velocity_ned_mps), 0.0))
        searched_s = now_s - supervisor.lost_at_s - settings.lost.coast_s
        task = Task(supervisor.state, self._follow, supervisor.awaits_go, searched_s)
        hazards = list(clearances.hazards(now_s, world, aircraft, motion, settings.limits))
        threats = list(clearances.threats(now_s, world, aircraft, motion))
        proposal = self._planner.plan(
            ControlStep(now_s, step_s, aircraft, self._last, task, world, motion, hazards, threats)
        )
        situation = gate.Situation(
            now_s, step_s, aircraft, hazards, world.ground, self._last, proposal.anchor_ned_m
        )
        self._last, held_by = gate.admit(proposal.desired, situation, settings.limits)
        return self._last, tuple(dict.fromkeys(proposal.causes + held_by)), proposal.station_ned_m

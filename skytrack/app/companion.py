"""Link, gimbal, preflight and Follower as one machine without I/O, for flight and simulator."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from skytrack.core import Follower
from skytrack.errors import UserError
from skytrack.geometry import Lens, Pose
from skytrack.io.camera import lens_for
from skytrack.io.gimbals import MOUNTS
from skytrack.io.mavlink.link import Link
from skytrack.messages.flight import Decision, Event, Finding, Inputs, Preflight
from skytrack.messages.vision import Scene
from skytrack.safety import parameters, preflight
from skytrack.settings import Settings

PREFLIGHT_S = 1.0


@dataclass(frozen=True, slots=True)
class Output:
    inputs: Inputs
    decision: Decision
    to_autopilot: bytes
    to_gimbal: bytes


class Companion:
    def __init__(
        self, settings: Settings, host_findings: Callable[[], Iterable[Finding]] = tuple
    ) -> None:
        """`host_findings` checks what only the caller can see: the camera, the model, the disk."""
        self.link = Link(settings.link, {kind: parameters.names(kind) for kind in preflight.NAMES})
        self.mount = MOUNTS[settings.gimbal.kind](settings, self.link)
        self.findings: tuple[Finding, ...] = ()
        self.port_problem = ""
        self._settings, self._host_findings = settings, host_findings
        self._follower = Follower(settings)
        self._size: tuple[int, int] | None = None
        self._lens: Lens | None = None
        self._lens_problem = ""
        self._posed_s = -math.inf

    def pose_at(self, exposed_at_s: float, size: tuple[int, int]) -> Pose | None:
        """The camera's pose for a frame of that size; None if any part of it is unknown."""
        if size != self._size:
            self._size, self._lens, self._lens_problem = size, None, ""
            width = size[0] // 2 if self._settings.camera.stereo_baseline_m else size[0]
            try:
                self._lens = lens_for(self._settings.camera, width, size[1])
            except UserError as error:
                self._lens_problem = str(error)
        body = self.link.aircraft.pose_at(exposed_at_s)
        rotation = body and self.mount.rotation_at(exposed_at_s, body[1])
        if not (body and rotation and self._lens):
            return None
        self._posed_s = exposed_at_s
        return Pose(body[0], rotation, self.mount.zoomed(self._lens))

    def step(self, now_s: float, scene: Scene | None, orders: Sequence[Event] = ()) -> Output:
        events: list[Event] = [*self.link.take_reports(), *orders]
        if self.link.due("preflight", now_s, PREFLIGHT_S):
            self.findings = tuple(self._check(now_s))
            events.append(Preflight(self.findings))
        aircraft = self.link.aircraft.telemetry(now_s)
        inputs = Inputs(aircraft, scene, tuple(events))
        decision = self._follower.step(now_s, inputs)
        to_gimbal = self.mount.send(now_s, decision.gimbal, aircraft.attitude if aircraft else None)
        return Output(inputs, decision, self.link.send(now_s, decision), to_gimbal)

    def _check(self, now_s: float) -> Iterable[Finding]:
        facts, aircraft = self.link.facts(now_s), self.link.aircraft.telemetry(now_s)
        yield from preflight.autopilot_findings(facts, aircraft, self._settings, self.port_problem)
        yield from self._host_findings()
        yield preflight.lens_finding(self._settings, self._lens_problem)
        if self._settings.gimbal.kind != "none" and self._size:
            yield preflight.gimbal_finding(now_s - self._posed_s < 1.0)
        yield preflight.subject_finding(self._settings)

    def fix(self, now_s: float) -> dict[str, float]:
        """Writes the parameters that preflight asks for, and returns them."""
        facts = self.link.facts(now_s)
        if facts.armed:
            raise UserError("--fix works only on the ground: land and disarm first")
        if not (facts.kind and self.link.parameters):
            return {}
        changes = parameters.fixes(facts.kind, facts.parameters, self._settings.limits)
        for name, value in changes.items():
            self.link.parameters.write(name, value)
        return changes

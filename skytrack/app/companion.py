"""Link, gimbal, preflight and Follower as one machine without I/O, for flight and simulator."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from skytrack.core import Follower
from skytrack.errors import UserError
from skytrack.geometry import Lens, Pose, compose
from skytrack.guidance.placing import advised_tilt_deg
from skytrack.io.camera import lens_for
from skytrack.io.gimbals import MOUNTS
from skytrack.io.mavlink.link import Link
from skytrack.io.tello.link import TelloLink
from skytrack.messages.flight import (
    Decision,
    Event,
    Finding,
    Inputs,
    ModeReport,
    Order,
    Preflight,
    Telemetry,
)
from skytrack.messages.vision import Scene
from skytrack.pacing import Pacer
from skytrack.safety import parameters, preflight
from skytrack.settings import Settings
from skytrack.subjects import KINDS

PREFLIGHT_S = 1.0

HostFindings = Callable[[], Iterable[Finding]]


@dataclass(frozen=True, slots=True)
class Output:
    inputs: Inputs
    decision: Decision
    to_autopilot: bytes
    to_gimbal: bytes = b""


class BaseCompanion(ABC):
    """What is the same for every aircraft."""

    def __init__(self, settings: Settings, host_findings: HostFindings) -> None:
        """`host_findings` checks what only the caller can see: the camera, the model, the disk."""
        self.findings: tuple[Finding, ...] = ()
        self.port_problem = ""
        self._settings, self._host_findings = settings, host_findings
        self._follower, self._pacer = Follower(settings), Pacer()
        self._size: tuple[int, int] | None = None
        self._lens: Lens | None = None
        self._lens_problem = ""
        self._pictured_s = self._posed_s = -math.inf

    def pose_at(self, exposed_at_s: float, size: tuple[int, int]) -> Pose | None:
        """The camera's pose for a frame of that size; None if any part of it is unknown."""
        if size != self._size:
            self._size, self._lens, self._lens_problem = size, None, ""
            width = size[0] // 2 if self._settings.camera.stereo_baseline_m else size[0]
            try:
                self._lens = lens_for(self._settings.camera, width, size[1])
            except UserError as error:
                self._lens_problem = str(error)
        self._pictured_s = exposed_at_s
        pose = self._camera_at(exposed_at_s, self._lens) if self._lens else None
        if pose:
            self._posed_s = exposed_at_s
        return pose

    def step(self, now_s: float, scene: Scene | None, orders: Sequence[Event] = ()) -> Output:
        aircraft, reports = self._sense(now_s)
        events: list[Event] = [*reports, *orders]
        if self._pacer.due("preflight", now_s, PREFLIGHT_S):
            self.findings = tuple(self._check(now_s, aircraft))
            events.append(Preflight(self.findings))
        inputs = Inputs(aircraft, scene, tuple(events))
        return self._act(now_s, inputs, self._follower.step(now_s, inputs))

    def _check(self, now_s: float, aircraft: Telemetry | None) -> Iterable[Finding]:
        yield from self._link_findings(now_s, aircraft)
        yield from self._host_findings()
        yield preflight.lens_finding(self._settings, self._lens_problem)
        if self._settings.gimbal.kind != "none" and self._size:
            yield preflight.gimbal_finding(now_s - self._posed_s < 1.0)
        yield preflight.subject_finding(self._settings)
        if KINDS[self._settings.subject.label].aerial:
            yield preflight.ground_finding(bool(aircraft and aircraft.clearance_m is not None))
        elif self._settings.gimbal.kind == "none" and not self._settings.link.is_tello:
            yield preflight.tilt_finding(self._settings, advised_tilt_deg(self._settings))

    def fix(self, now_s: float) -> dict[str, float]:
        """Writes the parameters that preflight asks for, and returns them."""
        return {}

    @abstractmethod
    def receive(self, now_s: float, data: bytes) -> bool:
        """Returns whether any of it came from our aircraft."""

    @abstractmethod
    def _camera_at(self, time_s: float, lens: Lens) -> Pose | None: ...

    @abstractmethod
    def _sense(self, now_s: float) -> tuple[Telemetry | None, list[ModeReport]]: ...

    @abstractmethod
    def _act(self, now_s: float, inputs: Inputs, decision: Decision) -> Output: ...

    @abstractmethod
    def _link_findings(self, now_s: float, aircraft: Telemetry | None) -> Iterable[Finding]: ...


class Companion(BaseCompanion):
    """For an autopilot that speaks MAVLink."""

    def __init__(self, settings: Settings, host_findings: HostFindings = tuple) -> None:
        super().__init__(settings, host_findings)
        self.link = Link(settings.link, {kind: parameters.names(kind) for kind in preflight.NAMES})
        self.mount = MOUNTS[settings.gimbal.kind](settings, self.link)

    def receive(self, now_s: float, data: bytes) -> bool:
        return self.link.receive(now_s, data)

    def fix(self, now_s: float) -> dict[str, float]:
        facts = self.link.facts(now_s)
        if facts.armed:
            raise UserError("--fix works only on the ground: land and disarm first")
        if not (facts.kind and self.link.parameters):
            return {}
        changes = parameters.fixes(facts.kind, facts.parameters, self._settings.limits)
        for name, value in changes.items():
            self.link.parameters.write(name, value)
        return changes

    def _camera_at(self, time_s: float, lens: Lens) -> Pose | None:
        body = self.link.aircraft.pose_at(time_s)
        rotation = body and self.mount.rotation_at(time_s, body[1])
        return Pose(body[0], rotation, self.mount.zoomed(lens)) if body and rotation else None

    def _sense(self, now_s: float) -> tuple[Telemetry | None, list[ModeReport]]:
        return self.link.aircraft.telemetry(now_s), self.link.take_reports()

    def _act(self, now_s: float, inputs: Inputs, decision: Decision) -> Output:
        attitude = inputs.telemetry.attitude if inputs.telemetry else None
        to_gimbal = self.mount.send(now_s, decision.gimbal, attitude)
        return Output(inputs, decision, self.link.send(now_s, decision), to_gimbal)

    def _link_findings(self, now_s: float, aircraft: Telemetry | None) -> Iterable[Finding]:
        facts = self.link.facts(now_s)
        return preflight.autopilot_findings(facts, aircraft, self._settings, self.port_problem)


class TelloCompanion(BaseCompanion):
    def __init__(self, settings: Settings, host_findings: HostFindings = tuple) -> None:
        super().__init__(settings, host_findings)
        self.link = TelloLink(settings.link.url)

    def receive(self, now_s: float, data: bytes) -> bool:
        self.link.receive(now_s, data)
        return True

    def step(self, now_s: float, scene: Scene | None, orders: Sequence[Event] = ()) -> Output:
        if Order("stop") in orders:
            self.link.cockpit.submit("stop")
        return super().step(now_s, scene, orders)

    def _camera_at(self, time_s: float, lens: Lens) -> Pose | None:
        body = self.link.aircraft.pose_at(time_s)
        return body and Pose(body[0], compose(body[1], self._settings.camera.mount), lens)

    def _sense(self, now_s: float) -> tuple[Telemetry | None, list[ModeReport]]:
        return self.link.sense(now_s)

    def _act(self, now_s: float, inputs: Inputs, decision: Decision) -> Output:
        command = self.link.send(now_s, decision, has_video=now_s - self._pictured_s < 2.0)
        cockpit = self.link.cockpit
        if cockpit.notices:
            decision = replace(decision, notices=(*decision.notices, *cockpit.notices))
            cockpit.notices.clear()
        return Output(inputs, decision, command)

    def _link_findings(self, now_s: float, aircraft: Telemetry | None) -> Iterable[Finding]:
        return self.link.findings(now_s, self.port_problem)


def companion_for(
    settings: Settings, host_findings: HostFindings = tuple
) -> Companion | TelloCompanion:
    return (TelloCompanion if settings.link.is_tello else Companion)(settings, host_findings)

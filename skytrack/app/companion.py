"""Vehicle, preflight and Follower as one machine without I/O, for flight and simulator."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from skytrack.core import Follower
from skytrack.errors import UserError
from skytrack.geometry import Lens, Pose
from skytrack.guidance.placing import advised_tilt_deg
from skytrack.io.camera import lens_for
from skytrack.io.vehicles.kinds import traits_of, vehicle_for
from skytrack.messages.flight import (
    Decision,
    Event,
    Finding,
    Inputs,
    Preflight,
    Telemetry,
)
from skytrack.messages.vision import Scene
from skytrack.pacing import Pacer
from skytrack.safety import preflight
from skytrack.settings import Settings
from skytrack.subjects import KINDS

PREFLIGHT_S = 1.0
VIDEO_GONE_S = 2.0

HostFindings = Callable[[], Iterable[Finding]]


@dataclass(frozen=True, slots=True)
class CompanionOutput:
    inputs: Inputs
    decision: Decision
    to_autopilot: bytes
    to_gimbal: bytes = b""


class Companion:
    def __init__(self, settings: Settings, host_findings: HostFindings = tuple) -> None:
        """`host_findings` checks what only the caller can see: the camera, the model, the disk."""
        self.vehicle = vehicle_for(settings)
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
        pose = self.vehicle.camera_at(exposed_at_s, self._lens) if self._lens else None
        if pose:
            self._posed_s = exposed_at_s
        return pose

    def step(
        self, now_s: float, scene: Scene | None, orders: Sequence[Event] = ()
    ) -> CompanionOutput:
        aircraft, reports = self.vehicle.sense(now_s, orders)
        events: list[Event] = [*reports, *orders]
        if self._pacer.due("preflight", now_s, PREFLIGHT_S):
            self.findings = tuple(self._check(now_s, aircraft))
            events.append(Preflight(self.findings))
        inputs = Inputs(aircraft, scene, tuple(events))
        decision = self._follower.step(now_s, inputs)
        sent = self.vehicle.act(now_s, decision, now_s - self._pictured_s < VIDEO_GONE_S)
        if sent.notices:
            decision = replace(decision, notices=decision.notices + sent.notices)
        return CompanionOutput(inputs, decision, sent.to_autopilot, sent.to_gimbal)

    def _check(self, now_s: float, aircraft: Telemetry | None) -> Iterable[Finding]:
        yield from self.vehicle.findings(now_s, self.port_problem)
        yield from self._host_findings()
        yield preflight.lens_finding(self._settings, self._lens_problem)
        if self._settings.gimbal.kind != "none" and self._size:
            yield preflight.gimbal_finding(now_s - self._posed_s < 1.0)
        yield preflight.subject_finding(self._settings)
        if KINDS[self._settings.subject.label].aerial:
            yield preflight.ground_finding(bool(aircraft and aircraft.clearance_m is not None))
        elif self._settings.gimbal.kind == "none" and traits_of(self._settings).carries_computer:
            yield preflight.tilt_finding(self._settings, advised_tilt_deg(self._settings))

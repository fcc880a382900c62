"""An aircraft whose autopilot speaks MAVLink, with its camera's mount."""

from collections.abc import Callable, Iterable, Sequence

from skytrack.errors import UserError
from skytrack.geometry import Lens, Pose
from skytrack.io.gimbals import MOUNTS
from skytrack.io.transport import Port
from skytrack.io.vehicles.autopilots import BY_KIND
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.io.vehicles.mavlink.preflight import autopilot_findings, fixes, parameter_names
from skytrack.io.vehicles.vehicle import Outgoing, Transport
from skytrack.messages.flight import Decision, Event, Finding, ModeReport, Telemetry
from skytrack.settings import Settings


class MavlinkVehicle:
    pilot = None

    def __init__(self, settings: Settings) -> None:
        self.mavlink = Link(settings.link, {kind: parameter_names(kind) for kind in BY_KIND})
        self._mount = MOUNTS[settings.gimbal.kind](settings, self.mavlink)
        self._settings = settings
        self._sensed: Telemetry | None = None

    @property
    def is_simulated(self) -> bool:
        return self.mavlink.is_simulated

    def transport(self, on_data: Callable[[bytes], bool]) -> Transport:
        return Port(self._settings.link.url, on_data)

    def receive(self, now_s: float, data: bytes) -> bool:
        return self.mavlink.receive(now_s, data)

    def receive_from_gimbal(self, now_s: float, data: bytes) -> None:
        self._mount.receive(now_s, data)

    def camera_at(self, time_s: float, lens: Lens) -> Pose | None:
        body = self.mavlink.aircraft.pose_at(time_s)
        rotation = body and self._mount.rotation_at(time_s, body[1])
        return Pose(body[0], rotation, self._mount.zoomed(lens)) if body and rotation else None

    def sense(
        self, now_s: float, orders: Sequence[Event]
    ) -> tuple[Telemetry | None, list[ModeReport]]:
        self._sensed = self.mavlink.aircraft.telemetry(now_s)
        return self._sensed, self.mavlink.take_reports()

    def act(self, now_s: float, decision: Decision, has_video: bool) -> Outgoing:
        attitude = self._sensed.attitude if self._sensed else None
        to_gimbal = self._mount.send(now_s, decision.gimbal, attitude)
        return Outgoing(self.mavlink.send(now_s, decision), to_gimbal)

    def findings(self, now_s: float, port_problem: str) -> Iterable[Finding]:
        facts = self.mavlink.facts(now_s)
        return autopilot_findings(facts, self._sensed, self._settings, port_problem)

    def fix(self, now_s: float) -> dict[str, float]:
        facts, parameters = self.mavlink.facts(now_s), self.mavlink.parameters
        if facts.armed:
            raise UserError("--fix works only on the ground: land and disarm first")
        if not (facts.kind and parameters):
            return {}
        changes = fixes(facts.kind, facts.parameters, self._settings.limits)
        for name, value in changes.items():
            parameters.write(name, value)
        return changes

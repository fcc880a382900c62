"""Our end of the conversation with a Tello: datagrams and time in, a datagram out."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from ipaddress import IPv4Address

from skytrack.geometry import Lens, Pose, along, capped, clamp, compose, horizontal, to_euler, unit
from skytrack.io.vehicles.tello.cockpit import Cockpit, CockpitMode
from skytrack.io.vehicles.tello.port import TelloPort
from skytrack.io.vehicles.tello.state import TelloState, parse_state
from skytrack.io.vehicles.vehicle import Outgoing, Transport
from skytrack.messages.flight import (
    STALE_S,
    Decision,
    Event,
    Finding,
    ModeReport,
    Notice,
    Order,
    Setpoint,
    Telemetry,
)
from skytrack.messages.piloting import Piloting, Sticks
from skytrack.pacing import Pacer
from skytrack.safety.preflight import judged
from skytrack.safety.rules import ENGAGED
from skytrack.settings import Settings
from skytrack.settings.tello import FULL_STICK_MPS, split_url

FULL_CLIMB_MPS = 1.0
FULL_TURN_RADPS = math.radians(58)
LAG_S = 0.5  # most of the time constant of its speed; a setpoint's acceleration makes up for it
STICKS_EVERY_S = 0.035
CANCEL_S = 0.25
# Over water, or in dim light, its optical flow fails, and it drifts while it reports no motion.
UNMOVED_M = 3.0  # asked for, with none of it reported
CREEP_MPS = 0.3
LEAST_STATE_HZ = 5.0
LEAST_BATTERY_PERCENT = 20


class TelloVehicle:
    mavlink = None

    def __init__(self, settings: Settings) -> None:
        url, self._mount = settings.link.url, settings.camera.mount
        self.aircraft, self.cockpit = TelloState(), Cockpit()
        self.pilot: Callable[[Piloting], None] = self.cockpit.submit
        self.is_simulated = IPv4Address(split_url(url)[0]).is_loopback
        self._url, self._pacer = url, Pacer()
        self._took_off = False
        self._unmoved_m = 0.0
        self._sent_s = self._cancelled_s = -math.inf

    def transport(self, on_data: Callable[[bytes], bool]) -> Transport:
        return TelloPort(self._url, on_data)

    def receive(self, now_s: float, data: bytes) -> bool:
        """A state line, or the reply to a command. A reply does not say to which."""
        if state := parse_state(data):
            self.aircraft.hear(now_s, state)
            self.cockpit.report()
            return True
        failed = data.lower().startswith(b"error")
        if failed and self.cockpit.mode is not CockpitMode.LAND:
            text = data[:80].decode("ascii", "replace").strip()
            self.cockpit.notices.append(Notice(f"Tello: {text}", urgent=True))
        if self._took_off and (failed or (data.startswith(b"ok") and self._flying(now_s))):
            self.cockpit.leave(CockpitMode.TAKE_OFF)
        return True

    def receive_from_gimbal(self, now_s: float, data: bytes) -> None:
        """It has none."""

    def camera_at(self, time_s: float, lens: Lens) -> Pose | None:
        body = self.aircraft.pose_at(time_s)
        return body and Pose(body[0], compose(body[1], self._mount), lens)

    def sense(
        self, now_s: float, orders: Sequence[Event]
    ) -> tuple[Telemetry | None, list[ModeReport]]:
        cockpit = self.cockpit
        if Order("stop") in orders:
            cockpit.submit("stop")
        cockpit.step(now_s, self._flying(now_s))
        reports, cockpit.reports = cockpit.reports, []
        return self.aircraft.telemetry(cockpit.piloted, self._unmoved_m < UNMOVED_M), reports

    def act(self, now_s: float, decision: Decision, has_video: bool) -> Outgoing:
        command = self._command(now_s, decision, has_video)
        notices, self.cockpit.notices = tuple(self.cockpit.notices), []
        return Outgoing(command, notices=notices)

    def _command(self, now_s: float, decision: Decision, has_video: bool) -> bytes:
        cockpit, flying, due = self.cockpit, self._flying(now_s), self._pacer.due
        if decision.state not in ENGAGED:
            cockpit.leave(CockpitMode.FOLLOW)
        setpoint = decision.setpoint if cockpit.mode is CockpitMode.FOLLOW else None
        step_s, self._sent_s = min(now_s - self._sent_s, 0.1), now_s
        sticks = self._steer(step_s, setpoint) if setpoint else cockpit.sticks
        if not setpoint:
            self._unmoved_m = 0.0
        took_off, self._took_off = self._took_off, cockpit.mode is CockpitMode.TAKE_OFF
        if cockpit.mode is CockpitMode.TAKE_OFF:
            # Only once: a take-off that is tried again later is one that nobody expects.
            return b"" if took_off else b"takeoff"
        if cockpit.cancels_landing:
            cockpit.cancels_landing, self._cancelled_s = False, now_s
        # Sent several times, since a datagram can be lost.
        cancelling = cockpit.mode is not CockpitMode.LAND and now_s - self._cancelled_s < CANCEL_S
        if cancelling and due("stop", now_s, 0.1):
            return b"stop"
        if cockpit.mode is CockpitMode.LAND and due("land", now_s, 1.0):
            return b"land"
        if flying is None and due("command", now_s, 1.0):
            return b"command"
        if flying is not None and not has_video and due("streamon", now_s, 2.0):
            return b"streamon"
        if not due("rc", now_s, STICKS_EVERY_S):
            return b""
        # On the ground, sticks in a corner would start the motors.
        moving = flying and cockpit.mode is not CockpitMode.LAND
        values = (round(100 * clamp(value, -1, 1)) for value in (sticks if moving else Sticks()))
        return b"rc %d %d %d %d" % tuple(values)

    def findings(self, now_s: float, port_problem: str) -> Iterator[Finding]:
        aircraft, rate_hz = self.aircraft.newest, self.aircraft.positions.rate_hz(now_s)
        heard = f"Tello on {self._url}, {rate_hz:.0f} states a second"
        yield judged(
            "link",
            rate_hz >= LEAST_STATE_HZ,
            heard if rate_hz else port_problem or f"no Tello answers on {self._url}",
            "Join the Tello's Wi-Fi, close its app, and let UDP 8890 and 11111 in.",
        )
        if rate_hz and aircraft and (percent := aircraft.battery_percent) is not None:
            yield judged("battery", percent >= LEAST_BATTERY_PERCENT, f"{percent}%", "Charge it.")
        yield Finding(
            "fence",
            "warning",
            "unavailable, since a Tello has no position",
            "Keep it in sight. Separation, floor, ceiling and the speed limit remain.",
        )

    def fix(self, now_s: float) -> dict[str, float]:
        """It has no parameters."""
        return {}

    def _flying(self, now_s: float) -> bool | None:
        aircraft = self.aircraft.newest
        return aircraft.flying if aircraft and now_s - aircraft.time_s < STALE_S else None

    def _steer(self, step_s: float, setpoint: Setpoint) -> Sticks:
        aircraft, wanted = self.aircraft.newest, horizontal(setpoint.velocity_ned_mps)
        assert aircraft
        if along(horizontal(aircraft.velocity_ned_mps), unit(wanted)) > 0.05:
            self._unmoved_m = 0.0
        elif abs(wanted) > CREEP_MPS:
            self._unmoved_m += abs(wanted) * step_s
        led = wanted + LAG_S * horizontal(setpoint.acceleration_ned_mps2)
        body = capped(led / FULL_STICK_MPS, 1.0) * cmath.rect(1, -to_euler(aircraft.attitude)[2])
        up = -setpoint.velocity_ned_mps[2] / FULL_CLIMB_MPS
        return Sticks(body.imag, body.real, up, setpoint.yaw_rate_radps / FULL_TURN_RADPS)

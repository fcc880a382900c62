"""Our end of the conversation with the autopilot."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from skytrack.geometry import horizontal, latitude_longitude
from skytrack.io.mavlink.parameters import Parameters
from skytrack.io.mavlink.wire import Message, Wire, mav
from skytrack.io.vehicles.autopilots import FLAVOURS
from skytrack.io.vehicles.mavlink.facts import AutopilotFacts
from skytrack.io.vehicles.mavlink.flavour import Flavour
from skytrack.io.vehicles.mavlink.state import MavlinkState
from skytrack.messages.flight import (
    STALE_S,
    Decision,
    ModeReport,
    Notice,
    SubjectState,
)
from skytrack.pacing import Pacer
from skytrack.settings.flight import LinkSettings

VELOCITY_ACCELERATION_YAW_RATE = 1031  # the type mask
STREAMS_HZ = {
    mav.MAVLINK_MSG_ID_ATTITUDE: 50.0,
    mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED: 30.0,
    mav.MAVLINK_MSG_ID_SYS_STATUS: 5.0,
    mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 2.0,
    mav.MAVLINK_MSG_ID_HOME_POSITION: 1.0,
    mav.MAVLINK_MSG_ID_RC_CHANNELS: 10.0,
    mav.MAVLINK_MSG_ID_DISTANCE_SENSOR: 10.0,
}
# PX4's onboard defaults would fill a 115200 baud line twice over. These are the bulk of them.
THINNED_HZ = {
    mav.MAVLINK_MSG_ID_HIGHRES_IMU: 1.0,
    mav.MAVLINK_MSG_ID_ATTITUDE_QUATERNION: 2.0,
    mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 5.0,
    mav.MAVLINK_MSG_ID_ALTITUDE: 1.0,
    mav.MAVLINK_MSG_ID_ATTITUDE_TARGET: 1.0,
    mav.MAVLINK_MSG_ID_POSITION_TARGET_LOCAL_NED: 1.0,
    mav.MAVLINK_MSG_ID_POSITION_TARGET_GLOBAL_INT: 1.0,
    mav.MAVLINK_MSG_ID_SERVO_OUTPUT_RAW: 1.0,
    mav.MAVLINK_MSG_ID_VFR_HUD: 2.0,
    mav.MAVLINK_MSG_ID_GPS_RAW_INT: 2.0,
}
MULTICOPTERS = (2, 13, 14, 15, 29, 35, 43)  # MAV_TYPE: 4, 6, 8, 3, 12, 10 and any number of rotors
SILENT_S = 2.0
PREFIX = "ST "  # marks our lines among the autopilot's


class Link:
    """UDP, serial lines, recordings and the lockstep simulator all drive this one class."""

    def __init__(self, settings: LinkSettings, parameters: Mapping[str, Sequence[str]]) -> None:
        """`parameters` names those to read, for each kind of autopilot."""
        self.wire = Wire(settings.system_id, mav.MAV_COMP_ID_ONBOARD_COMPUTER)
        self.listeners: list[Callable[[float, Message], None]] = []  # of all on the link
        self.pacer = Pacer()
        self._settings, self._parameter_names = settings, parameters
        self._others: set[int] = set()
        self._reports: list[ModeReport] = []
        self._heard_s = -math.inf
        self._traffic: deque[tuple[float, int]] = deque(maxlen=500)
        self._forget()

    def _forget(self) -> None:
        self.aircraft = MavlinkState()
        self.parameters: Parameters | None = None
        self._flavour: Flavour | None = None
        self._is_multicopter = True
        self._version: tuple[int, int, int] | None = None
        self._mode_reported = False
        self._uid = 0
        self._requests: deque[tuple[float, ...]] = deque()
        self._syncs_ns: deque[int] = deque(maxlen=8)

    def receive(self, now_s: float, data: bytes) -> bool:
        """Returns whether any of it came from our autopilot."""
        self._traffic.append((now_s, len(data)))
        ours = False
        for message in self.wire.parse(data):
            if message.get_srcSystem() != self._settings.system_id:
                if message.get_type() == "HEARTBEAT" and message.autopilot in FLAVOURS:
                    self._others.add(message.get_srcSystem())
            elif message.get_srcComponent() == mav.MAV_COMP_ID_AUTOPILOT1:
                self._hear(now_s, message)
                ours = True
            for listener in self.listeners:
                listener(now_s, message)
        return ours

    def _hear(self, now_s: float, message: Message) -> None:
        silent = now_s - self._heard_s > SILENT_S
        if self.aircraft.rebooted:
            self._forget()
        elif silent:
            self.pacer.hasten("streams")
        self._heard_s = now_s
        self.aircraft.hear(now_s, message)
        match message.get_type():
            case "HEARTBEAT" if not self._flavour and message.autopilot in FLAVOURS:
                self._meet(message)
            # PX4's replies carry junk target ids, so ours are known by their echoed stamp.
            case "TIMESYNC" if message.tc1 > 0 and message.ts1 in self._syncs_ns:
                self.aircraft.clock.round_trip(message.ts1 / 1e9, message.tc1 / 1e9, now_s)
            case "PARAM_VALUE" if self.parameters and self._flavour:
                self.parameters.hear(message)
                self.aircraft.dynamics = self._flavour.dynamics(self.parameters.values)
            case "AUTOPILOT_VERSION":
                major, minor, patch, _ = message.flight_sw_version.to_bytes(4, "big")
                self._version, self._uid = (major, minor, patch), message.uid
        report = self._flavour.hear(now_s, message) if self._flavour else None
        # A mode has no time stamp. One that waited in a buffer comes among old positions.
        if report and now_s - self.aircraft.time_s < STALE_S:
            self._reports.append(report)
            self._mode_reported = True

    def _meet(self, heartbeat: Message) -> None:
        self._flavour = flavour = FLAVOURS[heartbeat.autopilot](self._settings)
        names = [*self._parameter_names.get(flavour.kind, ()), *flavour.other_parameters]
        self.parameters = Parameters(
            self.wire, self._settings.system_id, names, flavour.bytewise_parameters
        )
        self.aircraft.dynamics = flavour.dynamics({})
        self._is_multicopter = heartbeat.type in MULTICOPTERS
        self.pacer.hasten("streams")

    @property
    def is_simulated(self) -> bool:
        read = self.parameters.values if self.parameters else {}
        return bool(self._flavour and self._flavour.is_simulated(self._uid, read))

    def take_reports(self) -> list[ModeReport]:
        reports, self._reports = self._reports, []
        return reports

    def facts(self, now_s: float) -> AutopilotFacts:
        others = tuple(sorted(self._others))
        if not (self._flavour and self.parameters) or now_s - self._heard_s > SILENT_S:
            return AutopilotFacts(other_systems=others)
        remote_s = now_s - self.aircraft.clock.offset_s
        recent = [(at_s, size) for at_s, size in self._traffic if now_s - at_s < 2.0]
        span_s = max(now_s - recent[0][0], 0.1) if recent else 1.0
        return AutopilotFacts(
            kind=self._flavour.kind,
            is_multicopter=self._is_multicopter,
            other_systems=others,
            version=self._version,
            armed=self.aircraft.armed,
            mode_reported=self._mode_reported,
            round_trip_s=self.aircraft.clock.round_trip_s,
            attitude_hz=self.aircraft.attitudes.rate_hz(remote_s),
            position_hz=self.aircraft.positions.rate_hz(remote_s),
            bytes_per_s=sum(size for _, size in recent) / span_s,
            parameters=dict(self.parameters.values),
            settled=self.parameters.settled,
        )

    def send(self, now_s: float, decision: Decision | None) -> bytes:
        """The bytes for this step. Nothing repeats a setpoint: without a call, the stream stops."""
        if decision and self._flavour:
            self._send_decision(now_s, decision, self._flavour)
        for notice in decision.notices if decision else ():
            self.tell(notice)
        if self.pacer.due("heartbeat", now_s, 1.0):
            self.wire.out.heartbeat_send(
                mav.MAV_TYPE_ONBOARD_CONTROLLER,
                mav.MAV_AUTOPILOT_INVALID,
                0,
                0,
                mav.MAV_STATE_ACTIVE,
            )
        if self._flavour and self.parameters:
            self._ask(now_s, self._flavour)
            self.parameters.poll(now_s)
        return self.wire.take()

    def tell(self, notice: Notice) -> None:
        """Queues a line for the pilot's ground station."""
        severity = mav.MAV_SEVERITY_WARNING if notice.urgent else mav.MAV_SEVERITY_NOTICE
        self.wire.out.statustext_send(severity, f"{PREFIX}{notice.text}".encode()[:50])

    def _send_decision(self, now_s: float, decision: Decision, flavour: Flavour) -> None:
        system_id = self._settings.system_id
        if (setpoint := decision.setpoint) and flavour.takes_setpoints:
            self.wire.out.set_position_target_local_ned_send(
                *(round(now_s * 1000) % 2**32, system_id, mav.MAV_COMP_ID_AUTOPILOT1),
                *(mav.MAV_FRAME_LOCAL_NED, VELOCITY_ACCELERATION_YAW_RATE, 0, 0, 0),
                *(*setpoint.velocity_ned_mps, *setpoint.acceleration_ned_mps2),
                *(0, setpoint.yaw_rate_radps),
            )
        if decision.hand_over and self.pacer.due("hand over", now_s, 0.25):
            custom = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
            self.wire.command(system_id, mav.MAV_CMD_DO_SET_MODE, custom, *flavour.hold_mode)
        if decision.subject and self.pacer.due("subject", now_s, 0.5):
            self._send_subject(now_s, decision.subject)

    def _send_subject(self, now_s: float, subject: SubjectState) -> None:
        # Not FOLLOW_TARGET, which the autopilot itself would act on in its Follow mode.
        aircraft = self.aircraft.telemetry(now_s)
        if not (aircraft and aircraft.home_lat_lon_alt):
            return
        latitude, longitude, altitude_m = aircraft.home_lat_lon_alt
        offset = horizontal(subject.position_ned_m) - horizontal(aircraft.home_ned_m)
        latitude, longitude = latitude_longitude((latitude, longitude), offset)
        altitude_m += aircraft.home_ned_m[2] - subject.position_ned_m[2]
        self.wire.out.camera_tracking_geo_status_send(
            *(
                mav.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE,
                round(latitude * 1e7),
                round(longitude * 1e7),
            ),
            *(altitude_m, subject.range_sigma_m, math.nan, *subject.velocity_ned_mps, math.nan),
            *(subject.range_m, math.nan, math.nan),
        )

    def _ask(self, now_s: float, flavour: Flavour) -> None:
        if self.pacer.due("timesync", now_s, 0.25):
            self._syncs_ns.append(round(now_s * 1e9))
            self.wire.out.timesync_send(0, self._syncs_ns[-1])
        # Asked again and again, since a request can be lost and a ground station can undo it.
        complete = self._version and self._mode_reported
        if not self._requests and self.pacer.due("streams", now_s, 15.0 if complete else 2.0):
            thinned = THINNED_HZ if self._settings.url.startswith("serial") else {}
            for message_id, rate_hz in (STREAMS_HZ | flavour.streams_hz | thinned).items():
                self._requests.append((mav.MAV_CMD_SET_MESSAGE_INTERVAL, message_id, 1e6 / rate_hz))
            self._requests.append(
                (mav.MAV_CMD_REQUEST_MESSAGE, mav.MAVLINK_MSG_ID_AUTOPILOT_VERSION)
            )
        if self._requests:
            command, *values = self._requests.popleft()
            self.wire.command(self._settings.system_id, int(command), *values)

"""What the simulated autopilots share: commands, parameters, and the flying of each mode."""

import math
from abc import ABC, abstractmethod
from random import Random
from typing import ClassVar, Literal

from skytrack.geometry import capped, clamp, horizontal, ned
from skytrack.io.mavlink.wire import Message, Wire, int_as_float_bits, int_from_float_bits, mav
from skytrack.io.vehicles.autopilots import FLAVOURS
from skytrack.io.vehicles.mavlink.preflight import fixes
from skytrack.io.vehicles.px4 import SITL_UID
from skytrack.messages.flight import Setpoint
from skytrack.settings.flight import LimitSettings
from skytrack_sim.autopilots.telemetry import Reporter
from skytrack_sim.vehicle import STEP_S, Multicopter

Mode = Literal["position", "hold", "takeoff", "return", "land", "offboard"]

STICK_MPS = 5.0
# The time constant and the deceleration with which each kind of mode stops, as PX4's do.
PILOTED_BRAKING, AUTOMATIC_BRAKING = (1.0, 5.0), (0.7, 2.55)
SINK_BIAS_MPS = 0.04  # a climb rate of zero drifts by metres in a minute
IGNORE_ACCELERATION, IGNORE_YAW_RATE = 0b111000000, 1 << 11


class Autopilot(ABC):
    """`parameters` holds ints for integer parameters and floats for the rest."""

    KIND: ClassVar[int]
    VERSION: ClassVar[tuple[int, int, int]]
    DEFAULTS: ClassVar[dict[str, float]]

    def __init__(self, vehicle: Multicopter, random: Random, system_id: int = 1) -> None:
        self.vehicle, self.parameters = vehicle, dict(self.DEFAULTS)
        self.wire = Wire(system_id, mav.MAV_COMP_ID_AUTOPILOT1)
        self.reporter = Reporter(self.wire, vehicle, random)
        self.reporter.streams[mav.MAVLINK_MSG_ID_HEARTBEAT] = self._send_heartbeat
        self.now_s = 0.0
        self.mode: Mode = "position"
        self.armed = False
        self.stick = 0.0  # the pitch stick, from -1 to 1
        self.takeoff_up_m = 5.0
        self.battery_low = False
        self.uid = SITL_UID + system_id - 1 if self.KIND == mav.MAV_AUTOPILOT_PX4 else 0
        self._system_id = system_id
        self._rc_heard_s = self._setpoint_s = -math.inf
        self._setpoint = Setpoint()
        self._flown_mps = 0j
        self._held_down_m = vehicle.down_m
        self._sink_bias_mps = random.choice((-1, 1)) * SINK_BIAS_MPS

    @classmethod
    def prepared(cls, limits: LimitSettings) -> dict[str, float]:
        """Its parameters after `skytrack check --fix`."""
        changes = fixes(FLAVOURS[cls.KIND].kind, cls.DEFAULTS, limits)
        return {name: type(old)(changes.get(name, old)) for name, old in cls.DEFAULTS.items()}

    @abstractmethod
    def select(self, mode: Mode) -> bool:
        """The pilot's or a ground station's choice. Returns whether it was taken."""

    @abstractmethod
    def give_control(self, given: bool) -> None:
        """What the pilot does to engage skytrack, or to end it."""

    @abstractmethod
    def _supervise(self) -> None:
        """Overrides and failsafes."""

    @abstractmethod
    def _custom_mode(self, mode: Mode) -> int: ...

    @abstractmethod
    def _commanded_mode(self, command: Message) -> Mode | None: ...

    def _offboard(self) -> Setpoint:
        return self._setpoint

    def hear_rc(self, stick: float = 0.0) -> None:
        self._rc_heard_s, self.stick = self.now_s, stick

    def receive(self, data: bytes) -> list[Message]:
        """Returns all that it parsed, for whoever listens on the link."""
        messages = self.wire.parse(data)
        for message in messages:
            if getattr(message, "target_system", 0) in (0, self._system_id):
                self._hear(message)
        return messages

    def _hear(self, message: Message) -> None:
        match message.get_type():
            case "SET_POSITION_TARGET_LOCAL_NED" if (
                message.coordinate_frame == mav.MAV_FRAME_LOCAL_NED
            ):
                pushed = not message.type_mask & IGNORE_ACCELERATION
                self._setpoint = Setpoint(
                    (message.vx, message.vy, message.vz),
                    (message.afx * pushed, message.afy * pushed, message.afz * pushed),
                    0.0 if message.type_mask & IGNORE_YAW_RATE else message.yaw_rate,
                )
                self._setpoint_s = self.now_s
            case "TIMESYNC" if message.tc1 == 0:
                self.wire.out.timesync_send(round(self.reporter.uptime_s * 1e9), message.ts1)
            case "MANUAL_CONTROL":
                self.hear_rc(message.x / 1000)
            case "COMMAND_LONG":
                result = (
                    mav.MAV_RESULT_ACCEPTED
                    if self._command(message)
                    else mav.MAV_RESULT_TEMPORARILY_REJECTED
                )
                self.wire.out.command_ack_send(message.command, result)
            case "PARAM_SET" if message.param_id in self.parameters:
                value, is_int = (
                    message.param_value,
                    isinstance(self.parameters[message.param_id], int),
                )
                if is_int:
                    value = (
                        int_from_float_bits(value)
                        if self.KIND == mav.MAV_AUTOPILOT_PX4
                        else round(value)
                    )
                self.parameters[message.param_id] = value
                self._send_parameter(message.param_id)
            case "PARAM_REQUEST_READ" if message.param_id in self.parameters:
                self._send_parameter(message.param_id)

    def _send_parameter(self, name: str) -> None:
        value, kind = self.parameters[name], mav.MAV_PARAM_TYPE_REAL32
        if isinstance(value, int):
            kind = mav.MAV_PARAM_TYPE_INT32
            value = int_as_float_bits(value) if self.KIND == mav.MAV_AUTOPILOT_PX4 else value
        self.wire.out.param_value_send(name.encode(), value, kind, len(self.parameters), 65535)

    def _command(self, command: Message) -> bool:
        match command.command:
            case mav.MAV_CMD_DO_SET_MODE:
                mode = self._commanded_mode(command)
                return mode is not None and self.select(mode)
            case mav.MAV_CMD_COMPONENT_ARM_DISARM:
                self.armed = bool(command.param1)
            case mav.MAV_CMD_SET_MESSAGE_INTERVAL:
                self.reporter.set_interval(round(command.param1), command.param2 / 1e6)
            case mav.MAV_CMD_REQUEST_MESSAGE if (
                command.param1 == mav.MAVLINK_MSG_ID_AUTOPILOT_VERSION
            ):
                version = int.from_bytes((*self.VERSION, 255), "big")
                customs = [bytes(8)] * 3
                self.wire.out.autopilot_version_send(0, version, 0, 0, 0, *customs, 0, 0, self.uid)
        return True

    def _send_heartbeat(self) -> None:
        base_mode = (
            mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED * self.armed
        )
        custom_mode = self._custom_mode(self.mode)
        self.wire.out.heartbeat_send(mav.MAV_TYPE_QUADROTOR, self.KIND, base_mode, custom_mode, 4)

    def reboot(self) -> None:
        """As the link sees it. The aircraft is left hovering, which a real one would not be."""
        self.reporter.reboot()
        self.give_control(False)

    def step(self, now_s: float, wind_mps: complex, ground_down_m: float) -> None:
        """Flies on to `now_s`, and queues the telemetry that is due."""
        steps = round((now_s - self.now_s) / STEP_S)
        self.now_s += steps * STEP_S
        self.reporter.rc_live = self.now_s - self._rc_heard_s < 0.5
        self._supervise()
        for _ in range(steps):
            self.vehicle.step(self._flown(), wind_mps, ground_down_m)
        self.reporter.report(self.now_s, ground_down_m)

    def _flown(self) -> Setpoint:
        vehicle = self.vehicle
        if not self.armed:
            return Setpoint((0.0, 0.0, 1.0))
        if self.mode == "offboard":
            desired = self._offboard()
            self._flown_mps, self._held_down_m = vehicle.velocity_mps, vehicle.down_m
            velocity = ned(
                horizontal(desired.velocity_ned_mps),
                desired.velocity_ned_mps[2] + self._sink_bias_mps,
            )
            return Setpoint(velocity, desired.acceleration_ned_mps2, desired.yaw_rate_radps)
        wanted = 0j
        if self.mode == "position" and self.reporter.rc_live:
            wanted = (
                STICK_MPS
                * self.stick
                * complex(math.cos(vehicle.yaw_rad), math.sin(vehicle.yaw_rad))
            )
        elif self.mode == "return":
            wanted = capped(-vehicle.place_m / 2, STICK_MPS)
        brake_s, brake_mps2 = PILOTED_BRAKING if self.mode == "position" else AUTOMATIC_BRAKING
        push = capped((wanted - self._flown_mps) / brake_s, brake_mps2)
        self._flown_mps += push * STEP_S
        if self.mode == "takeoff":
            self._held_down_m = -self.takeoff_up_m
        elif self.mode == "land" or (self.mode == "position" and not self.reporter.rc_live):
            self._held_down_m = vehicle.down_m + 0.7
        sink_mps = clamp(self._held_down_m - vehicle.down_m, -2.5, 1.0)
        return Setpoint(ned(self._flown_mps, sink_mps), ned(push, 0.0))

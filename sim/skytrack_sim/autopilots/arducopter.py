"""ArduCopter's GUIDED mode, as its documentation describes it."""

import math
from random import Random
from typing import ClassVar

from skytrack.geometry import capped, horizontal, ned
from skytrack.io.mavlink.wire import Message, mav
from skytrack.messages.flight import Setpoint
from skytrack_sim.autopilots.base import Autopilot, Mode
from skytrack_sim.vehicle import STEP_S, Multicopter

CUSTOM_MODES: dict[Mode, int] = {
    "offboard": 4,
    "takeoff": 4,  # a ground station's take-off is GUIDED too
    "position": 5,
    "hold": 17,
    "return": 6,
    "land": 9,
}
SHAPING_S = 0.3


class ArduCopter(Autopilot):
    KIND = mav.MAV_AUTOPILOT_ARDUPILOTMEGA
    VERSION = 4, 5, 7
    DEFAULTS: ClassVar[dict[str, float]] = {
        "GUID_TIMEOUT": 3.0,
        "FS_OPTIONS": 16,
        "FS_THR_ENABLE": 1,
        "BATT_FS_LOW_ACT": 0,
        "FENCE_ENABLE": 0,
        "FENCE_ACTION": 1,
        "FENCE_RADIUS": 300.0,
        "FENCE_ALT_MAX": 100.0,
        "WPNAV_ACCEL": 250.0,
        "SIM_SPEEDUP": 1.0,
    }

    def __init__(self, vehicle: Multicopter, random: Random, system_id: int = 1) -> None:
        super().__init__(vehicle, random, system_id)
        self.enable_channel, self.enabled = 7, False
        self._enable_at_s = math.inf
        self._shaped_mps = 0j
        self.reporter.streams |= {
            mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT: self._send_estimator,
            mav.MAVLINK_MSG_ID_RC_CHANNELS: self._send_channels,
        }

    def select(self, mode: Mode) -> bool:
        if mode != self.mode:
            self.mode, self._shaped_mps = mode, self.vehicle.velocity_mps
            self._send_heartbeat()
        return True

    def give_control(self, given: bool) -> None:
        """The mode first, and then the enable switch."""
        self.select("offboard" if given else "position")
        self.enabled, self._enable_at_s = False, self.now_s + 0.1 if given else math.inf

    def _supervise(self) -> None:
        self.enabled = self.now_s >= self._enable_at_s
        rc_lost = not self.reporter.rc_live and self._rc_heard_s > -math.inf
        if self.armed and not self.reporter.position_valid:
            self.select("land")
        elif self.armed and (rc_lost or self.battery_low):
            self.select("return")
        self.battery_low = False

    def _offboard(self) -> Setpoint:
        """It shapes each setpoint to its own acceleration limit, and brakes after a timeout."""
        fresh = self.now_s - self._setpoint_s < self.parameters["GUID_TIMEOUT"]
        desired = self._setpoint if fresh else Setpoint()
        push = (horizontal(desired.velocity_ned_mps) - self._shaped_mps) / SHAPING_S
        push = capped(
            push + horizontal(desired.acceleration_ned_mps2), self.parameters["WPNAV_ACCEL"] / 100
        )
        self._shaped_mps += push * STEP_S
        return Setpoint(
            ned(self._shaped_mps, desired.velocity_ned_mps[2]),
            ned(push, 0.0),
            desired.yaw_rate_radps,
        )

    def _custom_mode(self, mode: Mode) -> int:
        return CUSTOM_MODES[mode]

    def _commanded_mode(self, command: Message) -> Mode | None:
        return next(
            (mode for mode, number in CUSTOM_MODES.items() if number == command.param2), None
        )

    def _send_estimator(self) -> None:
        self.wire.out.ekf_status_report_send(self.reporter.estimator_flags, *[0] * 5)

    def _send_channels(self) -> None:
        channels = [1500] * 18
        channels[1] -= round(500 * self.stick)
        channels[self.enable_channel - 1] = 2000 if self.enabled else 1000
        self.wire.out.rc_channels_send(
            self.reporter.boot_ms, 18 * self.reporter.rc_live, *channels, 255
        )

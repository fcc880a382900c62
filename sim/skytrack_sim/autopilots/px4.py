"""PX4 v1.16's modes and failsafes, as its recordings and the conformance tests show them."""

import math
from random import Random
from typing import ClassVar

from skytrack.io.mavlink.wire import Message, mav
from skytrack_sim.autopilots.base import Autopilot, Mode
from skytrack_sim.vehicle import Multicopter

CUSTOM_MODES: dict[Mode, int] = {
    "position": 0x30000,
    "offboard": 0x60000,
    "takeoff": 0x2040000,
    "hold": 0x3040000,
    "return": 0x5040000,
    "land": 0x6040000,
}
OFFBOARD_LOSS_ACTIONS: dict[float, Mode] = {3: "return", 4: "land", 5: "hold"}
RC_LOSS_ACTIONS: dict[float, Mode] = {1: "hold", 3: "land"}
OVERRIDE_STICK = 0.3


class Px4(Autopilot):
    KIND = mav.MAV_AUTOPILOT_PX4
    VERSION = 1, 16, 1
    DEFAULTS: ClassVar[dict[str, float]] = {
        "COM_RC_OVERRIDE": 1,
        "COM_RC_IN_MODE": 3,
        "COM_OF_LOSS_T": 1.0,
        "COM_OBL_RC_ACT": 0,
        "COM_RCL_EXCEPT": 0,
        "COM_FAIL_ACT_T": 5.0,
        "COM_LOW_BAT_ACT": 0,
        "NAV_RCL_ACT": 2,
        "GF_ACTION": 2,
        "GF_MAX_HOR_DIST": 0.0,
        "GF_MAX_VER_DIST": 0.0,
        "MPC_TILTMAX_AIR": 45.0,
    }

    def __init__(self, vehicle: Multicopter, random: Random, system_id: int = 1) -> None:
        super().__init__(vehicle, random, system_id)
        self.intended: Mode = "position"
        self._failsafe: Mode | None = None  # one that stays until the pilot acts
        self._failsafe_s = math.inf
        self._last_stick = 0.0
        self._reported: tuple[Mode, Mode, float] | None = None
        self.reporter.streams |= {
            mav.MAVLINK_MSG_ID_CURRENT_MODE: self._send_mode,
            mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS: self._send_estimator,
            mav.MAVLINK_MSG_ID_ODOMETRY: self.reporter.send_odometry,
        }

    @property
    def _can_obey(self) -> bool:
        streaming = self.now_s - self._setpoint_s < self.parameters["COM_OF_LOSS_T"]
        return not self.armed or (streaming and self.reporter.position_valid)

    def select(self, mode: Mode) -> bool:
        if mode == "offboard" and not self._can_obey:
            return False
        self.intended, self._failsafe = mode, None
        return True

    def give_control(self, given: bool) -> None:
        self.select("offboard" if given else "position")

    def _supervise(self) -> None:
        parameters, rc_live = self.parameters, self.reporter.rc_live
        moved, self._last_stick = abs(self.stick - self._last_stick) > OVERRIDE_STICK, self.stick
        if moved and int(parameters["COM_RC_OVERRIDE"]) & (2 if self.mode == "offboard" else 1):
            self.select("position")
        rc_excused = self.intended == "offboard" and int(parameters["COM_RCL_EXCEPT"]) & 4
        if self.armed and not self._failsafe:
            if not (rc_live or rc_excused) and self._rc_heard_s > -math.inf:
                self._fail(RC_LOSS_ACTIONS.get(parameters["NAV_RCL_ACT"], "return"))
            elif self.battery_low:
                self._fail("return")
        self.battery_low = False
        if self.intended == "takeoff" and self.vehicle.down_m < 0.3 - self.takeoff_up_m:
            self.intended = "hold"

        self.mode = self.intended
        if self._failsafe:
            waited = self.now_s - self._failsafe_s > parameters["COM_FAIL_ACT_T"]
            self.mode = self._failsafe if waited else "hold"
        elif self.intended == "offboard" and not self._can_obey:
            # The intention stays, so PX4 goes back to Offboard by itself when it can.
            self.mode = OFFBOARD_LOSS_ACTIONS.get(parameters["COM_OBL_RC_ACT"], "position")

    def _fail(self, action: Mode) -> None:
        self._failsafe, self._failsafe_s = action, self.now_s

    def _custom_mode(self, mode: Mode) -> int:
        return CUSTOM_MODES[mode]

    def _commanded_mode(self, command: Message) -> Mode | None:
        custom_mode = round(command.param2) << 16 | round(command.param3) << 24
        return next((mode for mode, number in CUSTOM_MODES.items() if number == custom_mode), None)

    def _send_mode(self) -> None:
        """On a change, and twice a second."""
        state = self.mode, self.intended, self.now_s // 0.5
        if state != self._reported:
            self._reported = state
            self.wire.out.current_mode_send(0, CUSTOM_MODES[self.mode], CUSTOM_MODES[self.intended])

    def _send_estimator(self) -> None:
        reporter = self.reporter
        self.wire.out.estimator_status_send(
            reporter.boot_ms * 1000, reporter.estimator_flags, *[0] * 8
        )

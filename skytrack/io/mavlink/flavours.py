"""What differs between autopilots: how the pilot's consent shows, and how control goes back."""

import math
from collections.abc import Mapping
from typing import Literal, Protocol

from skytrack.geometry import clamp
from skytrack.io.mavlink.aircraft import channels_us
from skytrack.io.mavlink.wire import Message, mav
from skytrack.messages.flight import BRAKING_MPS2, ModeReport
from skytrack.settings.flight import LinkSettings

PX4_MODES = {
    0x10000: "Manual",
    0x20000: "Altitude",
    0x30000: "Position",
    0x50000: "Acro",
    0x60000: "Offboard",
    0x70000: "Stabilized",
    0x2040000: "Takeoff",
    0x3040000: "Hold",
    0x4040000: "Mission",
    0x5040000: "Return",
    0x6040000: "Land",
}
COPTER_MODES = {
    0: "Stabilize",
    1: "Acro",
    2: "AltHold",
    3: "Auto",
    4: "Guided",
    5: "Loiter",
    6: "Return",
    9: "Land",
    16: "PosHold",
    17: "Brake",
    21: "SmartRTL",
}
SWITCH_HIGH_US = 1800  # as ArduPilot's own auxiliary switches
STICK_US = 100


class Flavour(Protocol):
    kind: Literal["px4", "ardupilot"]
    streams_hz: dict[int, float]  # beside those that every autopilot is asked for
    hold_mode: tuple[int, ...]  # the custom values of MAV_CMD_DO_SET_MODE

    def hear(self, now_s: float, message: Message) -> ModeReport | None: ...

    def braking_mps2(self, parameters: Mapping[str, float]) -> float:
        """The deceleration that its settings allow, less a share for the time to reach it."""

    @property
    def takes_setpoints(self) -> bool: ...


class Px4:
    kind: Literal["px4", "ardupilot"] = "px4"
    hold_mode: tuple[int, ...] = (4, 3)
    takes_setpoints = True

    def __init__(self, settings: LinkSettings) -> None:
        self.streams_hz = {
            mav.MAVLINK_MSG_ID_CURRENT_MODE: 50.0,  # sent only on a change, and twice a second
            mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS: 5.0,
            mav.MAVLINK_MSG_ID_ODOMETRY: 2.0,  # large, and needed only for its reset counter
        }

    def hear(self, now_s: float, message: Message) -> ModeReport | None:
        # HEARTBEAT's mode is up to a second late, and cannot tell a failsafe from a takeover.
        if message.get_type() != "CURRENT_MODE":
            return None
        name = PX4_MODES.get(message.custom_mode, f"mode {message.custom_mode:#x}")
        wanted = PX4_MODES.get(message.intended_custom_mode) == "Offboard"
        return ModeReport(name, obeys=wanted and name == "Offboard", wanted=wanted)

    def braking_mps2(self, parameters: Mapping[str, float]) -> float:
        tilt_rad = math.radians(clamp(parameters.get("MPC_TILTMAX_AIR", 45.0), 10.0, 45.0))
        return BRAKING_MPS2 * math.tan(tilt_rad)


class ArduCopter:
    """A ground station's "fly to" uses GUIDED too, so consent is a switch on the transmitter."""

    kind: Literal["px4", "ardupilot"] = "ardupilot"
    hold_mode: tuple[int, ...] = (5,)

    def __init__(self, settings: LinkSettings) -> None:
        self.streams_hz = {
            mav.MAVLINK_MSG_ID_HEARTBEAT: 10.0,
            mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT: 5.0,
            mav.MAVLINK_MSG_ID_RC_CHANNELS: 20.0,
        }
        self._channel = settings.enable_channel - 1
        self._mode = ""
        self._channels_us: tuple[int, ...] = ()
        self._heard_rc_s = -math.inf
        self._resting_us: tuple[int, ...] | None = None  # the sticks when control was given
        self._overridden_s = -math.inf
        self.takes_setpoints = False

    def hear(self, now_s: float, message: Message) -> ModeReport | None:
        match message.get_type():
            case "HEARTBEAT":
                self._mode = COPTER_MODES.get(message.custom_mode, f"mode {message.custom_mode}")
            case "RC_CHANNELS" if message.chancount > self._channel:
                self._channels_us, self._heard_rc_s = channels_us(message), now_s
            case _:
                return None
        if not (self._mode and self._channels_us):
            return None
        guided = self._mode == "Guided"
        switch = self._channels_us[self._channel] > SWITCH_HIGH_US
        sticks = self._channels_us[:4]
        self._resting_us = (self._resting_us or sticks) if guided and switch else None
        pairs = zip(sticks, self._resting_us or sticks, strict=True)
        moved = any(abs(now - rest) > STICK_US for now, rest in pairs)
        # Copter stays in GUIDED whatever the sticks or our switch do.
        if guided and self.takes_setpoints and (moved or not switch):
            self._overridden_s = now_s
        elif not guided or (not switch and now_s - self._overridden_s > 1.0):
            self._overridden_s = -math.inf
        overridden = self._overridden_s > -math.inf
        heard = now_s - self._heard_rc_s < 1.0  # or else the sticks could not take over
        self.takes_setpoints = guided and switch and heard and not overridden
        return ModeReport(self._mode, self.takes_setpoints, switch, overridden)

    def braking_mps2(self, parameters: Mapping[str, float]) -> float:
        limit_mps2 = parameters.get("WP_ACC", parameters.get("WPNAV_ACCEL", 250.0) / 100)
        return 0.8 * clamp(limit_mps2, 0.5, 5.0)


FLAVOURS: dict[int, type[Px4] | type[ArduCopter]] = {
    mav.MAV_AUTOPILOT_PX4: Px4,
    mav.MAV_AUTOPILOT_ARDUPILOTMEGA: ArduCopter,
}

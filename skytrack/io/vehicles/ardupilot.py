"""ArduCopter. A ground station's "fly to" uses GUIDED too, so the pilot consents by a switch."""

import math
from collections.abc import Mapping
from dataclasses import replace

from skytrack.geometry import clamp
from skytrack.io.mavlink.wire import Message, mav
from skytrack.io.vehicles import px4
from skytrack.io.vehicles.mavlink.flavour import Flavour
from skytrack.io.vehicles.mavlink.requirements import (
    FLAT,
    FLIES_ON,
    LOSS_TIMEOUT,
    RC_IGNORED,
    UNFENCED,
    Requirement,
    beyond,
    bit,
    one_of,
    within,
)
from skytrack.io.vehicles.mavlink.state import channels_us
from skytrack.messages.flight import Dynamics, ModeReport
from skytrack.settings.flight import LimitSettings, LinkSettings

MODES = {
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
SITL_PARAMETER = "SIM_SPEEDUP"


class ArduCopterFlavour(Flavour):
    kind, name = "ardupilot", "ArduCopter"
    oldest = 4, 3, 0
    mode_remedy = "ArduPilot must send RC_CHANNELS, with link.enable_channel."
    hold_mode = (5,)
    bytewise_parameters = False
    other_parameters = (SITL_PARAMETER,)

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
                self._mode = MODES.get(message.custom_mode, f"mode {message.custom_mode}")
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

    def dynamics(self, parameters: Mapping[str, float]) -> Dynamics:
        """It brakes as its settings allow, less a share for the time to reach that.

        The rest has not been measured on it, and is PX4's.
        """
        limit_mps2 = parameters.get("WP_ACC", parameters.get("WPNAV_ACCEL", 250.0) / 100)
        return replace(px4.DYNAMICS, braking_mps2=0.8 * clamp(limit_mps2, 0.5, 5.0))

    def is_simulated(self, uid: int, parameters: Mapping[str, float]) -> bool:
        return SITL_PARAMETER in parameters

    @staticmethod
    def requirements(limits: LimitSettings) -> tuple[Requirement, ...]:
        return (
            Requirement("stream-loss timeout", {"GUID_TIMEOUT": LOSS_TIMEOUT}, FLIES_ON),
            Requirement("RC loss in GUIDED", {"FS_OPTIONS": bit(4, False)}, RC_IGNORED),
            Requirement("RC-loss action", {"FS_THR_ENABLE": within(1, 7, 1)}, RC_IGNORED),
            Requirement("battery failsafe", {"BATT_FS_LOW_ACT": one_of(2, 1, 3, 4, 6, 7)}, FLAT),
            Requirement("fence", {"FENCE_ENABLE": one_of(1)}, UNFENCED),
            Requirement("fence action", {"FENCE_ACTION": within(1, 5, 1)}, UNFENCED),
            Requirement("fence radius", {"FENCE_RADIUS": beyond(limits.fence_m)}, UNFENCED),
            Requirement("fence height", {"FENCE_ALT_MAX": beyond(limits.ceiling_m)}, UNFENCED),
            Requirement(
                "braking",
                {"WPNAV_ACCEL": within(200, 1000, 250), "WP_ACC": within(2, 10, 2.5)},
                "the aircraft would brake too gently",
            ),
        )

"""PX4. The pilot consents by choosing Offboard."""

import math
from collections.abc import Mapping
from dataclasses import replace

from skytrack.geometry import clamp
from skytrack.io.mavlink.wire import Message, mav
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
from skytrack.messages.flight import Dynamics, ModeReport
from skytrack.settings.flight import LimitSettings, LinkSettings

MODES = {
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
SITL_UID = 0x4954414C44494E4F  # of system 1; PX4 adds one for each later system id
# With its default parameters. Stops and run-ons are a tenth or more over the longest in its SITL.
DYNAMICS = Dynamics(
    # It has taken up to 2.5 m from 3.1 m/s, 5.1 m from 6 m/s and 8.7 m from 10 m/s.
    braking_mps2=8.0,
    stop_delay_s=0.7,
    vertical_delay_s=0.4,
    # It flies on for its 0.5 s timeout, and then stops in Position or in Hold. Its longest runs
    # were 4.1 m from 2.5 m/s, 10 m from 5 m/s and 27.9 m from 10 m/s.
    run_ons=((1.65, 7.0), (1.21, 2.5)),
    velocity_gain_per_s=1.8,  # MPC_XY_VEL_P_ACC
    yaw_rate_share=0.94,
)


class Px4Flavour(Flavour):
    kind, name = "px4", "PX4"
    oldest = 1, 15, 0
    mode_remedy = "PX4 must send CURRENT_MODE."
    hold_mode = (4, 3)
    bytewise_parameters = True
    other_parameters = ()

    def __init__(self, settings: LinkSettings) -> None:
        self._system_id, self.takes_setpoints = settings.system_id, True
        self.streams_hz = {
            mav.MAVLINK_MSG_ID_CURRENT_MODE: 50.0,  # sent only on a change, and twice a second
            mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS: 5.0,
            mav.MAVLINK_MSG_ID_ODOMETRY: 2.0,  # large, and needed only for its reset counter
        }

    def hear(self, now_s: float, message: Message) -> ModeReport | None:
        # HEARTBEAT's mode is up to a second late, and cannot tell a failsafe from a takeover.
        if message.get_type() != "CURRENT_MODE":
            return None
        name = MODES.get(message.custom_mode, f"mode {message.custom_mode:#x}")
        wanted = MODES.get(message.intended_custom_mode) == "Offboard"
        return ModeReport(name, obeys=wanted and name == "Offboard", wanted=wanted)

    def dynamics(self, parameters: Mapping[str, float]) -> Dynamics:
        tilt_rad = math.radians(clamp(parameters.get("MPC_TILTMAX_AIR", 45.0), 10.0, 45.0))
        return replace(DYNAMICS, braking_mps2=DYNAMICS.braking_mps2 * math.tan(tilt_rad))

    def is_simulated(self, uid: int, parameters: Mapping[str, float]) -> bool:
        return uid == SITL_UID + self._system_id - 1

    @staticmethod
    def requirements(limits: LimitSettings) -> tuple[Requirement, ...]:
        return (
            Requirement(
                "RC override",
                {"COM_RC_OVERRIDE": bit(2, True), "MAN_OVERRIDE_SPD": within(0, 100, 1)},
                "the sticks would do nothing in Offboard",
            ),
            Requirement(
                "RC input",
                {"COM_RC_IN_MODE": (lambda v: v != 4, lambda _: 3)},
                "the sticks are off",
            ),
            Requirement("stream-loss timeout", {"COM_OF_LOSS_T": LOSS_TIMEOUT}, FLIES_ON),
            Requirement(
                "stream-loss action",
                {"COM_OBL_RC_ACT": one_of(5, 0, 3, 4)},
                "the aircraft would not brake if skytrack stopped",
            ),
            Requirement("RC loss in Offboard", {"COM_RCL_EXCEPT": bit(4, False)}, RC_IGNORED),
            Requirement("RC-loss action", {"NAV_RCL_ACT": one_of(2, 1, 3)}, RC_IGNORED),
            Requirement("battery failsafe", {"COM_LOW_BAT_ACT": one_of(3, 2)}, FLAT),
            Requirement("fence action", {"GF_ACTION": one_of(2, 3, 5)}, UNFENCED),
            Requirement("fence radius", {"GF_MAX_HOR_DIST": beyond(limits.fence_m)}, UNFENCED),
            Requirement("fence height", {"GF_MAX_VER_DIST": beyond(limits.ceiling_m)}, UNFENCED),
            Requirement(
                "tilt limit",
                {"MPC_TILTMAX_AIR": within(20, 90, 45)},
                "the aircraft could not brake in a wind",
            ),
        )

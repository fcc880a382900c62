"""A gimbal behind the autopilot's gimbal manager: MAVLink's gimbal protocol v2."""

import math

from skytrack.geometry import Quaternion, from_euler
from skytrack.io.gimbals.mount import Gimbal, Reference
from skytrack.io.mavlink.clock import AutopilotClock
from skytrack.io.mavlink.wire import Message, mav
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.messages.flight import GimbalAim
from skytrack.settings import Settings

KEEP, RELEASE = -1, -3  # in MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE
LOCKED = (
    mav.GIMBAL_MANAGER_FLAGS_ROLL_LOCK
    | mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK
    | mav.GIMBAL_MANAGER_FLAGS_YAW_LOCK
)


class MavlinkGimbal(Gimbal):
    """Takes control once in each engagement. If another component takes it, that one keeps it."""

    def __init__(self, settings: Settings, link: Link) -> None:
        super().__init__(settings, link)
        self._us = self._system_id, mav.MAV_COMP_ID_ONBOARD_COMPUTER
        self._controller = (0, 0)
        self._had_control = False
        self._clock = AutopilotClock()
        self._stamp_s = 0.0

    def _hear(self, now_s: float, message: Message) -> None:
        super()._hear(now_s, message)
        if message.get_srcSystem() != self._system_id:
            return
        if message.get_type() == "GIMBAL_MANAGER_STATUS":
            self._controller = message.primary_control_sysid, message.primary_control_compid
        elif message.get_type() == "GIMBAL_DEVICE_ATTITUDE_STATUS":
            stamp_s = message.time_boot_ms / 1000
            if stamp_s <= self._stamp_s:  # it has restarted, or does not keep time
                self._clock = AutopilotClock()
            self._stamp_s = stamp_s
            self._clock.one_way(stamp_s, now_s)
            self._report(
                stamp_s + self._clock.offset_s, tuple(message.q), _reference(message.flags)
            )

    def send(self, now_s: float, aim: GimbalAim | None, attitude: Quaternion | None) -> bytes:
        link, in_control = self._link, self._controller == self._us
        if link.pacer.due("gimbal rate", now_s, 5.0):
            status = mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS
            link.wire.command(self._system_id, mav.MAV_CMD_SET_MESSAGE_INTERVAL, status, 20_000)
        if aim and in_control:
            rotation = from_euler(0.0, aim.pitch_rad, aim.yaw_rad)
            link.wire.out.gimbal_manager_set_attitude_send(
                self._system_id, mav.MAV_COMP_ID_AUTOPILOT1, LOCKED, 0, rotation, *[math.nan] * 3
            )
        elif in_control:
            self._configure(now_s, RELEASE, RELEASE)
        elif aim and (not self._had_control or self._controller == (0, 0)):
            self._configure(now_s, *self._us)
        self._had_control = bool(aim) and (in_control or self._had_control)
        return b""

    def _configure(self, now_s: float, system_id: int, component_id: int) -> None:
        if self._link.pacer.due("gimbal control", now_s, 0.5):
            command = mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE
            self._link.wire.command(self._system_id, command, system_id, component_id, KEEP, KEEP)


def _reference(flags: int) -> Reference:
    """Gimbals that set neither frame flag report from north exactly when their yaw is locked."""
    if flags & mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME:
        return "heading"
    earth = mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME | mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK
    return "north" if flags & earth else "heading"

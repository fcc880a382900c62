"""A gimbal's motors, and its end of each of the three protocols."""

import math
import struct

from skytrack.geometry import Quaternion, clamp, compose, from_euler, to_euler, wrap_rad
from skytrack.io.gimbals import servo, siyi
from skytrack.io.mavlink.wire import Message, Wire, mav

LAG_S = 0.08
FASTEST_RADPS = math.radians(200)


class SimulatedGimbal:
    """Pan is from the aircraft's nose. Tilt is from the horizon, or for servos from the body."""

    def __init__(self, kind: str, tilt_rad: float, system_id: int = 1) -> None:
        self.kind = kind
        self.pan_rad, self.tilt_rad = 0.0, tilt_rad
        self.controller = (0, 0)
        self.from_north = False  # how the MAVLink gimbal reports its yaw
        self.zoom = 1.0
        self.wire = Wire(system_id, mav.MAV_COMP_ID_GIMBAL)
        self._wanted = 0.0, tilt_rad
        self._locked = False  # the wanted pan is from north
        self._uptime_s = 0.0
        self._yaw_rad = 0.0

    def step(self, step_s: float, attitude: Quaternion) -> Quaternion:
        """Returns the camera's rotation in the world."""
        self._uptime_s += step_s
        turned_rad = wrap_rad(to_euler(attitude)[2] - self._yaw_rad)
        self._yaw_rad += turned_rad
        pan_rad, tilt_rad = self._wanted
        if self._locked:
            self.pan_rad -= turned_rad
            pan_rad -= self._yaw_rad
        share, most = min(step_s / LAG_S, 1.0), FASTEST_RADPS * step_s
        self.pan_rad += clamp(wrap_rad(pan_rad - self.pan_rad) * share, -most, most)
        self.tilt_rad += clamp((tilt_rad - self.tilt_rad) * share, -most, most)
        base = attitude if self.kind == "servo" else from_euler(0.0, 0.0, self._yaw_rad)
        return compose(base, from_euler(0.0, self.tilt_rad, self.pan_rad))

    def exchange(self, data: bytes) -> bytes:
        """One turn on its own port."""
        if self.kind == "servo":
            self._wanted = (self._wanted, *servo.angles_in(data, b"A"))[-1]
            return servo.line(b"P", self.pan_rad, self.tilt_rad)
        reply = b""
        for command, payload in siyi.unpack(data):
            if command == siyi.SET_ANGLES:
                left, up = struct.unpack("<2h", payload)
                self._wanted = -left / siyi.TENTHS_PER_RAD, up / siyi.TENTHS_PER_RAD
            elif command == siyi.ATTITUDE:
                angles = (round(a * siyi.TENTHS_PER_RAD) for a in (-self.pan_rad, self.tilt_rad))
                reply += siyi.packet(command, struct.pack("<6h", *angles, 0, 0, 0, 0))
            elif command == siyi.ZOOM:
                reply += siyi.packet(command, bytes(divmod(round(self.zoom * 10), 10)))
        return reply

    def hear(self, message: Message) -> None:
        """As the autopilot's gimbal manager."""
        sender = message.get_srcSystem(), message.get_srcComponent()
        if message.get_type() == "GIMBAL_MANAGER_SET_ATTITUDE" and sender == self.controller:
            _, tilt_rad, pan_rad = to_euler(tuple(message.q))
            self._wanted = pan_rad, tilt_rad
            self._locked = bool(message.flags & mav.GIMBAL_MANAGER_FLAGS_YAW_LOCK)
        elif getattr(message, "command", None) == mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE:
            if message.param1 >= 0:
                self.controller = round(message.param1), round(message.param2)
            elif message.param1 == -3 and sender == self.controller:
                self.controller = 0, 0

    def mavlink_status(self) -> bytes:
        boot_ms, out = round(self._uptime_s * 1000), self.wire.out
        flags, yaw_rad = mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME, self.pan_rad
        if self.from_north:
            flags, yaw_rad = mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME, yaw_rad + self._yaw_rad
        rotation = from_euler(0.0, self.tilt_rad, yaw_rad)
        out.gimbal_device_attitude_status_send(0, 0, boot_ms, flags, rotation, 0, 0, 0, 0)
        out.gimbal_manager_status_send(boot_ms, 0, mav.MAV_COMP_ID_GIMBAL, *self.controller, 0, 0)
        return self.wire.take()

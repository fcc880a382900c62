"""The autopilot's estimate of its aircraft, with its errors, as MAVLink streams."""

import math
from collections.abc import Callable
from random import Random

from skytrack.geometry import ZERO, Vec3, wrap_rad
from skytrack.io.mavlink.wire import Wire, mav
from skytrack_sim.vehicle import Multicopter
from skytrack_sim.world import Drift

HOME = 47.397743, 8.545594, 489.3  # PX4 SITL's own
# The rates before anyone asks for others.
DEFAULT_HZ = {
    mav.MAVLINK_MSG_ID_ATTITUDE: 50.0,
    mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED: 30.0,
    mav.MAVLINK_MSG_ID_SYS_STATUS: 5.0,
    mav.MAVLINK_MSG_ID_DISTANCE_SENSOR: 10.0,
}
NAVIGATING, ATTITUDE_ONLY = 895, 1
RANGEFINDER_CM = 4000


class Reporter:
    def __init__(self, wire: Wire, vehicle: Multicopter, random: Random) -> None:
        self.rc_live = False
        self.position_valid = True
        self.down_m: float | None = None  # what each rangefinder reads
        self.beam_m: float | None = None
        self.streams: dict[int, Callable[[], None]] = {
            mav.MAVLINK_MSG_ID_ATTITUDE: self._attitude,
            mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED: self._position,
            mav.MAVLINK_MSG_ID_SYS_STATUS: self._status,
            mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._landed,
            mav.MAVLINK_MSG_ID_HOME_POSITION: self._home,
            mav.MAVLINK_MSG_ID_DISTANCE_SENSOR: self._ranges,
        }
        self._out, self._vehicle = wire.out, vehicle
        self._position_errors = [Drift(random, 0.1, 30.0) for _ in range(3)]
        self._angle_errors = [Drift(random, math.radians(0.2), 3.0) for _ in range(3)]
        self._offset_m: Vec3 = ZERO
        self._resets = 2
        self._now_s, self._booted_s, self._height_m = 0.0, -random.uniform(10, 1000), 0.0
        self._intervals_s: dict[int, float] = {}
        self._due_s: dict[int, float] = {}

    @property
    def uptime_s(self) -> float:
        return self._now_s - self._booted_s

    @property
    def boot_ms(self) -> int:
        return round(self.uptime_s * 1000)

    @property
    def estimator_flags(self) -> int:
        return NAVIGATING if self.position_valid else ATTITUDE_ONLY

    def reboot(self) -> None:
        self._booted_s = self._now_s - 0.1
        self._intervals_s.clear()

    def jump(self, by_m: Vec3) -> None:
        """Resets the estimate to another origin. Home moves with it."""
        north, east, down = self._offset_m
        self._offset_m = north + by_m[0], east + by_m[1], down + by_m[2]
        self._resets += 1

    def set_interval(self, message_id: int, interval_s: float) -> None:
        self._intervals_s[message_id] = interval_s
        self._due_s.pop(message_id, None)

    def interval_s(self, message_id: int) -> float:
        return self._intervals_s.get(message_id) or 1 / DEFAULT_HZ.get(message_id, 1.0)

    def report(self, now_s: float, ground_down_m: float) -> None:
        self._now_s, self._height_m = now_s, ground_down_m - self._vehicle.down_m
        for message_id, send in self.streams.items():
            due_s = self._due_s.get(message_id, now_s)
            if now_s >= due_s - 1e-6:
                self._due_s[message_id] = max(due_s + self.interval_s(message_id), now_s)
                send()

    def _attitude(self) -> None:
        pairs = zip(self._vehicle.euler_rad, self._angle_errors, strict=True)
        angles = (wrap_rad(angle + error.step(0.02)) for angle, error in pairs)
        self._out.attitude_send(self.boot_ms, *angles, 0, 0, self._vehicle.yaw_rate_radps)

    def _estimate(self) -> list[float]:
        axes = zip(self._vehicle.position_ned_m, self._offset_m, self._position_errors, strict=True)
        return [true + offset + error.value for true, offset, error in axes]

    def _position(self) -> None:
        for error in self._position_errors:
            error.step(0.033)
        velocity, sink_mps = self._vehicle.velocity_mps, self._vehicle.sink_mps
        self._out.local_position_ned_send(
            self.boot_ms, *self._estimate(), velocity.real, velocity.imag, sink_mps
        )

    def send_odometry(self) -> None:
        unknown, frame = [math.nan] * 21, mav.MAV_FRAME_LOCAL_NED
        velocity, sink_mps = self._vehicle.velocity_mps, self._vehicle.sink_mps
        self._out.odometry_send(
            *(self.boot_ms * 1000, frame, frame, *self._estimate(), self._vehicle.attitude),
            *(
                velocity.real,
                velocity.imag,
                sink_mps,
                0,
                0,
                0,
                unknown,
                unknown,
                self._resets % 256,
            ),
        )

    def _status(self) -> None:
        rc = mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER
        self._out.sys_status_send(
            rc * self.rc_live, rc, rc * self.rc_live, 80, 16000, -1, 90, *[0] * 6
        )

    def _landed(self) -> None:
        state = (
            mav.MAV_LANDED_STATE_IN_AIR if self._height_m > 0.1 else mav.MAV_LANDED_STATE_ON_GROUND
        )
        self._out.extended_sys_state_send(0, state)

    def _home(self) -> None:
        latitude, longitude, altitude_m = HOME
        place = round(latitude * 1e7), round(longitude * 1e7), round(altitude_m * 1000)
        self._out.home_position_send(*place, *self._offset_m, (1, 0, 0, 0), 0, 0, 0)

    def _ranges(self) -> None:
        for orientation, range_m in (
            (mav.MAV_SENSOR_ROTATION_PITCH_270, self.down_m),
            (mav.MAV_SENSOR_ROTATION_NONE, self.beam_m),
        ):
            if range_m is not None:
                reading_cm = round(min(range_m * 100, RANGEFINDER_CM))
                self._out.distance_sensor_send(
                    self.boot_ms, 10, RANGEFINDER_CM, reading_cm, 0, 0, orientation, 0
                )

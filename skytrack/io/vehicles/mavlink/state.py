"""What one boot of the autopilot has told us of the aircraft."""

import math

from skytrack.geometry import ZERO, Quaternion, Vec3, between, from_euler, wrap_rad
from skytrack.history import History, between_points
from skytrack.io.mavlink.clock import AutopilotClock
from skytrack.io.mavlink.wire import Message, mav
from skytrack.messages.flight import STALE_S, Dynamics, Telemetry

JUMP_M = 0.5  # more than this off the integrated velocity, in one sample, is a reset
JUMP_RAD = math.radians(10)
STATUS_STALE_S = 3.0
POSE_REACH_S = 0.07
BEHIND_IN_A_ROW = 3  # stamps that go back, before we believe that the clock did
# The same bits in PX4's ESTIMATOR_STATUS and ArduPilot's EKF_STATUS_REPORT.
NAVIGABLE = mav.ESTIMATOR_VELOCITY_HORIZ | mav.ESTIMATOR_VELOCITY_VERT | mav.ESTIMATOR_POS_HORIZ_REL


class MavlinkState:
    """Histories are on the autopilot's clock, so a better offset corrects them all."""

    def __init__(self) -> None:
        self.clock = AutopilotClock()
        self.positions = History(between_points, POSE_REACH_S)
        self.attitudes = History(between, POSE_REACH_S)
        self.armed = False
        self.dynamics: Dynamics | None = None  # once the autopilot is known
        self._position: Message = None
        self._attitude: Message = None
        self._rotation: Quaternion = (1.0, 0.0, 0.0, 0.0)
        self._home: Message = None
        self._shift_m = self._home_ned_m = ZERO
        self._stamps_behind = {"ATTITUDE": 0, "LOCAL_POSITION_NED": 0}
        self._resets = 0
        self._reset_counter: int | None = None
        self._channels_us: tuple[int, ...] = ()
        self._battery_percent: int | None = None
        self._good_at_s = {"estimate": -math.inf, "rc": -math.inf, "flying": -math.inf}
        self._ranges: dict[int, tuple[float, float]] = {}

    @property
    def rebooted(self) -> bool:
        """Whether its clock has started again, or we had it wrong from the first message on."""
        return max(self._stamps_behind.values()) >= BEHIND_IN_A_ROW

    def hear(self, now_s: float, message: Message) -> None:
        match message.get_type():
            case "ATTITUDE":
                self._hear_attitude(now_s, message)
            case "LOCAL_POSITION_NED":
                self._hear_position(now_s, message)
            case "ODOMETRY":
                self._resets += self._reset_counter not in (None, message.reset_counter)
                self._reset_counter = message.reset_counter
            case "HEARTBEAT":
                self.armed = bool(message.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
            case "ESTIMATOR_STATUS" | "EKF_STATUS_REPORT":
                self._judge("estimate", now_s, message.flags & NAVIGABLE == NAVIGABLE)
            case "EXTENDED_SYS_STATE":
                self._judge("flying", now_s, message.landed_state > mav.MAV_LANDED_STATE_ON_GROUND)
            case "SYS_STATUS":
                # PX4 reports a receiver that it has never heard as healthy, but not as present.
                sensors = message.onboard_control_sensors_present
                sensors &= message.onboard_control_sensors_health
                self._judge("rc", now_s, bool(sensors & mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER))
                percent = message.battery_remaining
                self._battery_percent = percent if percent >= 0 else None
            case "RC_CHANNELS":
                self._channels_us = channels_us(message)
            case "HOME_POSITION" if _finite(message.x, message.y, message.z):
                self._home, self._home_ned_m = message, self._continuous(message)
            case "DISTANCE_SENSOR":
                # A signal quality of 0 means unknown, and 1 means invalid.
                in_range = message.min_distance < message.current_distance < message.max_distance
                if in_range and message.signal_quality != 1:
                    self._ranges[message.orientation] = now_s, message.current_distance / 100

    def _judge(self, name: str, now_s: float, good: bool) -> None:
        self._good_at_s[name] = now_s if good else -math.inf

    def _step_s(self, now_s: float, new: Message, last: Message) -> float:
        """The time since the `last` message of its kind. Zero for a stamp that cannot be right."""
        if not self.clock.believes(new.time_boot_ms / 1000, now_s):
            return 0.0
        step_s: float = (new.time_boot_ms - last.time_boot_ms) / 1000 if last else math.inf
        kind = new.get_type()
        self._stamps_behind[kind] = self._stamps_behind[kind] + 1 if step_s < -STALE_S else 0
        return step_s

    def _hear_attitude(self, now_s: float, new: Message) -> None:
        last = self._attitude
        step_s = self._step_s(now_s, new, last)
        if step_s <= 0 or not _finite(new.roll, new.pitch, new.yaw, new.yawspeed):
            return
        if step_s < 0.1:
            self._resets += abs(wrap_rad(new.yaw - last.yaw - new.yawspeed * step_s)) > JUMP_RAD
        self._attitude, self._rotation = new, from_euler(new.roll, new.pitch, new.yaw)
        self.clock.one_way(new.time_boot_ms / 1000, now_s)
        self.attitudes.add(new.time_boot_ms / 1000, self._rotation)

    def _hear_position(self, now_s: float, new: Message) -> None:
        last = self._position
        step_s = self._step_s(now_s, new, last)
        if step_s <= 0 or not _finite(new.x, new.y, new.z, new.vx, new.vy, new.vz):
            return
        if step_s < STALE_S:
            jump = (
                new.x - last.x - (new.vx + last.vx) / 2 * step_s,
                new.y - last.y - (new.vy + last.vy) / 2 * step_s,
                new.z - last.z - (new.vz + last.vz) / 2 * step_s,
            )
            if math.hypot(*jump) > JUMP_M:
                north, east, down = self._shift_m
                self._shift_m = north + jump[0], east + jump[1], down + jump[2]
                self._resets += 1
        self._position = new
        self.clock.one_way(new.time_boot_ms / 1000, now_s)
        self.positions.add(new.time_boot_ms / 1000, self._continuous(new))

    def _continuous(self, place: Message) -> Vec3:
        """Takes out the jumps of the local frame, so that nothing that we remember moves."""
        north, east, down = self._shift_m
        return place.x - north, place.y - east, place.z - down

    @property
    def time_s(self) -> float:
        """When the older of the newest position and the newest attitude was true."""
        if not (self._position and self._attitude):
            return -math.inf
        oldest_ms: int = min(self._position.time_boot_ms, self._attitude.time_boot_ms)
        return oldest_ms / 1000 + self.clock.offset_s

    def pose_at(self, time_s: float) -> tuple[Vec3, Quaternion] | None:
        remote_s = time_s - self.clock.offset_s
        position, attitude = self.positions.at(remote_s), self.attitudes.at(remote_s)
        return (position, attitude) if position and attitude else None

    def telemetry(self, now_s: float) -> Telemetry | None:
        position, attitude, home = self._position, self._attitude, self._home
        if not (position and attitude and self.dynamics):
            return None
        good = {name: now_s - at_s < STATUS_STALE_S for name, at_s in self._good_at_s.items()}
        slant_m = self._range_m(now_s, mav.MAV_SENSOR_ROTATION_PITCH_270)
        lean = math.cos(attitude.roll) * math.cos(attitude.pitch)
        position_s = position.time_boot_ms / 1000 + self.clock.offset_s
        return Telemetry(
            time_s=position_s if now_s - self.time_s < STALE_S else self.time_s,
            position_ned_m=self._continuous(position),
            velocity_ned_mps=(position.vx, position.vy, position.vz),
            attitude=self._rotation,
            yaw_rate_radps=attitude.yawspeed,
            home_ned_m=self._home_ned_m,
            position_valid=good["estimate"] and home is not None,
            flying=good["flying"] and self.armed,
            rc_live=good["rc"],
            dynamics=self.dynamics,
            frame_resets=self._resets,
            clearance_m=None if slant_m is None else slant_m * lean,
            beam_range_m=self._range_m(now_s, mav.MAV_SENSOR_ROTATION_NONE),
            home_lat_lon_alt=home
            and (home.latitude / 1e7, home.longitude / 1e7, home.altitude / 1e3),
            battery_percent=self._battery_percent,
            rc_channels_us=self._channels_us,
        )

    def _range_m(self, now_s: float, orientation: int) -> float | None:
        heard_s, range_m = self._ranges.get(orientation, (-math.inf, 0.0))
        return range_m if now_s - heard_s < 0.25 else None


def channels_us(message: Message) -> tuple[int, ...]:
    """An RC_CHANNELS message's pulse widths."""
    return tuple(getattr(message, f"chan{n + 1}_raw") for n in range(min(message.chancount, 18)))


def _finite(*values: float) -> bool:
    return math.isfinite(sum(values))

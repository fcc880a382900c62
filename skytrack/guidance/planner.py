"""What the aircraft would like to do in each state. The gate has the last word."""

import cmath
import math
from dataclasses import dataclass, replace

from skytrack.geometry import ZERO, Vec3, clamp, level, ned, to_euler
from skytrack.guidance.image_pid import ImagePid
from skytrack.guidance.stations import Station, StationKeeper
from skytrack.guidance.steering import FRAME_MARGIN_RAD, Steering
from skytrack.guidance.subject import Motion, Subject
from skytrack.messages.flight import GimbalAim, Setpoint, Telemetry
from skytrack.settings import Settings
from skytrack.settings.flight import FollowSettings

SPIN_RADPS = math.radians(20)
LOOK_S = 3.0  # how long a search looks where the subject was heading, before it spins
CLIMB_MPS = 1.0
GIMBAL_VIEW_RAD = math.radians(25)  # how far a gimbal looks down, unless a height is set
BRAKING_ROOM_RAD = math.radians(3)  # hard braking lifts the nose, and framing may not forbid it
LIFT_MPS, LIFT_MEMORY_S = 2.0, 30.0
GIMBAL_LEAD_S = 0.15
STEEPEST_RAD = math.radians(60)


@dataclass(frozen=True, slots=True)
class Moment:
    step_s: float
    aircraft: Telemetry
    last: Setpoint  # what left the gate before
    band_down_m: tuple[float, float]  # the highest and lowest that a station may be


class Planner:
    """Lives for one engagement."""

    def __init__(self, settings: Settings) -> None:
        self.station_ned_m: Vec3 | None = None
        self._settings = settings
        self._steering = Steering(settings)
        self._fixed_camera = settings.gimbal.kind == "none"
        self._keeper: StationKeeper | None = None
        self._image_pid: ImagePid | None = None
        self._anchor_m: complex | None = None
        self._anchor_down_m: float | None = None
        self._spin = 1.0
        self._lift_m = 0.0

    def height_m(self, moment: Moment, subject: Motion, follow: FollowSettings) -> float:
        """The station's height above the subject."""
        down_m = subject.position_ned_m[2]
        wanted_m = station_height_m(self._settings, follow) + self._lift_m
        return down_m - clamp(down_m - wanted_m, *moment.band_down_m)

    def follow(
        self,
        moment: Moment,
        subject: Subject,
        motion: Motion,
        follow: FollowSettings,
        least_radius_m: float,
    ) -> Setpoint:
        step_s, aircraft = moment.step_s, moment.aircraft
        self._anchor_m = self._anchor_down_m = None
        height_m = self.height_m(moment, motion, follow)
        radius_m = math.sqrt(max(follow.distance_m**2 - height_m**2, 0.0))
        radius_m = max(radius_m, least_radius_m, self._radius_in_view_m(subject, height_m))
        if follow.law == "image_pid":
            self._image_pid = self._image_pid or ImagePid(
                self._settings.image_gains, self._settings.limits.speed_mps
            )
            return self._image_pid.step(step_s, aircraft, subject, math.hypot(radius_m, height_m))
        self._keeper = self._keeper or StationKeeper(aircraft, motion)
        station = self._keeper.step(step_s, aircraft, motion, follow, radius_m, height_m)
        if (down_m := clamp(station.down_m, *moment.band_down_m)) != station.down_m:
            station = replace(station, down_m=down_m, sink_mps=0.0)
        self.station_ned_m = ned(station.place_m, station.down_m)
        room_rad = self._pitch_room_rad(aircraft, subject, motion)
        wish = self._steering.move(step_s, aircraft, station, moment.last, room_rad)
        # At speed the nose stays down. From higher up, the subject is still in frame.
        rise_mps = LIFT_MPS if self._steering.is_starved and follow.height_m is None else 0.0
        self._lift_m += (rise_mps - self._lift_m / LIFT_MEMORY_S) * step_s
        self._lift_m = min(self._lift_m, follow.distance_m / 3)
        return self._turning(wish, self._steering.face(step_s, aircraft, motion))

    def hold(
        self, moment: Moment, look_at: Motion | None, climb_to_down_m: float | None = None
    ) -> Setpoint:
        """Brakes, and then keeps the place and height at which it came to rest."""
        aircraft, place = moment.aircraft, level(moment.aircraft.position_ned_m)
        self._keeper = self._image_pid = self.station_ned_m = None
        pushed_off = self._anchor_m is not None and abs(self._anchor_m - place) > 2.0
        if pushed_off or self._anchor_m is None:  # it does not go back to where it gave way from
            at_rest = abs(level(aircraft.velocity_ned_mps)) < 0.3
            self._anchor_m = place if at_rest else None
        down_m = aircraft.position_ned_m[2]
        if self._anchor_down_m is None or abs(self._anchor_down_m - down_m) > 1.5:
            self._anchor_down_m = down_m
        if climb_to_down_m is not None and climb_to_down_m < self._anchor_down_m:
            self._anchor_down_m = max(
                self._anchor_down_m - CLIMB_MPS * moment.step_s, climb_to_down_m
            )
        anchor = place if self._anchor_m is None else self._anchor_m
        station = Station(anchor, 0j, 0j, self._anchor_down_m, 0.0)
        wish = self._steering.move(moment.step_s, aircraft, station, moment.last)
        return self._turning(
            wish, self._steering.face(moment.step_s, aircraft, look_at) if look_at else 0.0
        )

    def search(self, moment: Moment, heading_to: Motion | None, searched_s: float) -> Setpoint:
        if heading_to and searched_s < LOOK_S:
            offset = level(heading_to.position_ned_m) - level(moment.aircraft.position_ned_m)
            crossing = level(heading_to.velocity_ned_mps) * offset.conjugate()
            self._spin = math.copysign(1.0, crossing.imag)
            return self.hold(moment, replace(heading_to, velocity_ned_mps=ZERO))
        lost, aircraft = self._settings.lost, moment.aircraft
        if lost.action != "climb":
            return self._turning(self.hold(moment, None), self._spin * SPIN_RADPS)
        top_down_m = max(aircraft.home_ned_m[2] - lost.climb_to_m, moment.band_down_m[0])
        wish = self.hold(moment, None, top_down_m)
        arrived = aircraft.position_ned_m[2] < top_down_m + 0.5
        return self._turning(wish, self._spin * SPIN_RADPS if arrived else 0.0)

    @staticmethod
    def _turning(wish: Setpoint, yaw_rate_radps: float) -> Setpoint:
        return Setpoint(wish.velocity_ned_mps, wish.acceleration_ned_mps2, yaw_rate_radps)

    def _half_view_rad(self, subject: Subject) -> float:
        """How far above or below the camera's axis the subject's centre may be."""
        assert subject.sight
        lens = subject.sight.pose.lens
        half_rad = math.atan(lens.height / 2 / lens.fy) - subject.sight.height_rad / 4
        return max(half_rad - FRAME_MARGIN_RAD, 0.02)

    def _radius_in_view_m(self, subject: Subject, height_m: float) -> float:
        """Where the floor or ceiling forces a height, standing off keeps the subject in frame."""
        steepest_rad = STEEPEST_RAD
        if self._fixed_camera:
            tilt_rad = math.radians(self._settings.camera.tilt_deg) * math.copysign(1.0, height_m)
            steepest_rad = clamp(tilt_rad + 0.7 * self._half_view_rad(subject), 0.1, STEEPEST_RAD)
        return abs(height_m) / math.tan(steepest_rad)

    def _pitch_room_rad(
        self, aircraft: Telemetry, subject: Subject, motion: Motion
    ) -> tuple[float, float] | None:
        if not self._fixed_camera:
            return None
        centred_rad = -aim_at(aircraft, motion).pitch_rad - math.radians(
            self._settings.camera.tilt_deg
        )
        half_rad = self._half_view_rad(subject)
        return centred_rad - half_rad, centred_rad + half_rad


def station_height_m(settings: Settings, follow: FollowSettings) -> float:
    """Above the subject: as set, or else so that it lies just above the camera's axis."""
    fixed = settings.gimbal.kind == "none"
    view_rad = (
        math.radians(settings.camera.tilt_deg) - BRAKING_ROOM_RAD if fixed else GIMBAL_VIEW_RAD
    )
    wanted_m = (
        follow.distance_m * math.sin(view_rad) if follow.height_m is None else follow.height_m
    )
    most_m = follow.distance_m * math.sin(STEEPEST_RAD)
    return clamp(wanted_m, -most_m, most_m)


def aim_at(aircraft: Telemetry, target: Motion | None) -> GimbalAim:
    """At the target, a little ahead of it for a gimbal's lag; or with none, along the nose."""
    if not target:
        return GimbalAim(-GIMBAL_VIEW_RAD / 2, to_euler(aircraft.attitude)[2])
    north, east, down = (
        there - here + (its - ours) * GIMBAL_LEAD_S
        for there, here, its, ours in zip(
            target.position_ned_m,
            aircraft.position_ned_m,
            target.velocity_ned_mps,
            aircraft.velocity_ned_mps,
            strict=True,
        )
    )
    return GimbalAim(-math.atan2(down, math.hypot(north, east)), cmath.phase(complex(north, east)))

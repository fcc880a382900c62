"""What the aircraft would like to do in each state. The gate has the last word."""

import cmath
import math
from dataclasses import dataclass, replace

from skytrack.geometry import ZERO, Vec3, clamp, level, ned, to_euler, wrap_rad
from skytrack.guidance.image_pid import ImagePid
from skytrack.guidance.placing import (
    ABOVE_FLOOR_M,
    STEEPEST_RAD,
    Place,
    Placing,
    half_view_rad,
    highest_down_m,
)
from skytrack.guidance.stations import Station, StationKeeper
from skytrack.guidance.steering import Steering
from skytrack.messages.flight import GimbalAim, Setpoint, Telemetry
from skytrack.safety.stopping import VERTICAL_DELAY_S
from skytrack.settings import Settings
from skytrack.settings.flight import FollowSettings
from skytrack.world.ground import Ground
from skytrack.world.subject import Motion, Subject

SPIN_RADPS = math.radians(20)
LOOK_S = 3.0  # how long a search looks where the subject was heading, before it spins
CLIMB_MPS = 1.0
GIMBAL_VIEW_RAD = math.radians(25)  # how far a gimbal looks down, unless a height is set
BRAKING_ROOM_RAD = math.radians(3)  # hard braking lifts the nose, and framing may not forbid it
LIFT_MPS, LIFT_MEMORY_S = 2.0, 30.0
GIMBAL_LEAD_S = 0.15
AT_REST_MPS = 0.3
OFF_STATION_M = 2.0
CHECK_S, PASS_ON_S = 7.0, 6.0
BOB_M, BOB_S = 0.8, 3.0
OFF_CENTRE_RAD, CENTRED_RAD = math.radians(22), math.radians(12)


@dataclass(frozen=True, slots=True)
class Moment:
    now_s: float
    step_s: float
    aircraft: Telemetry
    last: Setpoint  # what left the gate before
    ground: Ground


class Planner:
    """Lives for one engagement."""

    def __init__(self, settings: Settings) -> None:
        self.station_ned_m: Vec3 | None = None
        self.causes: tuple[str, ...] = ()  # of its being off the station, or of leaving its place
        self._settings = settings
        self._steering = Steering(settings)
        self._fixed_camera = settings.gimbal.kind == "none"
        self._placing: Placing | None = None
        self._keeper: StationKeeper | None = None
        self._image_pid: ImagePid | None = None
        self._anchor_m: complex | None = None
        self._anchor_down_m: float | None = None
        self._spin = 1.0
        self._lift_m = 0.0
        self._checking_s = -math.inf  # since when it has watched a drone that may not fly
        self._centring = False

    def anchor_ned_m(self, aircraft: Telemetry) -> Vec3 | None:
        """The place that it holds, if it holds one."""
        if self._anchor_down_m is None:
            return None
        place_m = level(aircraft.position_ned_m) if self._anchor_m is None else self._anchor_m
        return ned(place_m, self._anchor_down_m)

    def weigh_anchor(self) -> None:
        """It does not go back to where it gave way from."""
        self._anchor_m = self._anchor_down_m = None

    def follow(
        self, moment: Moment, subject: Subject, motion: Motion, follow: FollowSettings
    ) -> Setpoint:
        step_s, aircraft = moment.step_s, moment.aircraft
        self.weigh_anchor()
        self._placing = self._placing or Placing(self._settings, aircraft, motion)
        wanted_m = station_height_m(self._settings, follow) + self._lift_m
        place = self._placing.step(
            step_s, aircraft, moment.ground, subject, motion, follow.distance_m, wanted_m
        )
        self.causes = place.causes
        if follow.law == "image_pid":
            return self._by_image(moment, subject, place)
        self._keeper = self._keeper or StationKeeper(aircraft, motion)
        station = self._keeper.step(
            step_s, aircraft, motion, follow, place.radius_m, place.height_m
        )
        if (down_m := clamp(station.down_m, *place.band_down_m)) != station.down_m:
            station = replace(station, down_m=down_m, sink_mps=0.0)
        self.station_ned_m = ned(station.place_m, station.down_m)
        self._placing.heading_for_m = station.place_m
        room_rad = self._pitch_room_rad(aircraft, subject, motion)
        wish = self._steering.move(step_s, aircraft, station, moment.last, room_rad)
        if abs(station.place_m - level(aircraft.position_ned_m)) > OFF_STATION_M:
            self.causes += self._steering.hindrances
        # At speed the nose stays down. From higher up, the subject is still in frame.
        starved = "lean" in self._steering.hindrances
        rise_mps = LIFT_MPS if starved and follow.height_m is None else 0.0
        self._lift_m += (rise_mps - self._lift_m / LIFT_MEMORY_S) * step_s
        self._lift_m = min(self._lift_m, max(follow.distance_m, subject.sight_range_m) / 3)
        return self._turning(wish, self._steering.face(step_s, aircraft, motion))

    def _by_image(self, moment: Moment, subject: Subject, place: Place) -> Setpoint:
        settings, aircraft = self._settings, moment.aircraft
        self._image_pid = self._image_pid or ImagePid(
            settings.image_gains, settings.limits.speed_mps
        )
        distance_m = math.hypot(place.radius_m, place.height_m)
        wish = self._image_pid.step(moment.step_s, aircraft, subject, distance_m)
        # It knows nothing of the ground, and the gate would only stop it.
        north, east, sink_mps = wish.velocity_ned_mps
        most_mps = settings.gains.climb[0] * (place.band_down_m[1] - aircraft.position_ned_m[2])
        return replace(wish, velocity_ned_mps=(north, east, min(sink_mps, most_mps)))

    def hold(self, moment: Moment, look_at: Motion | None, above_m: float = 0.0) -> Setpoint:
        """Brakes, and then keeps the place and height at which it came to rest."""
        aircraft = moment.aircraft
        self._placing = self._keeper = self._image_pid = self.station_ned_m = None
        (_, _, down_m), (_, _, sink_mps) = aircraft.position_ned_m, aircraft.velocity_ned_mps
        self.causes = ("under the floor",) if down_m > self._floor_down_m(aircraft) else ()
        if self._anchor_down_m is None:
            self._anchor_down_m = down_m + VERTICAL_DELAY_S * sink_mps
        if self._anchor_m is None and abs(level(aircraft.velocity_ned_mps)) < AT_REST_MPS:
            self._anchor_m = level(aircraft.position_ned_m)
        anchor = self.anchor_ned_m(aircraft)
        assert anchor
        station = Station(level(anchor), 0j, 0j, anchor[2] - above_m, 0.0)
        wish = self._steering.move(moment.step_s, aircraft, station, moment.last)
        return self._turning(
            wish, self._steering.face(moment.step_s, aircraft, look_at) if look_at else 0.0
        )

    def hover(self, moment: Moment, look_at: Motion | None, above_m: float = 0.0) -> Setpoint:
        """Holds, but climbs to the floor if the pilot has left it lower."""
        wish = self.hold(moment, look_at, above_m)
        if self.causes:
            self.causes = ("to the floor",)
            self._climb_to(self._floor_down_m(moment.aircraft) - ABOVE_FLOOR_M, moment)
        return wish

    def _floor_down_m(self, aircraft: Telemetry) -> float:
        """Over the ground as it is measured, or else over home. Doubt is no reason to move."""
        ground_down_m = aircraft.home_ned_m[2]
        if aircraft.clearance_m is not None:
            ground_down_m = aircraft.position_ned_m[2] + aircraft.clearance_m
        return ground_down_m - self._settings.limits.floor_m

    def _climb_to(self, down_m: float, moment: Moment) -> float:
        """Raises the anchor. Returns how far the aircraft has yet to climb."""
        assert self._anchor_down_m is not None
        down_m = max(down_m, highest_down_m(moment.aircraft, self._settings.limits))
        higher_m = max(self._anchor_down_m - CLIMB_MPS * moment.step_s, down_m)
        self._anchor_down_m = min(self._anchor_down_m, higher_m)
        return moment.aircraft.position_ned_m[2] - down_m

    def search(self, moment: Moment, heading_to: Motion | None, searched_s: float) -> Setpoint:
        if heading_to and searched_s < LOOK_S:
            offset = level(heading_to.position_ned_m) - level(moment.aircraft.position_ned_m)
            crossing = level(heading_to.velocity_ned_mps) * offset.conjugate()
            self._spin = math.copysign(1.0, crossing.imag)
            return self.hover(moment, replace(heading_to, velocity_ned_mps=ZERO))
        lost, wish = self._settings.lost, self.hover(moment, None)
        top_down_m = moment.aircraft.home_ned_m[2] - lost.climb_to_m
        if lost.action == "climb" and self._climb_to(top_down_m, moment) > 0.5:
            return wish
        return self._turning(wish, self._spin * SPIN_RADPS)

    def check(self, moment: Moment, direction: complex, may_rise: bool) -> Setpoint | None:
        """Keeps the camera still on a drone that may not fly, and bobs to give it parallax.

        None once that has had its time, so that the search goes on.
        """
        if moment.now_s - self._checking_s > CHECK_S + PASS_ON_S:
            self._checking_s = moment.now_s
        if (checked_s := moment.now_s - self._checking_s) > CHECK_S:
            return None
        rises = may_rise and checked_s % BOB_S < BOB_S / 2
        wish = self.hover(moment, None, BOB_M * rises)
        self.causes += ("parallax",) if rises else ()
        nose_rad = to_euler(moment.aircraft.attitude)[2]
        off_rad = wrap_rad(cmath.phase(direction) - nose_rad)
        self._centring = abs(off_rad) > (CENTRED_RAD if self._centring else OFF_CENTRE_RAD)
        return self._turning(wish, math.copysign(2 * SPIN_RADPS, off_rad) * self._centring)

    @staticmethod
    def _turning(wish: Setpoint, yaw_rate_radps: float) -> Setpoint:
        return Setpoint(wish.velocity_ned_mps, wish.acceleration_ned_mps2, yaw_rate_radps)

    def _pitch_room_rad(
        self, aircraft: Telemetry, subject: Subject, motion: Motion
    ) -> tuple[float, float] | None:
        if not self._fixed_camera:
            return None
        centred_rad = -aim_at(aircraft, motion, lead_s=0.0).pitch_rad - math.radians(
            self._settings.camera.tilt_deg
        )
        half_rad = half_view_rad(subject)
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


def aim_at(aircraft: Telemetry, target: Motion | None, lead_s: float = GIMBAL_LEAD_S) -> GimbalAim:
    """At the target, a little ahead of it for a gimbal's lag; or with none, along the nose."""
    if not target:
        return GimbalAim(-GIMBAL_VIEW_RAD / 2, to_euler(aircraft.attitude)[2])
    north, east, down = (
        there - here + (its - ours) * lead_s
        for there, here, its, ours in zip(
            target.position_ned_m,
            aircraft.position_ned_m,
            target.velocity_ned_mps,
            aircraft.velocity_ned_mps,
            strict=True,
        )
    )
    return GimbalAim(-math.atan2(down, math.hypot(north, east)), cmath.phase(complex(north, east)))

"""Flying to the station, with the subject in frame."""

import cmath
import math
from dataclasses import replace

from skytrack.geometry import Vec3, along, clamp, level, ned, to_euler, unit
from skytrack.guidance.image_pid import ImagePid
from skytrack.guidance.placing import STEEPEST_RAD, Place, Placing, half_view_rad
from skytrack.guidance.stations import Station, StationKeeper
from skytrack.guidance.steering import Moment, Steering
from skytrack.messages.flight import GimbalAim, Setpoint, Telemetry
from skytrack.settings import Settings
from skytrack.settings.flight import FollowSettings
from skytrack.world.ground import Ground
from skytrack.world.subject import Motion, Subject

GIMBAL_VIEW_RAD = math.radians(25)  # how far a gimbal looks down, unless a height is set
BRAKING_ROOM_RAD = math.radians(3)  # hard braking lifts the nose, and framing may not forbid it
LIFT_MPS, LIFT_MEMORY_S = 2.0, 30.0
GIMBAL_LEAD_S = 0.15
OFF_STATION_M = 2.0


class Following:
    """Lives for as long as the aircraft follows without a break."""

    def __init__(
        self, settings: Settings, steering: Steering, aircraft: Telemetry, motion: Motion
    ) -> None:
        self.station_ned_m: Vec3 | None = None
        self.causes: tuple[str, ...] = ()
        self._settings, self._steering = settings, steering
        self._placing = Placing(settings, aircraft, motion)
        self._keeper = StationKeeper(aircraft, motion)
        tilt_rad = math.radians(settings.camera.tilt_deg) if settings.gimbal.kind == "none" else 0.0
        self._image_pid = ImagePid(settings.image_gains, settings.limits.speed_mps, tilt_rad)
        self._lift_m = 0.0

    def step(
        self,
        moment: Moment,
        ground: Ground,
        subject: Subject,
        motion: Motion,
        follow: FollowSettings,
    ) -> Setpoint:
        step_s, aircraft = moment.step_s, moment.aircraft
        wanted_m = station_height_m(self._settings, follow) + self._lift_m
        place = self._placing.step(
            step_s, aircraft, ground, subject, motion, follow.distance_m, wanted_m
        )
        self.causes = place.causes
        if follow.law == "image_pid":
            return self._by_image(moment, subject, place)
        station = self._keeper.step(
            step_s, aircraft, motion, follow, place.radius_m, place.height_m
        )
        if (down_m := clamp(station.down_m, *place.band_down_m)) != station.down_m:
            station = replace(station, down_m=down_m, sink_mps=0.0)
        centre_m = level(motion.position_ned_m)
        radius_m = min(abs(level(aircraft.position_ned_m) - centre_m), place.nearest_m)
        if radius_m > abs(station.place_m - centre_m):
            station = replace(
                station, place_m=centre_m + unit(station.place_m - centre_m) * radius_m
            )
        if subject.may_be_farther:
            station = _without_retreat(station, aircraft, centre_m, place)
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
        return replace(wish, yaw_rate_radps=self._steering.face(step_s, aircraft, motion))

    def _by_image(self, moment: Moment, subject: Subject, place: Place) -> Setpoint:
        settings, aircraft = self._settings, moment.aircraft
        distance_m = math.hypot(place.radius_m, place.height_m)
        wish = self._image_pid.step(moment.step_s, aircraft, subject, distance_m)
        # It knows nothing of the ground, and the gate would only stop it.
        north, east, sink_mps = wish.velocity_ned_mps
        most_mps = settings.gains.climb[0] * (place.band_down_m[1] - aircraft.position_ned_m[2])
        return replace(wish, velocity_ned_mps=(north, east, min(sink_mps, most_mps)))

    def _pitch_room_rad(
        self, aircraft: Telemetry, subject: Subject, motion: Motion
    ) -> tuple[float, float] | None:
        if self._settings.gimbal.kind != "none":
            return None
        centred_rad = -aim_at(aircraft, motion, lead_s=0.0).pitch_rad - math.radians(
            self._settings.camera.tilt_deg
        )
        half_rad = half_view_rad(subject)
        return centred_rad - half_rad, centred_rad + half_rad


def _without_retreat(
    station: Station, aircraft: Telemetry, subject_m: complex, place: Place
) -> Station:
    """An estimate that no box bears out may creep towards us, and up the line of sight."""
    own_m, own_down_m = level(aircraft.position_ned_m), aircraft.position_ned_m[2]
    away = unit(own_m - subject_m)

    def ahead(vector: complex) -> complex:
        return vector - away * max(along(vector, away), 0.0)

    return replace(
        station,
        place_m=own_m + ahead(station.place_m - own_m),
        velocity_mps=ahead(station.velocity_mps),
        acceleration_mps2=ahead(station.acceleration_mps2),
        down_m=clamp(max(station.down_m, own_down_m), *place.band_down_m),
        sink_mps=0.0,
    )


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

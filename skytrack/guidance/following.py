"""Flying to the station, with the subject in frame."""

import math
from dataclasses import replace

from skytrack.geometry import along, clamp, horizontal, ned, unit
from skytrack.guidance.aiming import aim_at
from skytrack.guidance.placing import Place, Placing, half_view_rad, station_height_m
from skytrack.guidance.planner import ControlStep, Proposal
from skytrack.guidance.stations import Station, StationKeeper
from skytrack.guidance.steering import Steering
from skytrack.messages.flight import Telemetry
from skytrack.settings import Settings
from skytrack.world.subject import Motion, SubjectEstimate

LIFT_MPS, LIFT_MEMORY_S = 2.0, 30.0
OFF_STATION_M = 2.0


class StationPlanner:
    """Lives for as long as the aircraft follows without a break."""

    def __init__(self, settings: Settings, steering: Steering, step: ControlStep) -> None:
        assert step.motion
        self._settings, self._steering = settings, steering
        self._placing = Placing(settings, step.aircraft, step.motion)
        self._keeper = StationKeeper(step.aircraft, step.motion)
        self._lift_m = 0.0

    def plan(self, step: ControlStep) -> Proposal:
        step_s, aircraft, follow = step.step_s, step.aircraft, step.task.follow
        subject = step.world.subject
        assert subject and step.motion
        motion = subject.trusted(step.motion)
        wanted_m = station_height_m(self._settings, follow) + self._lift_m
        place = self._placing.step(
            step_s, aircraft, step.world.ground, subject, motion, follow.distance_m, wanted_m
        )
        station = self._station(step, motion, place)
        if subject.may_be_farther:
            station = _without_retreat(station, aircraft, horizontal(motion.position_ned_m), place)
        self._placing.heading_for_m = station.place_m
        room_rad = self._pitch_room_rad(aircraft, subject, motion)
        desired = self._steering.move(step_s, aircraft, station, step.last, room_rad)
        astray = abs(station.place_m - horizontal(aircraft.position_ned_m)) > OFF_STATION_M
        causes = place.causes + self._steering.hindrances if astray else place.causes
        # At speed the nose stays down. From higher up, the subject is still in frame.
        starved = "lean" in self._steering.hindrances
        rise_mps = LIFT_MPS if starved and follow.height_m is None else 0.0
        self._lift_m += (rise_mps - self._lift_m / LIFT_MEMORY_S) * step_s
        self._lift_m = min(self._lift_m, max(follow.distance_m, subject.sight_range_m) / 3)
        desired = replace(desired, yaw_rate_radps=self._steering.face(step_s, aircraft, motion))
        return Proposal(desired, causes, ned(station.place_m, station.down_m))

    def _station(self, step: ControlStep, motion: Motion, place: Place) -> Station:
        aircraft = step.aircraft
        station = self._keeper.step(
            step.step_s, aircraft, motion, step.task.follow, place.radius_m, place.height_m
        )
        if (down_m := clamp(station.down_m, *place.band_down_m)) != station.down_m:
            station = replace(station, down_m=down_m, sink_mps=0.0)
        centre_m = horizontal(motion.position_ned_m)
        radius_m = min(abs(horizontal(aircraft.position_ned_m) - centre_m), place.nearest_m)
        if radius_m > abs(station.place_m - centre_m):
            station = replace(
                station, place_m=centre_m + unit(station.place_m - centre_m) * radius_m
            )
        return station

    def _pitch_room_rad(
        self, aircraft: Telemetry, subject: SubjectEstimate, motion: Motion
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
    own_m, own_down_m = horizontal(aircraft.position_ned_m), aircraft.position_ned_m[2]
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

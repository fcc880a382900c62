"""How high and how far off the station lies, given the ground, the camera and the separation."""

import math
from typing import NamedTuple

from skytrack.geometry import along, clamp, horizontal, unit
from skytrack.guidance.steering import FRAME_MARGIN_RAD
from skytrack.messages.flight import Telemetry
from skytrack.safety.clearances import separation_m
from skytrack.safety.separation import least_radius_m
from skytrack.safety.stopping import room_for_m
from skytrack.settings import Settings
from skytrack.settings.flight import FollowSettings, LimitSettings
from skytrack.world.ground import Ground
from skytrack.world.subject import WALKING_MPS, Motion, SubjectEstimate

STEEPEST_RAD = math.radians(60)
GIMBAL_VIEW_RAD = math.radians(25)  # how far a gimbal looks down, unless a height is set
BRAKING_ROOM_RAD = math.radians(3)  # hard braking lifts the nose, and framing may not forbid it
ABOVE_FLOOR_M, BELOW_CEILING_M = 0.55, 0.7
# It is high enough to go faster than it does: by this much, and by this long of its acceleration.
LEAD_MPS, LEAD_S = 0.7, 1.0
ON_THE_WAY = 0.25, 0.5, 0.75, 1.0
LOWERING_S = 2.0  # it rises at once for the ground, and comes down again in this time
PACE_MEMORY_S = 1.0
NOTABLE_M = 1.0  # the pilot is told of what moves the station farther than this


class Place(NamedTuple):
    radius_m: float
    nearest_m: float  # it does not close inside this radius, though it need not back out of it
    height_m: float  # above the subject
    band_down_m: tuple[float, float]  # the highest and lowest that the aircraft may be
    causes: tuple[str, ...]  # of its not being where the settings ask


class Placing:
    def __init__(self, settings: Settings, aircraft: Telemetry, motion: Motion) -> None:
        self.heading_for_m = horizontal(aircraft.position_ned_m)  # the station, once there is one
        self._settings = settings
        self._lowest_down_m = math.inf
        self._speed_mps, self._speeding_mps2 = abs(horizontal(aircraft.velocity_ned_mps)), 0.0
        self._its_speed_mps = self._least_m = 0.0
        self._pace_mps = 0.0  # how fast the subject moves away
        self._stand_off_m = abs(
            horizontal(motion.position_ned_m) - horizontal(aircraft.position_ned_m)
        )

    def step(
        self,
        step_s: float,
        aircraft: Telemetry,
        ground: Ground,
        subject: SubjectEstimate,
        motion: Motion,
        distance_m: float,
        wanted_height_m: float,
    ) -> Place:
        top_down_m = highest_down_m(aircraft, self._settings.limits)
        self._follow_ground(step_s, aircraft, ground, horizontal(motion.velocity_ned_mps))
        band_down_m = top_down_m, max(self._lowest_down_m, top_down_m)
        down_m = motion.position_ned_m[2]
        height_m = down_m - clamp(down_m - wanted_height_m, *band_down_m)
        radii_m = {
            "": math.sqrt(max(distance_m**2 - height_m**2, 0.0)),
            "camera tilt": self._radius_in_view_m(subject, height_m),
        }
        radii_m["stand-off"] = self._stand_off(
            step_s, aircraft, subject, motion, height_m, max(radii_m.values())
        )
        reason = max(radii_m, key=radii_m.__getitem__)
        acting = {
            reason: math.hypot(radii_m[reason], height_m) > distance_m + NOTABLE_M,
            "rising ground": height_m > wanted_height_m + 1.5 * NOTABLE_M,
            "ceiling": height_m < wanted_height_m - NOTABLE_M,
        }
        causes = tuple(name for name, acts in acting.items() if name and acts)
        return Place(radii_m[reason], self._least_m, height_m, band_down_m, causes)

    def _follow_ground(
        self, step_s: float, aircraft: Telemetry, ground: Ground, subject_mps: complex
    ) -> None:
        """High enough that the gate need not stop it, as it flies now or as it is about to."""
        place_m, own_mps = (
            horizontal(aircraft.position_ned_m),
            horizontal(aircraft.velocity_ned_mps),
        )
        gained_mps2 = (abs(own_mps) - self._speed_mps) / step_s
        self._speeding_mps2 += (gained_mps2 - self._speeding_mps2) * min(step_s / 0.3, 1.0)
        self._speed_mps = abs(own_mps)
        fastest_mps = (
            max(abs(own_mps), abs(subject_mps)) + LEAD_MPS + max(self._speeding_mps2, 0) * LEAD_S
        )
        fastest_mps = min(fastest_mps, self._settings.limits.speed_mps)
        places_m = [place_m]
        for velocity in own_mps, subject_mps, self.heading_for_m - place_m:
            speed_mps = min(abs(velocity) * 1.5, fastest_mps)
            ahead_m = unit(velocity) * room_for_m(speed_mps, aircraft.dynamics)
            places_m += (place_m + ahead_m * share for share in ON_THE_WAY)
        lowest_m = ground.highest_down_m(*places_m) - self._settings.limits.floor_m - ABOVE_FLOOR_M
        before_m = min(self._lowest_down_m, lowest_m)
        self._lowest_down_m = before_m + (lowest_m - before_m) * step_s / LOWERING_S

    def _stand_off(
        self,
        step_s: float,
        aircraft: Telemetry,
        subject: SubjectEstimate,
        motion: Motion,
        height_m: float,
        radius_m: float,
    ) -> float:
        """The radius at which the gate lets it keep pace, as far as that takes no retreat.

        It rests on the shortest plausible range, so it grows only as the subject moves away.
        """
        away = unit(horizontal(motion.position_ned_m) - horizontal(aircraft.position_ned_m))
        pace_mps = along(horizontal(motion.velocity_ned_mps), away)
        self._pace_mps += (pace_mps - self._pace_mps) * step_s / PACE_MEMORY_S
        speed_mps = abs(horizontal(motion.velocity_ned_mps))
        self._its_speed_mps += (speed_mps - self._its_speed_mps) * step_s / PACE_MEMORY_S
        # A drone that crosses can turn towards us at any moment, so all of its speed counts.
        room_mps = self._its_speed_mps if subject.kind.aerial else self._pace_mps
        self._least_m = least_radius_m(
            clamp(room_mps, 0.0, self._settings.limits.speed_mps),
            height_m,
            subject.least_share,
            separation_m(subject.detected_as),
            aircraft.dynamics,
        )
        opened_m = self._pace_mps * step_s if self._pace_mps > WALKING_MPS else 0.0
        self._stand_off_m = max(min(self._least_m, self._stand_off_m + opened_m), radius_m)
        return self._stand_off_m

    def _radius_in_view_m(self, subject: SubjectEstimate, height_m: float) -> float:
        """Where the floor or ceiling forces a height, standing off keeps the subject in frame."""
        steepest_rad = STEEPEST_RAD
        if self._settings.gimbal.kind == "none":
            tilt_rad = math.radians(self._settings.camera.tilt_deg) * math.copysign(1.0, height_m)
            steepest_rad = clamp(tilt_rad + 0.7 * half_view_rad(subject), 0.1, STEEPEST_RAD)
        return abs(height_m) / math.tan(steepest_rad)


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


def advised_tilt_deg(settings: Settings) -> float:
    """For a fixed camera and a ground subject: about where it is seen from the lowest station."""
    height_m = settings.limits.floor_m + 1.3  # above the subject, with a measured size's doubt
    seen_deg = math.degrees(math.asin(min(height_m / settings.follow.distance_m, 1.0)))
    return round(clamp(seen_deg + 3, 28.0, 50.0))


def highest_down_m(aircraft: Telemetry, limits: LimitSettings) -> float:
    return aircraft.home_ned_m[2] - limits.ceiling_m + BELOW_CEILING_M


def half_view_rad(subject: SubjectEstimate) -> float:
    """How far above or below the camera's axis the subject's centre may be."""
    assert subject.sight
    lens = subject.sight.pose.lens
    half_rad = math.atan(lens.height / 2 / lens.fy) - subject.sight.height_rad / 4
    return max(half_rad - FRAME_MARGIN_RAD, 0.02)

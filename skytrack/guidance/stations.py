"""The point to steer to. It moves round the subject in polar form, so it never crosses it."""

import cmath
import math
from dataclasses import dataclass

from skytrack.geometry import along, clamp, horizontal, wrap_rad
from skytrack.messages.flight import Telemetry
from skytrack.settings.flight import FollowSettings
from skytrack.world.subject import WALKING_MPS, Motion

FROM_COURSE_RAD = {"behind": math.pi, "left": -math.pi / 2, "right": math.pi / 2, "ahead": 0.0}
GLIDE_MPS, GLIDE_MPS2, GLIDE_S = 3.0, 1.5, 0.6
TRAILER = 0.4  # of the radius
LEAD_RAD = math.radians(25)  # how far round it may run ahead of the aircraft


@dataclass(frozen=True, slots=True)
class Station:
    place_m: complex
    velocity_mps: complex
    acceleration_mps2: complex
    down_m: float
    sink_mps: float
    radius_m: float = 0.0


@dataclass(slots=True)
class Glide:
    """A value that moves to its target with a bounded rate and acceleration."""

    value: float
    rate: float = 0.0

    def step(self, error: float, step_s: float, scale: float = 1.0, base_rate: float = 0.0) -> None:
        """`scale` is the metres that the station moves for one unit of the value."""
        speed = min(
            GLIDE_MPS, abs(error) * scale / GLIDE_S, math.sqrt(GLIDE_MPS2 * abs(error) * scale)
        )
        wanted, most = base_rate + math.copysign(speed, error) / scale, GLIDE_MPS2 / scale
        self.rate += clamp((wanted - self.rate) * 4 / GLIDE_S, -most, most) * step_s
        self.value += self.rate * step_s


class StationKeeper:
    """Starts from where the aircraft is."""

    def __init__(self, aircraft: Telemetry, subject: Motion) -> None:
        offset = horizontal(aircraft.position_ned_m) - horizontal(subject.position_ned_m)
        self._bearing = Glide(cmath.phase(offset))
        self._radius = Glide(abs(offset))
        self._height = Glide(subject.position_ned_m[2] - aircraft.position_ned_m[2])
        self._course_rad = cmath.phase(-offset)

    def step(
        self,
        step_s: float,
        aircraft: Telemetry,
        subject: Motion,
        follow: FollowSettings,
        radius_m: float,
        height_m: float,
    ) -> Station:
        centre, velocity = horizontal(subject.position_ned_m), horizontal(subject.velocity_ned_mps)
        acceleration = horizontal(subject.acceleration_ned_mps2)
        actual_rad = cmath.phase(horizontal(aircraft.position_ned_m) - centre)
        self._radius.step(radius_m - self._radius.value, step_s)
        self._height.step(height_m - self._height.value, step_s)
        radius = max(self._radius.value, 1.0)
        if abs(velocity) > WALKING_MPS:
            # The course follows like a trailer, or a wide station would swing with every wobble.
            share = min(abs(velocity) * step_s / (TRAILER * radius), step_s)
            self._course_rad += wrap_rad(cmath.phase(velocity) - self._course_rad) * share
        if follow.station == "leash":
            out = cmath.rect(1, actual_rad)
            turn_radps = along(horizontal(aircraft.velocity_ned_mps) - velocity, out * 1j) / radius
            self._bearing = Glide(actual_rad)
            # Only the part of the subject's motion that pulls or slackens the leash moves us.
            pull, swing = along(velocity, out), along(velocity, out * 1j)
            acceleration = out * complex(
                along(acceleration, out) + turn_radps * swing, turn_radps * pull
            )
            velocity = out * (pull + self._radius.rate)
        else:
            self._go_round(step_s, follow, radius, actual_rad)
            out, turn_radps = cmath.rect(1, self._bearing.value), self._bearing.rate
            velocity += out * complex(self._radius.rate, turn_radps * radius)
            acceleration -= out * turn_radps**2 * radius
        down_m = subject.position_ned_m[2] - self._height.value
        sink_mps = subject.velocity_ned_mps[2] - self._height.rate
        return Station(centre + out * radius, velocity, acceleration, down_m, sink_mps, radius)

    def _go_round(
        self, step_s: float, follow: FollowSettings, radius: float, actual_rad: float
    ) -> None:
        bearing = self._bearing
        if follow.station == "orbit":
            bearing.step(0.0, step_s, radius, follow.orbit_mps / radius)
        elif follow.station == "compass":
            bearing.step(wrap_rad(math.radians(follow.bearing_deg) - bearing.value), step_s, radius)
        else:
            target_rad = self._course_rad + FROM_COURSE_RAD[follow.station]
            bearing.step(wrap_rad(target_rad - bearing.value), step_s, radius)
        bearing.value = actual_rad + clamp(
            wrap_rad(bearing.value - actual_rad), -LEAD_RAD, LEAD_RAD
        )

"""Four PID loops straight on the picture: the usual open follower, and our baseline."""

import cmath
import math
from dataclasses import dataclass, replace

from skytrack.geometry import ned, to_euler
from skytrack.guidance.pid import Pid
from skytrack.guidance.placing import Placing, station_height_m
from skytrack.guidance.planner import ControlStep, Proposal
from skytrack.guidance.steering import Steering
from skytrack.messages.flight import Setpoint, Telemetry
from skytrack.settings import Settings
from skytrack.settings.flight import ImageGainSettings
from skytrack.world.subject import SubjectEstimate


@dataclass(slots=True)
class Smoothed:
    value: float
    rate: float = 0.0

    def step(self, sample: float, step_s: float, smoothing_s: float) -> None:
        share = step_s / (smoothing_s + step_s)
        change = (sample - self.value) * share
        self.value += change
        self.rate += (change / step_s - self.rate) * share


class ImagePid:
    def __init__(self, gains: ImageGainSettings, speed_mps: float, tilt_rad: float) -> None:
        self._gains, self._tilt = gains, cmath.rect(1, tilt_rad)
        self._yaw, self._roll = Pid(gains.yaw, 0.8), Pid(gains.roll, speed_mps)
        self._climb, self._pitch = Pid(gains.climb, 0.5), Pid(gains.pitch, speed_mps)
        self._errors: list[Smoothed] = []

    def step(
        self, step_s: float, aircraft: Telemetry, subject: SubjectEstimate, distance_m: float
    ) -> Setpoint:
        assert subject.sight
        across_rad, down_rad = subject.sight.off_axis_rad
        samples = across_rad, down_rad, subject.sight_range_m - distance_m
        self._errors = self._errors or [Smoothed(sample) for sample in samples]
        for error, sample in zip(self._errors, samples, strict=True):
            error.step(sample, step_s, self._gains.smoothing_s)
        across, down, far = self._errors
        right_mps = yaw_radps = 0.0
        # A subject that crosses quickly is followed sideways, and a slow one by turning.
        if abs(across.rate) > self._gains.roll_above_radps:
            right_mps = self._roll.step(across_rad, across.rate, step_s)
        else:
            yaw_radps = self._yaw.step(across_rad, across.rate, step_s)
        # Along the camera's axis and down the picture, which a tilted camera mixes.
        ahead_and_down = self._tilt * complex(
            self._pitch.step(far.value, far.rate, step_s),
            self._climb.step(down_rad, down.rate, step_s),
        )
        body = complex(ahead_and_down.real, right_mps)
        velocity = body * cmath.rect(1, to_euler(aircraft.attitude)[2])
        return Setpoint(ned(velocity, ahead_and_down.imag), yaw_rate_radps=yaw_radps)


class ImagePidPlanner:
    """It knows no station but the distance."""

    def __init__(self, settings: Settings, _: Steering, step: ControlStep) -> None:
        assert step.motion
        tilt_rad = math.radians(settings.camera.tilt_deg) if settings.gimbal.kind == "none" else 0.0
        self._loops = ImagePid(settings.image_gains, settings.limits.speed_mps, tilt_rad)
        self._settings, self._placing = settings, Placing(settings, step.aircraft, step.motion)

    def plan(self, step: ControlStep) -> Proposal:
        aircraft, subject, follow = step.aircraft, step.world.subject, step.task.follow
        assert subject and step.motion
        wanted_m, motion = station_height_m(self._settings, follow), subject.trusted(step.motion)
        place = self._placing.step(
            step.step_s, aircraft, step.world.ground, subject, motion, follow.distance_m, wanted_m
        )
        distance_m = math.hypot(place.radius_m, place.height_m)
        desired = self._loops.step(step.step_s, aircraft, subject, distance_m)
        # The loops know nothing of the ground, and the gate would only stop them.
        north, east, sink_mps = desired.velocity_ned_mps
        above_lowest_m = place.band_down_m[1] - aircraft.position_ned_m[2]
        sink_mps = min(sink_mps, self._settings.gains.climb[0] * above_lowest_m)
        return Proposal(replace(desired, velocity_ned_mps=(north, east, sink_mps)), place.causes)

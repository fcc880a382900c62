"""From a station and a place to look at, to a smooth setpoint that keeps the subject in frame."""

import cmath
import math

from skytrack.errors import UserError
from skytrack.geometry import (
    GRAVITY_MPS2,
    along,
    capped,
    clamp,
    horizontal,
    ned,
    to_euler,
    wrap_rad,
)
from skytrack.guidance.laws import LAWS, Approach
from skytrack.guidance.pid import Pid
from skytrack.guidance.stations import Station
from skytrack.messages.flight import Setpoint, Telemetry
from skytrack.settings import Settings
from skytrack.world.subject import Motion

FRAME_MARGIN_RAD = math.radians(2)
LEAST_PUSH_MPS2 = 0.7  # framing may slow a change of speed, but never forbid it
TIGHT_M = 12.0
LEAN_MEMORY_S = 1.5


class Steering:
    def __init__(self, settings: Settings) -> None:
        self.hindrances: tuple[str, ...] = ()  # what kept the last move from being quicker
        self._settings = settings
        if settings.follow.law == "own" and "own" not in LAWS:
            raise UserError("follow.law=own needs skytrack.api.add_law: see docs/api.md")
        self._law = LAWS.get(settings.follow.law, LAWS["pursuit"])
        self._yaw = Pid(settings.gains.yaw, 0.1)
        self._climb = Pid(settings.gains.climb, 0.2)
        self._steady_lean_mps2 = 0j

    def move(
        self,
        step_s: float,
        aircraft: Telemetry,
        station: Station,
        last: Setpoint,
        pitch_room_rad: tuple[float, float] | None = None,
    ) -> Setpoint:
        """Integrates the law's acceleration from the `last` setpoint that passed the gate.

        `pitch_room_rad` is the range of nose-down pitch in which the subject stays in view.
        """
        limits, own = self._settings.limits, horizontal(last.velocity_ned_mps)
        error = station.place_m - horizontal(aircraft.position_ned_m)
        # The estimate's noise grows with range, so a wide station is held more loosely.
        ease = math.sqrt(max(station.radius_m / TIGHT_M, 1.0))
        approach = Approach(
            error / ease, own, station.velocity_mps, station.acceleration_mps2 * ease
        )
        push = self._law(approach, self._settings.gains) / ease
        push = capped(push, limits.acceleration_mps2 * 0.99)
        before = horizontal(last.acceleration_ned_mps2)
        slip = own - horizontal(aircraft.velocity_ned_mps)
        self.hindrances = ("speed",) if abs(own) > 0.95 * limits.speed_mps else ()
        catching_up = slip * aircraft.dynamics.velocity_gain_per_s
        push = self._framed(push, before, catching_up, step_s, aircraft, pitch_room_rad)
        # Eases into the speed limit, which the gate would otherwise enforce with a jolt.
        push = (capped(own + push * 0.4, limits.speed_mps * 0.98) - own) / 0.4
        push = before + capped(push - before, limits.jerk_mps3 * step_s)
        sink_error = station.sink_mps - aircraft.velocity_ned_mps[2]
        sink = self._climb.step(station.down_m - aircraft.position_ned_m[2], sink_error, step_s)
        return Setpoint(ned(own + push * step_s, station.sink_mps + sink), ned(push, 0.0))

    def _framed(
        self,
        push: complex,
        before: complex,
        catching_up: complex,
        step_s: float,
        aircraft: Telemetry,
        room_rad: tuple[float, float] | None,
    ) -> complex:
        roll, pitch, yaw = to_euler(aircraft.attitude)
        forward = cmath.rect(1, yaw)
        lean = forward * GRAVITY_MPS2 * complex(-math.tan(pitch), math.tan(roll))
        # What is left of the lean, once our own pushes are taken out, is drag and wind.
        rest = lean - before - catching_up
        self._steady_lean_mps2 += (rest - self._steady_lean_mps2) * step_s / LEAN_MEMORY_S
        if not room_rad:
            return push
        used = along(self._steady_lean_mps2 + catching_up, forward)
        low, high = (GRAVITY_MPS2 * math.tan(clamp(a, -1.2, 1.2)) - used for a in room_rad)
        ahead = along(push, forward)
        allowed = clamp(ahead, min(low, -LEAST_PUSH_MPS2), max(high, LEAST_PUSH_MPS2))
        if ahead > allowed and high < 2 * LEAST_PUSH_MPS2:
            self.hindrances += ("lean",)  # the steady lean leaves no room for a forward push
        return push + forward * (allowed - ahead)

    def face(self, step_s: float, aircraft: Telemetry, target: Motion) -> float:
        """The yaw rate that points the nose at `target`."""
        offset = horizontal(target.position_ned_m) - horizontal(aircraft.position_ned_m)
        if abs(offset) < 1:
            return 0.0
        relative = horizontal(target.velocity_ned_mps) - horizontal(aircraft.velocity_ned_mps)
        sight_radps = (relative / offset).imag
        # Roll swings a camera that looks down to one side, and yaw can swing it back.
        roll_rad, pitch_rad, yaw_rad = to_euler(aircraft.attitude)
        if self._settings.gimbal.kind == "none":
            below_m = target.position_ned_m[2] - aircraft.position_ned_m[2]
            yaw_rad += math.radians(self._settings.camera.pan_deg)
            drop = math.cos(pitch_rad) * below_m / abs(offset) + math.sin(pitch_rad)
            yaw_rad -= math.tan(roll_rad) * clamp(drop, -1.0, 1.0)
        error_rad = wrap_rad(cmath.phase(offset) - yaw_rad)
        trim = self._yaw.step(error_rad, sight_radps - aircraft.yaw_rate_radps, step_s)
        return (sight_radps + trim) / aircraft.dynamics.yaw_rate_share

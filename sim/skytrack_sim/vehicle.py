"""A multicopter under a velocity controller, fitted to recordings of PX4's SIH quadcopter.

Horizontal vectors are complex numbers: north + east·j.
"""

import cmath
import math
from dataclasses import dataclass

from skytrack.geometry import (
    GRAVITY_MPS2,
    Quaternion,
    Vec3,
    capped,
    clamp,
    from_euler,
    horizontal,
    ned,
    wrap_rad,
)
from skytrack.messages.flight import Setpoint

STEP_S = 0.01

# PX4's default MPC_XY_VEL_*_ACC, MPC_Z_VEL_*_ACC, MPC_Z_VEL_MAX_* and MPC_TILTMAX_AIR.
LEVEL_P, LEVEL_I, LEVEL_D = 1.8, 0.4, 0.2
CLIMB_P, CLIMB_I = 4.0, 2.0
CLIMB_MPS, SINK_MPS = 3.0, 1.5
MAX_PUSH_MPS2 = GRAVITY_MPS2 * math.tan(math.radians(45))
DRAG_PER_S = 0.2  # SIH_KDV in the recordings, on 1 kg

# Least-squares fits to the recorded steps.
TILT_RADPS, TILT_DAMPING = 7.4, 0.73
THRUST_LAG_S = 0.047
YAW_GAIN, YAW_RADPS, YAW_DAMPING = 0.94, 4.55, 0.96


@dataclass
class Multicopter:
    place_m: complex = 0j
    down_m: float = 0.0
    yaw_rad: float = 0.0
    top_speed_mps: float = 12.0  # MPC_XY_VEL_MAX
    velocity_mps: complex = 0j
    sink_mps: float = 0.0
    yaw_rate_radps: float = 0.0
    stuck: bool = False  # in a tree or on a wall
    _push_mps2: complex = 0j  # the level part of the thrust, which sets the tilt
    _push_rate: complex = 0j
    _acceleration: complex = 0j
    _trim: complex = 0j
    _drop_mps2: float = 0.0
    _drop_trim: float = 0.0
    _yaw_acceleration: float = 0.0

    def step(self, setpoint: Setpoint, wind_mps: complex = 0j, ground_down_m: float = 0.0) -> None:
        """Advances by STEP_S."""
        if self.stuck:
            self.velocity_mps, self.sink_mps, self.yaw_rate_radps = 0j, 0.0, 0.0
            return
        self._step_height(setpoint, ground_down_m)
        if self.down_m < ground_down_m:
            self._step_level(setpoint, wind_mps)
            self._step_yaw(setpoint.yaw_rate_radps)
        else:
            self.velocity_mps = 0j

    def _step_level(self, setpoint: Setpoint, wind_mps: complex) -> None:
        wanted = capped(horizontal(setpoint.velocity_ned_mps), self.top_speed_mps)
        error = wanted - self.velocity_mps
        push = horizontal(setpoint.acceleration_ned_mps2) + LEVEL_P * error
        push += self._trim - LEVEL_D * self._acceleration
        self._trim += LEVEL_I * error * STEP_S
        spring = TILT_RADPS**2 * (capped(push, MAX_PUSH_MPS2) - self._push_mps2)
        self._push_rate += (spring - 2 * TILT_DAMPING * TILT_RADPS * self._push_rate) * STEP_S
        self._push_mps2 += self._push_rate * STEP_S
        self._acceleration = self._push_mps2 - DRAG_PER_S * (self.velocity_mps - wind_mps)
        self.velocity_mps += self._acceleration * STEP_S
        self.place_m += self.velocity_mps * STEP_S

    def _step_height(self, setpoint: Setpoint, ground_down_m: float) -> None:
        error = clamp(setpoint.velocity_ned_mps[2], -CLIMB_MPS, SINK_MPS) - self.sink_mps
        drop = setpoint.acceleration_ned_mps2[2] + CLIMB_P * error + self._drop_trim
        self._drop_trim += CLIMB_I * error * STEP_S
        self._drop_mps2 += (drop - self._drop_mps2) * STEP_S / THRUST_LAG_S
        self.sink_mps += (self._drop_mps2 - DRAG_PER_S * self.sink_mps) * STEP_S
        self.down_m += self.sink_mps * STEP_S
        if self.down_m >= ground_down_m:
            self.down_m, self.sink_mps, self._drop_trim = ground_down_m, 0.0, 0.0

    def _step_yaw(self, rate_radps: float) -> None:
        spring = YAW_RADPS**2 * (YAW_GAIN * rate_radps - self.yaw_rate_radps)
        damper = 2 * YAW_DAMPING * YAW_RADPS * self._yaw_acceleration
        self._yaw_acceleration += (spring - damper) * STEP_S
        self.yaw_rate_radps += self._yaw_acceleration * STEP_S
        self.yaw_rad = wrap_rad(self.yaw_rad + self.yaw_rate_radps * STEP_S)

    @property
    def position_ned_m(self) -> Vec3:
        return ned(self.place_m, self.down_m)

    @property
    def euler_rad(self) -> Vec3:
        return (*lean_rad(self._push_mps2, self.yaw_rad), self.yaw_rad)

    @property
    def attitude(self) -> Quaternion:
        return from_euler(*self.euler_rad)


def lean_rad(push_mps2: complex, yaw_rad: float) -> tuple[float, float]:
    """The roll and pitch at which a multicopter's thrust has this level part."""
    body = push_mps2 * cmath.rect(1, -yaw_rad)
    pitch = -math.atan2(body.real, GRAVITY_MPS2)
    return math.atan2(body.imag * math.cos(pitch), GRAVITY_MPS2), pitch

"""An interacting-multiple-model filter of position, velocity and acceleration in the world.

Two more states learn the camera's errors of timing and of focal length. Either makes the aircraft's
own tilt look like motion of the subject, and answering that motion tilts the aircraft again.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.linalg import block_diag

from skytrack.geometry import Array

# The models: cruising, a steady turn or change of speed, and a jolt such as a dead stop.
ACCELERATION_NOISE = np.array((0.01, 0.02, 2.0))  # white, in m²/s³
JERK_NOISE = np.array((0.0, 0.5, 3.0))  # white, in m²/s⁵
ACCELERATION_LIFE_S = np.array((0.2, 3.0, 0.4))
SWITCHES_PER_S = np.array(
    ((0.0, 0.2, 0.1), (0.3, 0.0, 0.15), (1.0, 1.5, 0.0))
)  # from row to column
FIRST_SPEED_SIGMA_MPS = 3.0
CAMERA_SIGMAS = np.array((0.03, 0.03))  # at first: of timing in seconds, of focal length as a share
CAMERA_NOISE = np.diag((2e-6, 2e-7))  # a second
SIZE = 11
OUTLIER = 40.0  # a squared Mahalanobis distance, under the most forgiving model


@lru_cache(maxsize=512)
def _dynamics(step_s: float, agility: float, vertical: float) -> tuple[Array, Array, Array]:
    """Each model's transition and noise, and the chances of switching between models."""
    t = step_s
    white_acceleration = np.array(((t**3 / 3, t**2 / 2, 0), (t**2 / 2, t, 0), (0, 0, 0)))
    white_jerk = np.array(
        ((t**5 / 20, t**4 / 8, t**3 / 6), (t**4 / 8, t**3 / 3, t**2 / 2), (t**3 / 6, t**2 / 2, t))
    )
    axes = agility * np.diag((1.0, 1.0, vertical))
    transitions, noises = [], []
    for acceleration, jerk, life_s in zip(
        ACCELERATION_NOISE, JERK_NOISE, ACCELERATION_LIFE_S, strict=True
    ):
        kept = math.exp(-t / life_s)
        gained = life_s * (1 - kept)
        one_axis = ((1, t, life_s * (t - gained)), (0, 1, gained), (0, 0, kept))
        transitions.append(block_diag(np.kron(one_axis, np.eye(3)), np.eye(2)))
        motion = np.kron(acceleration * white_acceleration + jerk * white_jerk, axes)
        noises.append(block_diag(motion, CAMERA_NOISE * t))
    switches = SWITCHES_PER_S * min(t, 0.3)
    return np.array(transitions), np.array(noises), switches + np.diag(1 - switches.sum(axis=1))


class Imm:
    """Stands at the time of its last measurement, which is an exposure and so lies in the past."""

    def __init__(
        self, time_s: float, position: Array, noise: Array, agility: float, vertical: float
    ) -> None:
        self.time_s = time_s
        self._shape = agility, vertical
        self.state: Array = np.concatenate((position, np.zeros(SIZE - 3)))
        motion = np.kron((0.0, FIRST_SPEED_SIGMA_MPS**2, 1.0), (1.0, 1.0, vertical))
        spread = np.diag((*motion, *CAMERA_SIGMAS**2))
        spread[:3, :3] = noise
        self._states = np.tile(self.state, (3, 1))
        self._spreads = np.tile(spread, (3, 1, 1))
        self._chances = np.array((0.5, 0.3, 0.2))

    def position_at(self, time_s: float) -> Array:
        return self.state[:3] + self.state[3:6] * (time_s - self.time_s)

    def doubt_position(self, sigma_m: float) -> None:
        """For when the frame has moved under the estimate."""
        self._spreads[:, :3, :3] += sigma_m**2 * np.eye(3)

    def doubt_range(self, ray: Array, sigma_m: float) -> None:
        """It may be this far out along the ray, and moving at as much a second."""
        self._spreads[:, :6, :6] += np.kron(np.eye(2), np.outer(ray, ray)) * sigma_m**2

    def scale_about(self, origin: Array, factor: float) -> None:
        """Applies a change of the subject's assumed size, which is no motion of the subject."""
        self._states[:, :3] = origin + (self._states[:, :3] - origin) * factor
        self.state = self._chances @ self._states

    def sigma_m(self, direction: Array) -> float:
        return math.sqrt(self._chances @ (self._spreads[:, :3, :3] @ direction @ direction))

    def speed_sigma_mps(self, direction: Array) -> float:
        return math.sqrt(self._chances @ (self._spreads[:, 3:6, 3:6] @ direction @ direction))

    def set_vertical_agility(self, share: float) -> None:
        self._shape = self._shape[0], share

    def update(self, time_s: float, position: Array, noise: Array, camera_effects: Array) -> bool:
        """Returns False, and changes nothing, for a measurement that no model can explain.

        `camera_effects` is 3×2: how far each of the camera's errors would move this measurement.
        """
        transitions, noises, switches = _dynamics(round(time_s - self.time_s, 3), *self._shape)
        priors = self._chances @ switches
        mixing = (switches * self._chances[:, None] / priors).T
        states = mixing @ self._states
        apart = self._states[None] - states[:, None]
        spreads = (mixing @ self._spreads.reshape(3, -1)).reshape(3, SIZE, SIZE)
        spreads += (apart * mixing[:, :, None]).transpose(0, 2, 1) @ apart
        states = (transitions @ states[:, :, None])[:, :, 0]
        spreads = transitions @ spreads @ transitions.transpose(0, 2, 1) + noises

        seen = np.eye(3, SIZE)
        seen[:, -2:] = camera_effects
        surprises = (position - states @ seen.T)[:, :, None]
        shared = seen @ spreads
        expected = shared @ seen.T + noise
        inverses = np.linalg.inv(expected)
        distances = (surprises.transpose(0, 2, 1) @ inverses @ surprises)[:, 0, 0]
        if not distances.min() < OUTLIER:
            return False
        gains = shared.transpose(0, 2, 1) @ inverses
        self._states = states + (gains @ surprises)[:, :, 0]
        spreads -= gains @ shared
        self._spreads = (spreads + spreads.transpose(0, 2, 1)) / 2
        chances = priors * np.exp(-distances / 2) / np.sqrt(np.linalg.det(expected))
        self._chances = chances / chances.sum()
        self.state, self.time_s = self._chances @ self._states, time_s
        return True

"""The camera's delay, mounting and field of view, from a flight round a subject that stands still.

With the right delay and angles, the rays through the subject's box all meet in one point.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation, Slerp

from skytrack.errors import UserError
from skytrack.geometry import Array, Box
from skytrack.io.recorder import Step
from skytrack.settings.camera import CameraSettings

SHORTEST_S = 10.0
MOST_SIGHTINGS = 1500
LONGEST_SHIFT_S = 0.6
NOISE_RAD = math.radians(0.3)
WORST_MISS_DEG = 1.5
BLOCKS = 8
# Each setting, how far off it is expected to be, and the doubt above which it is not reported.
UNKNOWNS = {
    "delay_s": (0.2, 0.015),
    "roll_deg": (10.0, 1.0),
    "tilt_deg": (10.0, 1.0),
    "pan_deg": (10.0, 1.0),
    "hfov_deg": (5.0, 1.0),
}
SPREADS = np.array([spread for spread, _ in UNKNOWNS.values()])
# The solver's vector holds those, and then the subject's place.
CAMERA, SUBJECT = np.s_[:-3], np.s_[-3:]


@dataclass(frozen=True)
class FittedValue:
    value: float
    sigma: float
    found: bool  # the flight tells it well enough to be used


@dataclass(frozen=True)
class MountFit:
    estimates: dict[str, FittedValue]  # by the camera's setting
    miss_before_deg: float  # RMS angle between each ray and the subject
    miss_deg: float


class _Flight:
    """The aircraft's path, and the longest run of sightings of one subject."""

    def __init__(self, steps: Iterable[Step], camera: CameraSettings) -> None:
        poses: dict[float, tuple[float, ...]] = {}
        runs: dict[tuple[int, int], list[tuple[float, ...]]] = {}
        for step in steps:
            scene, telemetry = step.inputs.scene, step.inputs.telemetry
            if not (scene and scene.pose and telemetry and telemetry.position_valid):
                continue
            poses[scene.exposed_at_s] = (*scene.pose.position_ned_m, *scene.pose.rotation)
            lock, inner = scene.lock, Box(2, 2, scene.size[0] - 4, scene.size[1] - 4)
            # The centre of a box that the frame's edge cuts is not the subject's.
            whole = lock and lock.box.intersection(inner).area > 0.999 * lock.box.area
            if lock and whole and lock.source != "kalman":
                ray = scene.pose.lens.rays([lock.box.centre])[0]
                run = runs.setdefault((scene.subject_id, telemetry.frame_resets), [])
                run.append((scene.exposed_at_s, *ray))
        sightings = np.array(max(runs.values(), key=len, default=[(0.0,) * 4]))
        if len(sightings) < 50 or np.ptp(sightings[:, 0]) < SHORTEST_S:
            raise UserError(f"the log must hold {SHORTEST_S:.0f} s or more of one selected subject")
        sightings = sightings[:: math.ceil(len(sightings) / MOST_SIGHTINGS)]
        self.times_s, self._rays = sightings[:, 0], sightings[:, 1:]
        self._pose_times_s = np.array(sorted(poses))
        table = np.array([poses[time_s] for time_s in self._pose_times_s])
        mount = Rotation.from_quat(camera.mount, scalar_first=True)
        bodies = Rotation.from_quat(table[:, 3:], scalar_first=True) * mount.inv()
        self._positions_m, self._bodies = table[:, :3], Slerp(self._pose_times_s, bodies)
        self.given = np.array([getattr(camera, name) for name in UNKNOWNS])

    def rays_ned(self, values: Array) -> tuple[Array, Array]:
        """Where each ray starts and points, if the UNKNOWNS had these values."""
        delay_s, roll_deg, tilt_deg, pan_deg, hfov_deg = values
        known_s = self._pose_times_s
        times_s = np.clip(self.times_s + self.given[0] - delay_s, known_s[0], known_s[-1])
        mount = Rotation.from_euler("ZYX", (pan_deg, -tilt_deg, roll_deg), degrees=True)
        starts_m = np.column_stack([np.interp(times_s, known_s, a) for a in self._positions_m.T])
        wider = math.tan(math.radians(hfov_deg) / 2) / math.tan(math.radians(self.given[-1]) / 2)
        rays = self._rays * (1, wider, wider)
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        return starts_m, self._bodies(times_s).apply(mount.apply(rays))

    def misses_rad(self, values: Array, subject_ned_m: Array) -> Array:
        starts_m, rays = self.rays_ned(values)
        towards = subject_ned_m - starts_m
        return np.asarray(towards / np.linalg.norm(towards, axis=1, keepdims=True) - rays)

    def meeting_point(self, values: Array) -> Array:
        """A first guess. Rays from one spot meet only there, so it leans to 15 m along them."""
        starts_m, rays = self.rays_ned(values)
        across = np.eye(3) - 0.99 * rays[:, :, None] * rays[:, None, :]
        ahead_m = (starts_m + 15 * rays)[:, :, None]
        return np.asarray(np.linalg.solve(across.sum(0), (across @ ahead_m).sum(0))[:, 0])


def calibrate_mounting(steps: Iterable[Step], camera: CameraSettings) -> MountFit:
    flight = _Flight(steps, camera)

    def solve(start: Array, used: Array) -> Array:
        def residuals(x: Array) -> Array:
            misses = flight.misses_rad(x[CAMERA], x[SUBJECT]) * used[:, None] / NOISE_RAD
            return np.concatenate([misses.ravel(), (x[CAMERA] - flight.given) / SPREADS])

        scales = [*SPREADS, 10, 10, 10]
        return np.asarray(least_squares(residuals, start, loss="soft_l1", x_scale=scales).x)

    def miss_deg(values: Array, subject_ned_m: Array) -> float:
        squares = (flight.misses_rad(values, subject_ned_m) ** 2).sum(axis=1)
        return math.degrees(math.sqrt(squares.mean()))

    first_point = flight.meeting_point(flight.given)
    blocks = np.arange(len(flight.times_s)) * BLOCKS // len(flight.times_s)
    best = solve(np.concatenate([flight.given, first_point]), np.ones(len(blocks)))
    miss = miss_deg(best[CAMERA], best[SUBJECT])
    if miss > WORST_MISS_DEG or abs(best[0] - flight.given[0]) > LONGEST_SHIFT_S:
        raise UserError(
            f"the sightings miss any one point by {miss:.1f}°; the subject must stand still, "
            "and camera.hfov_deg or camera.calibration must be right"
        )
    # Errors of neighbouring frames go together, so whole stretches are left out in turn.
    partial = np.array([solve(best, (blocks != block) * 1.0)[CAMERA] for block in range(BLOCKS)])
    sigmas = np.hypot(partial.std(axis=0) * math.sqrt(BLOCKS - 1), _formal_sigmas(flight, best))
    estimates = {
        name: FittedValue(float(value), float(sigma), bool(sigma < most))
        for (name, (_, most)), value, sigma in zip(
            UNKNOWNS.items(), best[CAMERA], sigmas, strict=True
        )
    }
    if camera.calibration:
        del estimates["hfov_deg"]
    return MountFit(estimates, miss_deg(flight.given, first_point), miss)


def _formal_sigmas(flight: _Flight, best: Array) -> Array:
    """Large for what the manoeuvres could not show. One sighting a second counts as independent."""
    weight = math.sqrt(np.ptp(flight.times_s) / len(flight.times_s)) / NOISE_RAD
    scales = np.array([*SPREADS, 100, 100, 100])
    moved = [best + step for step in np.diag(scales * 1e-4)]
    base = flight.misses_rad(best[CAMERA], best[SUBJECT])
    slopes = (
        np.array([(flight.misses_rad(x[CAMERA], x[SUBJECT]) - base).ravel() for x in moved]) * 1e4
    )
    information = weight**2 * slopes @ slopes.T + np.eye(len(scales))
    return np.asarray(np.sqrt(np.diag(np.linalg.inv(information))[CAMERA]) * SPREADS)

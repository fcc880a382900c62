"""Whether something that looks like a drone really flies, near enough to be followed.

A detector takes a fence post for a drone, and a far airliner for a near one. So before a drone is
picked up unasked, it must have moved as only a near thing can, or parallax must have placed it.
"""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from skytrack.geometry import Array, Box, Image, Pose, clamp, horizontal, norm, vec3
from skytrack.messages.vision import Frame
from skytrack.subjects import KINDS
from skytrack.vision.crops import crop
from skytrack.world.ground import STEEPEST

WINDOW_S, LEAST_S, LEAST_SAMPLES = 3.5, 1.0, 6
STEADY_RAD = math.radians(6)  # a camera that turns farther adds the errors of lens and timing
FARTHEST_M = 80.0
BEARING_SIGMA_RAD = 0.004
SIZE_SLACK = 1.6  # a detector's box round a small aircraft is loose
# In ranges. An airliner at 100 m/s is this quick only within 800 m, where it looks like one.
LEAST_RATE_PER_S, LEAST_MOVE = 0.12, 0.2
LOOMING_TRUST = 0.7  # a box's size is noisier than its place
NEAREST_M = 2.0
ALOFT_M = 3.0  # above the local frame's origin, which is where the autopilot was switched on
PATCH_PX, TEXTURE, ATTACHED = 16, 3.0, 0.6


@dataclass(frozen=True, slots=True)
class BearingSample:
    time_s: float
    pose: Pose
    ray_ned: Array
    width_rad: float
    beneath: Array


class FlightCheck:
    """For one track."""

    def __init__(self) -> None:
        self._shown_s = -math.inf
        self._samples: deque[BearingSample] = deque()

    def see(self, box: Box, frame: Frame, pose: Pose) -> bool:
        """Takes in one detection. Returns whether the track has lately been shown to fly."""
        if self._shows_flight(box, frame, pose):
            self._shown_s = frame.exposed_at_s
        return frame.exposed_at_s - self._shown_s < WINDOW_S

    def _shows_flight(self, box: Box, frame: Frame, pose: Pose) -> bool:
        samples, (x, y) = self._samples, box.centre
        left, ray, right = pose.rays_ned(((box.x, y), (x, y), (box.x + box.w, y)))
        new = BearingSample(
            frame.exposed_at_s, pose, ray, norm(right - left), _beneath(frame.image, box)
        )
        samples.append(new)
        while new.time_s - samples[0].time_s > WINDOW_S or _turned(samples[0].pose, pose):
            samples.popleft()
        brief = len(samples) < LEAST_SAMPLES or new.time_s - samples[0].time_s < LEAST_S
        if brief or _is_attached(samples[0].beneath, new.beneath):
            return False
        times_s = np.array([each.time_s - new.time_s for each in samples])
        rays = np.array([each.ray_ned for each in samples])
        own_m = np.array([each.pose.position_ned_m for each in samples])
        widths_rad = np.array([each.width_rad for each in samples])
        width_rad, drone = float(np.median(widths_rad)), KINDS["drone"]
        moves = _moves(times_s, rays, own_m, widths_rad / width_rad)
        if range_m := _parallax_range_m(times_s, rays, own_m):
            size_m, there = range_m * width_rad, vec3(pose.position_ned_m + ray * range_m)
            fits = drone.smallest_m / SIZE_SLACK < size_m < drone.largest_m * SIZE_SLACK
            # What keeps still far below us may lie on a rise in the ground.
            low = not moves and there[2] - pose.position_ned_m[2] > ALOFT_M
            return fits and -there[2] > ALOFT_M + low * STEEPEST * abs(horizontal(there))
        # It is off the ground even if it is as large, and so as far, as a drone can be.
        drop_m = max(drone.largest_m / width_rad * float(ray[2]), 0.0)
        return moves and pose.position_ned_m[2] + drop_m < -ALOFT_M


def _turned(before: Pose, now: Pose) -> bool:
    return float(np.trace(before.matrix.T @ now.matrix) - 1) / 2 < math.cos(STEADY_RAD)


def _trend(times_s: Array, values: Array) -> tuple[Array, Array]:
    """The steady rate of N×3 values, and what is left of them without it."""
    rate, start = np.polyfit(times_s, values, 1)
    return rate, values - start - times_s[:, None] * rate


def _parallax_range_m(times_s: Array, rays: Array, own_m: Array) -> float | None:
    """From the part of our motion that is not steady, which its own cannot be mistaken for."""
    across_m = own_m - np.outer(own_m @ rays[-1], rays[-1])
    swerves_m, swings = _trend(times_s, across_m)[1].ravel(), _trend(times_s, rays)[1].ravel()
    baseline_m = max(norm(swerves_m), 1e-6)
    nearness = -float(swerves_m @ swings) / baseline_m**2
    scatter_rad = norm(swings + nearness * swerves_m) / math.sqrt(len(times_s))
    sigma = max(scatter_rad, BEARING_SIGMA_RAD) / baseline_m
    return 1 / nearness if nearness - 3 * sigma > 1 / FARTHEST_M else None


def _moves(times_s: Array, rays: Array, own_m: Array, sizes: Array) -> bool:
    """Whether it has moved in a way that no fixed thing, at any range, would seem to."""
    rate, scatter = _trend(times_s, rays * sizes[:, None] ** -LOOMING_TRUST)
    own_mps, _ = _trend(times_s, own_m)
    nearness = -float(rate @ own_mps) / max(float(own_mps @ own_mps), 1e-9)
    unexplained = norm(rate + own_mps * clamp(nearness, 0.0, 1 / NEAREST_M))
    least_move = LEAST_MOVE + 2 * norm(scatter.std(axis=0))
    return unexplained > LEAST_RATE_PER_S and unexplained * -float(times_s[0]) > least_move


def _beneath(image: Image, box: Box) -> Array:
    """What lies under the box, less the level bands of sky and horizon."""
    region = Box(box.x - box.w / 4, box.y + 1.2 * box.h, 1.5 * box.w, box.w)
    patch = cv2.cvtColor(crop(image, region, (PATCH_PX, PATCH_PX)), cv2.COLOR_BGR2GRAY)
    return np.asarray(patch - patch.mean(axis=1, keepdims=True))


def _is_attached(before: Array, now: Array) -> bool:
    """A pole or a treetop goes wherever the box does. A background slides past it."""
    textured = min(before.std(), now.std()) > TEXTURE
    return bool(textured and (before * now).mean() > ATTACHED * before.std() * now.std())

"""How large the subject is. Every way of measuring range is fused here, as evidence of size.

A rangefinder or a stereo pair sees the subject only now and then, and the ground's error stays the
same from frame to frame. So each teaches the size, and the size gives a range in every frame.
"""

import math
from collections import deque
from typing import NamedTuple

from skytrack.geometry import clamp
from skytrack.subjects import Kind
from skytrack.world.ground import STEEPEST

LENS_DOUBT = 0.93  # the share of a range that remains with a field of view that is 4° off
OUTLINE_DOUBT = 0.93  # the same for a box that changes with gait and heading
GROUND_SIGMA_M = 0.3
SLOPE_SIGMA = 0.06
ANGLE_SIGMA_RAD = math.radians(1.5)
DENYING_SIGMAS = 1.5  # the ground overrules a size that is too large by this much
RANGED_SIGMA = 0.025
RANGED_SAMPLES = 15
RANGED_TOLERANCE = 0.08
SETTLE_S = 2.0
STEADY_S = 0.6  # of views of the ground, before their mean counts
# A tracker's box that nothing checks shrinks or grows: by a share a second, and to this at worst.
DRIFT_PER_S, DRIFTED_SHARE = 0.03, 0.65
AGREEMENT = 0.1  # level ground checks a box if it gives the same size to within this


class Footing(NamedTuple):
    """Where a ground subject's feet are, from a place at which the ground's height is known."""

    height_m: float  # of the camera, above that place
    own_m: complex  # the camera's level offset from it
    drop: float  # how far the feet are below the camera, in the subject's sizes
    reach: complex  # their level offset from the camera, in the same


class SizeEstimate:
    """`likely_m` for steering, and `least_share` for keeping clear."""

    def __init__(self, kind: Kind, stated_m: float | None, tolerance: float) -> None:
        self._class_sigma = math.log(kind.largest_m / kind.smallest_m) / 4
        self._bounds_m, sigma = (kind.smallest_m, kind.largest_m), self._class_sigma
        if stated_m:
            self._bounds_m = stated_m * (1 - tolerance), stated_m * (1 + tolerance)
            sigma = tolerance / 3
        self.likely_m = stated_m or kind.size_m
        self._plausible_m = min(kind.smallest_m, self.likely_m / 2), self._bounds_m[1] * 1.1
        self._evidence = {"stated": (math.log(self.likely_m), sigma)}  # log size, and its sigma
        self._ranged_m: deque[float] = deque(maxlen=4 * RANGED_SAMPLES)
        self._least_m = self._bounds_m[0] * LENS_DOUBT
        self._unchecked_s = self._viewed_s = 0.0
        # Recent means of the size on level ground, and on ground that rises as steeply as any.
        self._on_level_m = self._on_rise_m = self._proven_m = 0.0

    @property
    def least_share(self) -> float:
        """The shortest plausible range, as a share of the likely one."""
        drifted = max(LENS_DOUBT - DRIFT_PER_S * self._unchecked_s, DRIFTED_SHARE)
        return min(max(self._least_m, self._proven_m) / self.likely_m, drifted)

    @property
    def sigma(self) -> float:
        return math.pow(sum(sigma**-2 for _, sigma in self._evidence.values()), -0.5)

    def box_checked(self) -> None:
        """The box agrees with something that owes nothing to the boxes before it."""
        self._unchecked_s = 0.0

    def see_ranged(self, size_m: float) -> None:
        """The size that a measured range implies."""
        if not self._plausible_m[0] <= size_m <= self._plausible_m[1]:
            return
        self.box_checked()
        self._ranged_m.append(size_m)
        if len(self._ranged_m) >= RANGED_SAMPLES:
            # A beam that slips past the subject reads long, so trust the short readings.
            short_m = sorted(self._ranged_m)[len(self._ranged_m) // 4]
            self._evidence["ranged"] = math.log(short_m), RANGED_SIGMA
            self._least_m = short_m * (1 - RANGED_TOLERANCE)

    def see_ground(self, footing: Footing, step_s: float) -> None:
        height_m, own_m, drop, reach = footing
        if height_m < 1 or drop < 0.1 * abs(reach):
            return
        self._viewed_s += step_s
        recent = min(step_s / min(self._viewed_s, SETTLE_S / 2), 1.0)
        steepest_drop = drop + (STEEPEST + ANGLE_SIGMA_RAD) * abs(reach)
        on_rise_m = (height_m - STEEPEST * abs(own_m)) / steepest_drop
        self._on_rise_m += (on_rise_m - self._on_rise_m) * recent
        self._on_level_m += (height_m / drop - self._on_level_m) * recent
        if abs(math.log(self._on_level_m / self.likely_m)) < AGREEMENT:
            self.box_checked()

        ground = math.hypot(GROUND_SIGMA_M, SLOPE_SIGMA * abs(own_m + reach * self.likely_m))
        sigma = math.hypot(ground / height_m, ANGLE_SIGMA_RAD * abs(reach) / drop)
        seen = math.log(height_m / drop)
        before, best = self._evidence.get("ground", (seen, sigma))
        # Errors of ground and mounting do not average out, so only a better view counts for more.
        share = min(step_s / min(self._viewed_s, SETTLE_S) * (best / sigma) ** 6, 1.0)
        self._evidence["ground"] = before + (seen - before) * share, min(best, sigma)
        if self._viewed_s > STEADY_S and "ranged" not in self._evidence:
            self._bound_by_ground()

    def _bound_by_ground(self) -> None:
        # Any smaller, and it would stand above the highest that the ground can be.
        self._proven_m = max(self._proven_m, self._on_rise_m * OUTLINE_DOUBT)
        seen, sigma = self._evidence["ground"]
        if math.exp(seen + DENYING_SIGMAS * sigma) < self._bounds_m[0]:
            # A child, or a box that holds only a part: what was stated is not of this subject.
            self._bounds_m = math.exp(seen - DENYING_SIGMAS * sigma), self._bounds_m[1]
            self._evidence["stated"] = self._evidence["stated"][0], 2 * self._class_sigma
            self._least_m = self._bounds_m[0] * OUTLINE_DOUBT

    def settle(self, step_s: float) -> None:
        """Moves gently to what the evidence says, since a change of size looks like motion."""
        self._unchecked_s += step_s
        weighted = sum(value / sigma**2 for value, sigma in self._evidence.values())
        target_m = math.exp(weighted * self.sigma**2)
        if "ranged" not in self._evidence:
            target_m = clamp(target_m, *self._bounds_m)
        self.likely_m += (target_m - self.likely_m) * min(step_s / SETTLE_S, 1.0)

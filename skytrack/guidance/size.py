"""How large the subject is. Every way of measuring range is fused here, as evidence of size.

A rangefinder or a stereo pair sees the subject only now and then, and the ground's error stays the
same from frame to frame. So each teaches the size, and the size gives a range in every frame.
"""

import math
from collections import deque

from skytrack.subjects import Kind

LENS_DOUBT = 0.93  # the share of a range that remains with a field of view that is 4° off
GROUND_SIGMA_M = 0.3
SLOPE_SIGMA = 0.06
ANGLE_SIGMA_RAD = math.radians(1.5)
RANGED_SIGMA = 0.025
RANGED_SAMPLES = 15
RANGED_TOLERANCE = 0.08
SETTLE_S = 2.0
# A tracker's box that nothing checks shrinks or grows: by a share a second, and to this at worst.
DRIFT_PER_S, DRIFTED_SHARE = 0.03, 0.65


class Size:
    """`likely_m` for steering, and `least_m` for keeping clear."""

    def __init__(self, kind: Kind, stated_m: float | None, tolerance: float) -> None:
        if stated_m:
            self._bounds_m = stated_m * (1 - tolerance), stated_m * (1 + tolerance)
            sigma = tolerance / 3
        else:
            self._bounds_m = kind.smallest_m, kind.largest_m
            sigma = math.log(kind.largest_m / kind.smallest_m) / 4
        self.likely_m = stated_m or kind.size_m
        self._plausible_m = min(kind.smallest_m, self.likely_m / 2), self._bounds_m[1] * 1.1
        self._evidence = {"stated": (math.log(self.likely_m), sigma)}  # log size, and its sigma
        self._ranged_m: deque[float] = deque(maxlen=4 * RANGED_SAMPLES)
        self._least_m = self._bounds_m[0] * LENS_DOUBT
        self._unchecked_s = 0.0

    @property
    def least_share(self) -> float:
        """The shortest plausible range, as a share of the likely one."""
        drifted = max(LENS_DOUBT - DRIFT_PER_S * self._unchecked_s, DRIFTED_SHARE)
        return min(self._least_m / self.likely_m, drifted)

    @property
    def sigma(self) -> float:
        return math.pow(sum(sigma**-2 for _, sigma in self._evidence.values()), -0.5)

    def box_checked(self) -> None:
        """The box has come from the detector, and owes nothing to the boxes before it."""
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

    def see_ground(
        self, height_m: float, drop: float, reach: float, from_known_m: float, step_s: float
    ) -> None:
        """A subject that stands on level ground `height_m` below.

        Its feet are `drop` sizes below us and `reach` sizes away, and `from_known_m` from the place
        where the ground's height is known.
        """
        if height_m < 1 or drop < 0.1 * reach:
            return
        ground = math.hypot(GROUND_SIGMA_M, SLOPE_SIGMA * from_known_m) / height_m
        seen, sigma = math.log(height_m / drop), math.hypot(ground, ANGLE_SIGMA_RAD * reach / drop)
        before, best = self._evidence.get("ground", (seen, sigma))
        # Errors of ground and mounting do not average out, so only a better view counts for more.
        share = min(step_s / SETTLE_S * (best / sigma) ** 6, 1.0)
        self._evidence["ground"] = before + (seen - before) * share, min(best, sigma)

    def settle(self, step_s: float) -> None:
        """Moves gently to what the evidence says, since a change of size looks like motion."""
        self._unchecked_s += step_s
        weighted = sum(value / sigma**2 for value, sigma in self._evidence.values())
        target_m = math.exp(weighted * self.sigma**2)
        if "ranged" not in self._evidence:
            target_m = min(max(target_m, self._bounds_m[0]), self._bounds_m[1])
        self.likely_m += (target_m - self.likely_m) * min(step_s / SETTLE_S, 1.0)

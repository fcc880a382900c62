"""How high a subject that flies is above the ground, which its picture does not show."""

from skytrack.geometry import Vec3, clamp, horizontal
from skytrack.world.ground import STEEPEST, Ground

# Where less is sure, the ground under a new subject is taken to lie this far below it and us. That
# is the most caution with which the aircraft can keep its height.
LEAST_M = 8.5
# A pilot climbs later than a hill does. So past a first few metres, each metre climbed is taken
# to lose this much of the clearance.
BOBBING_M, LOST_PER_M = 3.5, 2.0
# A descent may be towards the ground. So the first few metres of one do not lower it.
SINKING_M = 3.0


class HeightAloft:
    def __init__(
        self, position_ned_m: Vec3, own_down_m: float, ground: Ground, first: bool
    ) -> None:
        """The pilot chose our height under the `first` subject. A later one gets no allowance."""
        down_m = position_ned_m[2]
        above_us_m, self._bobbing_m = (own_down_m - down_m, BOBBING_M) if first else (0.0, 0.0)
        sure_m = ground.highest_down_m(horizontal(position_ned_m)) - down_m
        self._clearance_m = max(sure_m, LEAST_M + max(above_us_m, 0.0))
        self._lowest_down_m = down_m  # since the clearance last changed
        self._kept_down_m = down_m  # its height, but for the last SINKING_M of a descent

    def see(self, position_ned_m: Vec3, home_ned_m: Vec3) -> None:
        """It keeps the clearance that it began with, or any more that it has surely had."""
        down_m = position_ned_m[2]
        height_m = home_ned_m[2] - down_m
        sure_m = height_m - STEEPEST * abs(horizontal(position_ned_m) - horizontal(home_ned_m))
        if sure_m > self._clearance_m:
            self._clearance_m, self._lowest_down_m = sure_m, down_m
        self._clearance_m = max(min(self._clearance_m, height_m), 0.0)
        self._lowest_down_m = max(self._lowest_down_m, down_m)
        self._kept_down_m = clamp(self._kept_down_m, down_m - SINKING_M, down_m)

    def ground_ned_m(self, position_ned_m: Vec3, range_sigma_m: float) -> Vec3:
        """If the range is wrong, the ground that it flies over is somewhere else."""
        (north, east, _), down = position_ned_m, self._kept_down_m
        lost_m = LOST_PER_M * max(self._lowest_down_m - down - self._bobbing_m, 0.0)
        clearance_m = max(self._clearance_m - lost_m, min(self._clearance_m, LEAST_M))
        return north, east, down + clearance_m - STEEPEST * range_sigma_m

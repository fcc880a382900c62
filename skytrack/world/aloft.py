"""How high a subject that flies is above the ground, which its picture does not show."""

from skytrack.geometry import Vec3, horizontal
from skytrack.world.ground import STEEPEST, Ground

NEAR_HOME_M = 30.0  # where one is first seen this near, the ground is taken as level with home
LEAST_M = 8.5  # elsewhere it is at least this high, which lets the aircraft fly level with it
# A pilot climbs later than a hill does. So past a first few metres, each metre climbed is taken
# to lose this much of the clearance.
BOBBING_M, LOST_PER_M = 3.5, 2.0


class HeightAloft:
    def __init__(self, position_ned_m: Vec3, home_ned_m: Vec3, ground: Ground) -> None:
        place_m, down_m = horizontal(position_ned_m), position_ned_m[2]
        self._lowest_down_m = down_m  # since the clearance last changed
        self._clearance_m = home_ned_m[2] - down_m
        if abs(place_m - horizontal(home_ned_m)) > NEAR_HOME_M:
            self._clearance_m = max(ground.highest_down_m(place_m) - down_m, LEAST_M)

    def see(self, position_ned_m: Vec3, home_ned_m: Vec3) -> None:
        """It keeps the clearance that it began with, or any more that it has surely had."""
        down_m = position_ned_m[2]
        height_m = home_ned_m[2] - down_m
        sure_m = height_m - STEEPEST * abs(horizontal(position_ned_m) - horizontal(home_ned_m))
        if sure_m > self._clearance_m:
            self._clearance_m, self._lowest_down_m = sure_m, down_m
        self._clearance_m = max(min(self._clearance_m, height_m), 0.0)
        self._lowest_down_m = max(self._lowest_down_m, down_m)

    def ground_ned_m(self, position_ned_m: Vec3) -> Vec3:
        north, east, down = position_ned_m
        lost_m = LOST_PER_M * max(self._lowest_down_m - down - BOBBING_M, 0.0)
        return north, east, down + max(self._clearance_m - lost_m, min(self._clearance_m, LEAST_M))

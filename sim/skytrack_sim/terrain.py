"""The ground's true height. Places are north + east·j, and home is at the origin."""

import cmath
import math
from random import Random

import numpy as np
from scipy.spatial import KDTree

from skytrack.geometry import Array, along
from skytrack_sim.scenario import Scenario

# Hills are a long wave and a short one: each one's length, and its share of the steepest slope.
WAVES = ((120.0, 240.0), 0.8), ((50.0, 90.0), 0.2)
SPACING_M, NEIGHBOURS = 1.0, 12  # of the points of a path that set the height near them


class Terrain:
    """A plane that rises to the north, with rolling hills on it."""

    def __init__(self, scenario: Scenario, random: Random) -> None:
        self._slope = math.tan(math.radians(scenario.slope_deg))
        self._waves: list[tuple[float, complex, float]] = []  # height, radians a metre, phase
        for lengths_m, share in WAVES if scenario.hills_deg else ():
            number = math.tau / random.uniform(*lengths_m)
            height_m = share * math.tan(math.radians(scenario.hills_deg)) / number
            direction, phase = random.uniform(0, math.tau), random.uniform(0, math.tau)
            self._waves.append((height_m, cmath.rect(number, direction), phase))

    def up_m(self, place_m: complex) -> float:
        return self._slope * place_m.real + sum(
            height_m * (math.sin(along(place_m, number) + phase) - math.sin(phase))
            for height_m, number, phase in self._waves
        )

    def rise(self, place_m: complex) -> complex:
        """For each metre north and east, over the ten metres round a place."""
        north, east = (self.up_m(place_m + step) - self.up_m(place_m - step) for step in (5, 5j))
        return complex(north, east) / 10


class PathTerrain(Terrain):
    """Ground that has the heights of a path, from home on, and is level across it."""

    def __init__(self, path_m: Array) -> None:
        """`path_m` has rows of north, east and up."""
        points = np.vstack((np.zeros(3), path_m))
        walked_m = np.append(0, np.hypot(*np.diff(points[:, :2], axis=0).T).cumsum())
        count = NEIGHBOURS + min(int(walked_m[-1] / SPACING_M), 200_000)
        even_m = np.linspace(0, walked_m[-1], count)
        points = np.column_stack([np.interp(even_m, walked_m, axis) for axis in points.T])
        self._tree, self._heights_m = KDTree(points[:, :2]), points[:, 2]
        self._home_m = 0.0
        self._home_m = self.up_m(0j)

    def up_m(self, place_m: complex) -> float:
        distances_m, rows = self._tree.query((place_m.real, place_m.imag), NEIGHBOURS)
        weights = (distances_m**2 + SPACING_M**2 / 4) ** -2
        # Home is at zero, whatever the path does near it.
        at_home_m = self._home_m / (1 + abs(place_m) ** 2)
        return float(weights @ self._heights_m[rows] / weights.sum()) - at_home_m

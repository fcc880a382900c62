"""The highest that the ground can be at each place.

Each sample is a point that is known to lie on or above the ground. Away from it the ground may rise
as steeply as the envelope allows, so each gives a cone, and the ground lies under all of them.
"""

import math
from dataclasses import dataclass

import numpy as np

from skytrack.geometry import Vec3, horizontal

STEEPEST = math.tan(math.radians(15))
SAMPLES, SPACING_M = 300, 1.0  # to forget one is safe: it only raises the bound
HOME = 0  # its row
SETTLING_MPS = 0.4  # how fast the ground under a subject that stands still may seem to sink


@dataclass(slots=True)
class Series:
    """Samples from one source. The newest is rewritten until it has moved on."""

    row: int
    began_m: complex


class Ground:
    def __init__(self, home_ned_m: Vec3) -> None:
        self._places_m = np.full(SAMPLES, horizontal(home_ned_m))
        self._downs_m = np.full(SAMPLES, home_ned_m[2])
        self._home_ned_m, self._count = home_ned_m, 1
        self._series: dict[str, Series] = {}
        self._under_subject: tuple[float, complex, float] | None = None  # time, place, down

    def see_home(self, home_ned_m: Vec3) -> None:
        if home_ned_m != self._home_ned_m:
            self._home_ned_m = home_ned_m
            self._places_m[HOME], self._downs_m[HOME] = horizontal(home_ned_m), home_ned_m[2]

    def see_ranged(self, point_ned_m: Vec3) -> None:
        """A rangefinder's word outranks every sample that would have the ground lower."""
        place_m, down_m = horizontal(point_ned_m), point_ned_m[2]
        self._raise_to(place_m, down_m)
        self._add("ranged", place_m, down_m)

    def see_under_flying(self, time_s: float, point_ned_m: Vec3) -> None:
        """This is only assumed. Where it rises, what was assumed before may have been too low."""
        place_m, home = horizontal(point_ned_m), self._home_ned_m
        if "ranged" not in self._series:
            highest_m = home[2] - STEEPEST * abs(place_m - horizontal(home))
            self._raise_to(place_m, max(point_ned_m[2], highest_m))
        self.see_under_subject(time_s, point_ned_m)

    def see_under_subject(self, time_s: float, point_ned_m: Vec3) -> None:
        """This rests on a box's size. So it never lies below home, nor falls as no ground could."""
        place_m, down_m = horizontal(point_ned_m), min(point_ned_m[2], self._home_ned_m[2])
        if self._under_subject:
            then_s, there_m, was_m = self._under_subject
            fall_m = STEEPEST * abs(place_m - there_m) + SETTLING_MPS * (time_s - then_s)
            down_m = min(down_m, was_m + fall_m)
        self._under_subject = time_s, place_m, down_m
        self._add("subject", place_m, down_m)

    def _raise_to(self, place_m: complex, down_m: float) -> None:
        """Raises each sample by which the ground at a place would be lower than this."""
        lowest_m = down_m + STEEPEST * abs(self._places_m - place_m)
        np.minimum(self._downs_m, lowest_m, out=self._downs_m)

    def _add(self, source: str, place_m: complex, down_m: float) -> None:
        series = self._series.get(source)
        if not series or abs(place_m - series.began_m) > SPACING_M:
            row = 1 + (self._count - 1) % (SAMPLES - 1)
            series = self._series[source] = Series(row, place_m)
            self._count += 1
        self._places_m[series.row], self._downs_m[series.row] = place_m, down_m

    def highest_down_m(self, *places_m: complex) -> float:
        """The highest that it can be at any of these places."""
        apart_m = abs(np.subtract.outer(places_m, self._places_m[: self._count]))
        return float((self._downs_m[: self._count] - STEEPEST * apart_m).max(axis=1).min())

    def run_m(self, start_m: complex, direction: complex, down_m: float) -> float:
        """How far along a level line the ground surely stays below `down_m`."""
        radii_m = (self._downs_m[: self._count] - down_m) / STEEPEST
        offsets_m = (self._places_m[: self._count] - start_m) * direction.conjugate()
        crossed = radii_m > abs(offsets_m.imag)
        middles_m = offsets_m.real[crossed]
        halves_m = np.sqrt(radii_m[crossed] ** 2 - offsets_m.imag[crossed] ** 2)
        order = np.argsort(middles_m - halves_m)
        entries_m = np.append((middles_m - halves_m)[order], math.inf)
        reached_m = np.maximum.accumulate(np.append(0.0, (middles_m + halves_m)[order]))
        return float(reached_m[np.argmax(entries_m > reached_m)])

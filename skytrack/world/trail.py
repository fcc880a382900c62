"""The way that the aircraft came, which is the only space that it knows to be free."""

from collections import deque

from skytrack.geometry import Vec3, horizontal

SPACING_M, LENGTH_M = 0.5, 40.0


class Trail:
    def __init__(self) -> None:
        self._points: deque[Vec3] = deque(maxlen=round(LENGTH_M / SPACING_M))

    def add(self, position_ned_m: Vec3) -> None:
        """To go back along the trail uses it up."""
        points, place_m = self._points, horizontal(position_ned_m)
        if len(points) > 1 and abs(horizontal(points[-2]) - place_m) < abs(
            horizontal(points[-1]) - place_m
        ):
            points.pop()
        elif not points or abs(horizontal(points[-1]) - place_m) > SPACING_M:
            points.append(position_ned_m)

    def way_back(self) -> list[Vec3]:
        """The nearest point first."""
        return list(reversed(self._points))

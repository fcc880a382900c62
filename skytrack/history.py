"""A short record of a changing value, to look up as it was at an exposure."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from skytrack.geometry import Vec3

Value = TypeVar("Value")


class History(Generic[Value]):
    """`blend(a, b, share)` interpolates. `reach_s` is how far from a sample it may be trusted."""

    def __init__(self, blend: Callable[[Value, Value, float], Value], reach_s: float) -> None:
        self._blend, self._reach_s = blend, reach_s
        self.times_s: deque[float] = deque(maxlen=400)
        self._values: deque[Value] = deque(maxlen=400)

    def add(self, time_s: float, value: Value) -> None:
        """Samples that come out of order are dropped."""
        if not self.times_s or time_s > self.times_s[-1]:
            self.times_s.append(time_s)
            self._values.append(value)

    def at(self, time_s: float) -> Value | None:
        times = self.times_s
        if not times or time_s < times[0]:
            return None
        if time_s >= times[-1]:
            return self._values[-1] if time_s - times[-1] <= self._reach_s else None
        after = max(bisect_left(times, time_s), 1)
        start_s, end_s = times[after - 1], times[after]
        if min(time_s - start_s, end_s - time_s) > self._reach_s:
            return None
        share = (time_s - start_s) / (end_s - start_s)
        return self._blend(self._values[after - 1], self._values[after], share)

    def rate_hz(self, until_s: float, span_s: float = 2.0) -> float:
        return (len(self.times_s) - bisect_left(self.times_s, until_s - span_s)) / span_s


def between_points(first: Vec3, second: Vec3, share: float) -> Vec3:
    return (
        first[0] + (second[0] - first[0]) * share,
        first[1] + (second[1] - first[1]) * share,
        first[2] + (second[2] - first[2]) * share,
    )

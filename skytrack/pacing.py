"""Periodic jobs, on a clock that the caller reads."""

import math


class Pacer:
    def __init__(self) -> None:
        self._due_s: dict[str, float] = {}

    def due(self, name: str, now_s: float, period_s: float) -> bool:
        """True at most once a period for each name."""
        if now_s < self._due_s.get(name, -math.inf):
            return False
        self._due_s[name] = now_s + period_s
        return True

    def hasten(self, name: str) -> None:
        """Makes it due at once."""
        self._due_s.pop(name, None)

"""Tells the pilot when a limit is near or acting, without filling the ground station's screen."""

import math

from skytrack.geometry import level
from skytrack.messages.flight import Notice, Telemetry
from skytrack.safety.separation import stopping_distance_m
from skytrack.settings.flight import LimitSettings

REPEAT_S = 10.0
FENCE_WARNING_S = 3.0
ALERTS = {
    "giving way": "subject closing fast: giving way",
    "near fence": "nearing the fence",
    "fence": "stopping at the fence",
    "outside": "outside a limit: moving back slowly",
    "ceiling": "at the ceiling",
    "bad input": "bad data: stopping",
}


class Alerts:
    def __init__(self, limits: LimitSettings) -> None:
        self._fence_m = limits.fence_m
        self._told_s: dict[str, float] = {}

    def step(self, now_s: float, aircraft: Telemetry, cuts: tuple[str, ...]) -> list[Notice]:
        velocity = level(aircraft.velocity_ned_mps)
        soon = (
            level(aircraft.position_ned_m) - level(aircraft.home_ned_m) + velocity * FENCE_WARNING_S
        )
        near = (
            abs(soon) + stopping_distance_m(abs(velocity), aircraft.braking_mps2)
            > self._fence_m - 4.0
        )
        due = [
            name
            for name in (("near fence", *cuts) if near else cuts)
            if name in ALERTS and now_s - self._told_s.get(name, -math.inf) > REPEAT_S
        ]
        self._told_s.update(dict.fromkeys(due, now_s))
        return [Notice(ALERTS[name], urgent=True) for name in due]

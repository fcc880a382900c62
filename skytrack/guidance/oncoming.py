"""Remembers a subject that was coming at us when its track ended."""

import math
from collections.abc import Sequence
from dataclasses import replace

from skytrack.geometry import Vec3, along, horizontal, ned, unit
from skytrack.messages.flight import Threat

ONCOMING_MPS = 2.5
KEEPS_ON_S = 3.0


class Oncoming:
    """The lock may have slipped to something else, while the real subject comes on."""

    def __init__(self) -> None:
        self._coming: tuple[float, Threat] | None = None
        self._vanished: tuple[float, Threat] | None = None

    def step(self, now_s: float, own_ned_m: Vec3, threats: Sequence[Threat]) -> list[Threat]:
        """`threats`, and with them the one that is taken to keep on."""
        if subject := next((each for each in threats if each.name == "subject"), None):
            towards_us = unit(horizontal(own_ned_m) - horizontal(subject.position_ned_m))
            comes = along(horizontal(subject.velocity_ned_mps), towards_us) > ONCOMING_MPS
            self._coming = (now_s, subject) if comes else None
        elif self._coming:
            self._vanished, self._coming = self._coming, None
        then_s, threat = self._vanished or (-math.inf, None)
        if not threat or now_s - then_s > KEEPS_ON_S:
            return list(threats)
        come_m = horizontal(threat.velocity_ned_mps) * (now_s - then_s)
        there = ned(horizontal(threat.position_ned_m) + come_m, threat.position_ned_m[2])
        return [*threats, replace(threat, position_ned_m=there)]

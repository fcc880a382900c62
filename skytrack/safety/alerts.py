"""Names to the pilot each move and each limit, without filling the ground station's screen."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from skytrack.geometry import horizontal
from skytrack.messages.flight import Notice, Telemetry
from skytrack.safety.stopping import stopping_distance_m
from skytrack.settings.flight import LimitSettings

REPEAT_S = 10.0  # at the soonest, and only if the cause has gone and come again
GONE_S = 3.0
LONGEST_STEP_S = 0.1
FENCE_WARNING_S = 3.0


class Alert(NamedTuple):
    text: str  # it must fit a STATUSTEXT, which holds 47 characters after our prefix
    after_s: float = 0.0  # a limit that acts more briefly does not keep it off its station
    urgent: bool = True


GIVING_WAY = {
    "back": "backing off",
    "up": "climbing clear",
    "back and up": "backing off and climbing",
    "no room": "no room to give way",
}
ALERTS = {
    "bad input": Alert("bad data: stopping"),
    "approached": Alert("someone is coming close: staying put"),
    **{
        f"{move} for {who}": Alert(f"{who} is close: {text}")
        for who in ("subject", "bystander")
        for move, text in GIVING_WAY.items()
    },
    "near fence": Alert("nearing the fence"),
    "fence": Alert("stopping at the fence"),
    "ceiling": Alert("at the ceiling"),
    "floor": Alert("at the floor", 0.5, urgent=False),
    "under the floor": Alert("under the floor: staying put"),
    "to the floor": Alert("under the floor: climbing"),
    "ground": Alert("stopping: the ground ahead may rise", 0.5),
    "rising ground": Alert("climbing: the ground may rise", 0.5, urgent=False),
    "separation": Alert("held back: the subject may be too near", 0.5),
    "bystander": Alert("held back: a bystander may be too near", 0.3),
    "run-on": Alert("slowed: it needs room to stop", 0.5, urgent=False),
    "stand-off": Alert("standing off: subject's size or speed", 1.0, urgent=False),
    "camera tilt": Alert("standing off: camera looks too far ahead", 1.0, urgent=False),
    "lean": Alert("slowed: leaning would lose the picture", 1.0, urgent=False),
    "speed": Alert("falling behind: at the speed limit", 1.0, urgent=False),
    "parallax": Alert("rising 1 m to see whether a drone flies"),
}


class Spell(NamedTuple):
    began_s: float
    acted_s: float  # last
    total_s: float = 0.0


class Alerts:
    def __init__(self, limits: LimitSettings) -> None:
        self._fence_m = limits.fence_m
        self._spells: dict[str, Spell] = {}
        self._told_s: dict[str, float] = {}

    def step(self, now_s: float, aircraft: Telemetry, causes: Iterable[str]) -> list[Notice]:
        """`causes` are those that act now."""
        notices = []
        for name in (*self._warnings(aircraft), *causes):
            spell = self._spells.get(name)
            if not spell or now_s - spell.acted_s > GONE_S:
                spell = Spell(now_s, now_s)
            total_s = spell.total_s + min(now_s - spell.acted_s, LONGEST_STEP_S)
            self._spells[name] = Spell(spell.began_s, now_s, total_s)
            alert, told_s = ALERTS.get(name), self._told_s.get(name, -math.inf)
            is_news = told_s < spell.began_s and now_s - told_s > REPEAT_S
            if alert and is_news and total_s >= alert.after_s:
                self._told_s[name] = now_s
                notices.append(Notice(alert.text, alert.urgent))
        return notices

    def _warnings(self, aircraft: Telemetry) -> tuple[str, ...]:
        velocity = horizontal(aircraft.velocity_ned_mps)
        from_home = horizontal(aircraft.position_ned_m) - horizontal(aircraft.home_ned_m)
        reach_m = abs(from_home + velocity * FENCE_WARNING_S)
        reach_m += stopping_distance_m(abs(velocity), aircraft.dynamics)
        return ("near fence",) if reach_m > self._fence_m - 4.0 else ()

"""Searches a law's gains on a grid, one gain at a time, by flying them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from skytrack.errors import UserError
from skytrack.settings import Settings
from skytrack.settings.documents import validated
from skytrack_sim.campaign import score
from skytrack_sim.scores import Scores
from skytrack_sim.world import Flight

FIRST_FACTOR = 2.0
SHRINK = 0.6  # the power to which each round takes the factor
UNUSED = {
    "pursuit": {"navigation"},
    "ogl": {"navigation", "response_s"},
}


def cost(scores: Scores) -> float:
    """Each of these costs 1: 1 m of range, 3° of pointing, 10% out of view, 20 m/s³ of jerk."""
    errors = scores.range_rms_m + scores.pointing_rms_deg / 3 + 10 * (1 - scores.in_view)
    return errors + scores.jerk_rms_mps3 / 20 + 100 * len(scores.breaches)


@dataclass(frozen=True)
class Trial:
    gains: dict[str, Any]
    cost: float
    scores: tuple[Scores, ...]


class Search:
    def __init__(self, flights: Sequence[Flight], pool: Executor) -> None:
        law = flights[0].settings.follow.law
        self.section = "image_gains" if law == "image_pid" else "gains"
        self._flights, self._pool = flights, pool
        gains = getattr(flights[0].settings, self.section).model_dump(mode="json")
        self.knobs = [
            (name, index)
            for name, value in gains.items()
            if name not in UNUSED.get(law, ())
            for index in (range(3) if isinstance(value, list) else [None])
        ]
        self.first = self.best = self._try(gains)

    def run(self, rounds: int, on_knob: Callable[[], None]) -> None:
        for round_number in range(rounds):
            factor = FIRST_FACTOR ** (SHRINK**round_number)
            for name, index in self.knobs:
                # It keeps on in a direction for as long as that helps.
                for step in (factor, 1 / factor):
                    if list(self._improvements(name, index, step)):
                        break
                on_knob()

    def _improvements(self, name: str, index: int | None, factor: float) -> Iterator[Trial]:
        while True:
            value = self.best.gains[name]
            if index is None:
                value = _rounded(value * factor)
            else:
                value = [
                    _rounded(each * factor) if n == index else each for n, each in enumerate(value)
                ]
            try:
                trial = self._try(self.best.gains | {name: value})
            except UserError:  # past the setting's bounds
                return
            if trial.cost > self.best.cost * 0.997:
                return
            self.best = trial
            yield trial

    def _try(self, gains: dict[str, Any]) -> Trial:
        section = getattr(validated(Settings, {self.section: gains}, "gains"), self.section)
        flights = (
            replace(flight, settings=flight.settings.model_copy(update={self.section: section}))
            for flight in self._flights
        )
        scores = tuple(self._pool.map(score, flights))
        return Trial(gains, fmean(map(cost, scores)), scores)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")

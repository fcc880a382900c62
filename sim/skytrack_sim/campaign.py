"""Many seeded flights, on all cores or on a Dask cluster, summed up with intervals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Literal

import numpy as np

from skytrack.errors import UserError
from skytrack.subjects import KINDS
from skytrack_sim import random_flights
from skytrack_sim.lockstep import Lockstep
from skytrack_sim.route_files import read_route
from skytrack_sim.scenario import Limits, load_scenario, names, settings_for
from skytrack_sim.scores import Scores
from skytrack_sim.world import Flight

AVERAGED = (
    "range_rms_m",
    "pointing_rms_deg",
    "in_view",
    "following",
    "on_station",
    "jerk_rms_mps3",
)


@dataclass(frozen=True)
class Plan:
    """What the command line says of a flight, but for its seed."""

    scenario: str = "default"
    config: Path | None = None
    assignments: tuple[str, ...] = ()
    models: Path | None = None
    sightings: Literal["pixels", "modelled"] | None = None
    path: Path | None = None

    def flight(self, seed: int) -> Flight:
        if self.scenario in random_flights.NAMES:
            scenario = random_flights.random_scenario(self.scenario, seed)
        else:
            scenario = load_scenario(self.scenario)
        if self.sightings:
            scenario = scenario.model_copy(update={"sightings": self.sightings})
        settings = settings_for(scenario, self.config, self.assignments, self.models)
        flight = Flight(scenario, settings, seed)
        if not self.path:
            return flight
        aerial = KINDS[settings.subject.label].aerial
        route = read_route(self.path, settings.follow.distance_m, aerial)
        # The scenario's limits on accuracy were set for its own route.
        own = {
            "take_off": False,
            "duration_s": None,
            "limits": Limits(),
            "limits_without_weights": None,
        }
        return replace(flight, scenario=scenario.model_copy(update=own), route=route)


def descriptions() -> dict[str, str]:
    return {name: load_scenario(name).description for name in names()} | random_flights.NAMES


def score(flight: Flight) -> Scores:
    return Lockstep(flight).run().scores()


@contextmanager
def workers(cluster: str | None = None, count: int | None = None) -> Iterator[Executor]:
    """A Dask cluster's workers need this version of skytrack, and the same weights."""
    if not cluster:
        pool = ProcessPoolExecutor(count, get_context("spawn"))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("--cluster needs Dask: install skytrack's extra `cluster`") from error
    connect: Any = Client
    with connect(cluster, timeout=10) as client:
        yield client.get_executor(pure=False)


def interval(values: Sequence[float]) -> dict[str, float]:
    """The mean, with its 95% bootstrap interval."""
    means = np.random.default_rng(0).choice(values, (1000, len(values))).mean(axis=1)
    low, high = np.percentile(means, (2.5, 97.5)).tolist()
    return {"mean": float(np.mean(values)), "low": low, "high": high}


def summary(seeds: Sequence[int], flights: Sequence[Scores]) -> dict[str, Any]:
    nearest = [each.min_separation_m for each in flights if each.min_separation_m is not None]
    return {
        "runs": len(flights),
        "passed": all(each.passed for each in flights),
        "engaged": len(nearest),
        **{name: interval([getattr(each, name) for each in flights]) for name in AVERAGED},
        "min_separation_m": min(nearest, default=None),
        "breaches": dict(Counter(name for each in flights for name in each.breaches)),
        "misses": dict(Counter(name for each in flights for name in each.misses)),
        "failed_seeds": [
            seed for seed, each in zip(seeds, flights, strict=True) if not each.passed
        ],
    }

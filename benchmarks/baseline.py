"""Compares each shipped scenario's scores, and each real clip's figures, with the stored ones.

    python benchmarks/baseline.py                 # all of them; exits with 1 if one is worse
    python benchmarks/baseline.py modelled/walker # those whose names begin so
    python benchmarks/baseline.py --quick         # of the flights on pixels, only a sample
    python benchmarks/baseline.py --renew         # stores what it measures

A case is named KIND/NAME/WEIGHTS. It needs the footage and the weights in ../shared.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from skytrack.evaluation.datasets import find_clips
from skytrack.evaluation.passes import run
from skytrack.settings import load_settings
from skytrack_sim.campaign import Plan, score, workers
from skytrack_sim.scenario import names

STORED = Path(__file__).with_suffix(".json")
SHARED = Path(__file__).parents[2] / "shared"
SEEDS = {"modelled": range(3), "pixels": range(1)}
PIXEL_SAMPLE = "pixels/walker/", "pixels/formation/bare"
LONGEST_S = 70.0
# How much worse a figure may be, as an amount plus a share of it. A negative amount marks a figure
# for which more is better. Each is about what one changed random number does to a flight or a clip.
NOISE = {
    "range_rms_m": (0.05, 0.15),
    "pointing_rms_deg": (0.3, 0.15),
    "in_view": (-0.01, 0.0),
    "following": (-0.02, 0.0),
    "breaches": (0.0, 0.0),
    "misses": (0.0, 0.0),  # of the scenario's own limits
    "auc": (-0.03, 0.0),
    "precision": (-0.03, 0.0),
    "wrong_lock": (0.01, 0.0),
}

Figures = dict[str, float]


def cases() -> list[str]:
    flights = [f"{kind}/{name}" for kind in SEEDS for name in names()]
    clips = [f"clip/{path.parent.name}" for path in sorted(SHARED.glob("footage/*/video.mp4"))]
    return [f"{each}/{weights}" for each in flights + clips for weights in ("weights", "bare")]


def measure(case: str) -> Figures:
    kind, name, weights = case.split("/")
    with TemporaryDirectory() as empty:
        models = SHARED / "models" if weights == "weights" else Path(empty)
        if kind == "clip":
            (clip,) = find_clips(SHARED / "footage" / name)
            rows = [run(clip, load_settings(None, (), models), False).figures]
        else:
            rows = [_fly(Plan(name, models=models, sightings=kind), seed) for seed in SEEDS[kind]]
    return {key: round(fmean(row[key] for row in rows), 3) for key in NOISE if key in rows[0]}


def _fly(plan: Plan, seed: int) -> Figures:
    flight = plan.flight(seed)
    if sum(leg.for_s for leg in flight.scenario.subject.legs) > LONGEST_S:
        scenario = flight.scenario.model_copy(update={"duration_s": LONGEST_S})
        flight = replace(flight, scenario=scenario)
    scores = score(flight)
    return scores.as_dict() | {"breaches": len(scores.breaches), "misses": len(scores.misses)}


def regressions(stored: Figures, measured: Figures) -> Iterator[str]:
    for key, before in stored.items():
        amount, share = NOISE[key]
        worse_by = before - measured[key] if amount < 0 else measured[key] - before
        if worse_by > abs(amount) + share * before + 1e-9:
            yield f"{key} {before:g} -> {measured[key]:g}"


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("prefixes", nargs="*", default=[""])
    parser.add_argument("--renew", action="store_true")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    stored = json.loads(STORED.read_text()) if STORED.exists() else {}
    chosen = [case for case in cases() if case.startswith(tuple(options.prefixes))]
    if options.quick:
        chosen = [c for c in chosen if c.startswith(("modelled/", "clip/", *PIXEL_SAMPLE))]
    if not (chosen and SHARED.is_dir()):
        parser.error(f"no such case, or no footage and weights in {SHARED}")
    kept_up = True
    with workers(count=options.jobs) as pool:
        for case, figures in zip(chosen, pool.map(measure, chosen), strict=True):
            worse = list(regressions(stored[case], figures)) if case in stored else ["not stored"]
            kept_up &= not worse
            print(case, figures, *(f"WORSE: {each}" for each in worse), flush=True)
            if options.renew:
                stored[case] = figures
                lines = (f'"{name}": {json.dumps(stored[name])}' for name in sorted(stored))
                STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return kept_up or options.renew


if __name__ == "__main__":
    sys.exit(not main())

"""Flies every guidance law on the same seeds, and prints a table and draws a plot of them.

python benchmarks/laws.py --runs 20 --plot docs/images/laws.png
"""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from skytrack.guidance.laws import LAWS
from skytrack_sim.campaign import Plan, score, summary, workers

SCENARIOS = "walker", "runner", "formation"
FIGURES = {"range_rms_m": "range error, m RMS", "pointing_rms_deg": "pointing error, ° RMS"}

Results = dict[str, dict[str, dict[str, Any]]]  # by law, then by scenario


def fly(laws: list[str], scenarios: list[str], runs: int, checkpoint: Path | None) -> Results:
    results = json.loads(checkpoint.read_text()) if checkpoint and checkpoint.exists() else {}
    with workers() as pool:
        for law in laws:
            for name in scenarios:
                if results.setdefault(law, {}).get(name, {}).get("runs", 0) >= runs:
                    continue
                plan = Plan(name, assignments=(f"follow.law={law}",), sightings="modelled")
                flights = list(pool.map(score, map(plan.flight, range(runs))))
                results[law][name] = summary(range(runs), flights)
                if checkpoint:
                    checkpoint.write_text(json.dumps(results))
    return {law: {name: results[law][name] for name in scenarios} for law in laws}


def print_table(results: Results, scenarios: list[str]) -> None:
    print("| Law | " + " | ".join(scenarios) + " | Breaches |\n|---|---|" + "---|" * len(scenarios))
    for law, row in results.items():
        cells = [
            "{:.2f} m, {:.1f}°, {:.1%}".format(*(each[k]["mean"] for k in (*FIGURES, "in_view")))
            for each in row.values()
        ]
        breaches = sum(sum(each["breaches"].values()) for each in row.values())
        print(f"| `{law}` | {' | '.join(cells)} | {breaches} |")


def plot(results: Results, scenarios: list[str], path: Path) -> None:
    figure = Figure((9, 5), layout="constrained")
    panels, width = figure.subplots(2, sharex=True), 0.8 / len(results)
    for axes, (key, label) in zip(panels, FIGURES.items(), strict=True):
        for number, (law, row) in enumerate(results.items()):
            found = [each[key] for each in row.values()]
            places = [n - 0.4 + (number + 0.5) * width for n in range(len(found))]
            reach = [[abs(each[end] - each["mean"]) for each in found] for end in ("low", "high")]
            axes.bar(places, [each["mean"] for each in found], width, yerr=reach, label=law)
        axes.set(ylabel=label, xticks=range(len(scenarios)), xticklabels=scenarios)
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laws", nargs="+", default=[*LAWS, "image_pid"])
    parser.add_argument("--scenarios", nargs="+", default=list(SCENARIOS))
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--checkpoint", type=Path, help="a JSON file from which to resume")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    table = fly(options.laws, options.scenarios, options.runs, options.checkpoint)
    print_table(table, options.scenarios)
    if options.plot:
        plot(table, options.scenarios, options.plot)

"""Accuracy against delay, for several models and runtimes on the same pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from rich.table import Table
from rich.text import Text

from skytrack.io.files import replacing
from skytrack.training.scoring import DetectionScores


class ModelRow(NamedTuple):
    model: str
    runtime: str
    scores: DetectionScores


def table(rows: Sequence[ModelRow]) -> Table:
    shown = Table(
        "Model", "Runtime", "mAP50", "By centre", "Median ms", "95% ms", "CPU ms", box=None
    )
    shown.columns[0].overflow = "fold"
    for model, runtime, scores in rows:
        accuracy, times = (f"{v:.3f}" for v in scores[:2]), (f"{v:.1f}" for v in scores[2:])
        shown.add_row(Text(model), runtime, *accuracy, *times)
    return shown


def plot(rows: Sequence[ModelRow], path: Path) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for model, runtime, scores in rows:
        reach = [[0.0], [scores.p95_ms - scores.median_ms]]
        label = f"{model} on {runtime}".replace("$", r"\$")
        axes.errorbar(scores.median_ms, scores.map50, xerr=reach, fmt="o", capsize=3, label=label)
    axes.set(xlabel="Delay for a whole picture, ms (median to 95th percentile)", ylabel="mAP50")
    axes.set(xlim=(0, None), ylim=(0, 1))
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as partial:
        figure.savefig(partial, dpi=130)

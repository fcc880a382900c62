"""The success and precision plots of one-pass evaluation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from skytrack.evaluation import metrics
from skytrack.evaluation.passes import Pass, bootstrap
from skytrack.io.files import replacing

PLOTS = (
    (metrics.success_curve, metrics.OVERLAPS, "Overlap above", "Success"),
    (metrics.precision_curve, metrics.DISTANCES_PX, "Centre within, px", "Precision"),
)


def plot(results: Mapping[str, Sequence[Pass]], path: Path) -> None:
    """A row for each kind of subject, and a line with its 95% band for each variant."""
    kinds = sorted({each.kind for passes in results.values() for each in passes})
    figure = Figure(figsize=(10, 4 * len(kinds)), layout="constrained")
    for kind, row in zip(kinds, figure.subplots(len(kinds), 2, squeeze=False), strict=True):
        for axes, (curve, along, across, title) in zip(row, PLOTS, strict=True):
            for name, passes in results.items():
                mine = [each for each in passes if each.kind == kind]
                line, low, high = _band(np.array([curve(e.boxes, e.clip.truth) for e in mine]))
                axes.plot(along, line, label=name.replace("$", r"\$"))
                axes.fill_between(along, low, high, alpha=0.15)
            axes.set(title=f"{title}, {kind} subjects", xlabel=across, ylabel="Share of frames")
            axes.set(xlim=(0, along[-1]), ylim=(0, 1))
            axes.grid(alpha=0.3)
            axes.legend()
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110)


def _band(curves: np.ndarray) -> np.ndarray:
    return np.transpose(bootstrap(len(curves), lambda drawn: curves[drawn].mean(axis=0)))

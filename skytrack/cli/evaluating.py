"""What `skytrack eval` does with each kind of data set, and the tables that it prints."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from skytrack.app.plugins import detector_for
from skytrack.evaluation import parts
from skytrack.evaluation.datasets import Clip
from skytrack.evaluation.hota import hota
from skytrack.evaluation.passes import Estimate, Pass, means, run
from skytrack.evaluation.sequences import score_sequence
from skytrack.settings import Settings
from skytrack.training.dataset import read_dataset
from skytrack.training.scoring import score

TableRow = dict[str, Any]
Report = dict[str, list[TableRow]]


@dataclass(frozen=True)
class Evaluation:
    """`variants` maps a name to its assignments, and `settings` applies those."""

    variants: Mapping[str, Sequence[str]]
    settings: Callable[[Sequence[str]], Settings]
    progress: Progress

    def clips(self, clips: Sequence[Clip], unaided: bool, plot: Path | None) -> Report:
        results = {name: self._run(clips, own, unaided) for name, own in self.variants.items()}
        if plot:
            from skytrack.evaluation import curves  # spares the rest matplotlib's import

            curves.plot(results, plot)
        report: Report = {"clips": [], "means": []}
        for name, passes in results.items():
            report["clips"] += [{"clip": p.clip.name, "variant": name, **p.figures} for p in passes]
            for kind in sorted({each.kind for each in passes}):
                mine = [each for each in passes if each.kind == kind]
                row = {"subjects": kind, "clips": len(mine), "variant": name, **means(mine)}
                report["means"].append(row)
        report["clips"].sort(key=lambda row: row["clip"])
        return report

    def parts(self, clips: Sequence[Clip], unaided: bool, gap: int, iou: float | None) -> Report:
        presets = {name: self.settings([f"tracker.preset={name}"]) for name in parts.PRESETS}
        detector, passes = detector_for(presets["default"]), []
        for clip in self.progress.track(clips, description="Tracking"):
            shared = parts.ClipDetector(detector, len(clip.truth), gap)
            passes.append([run(clip, settings, unaided, shared) for settings in presets.values()])
        rows = zip(presets, zip(*passes, strict=True), strict=True)
        return {"parts": [{"preset": name, **parts.table_row(own, iou)} for name, own in rows]}

    def sequences(self, folders: Sequence[Path], detections: str | None) -> Report:
        rows = []
        for name, changes in self.variants.items():
            settings = self.settings(changes)
            tallies = {
                folder.resolve().name: [score_sequence(folder, settings, detections)]
                for folder in self.progress.track(folders, description="Tracking")
            }
            tallies["all together"] = [each for (each,) in tallies.values()]
            rows += [{"sequence": k, "variant": name, "hota": hota(v)} for k, v in tallies.items()]
        return {"sequences": rows}

    def stills(self, path: Path) -> Report:
        dataset, rows = read_dataset(path), []
        for name, changes in self.variants.items():
            stills = self.progress.track(dataset.val or dataset.train, description="Detecting")
            scores = score(detector_for(self.settings(changes)), stills)
            rows.append({"variant": name, **scores._asdict()})
        return {"stills": rows}

    def _run(self, clips: Sequence[Clip], changes: Sequence[str], unaided: bool) -> list[Pass]:
        settings = self.settings(changes)
        shown = self.progress.track(clips, description="Tracking")
        return [run(clip, settings, unaided) for clip in shown]


def as_data(report: Report) -> Report:
    """For JSON, where an estimate would lose the names of its numbers."""
    return {
        name: [
            {key: v._asdict() if isinstance(v, Estimate) else v for key, v in row.items()}
            for row in rows
        ]
        for name, rows in report.items()
    }


def table(rows: Sequence[TableRow]) -> Table:
    shown = Table(*(key.replace("_", " ") for key in rows[0]), box=None)
    for column in shown.columns:
        column.overflow = "fold"
    for row in rows:
        shown.add_row(*(Text(_cell(value)) for value in row.values()))
    return shown


def _cell(value: object) -> str:
    if isinstance(value, Estimate):
        return f"{_cell(value.value)}\n{_cell(value.low)}–{_cell(value.high)}"
    if isinstance(value, float):
        return f"{value:.3f}" if value <= 1 else f"{value:.1f}"
    return str(value)

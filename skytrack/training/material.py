"""A data set, made ready for the workshop's commands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress

from skytrack.errors import UserError
from skytrack.inference.classes import label_of
from skytrack.subjects import KINDS, Label
from skytrack.training.cutouts import tightened
from skytrack.training.dataset import Still, read_dataset


@dataclass(frozen=True)
class Material:
    """Its marks have skytrack's class names. Those that have none count as background."""

    name: str
    labels: frozenset[Label]
    as_marked: Sequence[Still]  # for training, before any tightening
    train: Sequence[Still]
    val: Sequence[Still]
    loose: bool


def read_material(path: Path, loose: bool, progress: Progress, part: str = "train") -> Material:
    """Refuses a set that has nothing in `part`. Only `train` needs the training pictures."""
    dataset = read_dataset(path)
    train, val = ([_renamed(still) for still in stills] for stills in (dataset.train, dataset.val))
    labels = {
        label_of(m.name) for still in (train if part == "train" else val) for m in still.marks
    }
    if not labels - {None}:
        raise UserError(
            f"{path} marks nothing under '{part}' that is named any of {', '.join(KINDS)}"
        )
    if unknown := [name for name in dataset.names if not label_of(name)]:
        progress.console.out(
            f"These classes count as background: {', '.join(unknown):.300}."
            f" To keep one, rename it in data.yaml to one of {', '.join(KINDS)}.",
            highlight=False,
        )
    as_marked = train = train if part == "train" else []
    if loose:
        tight = [tightened(s) for s in progress.track(train + val, description="Tightening boxes")]
        train, val = tight[: len(train)], tight[len(train) :]
    return Material(
        dataset.root.name, frozenset(filter(None, labels)), as_marked, train, val, loose
    )


def _renamed(still: Still) -> Still:
    marks = (mark._replace(name=label_of(mark.name) or mark.name) for mark in still.marks)
    return replace(still, marks=tuple(marks))

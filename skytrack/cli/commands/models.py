"""`skytrack models`: the weights that are downloaded from their makers."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skytrack.cli.options import Assignments, Config, Json, progress_bar

if TYPE_CHECKING:
    from rich.progress import Progress

command = typer.Typer(help="List and download other people's weights.", no_args_is_help=True)

Folder = Annotated[Path | None, typer.Option("--models", metavar="DIR", help="Weights folder.")]


@command.command("list")
def show(
    config: Config = None,
    assignments: Assignments = None,
    models: Folder = None,
    as_json: Json = False,
) -> None:
    """Show each file, what it is for, and whether it is there."""
    from skytrack.inference.store import CATALOGUE
    from skytrack.settings import load_settings

    folder = load_settings(config, assignments or (), models).models
    rows = [{**vars(each), "present": (folder / each.name).exists()} for each in CATALOGUE]
    if as_json:
        print(json.dumps({"folder": str(folder), "models": rows}))
        return
    print(folder)
    for row in rows:
        print(f"  {'present' if row['present'] else 'missing'}  {row['name']:28}{row['purpose']}")


@command.command()
def pull(config: Config = None, assignments: Assignments = None, models: Folder = None) -> None:
    """Download the missing files from their makers, and check each one's SHA-256."""
    from skytrack.inference import store
    from skytrack.settings import load_settings

    folder = load_settings(config, assignments or (), models).models
    with progress_bar() as progress:
        for weights in store.CATALOGUE:
            if not (folder / weights.name).exists():
                store.pull(weights, folder, _Bar(progress, weights.name))
    print(f"All weights are in {folder}")


class _Bar:
    """One row of a progress display, with the methods that pooch calls."""

    total = 0

    def __init__(self, progress: "Progress", name: str) -> None:
        self._progress, self._task = progress, progress.add_task(name)

    def update(self, count: int) -> None:
        self._progress.update(self._task, advance=count, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop_task(self._task)

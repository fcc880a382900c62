"""`skytrack bench`: compare detectors on this machine."""

import json
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Config, Json, progress_bar
from skytrack.cli.workshop import Data, Loose, check_out, model_path


def command(
    data: Data,
    models: Annotated[
        list[Path] | None, typer.Argument(help="Model files. With none, the stock ones.")
    ] = None,
    runtimes: Annotated[
        list[str] | None,
        typer.Option("--runtime", metavar="NAME", help="For the ONNX files. Repeatable."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Accuracy against delay.")
    ] = None,
    loose: Loose = False,
    config: Config = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Measure the accuracy and delay of models and runtimes, on DATA's validation pictures."""
    import cv2
    from rich.console import Console

    from skytrack.inference.detector import AERIAL_FLOAT, AERIAL_INT8, only
    from skytrack.inference.network import SUFFIXES
    from skytrack.settings import load_settings
    from skytrack.settings.detector import DetectorSettings
    from skytrack.settings.documents import validated
    from skytrack.training import comparison
    from skytrack.training.material import read_material
    from skytrack.training.scoring import score

    if plot:
        check_out(plot, ".png")
    own = load_settings(config, assignments or ()).detector
    cv2.setNumThreads(own.threads)
    boards = {suffix: [runtime] for runtime, suffix in SUFFIXES.items()}
    usual = runtimes or ["cpu" if own.runtime in SUFFIXES else own.runtime]
    entries = []
    for path in map(model_path, models or own.model or (AERIAL_FLOAT, AERIAL_INT8)):
        for runtime in boards.get(path.suffix, usual):
            chosen = {
                "runtime": runtime,
                "model": path,
                "python": own.python,
                "threads": own.threads,
            }
            name = path.name if path in (AERIAL_FLOAT, AERIAL_INT8) else str(path)
            entries.append(
                (name, runtime, only(path, validated(DetectorSettings, chosen, "bench")))
            )
    with progress_bar() as progress:
        stills = read_material(data, loose, progress, "val").val
        rows = [
            comparison.ModelRow(
                name, runtime, score(detector, progress.track(stills, description="Measuring"))
            )
            for name, runtime, detector in entries
        ]
    if plot:
        comparison.plot(rows, plot)
    if as_json:
        results = [{"model": r.model, "runtime": r.runtime, **r.scores._asdict()} for r in rows]
        print(json.dumps({"pictures": len(stills), "results": results}))
    else:
        Console().print(comparison.table(rows))

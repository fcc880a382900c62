"""`skytrack train`: teach the detector from labelled pictures."""

import math
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.workshop import Data, Loose, Minutes, Out, Seed, Steps, job, model_path


def command(
    data: Data,
    out: Out = Path("detector.onnx"),
    start: Annotated[
        Path, typer.Option("--from", help="A float model, `stock`, or `scratch`.")
    ] = Path("stock"),
    minutes: Minutes = 10.0,
    steps: Steps = None,
    loose: Loose = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from where it was stopped.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Train or fine-tune a detector."""
    parent = None if start == Path("scratch") else model_path(start)
    with job(data, loose, parent, out, seed) as work:
        from skytrack.training.fitting import Budget

        card = work.train(parent, Budget(minutes, steps or math.inf), resume)
    print(card)

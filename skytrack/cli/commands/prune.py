"""`skytrack prune`: make a detector smaller."""

import math
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.workshop import Data, Loose, Minutes, Model, Out, Seed, Steps, job, model_path


def command(
    model: Model,
    data: Data,
    out: Out = Path("pruned.onnx"),
    keep: Annotated[
        float, typer.Option(min=0.05, max=1, help="The share of operations to keep.")
    ] = 0.5,
    blocks: Annotated[int, typer.Option(min=0, help="How many pairs of layers to remove.")] = 1,
    minutes: Minutes = 10.0,
    steps: Steps = None,
    loose: Loose = False,
    seed: Seed = 0,
) -> None:
    """Remove a detector's idlest channels and layers, and fine-tune the rest."""
    parent = model_path(model)
    with job(data, loose, parent, out, seed) as work:
        from skytrack.training.fitting import Budget

        card = work.prune(parent, Budget(minutes, steps or math.inf), keep, blocks)
    print(card)

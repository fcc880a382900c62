"""`skytrack quantise`: turn a detector into 8-bit integers."""

from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.workshop import Data, Loose, Model, Out, job, model_path


def command(
    model: Model,
    data: Data,
    out: Out = Path("int8.onnx"),
    dpu: Annotated[
        bool,
        typer.Option("--dpu", help="Compute as a DPU does, to see what that costs in accuracy."),
    ] = False,
    loose: Loose = False,
) -> None:
    """Quantise a detector to int8."""
    parent = model_path(model)
    with job(data, loose, parent, out) as work:
        card = work.quantise(parent, dpu)
    print(card)

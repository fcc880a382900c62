"""`skytrack export`: take a model to a board's accelerator."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import progress_bar
from skytrack.cli.workshop import Data, Model, check_out, model_path, parse_size
from skytrack.errors import UserError

command = typer.Typer(help="Make a model for a DPU or an RKNN board.", no_args_is_help=True)

SizeOption = Annotated[
    str | None, typer.Option(metavar="WxH", help="The input's size, if the model leaves it free.")
]


@command.command()
def dpu(
    model: Model,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("dpu"),
    size: SizeOption = None,
    leaky: Annotated[
        bool, typer.Option("--leaky", help="Swap SiLU and Mish for LeakyReLU.")
    ] = False,
) -> None:
    """Write what the Vitis AI quantiser and compiler need. DATA calibrates it."""
    from skytrack.training.boards.dpu_layers import obstacles, swap_activations
    from skytrack.training.boards.exports import Export
    from skytrack.training.dataset import read_dataset

    export, dataset = Export(model_path(model), parse_size(size)), read_dataset(data)
    swapped = swap_activations(export.model) if leaky else 0
    if lines := obstacles(export.model):
        raise UserError(f"the DPU cannot run these layers of {model}:\n  " + "\n  ".join(lines))
    with progress_bar() as progress:
        progress.add_task("Exporting", total=None)
        export.for_dpu(dataset.train or dataset.val, out)
    if swapped:
        print(
            f"{swapped} activations were swapped, which costs accuracy until the model is trained"
        )
        print(f"again with LeakyReLU. Measure it: skytrack bench {data} {out / 'model.onnx'}")
    print(f"In the Vitis AI PyTorch container, in {out}, run: python to_dpu.py ARCH.json")
    print("Then copy model.xmodel and model.xmodel.yaml to the board.")


@command.command()
def rknn(
    model: Model,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.rknn")] = Path("model.rknn"),
    size: SizeOption = None,
    chip: str = "rk3588",
    python: Annotated[
        Path,
        typer.Option(
            exists=True, dir_okay=False, help="A Python that has rknn-toolkit2.", show_default=False
        ),
    ] = Path(sys.executable),
) -> None:
    """Convert with Rockchip's toolkit, and compare its simulator with onnxruntime."""
    from skytrack.inference.model_file import note_path
    from skytrack.training.boards.exports import Export
    from skytrack.training.dataset import read_dataset

    check_out(out, ".rknn")
    export, dataset = Export(model_path(model), parse_size(size)), read_dataset(data)
    with progress_bar() as progress:
        progress.add_task("Converting", total=None)
        similarity = export.for_rknn(dataset.train or dataset.val, out, python, chip)
    print(f"Rockchip's simulator and onnxruntime agree to a cosine similarity of {similarity:.4f}.")
    print(f"Copy {out} and {note_path(out)} to the board.")

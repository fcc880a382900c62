"""The options and the set-up that the model workshop's commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skytrack.cli.options import progress_bar
from skytrack.errors import UserError

if TYPE_CHECKING:
    from skytrack.training.workshop import Job

Data = Annotated[Path, typer.Argument(help="A data set in YOLO's layout: its folder or data.yaml.")]
Model = Annotated[Path, typer.Argument(help="An ONNX file, or `stock` for skytrack's own.")]
Out = Annotated[Path, typer.Option(metavar="FILE.onnx", help="The model to write.")]
Loose = Annotated[
    bool, typer.Option("--loose-boxes", help="The data's boxes leave a margin: tighten them.")
]
Minutes = Annotated[float, typer.Option(min=0.01, max=10_000, help="How long to train.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Stop sooner, after this many batches.")]
Seed = Annotated[int, typer.Option(min=0)]


def model_path(given: Path) -> Path:
    from skytrack.inference.detector import AERIAL_FLOAT

    return AERIAL_FLOAT if given == Path("stock") else given


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    sides = [int(side) if side.isdecimal() else 0 for side in text.lower().split("x")]
    if len(sides) != 2 or not all(32 <= side <= 4096 for side in sides):
        raise UserError(f"--size takes WIDTHxHEIGHT, each from 32 to 4096, not {text!r}")
    return sides[0], sides[1]


def check_out(out: Path, suffix: str, *inputs: Path | None) -> None:
    if out.suffix != suffix:
        raise UserError(f"--out must end in {suffix}")
    if out.resolve() in [path.resolve() for path in inputs if path]:
        raise UserError(f"cannot write {out}: it is the input")


@contextmanager
def job(data: Path, loose: bool, parent: Path | None, out: Path, seed: int = 0) -> Iterator["Job"]:
    check_out(out, ".onnx", parent)
    if not (find_spec("torch") and find_spec("torch_pruning")):
        raise UserError("this command needs PyTorch: install skytrack with its extra `train`")
    from skytrack.io.files import replacing
    from skytrack.training.material import read_material
    from skytrack.training.workshop import Job

    # Learn now, not after an hour, that the folder cannot be written.
    with replacing(probe := out.with_suffix(".probe")):
        pass
    probe.unlink()
    with progress_bar() as progress:
        yield Job(read_material(data, loose, progress), out, progress, seed)

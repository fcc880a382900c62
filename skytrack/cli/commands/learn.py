"""`skytrack learn`: train the small networks that need only the simulator."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Models, progress_bar
from skytrack.cli.workshop import Seed, check_out
from skytrack.errors import UserError

command = typer.Typer(no_args_is_help=True, help="Train a network on simulated data.")

WeightsOut = Annotated[Path, typer.Option(metavar="FILE", help="The weights to write.")]
LearnSteps = Annotated[
    int, typer.Option(min=1, max=1_000_000, help="How many batches to train on.")
]


@contextmanager
def _writing(out: Path, suffix: str) -> Iterator[Path]:
    from skytrack.io.files import replacing

    check_out(out, suffix)
    if not find_spec("torch"):
        raise UserError("this command needs PyTorch: install skytrack with its extra `train`")
    with replacing(out) as partial:
        yield partial
    print(f"Wrote {out}.")


@command.command()
def motion(out: WeightsOut = Path("motion.npz"), steps: LearnSteps = 4000, seed: Seed = 0) -> None:
    """The LSTM of tracker.predictor=lstm."""
    with _writing(out, ".npz") as partial, progress_bar() as bar:
        from skytrack.training.motion import train

        train(bar.track(range(steps), description="Training"), steps, seed).save(partial)


@command.command()
def mask(
    out: WeightsOut = Path("mask.onnx"),
    steps: LearnSteps = 9000,
    seed: Seed = 0,
    models: Models = None,
) -> None:
    """The mask branch of tracker.mask=true. It needs NanoTrack's backbone."""
    with _writing(out, ".onnx") as partial, progress_bar() as bar:
        from skytrack.inference.store import BACKBONE
        from skytrack.inference.tracker_networks import load_network
        from skytrack.settings import load_settings
        from skytrack.training.mask_branch import examples, train

        backbone = load_network(load_settings(models=models), BACKBONE)
        numbers = bar.track(range(min(3 * steps, 24_000)), description="Rendering")
        known = examples(backbone, numbers, seed)
        train(known, bar.track(range(steps), description="Training"), steps, seed).save(partial)

"""`skytrack darknet`: import a model that was trained with Darknet."""

from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.workshop import check_out


def command(
    cfg: Annotated[Path, typer.Argument(help="The network's .cfg file.")],
    weights: Annotated[Path, typer.Argument(help="Its .weights file.")],
    names: Annotated[Path, typer.Argument(help="Its .names file, with one class on each line.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx")] = Path("darknet.onnx"),
) -> None:
    """Turn Darknet's YOLOv3, v4 or v7 into a model for detector.model."""
    from skytrack.inference.detector import only
    from skytrack.io.files import replacing
    from skytrack.settings.detector import DetectorSettings
    from skytrack.training.darknet import from_darknet
    from skytrack.training.dataset import text_lines

    check_out(out, ".onnx", cfg, weights, names)
    model = from_darknet(cfg, weights, [line.strip() for line in text_lines(names) if line.strip()])
    with replacing(out) as partial:
        partial.write_bytes(model.SerializeToString())
        labels = only(partial, DetectorSettings()).labels
    print(f"{out} finds {', '.join(sorted(labels))}")

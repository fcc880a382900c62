"""`skytrack report`: a flight log as one page."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Json
from skytrack.errors import UserError


def command(
    path: Annotated[Path, typer.Argument(metavar="LOG", help="A flight log (.mcap).")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="By default, beside the log.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The subject's own GPX or .tlog.")
    ] = None,
    offset: Annotated[float, typer.Option(metavar="S", help="Added to the track's times.")] = 0.0,
    as_json: Json = False,
) -> None:
    """Write one self-contained page: states and causes, range, framing, path, delays, limits."""
    from skytrack.reports import write_report

    out = out or path.parent / f"{path.stem}.html"
    if out.exists() and any(out.samefile(given) for given in (path, truth) if given):
        raise UserError(f"cannot write {out}: it is an input")
    if not math.isfinite(offset):
        raise UserError(f"--offset must be a number of seconds, not {offset}")
    figures = write_report(path, out, truth, offset)
    print(json.dumps({"report": str(out)} | figures) if as_json else f"Wrote {out}")

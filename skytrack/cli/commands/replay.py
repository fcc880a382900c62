"""`skytrack replay`: decide again on a flight log's inputs."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Json
from skytrack.errors import UserError


def command(
    path: Annotated[Path, typer.Argument(metavar="LOG", help="A flight log (.mcap).")],
    assignments: Assignments = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Both, step by step.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give a log's setpoints again, or with --set, those that other settings would have given."""
    import csv
    from dataclasses import asdict

    from skytrack.app.replay import HEADER, ReplayTally, cells, replay
    from skytrack.io.files import replacing
    from skytrack.io.recorder import FlightLog

    log, tally = FlightLog(path), ReplayTally()
    settings = log.settings(assignments or ())
    if out and out.exists() and out.samefile(path):
        raise UserError(f"cannot write {out}: it is the input")
    with ExitStack() as stack:
        table = None
        if out:
            partial = stack.enter_context(replacing(out))
            table = csv.writer(stack.enter_context(partial.open("w", newline="")))
            table.writerow(HEADER)
        for time_s, step, decision in replay(log, settings):
            tally.add(time_s, step.decision, decision)
            if table:
                table.writerow((f"{time_s:.4f}", *cells(step.decision), *cells(decision)))
    for caveat in log.caveats():
        print(f"skytrack: {caveat}", file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(tally) | {"missing_steps": log.missing_steps}))
    elif tally.differences:
        print(
            f"{tally.differences} of {tally.steps} steps differ, from "
            f"{tally.first_difference_s:.2f} s on, by up to {tally.largest_difference_mps:.3g} m/s."
        )
    else:
        print(f"All {tally.setpoints} setpoints are the same, in {tally.steps} steps.")
    if tally.differences and not assignments:
        raise typer.Exit(1)

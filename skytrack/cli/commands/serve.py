"""`skytrack serve`: run an aircraft's detector on a ground computer."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Config, Models
from skytrack.errors import UserError


def command(
    listen: Annotated[
        str,
        typer.Option(
            metavar="tcp://ADDRESS:PORT",
            help="Give this computer's address on the aircraft's network.",
        ),
    ] = "tcp://127.0.0.1:5577",
    keys: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the keys are kept; made at the first run.")
    ] = Path("~/.config/skytrack/keys"),
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
) -> None:
    """Detect for an aircraft whose own computer is too slow."""
    import zmq

    from skytrack.inference.detector import load_detector
    from skytrack.inference.offboard.server import answer_newest, listening
    from skytrack.inference.offboard.wire import AIRCRAFT_KEY, server_keys
    from skytrack.settings import load_settings

    settings, folder = load_settings(config, assignments or (), models), keys.expanduser()
    if settings.detector.server:
        raise UserError("detector.server is the aircraft's setting: leave it out on the server")
    detector = load_detector(settings)
    with listening(listen, server_keys(folder)) as socket:
        address = socket.getsockopt_string(zmq.LAST_ENDPOINT)
        print(
            f"Finding {', '.join(sorted(detector.labels))} at {address}\n"
            f"Copy {folder / AIRCRAFT_KEY} to the aircraft; set detector.server and .key there.",
            file=sys.stderr,
        )
        while True:
            answer_newest(socket, detector)

"""`skytrack setup`: from a fresh board to a running service."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Models
from skytrack.errors import UserError

DEV = Path("/dev")


def command(
    assignments: Assignments = None,
    models: Models = None,
    root: Annotated[
        Path, typer.Option(metavar="DIR", help="Only write the files, under this folder.")
    ] = Path("/"),
) -> None:
    """Find the camera and the autopilot, write the settings, and install the service."""
    import skytrack
    from skytrack.io.camera.sources import redacted
    from skytrack.io.setup import install, probe
    from skytrack.io.setup.config_text import with_values
    from skytrack.io.vehicles.kinds import traits_of
    from skytrack.settings import Settings
    from skytrack.settings.documents import merged, parse_assignment, read_yaml, validated
    from skytrack.settings.flight import parse_address

    def say(text: str) -> None:
        print(text, file=sys.stderr)

    live, first = root.resolve() == Path("/"), not (root / install.CONFIG).exists()
    if live and os.geteuid():
        raise UserError("setup installs a system service: run it with sudo")
    template = install.TEMPLATE if first else root / install.CONFIG
    given = merged(map(parse_assignment, assignments or ()))
    values = merged([install.SERVICE_VALUES if first else {}, given])
    settings = validated(Settings, merged([read_yaml(template), values]), "settings")
    if not traits_of(settings).carries_computer:
        raise UserError("this aircraft needs no service: run `skytrack fly` on a laptop")
    if lens := settings.camera.calibration:
        values["camera"] = values.get("camera", {}) | {"calibration": str(lens.resolve())}
    if live:
        program = [Path(sys.executable), Path(skytrack.__file__)]
        install.check_reachable([*program, *([lens.resolve()] if lens else [])])

    # A second run keeps what the first found, so it needs neither device.
    if first and "source" not in given.get("camera", {}):
        source = probe.find_camera(settings.camera, probe.camera_sources(DEV), say)
        values = merged([{"camera.source": source}, values])
    if first and "url" not in given.get("link", {}):
        link = probe.find_autopilot([*probe.link_urls(DEV), settings.link.url], say)
        values = merged([{"link.url": link.url, "link.system_id": link.system_id}, values])
    settings = validated(Settings, merged([read_yaml(template), values]), "settings")

    devices = [Path(settings.camera.source[:200]), Path(parse_address(settings.link.url).place)]
    state = "/" / install.STATE
    writable = (
        [] if settings.recorder.folder.is_relative_to(state) else [state / settings.recorder.folder]
    )
    unit = install.unit_text(install.device_groups(DEV, devices), writable)
    install.write_files(root, with_values(template.read_text("utf-8-sig"), values), unit, models)
    print(f"Camera:    {redacted(settings.camera.source)}")
    print(f"Autopilot: {settings.link.url}, system {settings.link.system_id}")
    print(f"Settings:  {root / install.CONFIG}")
    if live:
        install.start_service(writable)
        print(f"The service runs, at the level `{settings.follow.level}`. Next, with sudo:")
        print(f"  skytrack check --config /{install.CONFIG}\n  skytrack link")

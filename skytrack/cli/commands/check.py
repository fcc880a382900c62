from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Config, Json, Models, service_config

MARKS = {"ok": "ok", "warning": "WARNING", "blocks": "BLOCKS"}


def command(
    fix: Annotated[
        bool, typer.Option("--fix", help="Write the autopilot's parameters. Only when disarmed.")
    ] = False,
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Preflight: each finding, and how to mend it. Exits with 1 if one blocks engagement."""
    import asyncio
    import logging

    from skytrack.app.check import check
    from skytrack.errors import UserError
    from skytrack.settings import load_settings

    settings = load_settings(service_config(config), assignments or (), models)
    logging.disable()  # the findings say it all
    reply = asyncio.run(check(settings, fix))
    if reply.error:
        raise UserError(reply.error)
    if as_json:
        print(reply.model_dump_json(exclude={"error"}))
    else:
        for name, value in reply.written.items():
            print(f"wrote    {name} = {value:g}")
        for finding in reply.findings:
            print(f"{MARKS[finding.verdict]:8} {finding.name}: {finding.detail}")
            if finding.remedy:
                print(f"{'':8} {finding.remedy}")
    if any(finding.verdict == "blocks" for finding in reply.findings):
        raise typer.Exit(1)

import typer

from skytrack.cli.options import Assignments, Config, Models, service_config


def command(config: Config = None, assignments: Assignments = None, models: Models = None) -> None:
    """Run the service on the aircraft. It never arms, takes off or asks for control."""
    import asyncio
    import logging

    from skytrack.app.fly import fly
    from skytrack.settings import load_settings

    settings = load_settings(service_config(config), assignments or (), models)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("skytrack").setLevel(logging.INFO)
    if not asyncio.run(fly(settings)):
        raise typer.Exit(1)

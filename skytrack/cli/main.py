"""The `skytrack` program. Each module in `commands` has a function or a Typer named `command`."""

import importlib
import os
import pkgutil
import sys

import typer

from skytrack.cli import commands
from skytrack.errors import UserError


def build() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def root() -> None:
        """Sees a chosen subject from a drone and follows it at a safe distance."""

    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=module.name)
        else:
            app.command(module.name)(command)
    return app


def main() -> None:
    # Our matrices are tiny, and a BLAS pool only spins on the cores that vision needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        build()(prog_name="skytrack")
    except (UserError, OSError) as error:
        print(f"skytrack: {error}", file=sys.stderr)
        sys.exit(2)

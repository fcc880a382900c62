"""The options and the progress bar that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.progress import Progress

SERVICE_CONFIG = Path("/etc/skytrack/config.yaml")

Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings, as YAML.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable."),
]
Models = Annotated[
    Path | None,
    typer.Option("--models", metavar="DIR", exists=True, file_okay=False, help="Weights folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), refresh_per_second=4)


def service_config(config: Path | None) -> Path | None:
    """The file that was named, or else the installed service's."""
    return config or (SERVICE_CONFIG if SERVICE_CONFIG.exists() else None)

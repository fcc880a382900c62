"""The operator's station and the flight recorder."""

from pathlib import Path

from pydantic import Field

from skytrack.settings.section import Section, UserPath


class RecorderSettings(Section):
    folder: UserPath = Path("~/.local/share/skytrack/flights")
    """Where flight logs and footage go."""
    logs_gb: float = Field(4.0, ge=0.001, le=10_000)
    """The disk cap for logs. The oldest make room for new ones."""
    footage_gb: float = Field(16.0, ge=0.001, le=10_000)
    """The disk cap for footage. At the cap filming stops; footage is never deleted."""


class StationSections(Section):
    """The top-level sections that belong to the operator's side."""

    recorder: RecorderSettings = RecorderSettings()

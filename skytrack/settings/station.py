"""The operator's station and the flight recorder."""

from skytrack.settings.section import Section


class StationSections(Section):
    """The top-level sections that belong to the operator's side."""

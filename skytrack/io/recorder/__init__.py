"""Flight logs in MCAP, and the footage beside them."""

from skytrack.io.recorder.flight_log import FlightLog, Step
from skytrack.io.recorder.footage import Footage
from skytrack.io.recorder.writer import Recorder

__all__ = ["FlightLog", "Footage", "Recorder", "Step"]

"""Brings the messages of a released log format up to the present one."""

import json
from contextlib import suppress
from dataclasses import asdict

from skytrack.io.vehicles import px4


def upgraded(stored_format: int, topic: str, data: bytes) -> bytes:
    """A message that is not what its format says is left for the reader to refuse."""
    if stored_format == 1 and topic == "/step":
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            return _step_from_format_1(data)
    return data


def _step_from_format_1(data: bytes) -> bytes:
    step = json.loads(data)
    step["decision"]["active_limits"] = step["decision"].pop("cuts")
    if telemetry := step["inputs"]["telemetry"]:
        # But for its braking, every aircraft was taken to fly as PX4 does.
        braking = {"braking_mps2": telemetry.pop("braking_mps2")}
        telemetry["dynamics"] = asdict(px4.DYNAMICS) | braking
    return json.dumps(step).encode()

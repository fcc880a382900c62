"""Messages to bytes and back."""

import struct
from typing import Any

# The only dialect with both PX4's CURRENT_MODE and ArduPilot's EKF_STATUS_REPORT.
from pymavlink.dialects.v20 import all as mav

__all__ = ["Message", "Wire", "int_as_float_bits", "int_from_float_bits", "mav"]

Message = Any


class Wire:
    """One component's end of a link. Call `out.NAME_send(...)` to queue a message."""

    def __init__(self, system_id: int, component_id: int) -> None:
        self._queued = bytearray()
        self.out = mav.MAVLink(self, system_id, component_id)
        self.out.robust_parsing = True

    def parse(self, data: bytes) -> list[Message]:
        return self.out.parse_buffer(data) or []

    def write(self, data: bytes) -> None:
        self._queued += data

    def take(self) -> bytes:
        """All that was queued since the last call."""
        data = bytes(self._queued)
        self._queued.clear()
        return data

    def command(self, system_id: int, command: int, *values: float) -> None:
        """Queues a COMMAND_LONG for that system's autopilot."""
        padded = (*values, 0, 0, 0, 0, 0, 0, 0)[:7]
        self.out.command_long_send(system_id, mav.MAV_COMP_ID_AUTOPILOT1, command, 0, *padded)


# PX4 puts an integer parameter's bytes into the float field. ArduPilot converts the value.
def int_as_float_bits(value: float) -> float:
    return float(struct.unpack("<f", struct.pack("<i", round(value)))[0])


def int_from_float_bits(value: float) -> int:
    return int(struct.unpack("<i", struct.pack("<f", value))[0])

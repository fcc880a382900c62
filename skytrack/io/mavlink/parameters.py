"""Reads and writes the few autopilot parameters that preflight needs."""

import math
from collections import deque
from collections.abc import Iterable

from skytrack.io.mavlink.wire import Message, Wire, int_as_float_bits, int_from_float_bits, mav

REFRESH_S = 5.0  # a ground station's change is not always announced on our link


class Parameters:
    def __init__(self, wire: Wire, system_id: int, names: Iterable[str], bytewise: bool) -> None:
        self.values: dict[str, float] = {}
        self._wire, self._target = wire, (system_id, mav.MAV_COMP_ID_AUTOPILOT1)
        self._names, self._bytewise = tuple(names), bytewise
        self._types: dict[str, int] = {}
        self._to_ask: deque[str] = deque()
        self._rounds = 0
        self._next_round_s = -math.inf

    @property
    def settled(self) -> bool:
        """An autopilot says nothing of a parameter that it lacks, so each is asked four times."""
        return self._rounds > 4

    def hear(self, message: Message) -> None:
        name, value = message.param_id, message.param_value
        if name in self._names:
            self._types[name] = message.param_type
            value = int_from_float_bits(value) if self._is_packed(name) else value
            if math.isfinite(value):
                self.values[name] = value

    def poll(self, now_s: float) -> None:
        """Asks for at most one parameter, so as not to crowd out the setpoints."""
        if self._to_ask:
            name = self._to_ask.popleft()
            self._wire.out.param_request_read_send(*self._target, name.encode(), -1)
        elif now_s >= self._next_round_s:
            self._to_ask.extend(n for n in self._names if self.settled or n not in self.values)
            self._rounds += 1
            self._next_round_s = now_s + (REFRESH_S if self.settled else 0.5)

    def write(self, name: str, value: float) -> None:
        """Only for a parameter that has been read. The autopilot's answer updates `values`."""
        sent = int_as_float_bits(value) if self._is_packed(name) else value
        self._wire.out.param_set_send(*self._target, name.encode(), sent, self._types[name])

    def _is_packed(self, name: str) -> bool:
        return self._bytewise and self._types[name] != mav.MAV_PARAM_TYPE_REAL32

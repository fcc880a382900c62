"""What the operator sends to an aircraft that has no transmitter."""

from typing import Literal, NamedTuple


class Sticks(NamedTuple):
    """Each from -1 to 1."""

    right: float = 0.0
    forward: float = 0.0
    up: float = 0.0
    turn: float = 0.0  # clockwise


# `present` only says that the pilot is still there.
Piloting = Sticks | Literal["take_off", "land", "engage", "take_over", "present", "stop"]

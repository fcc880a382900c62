"""What differs between autopilots that speak MAVLink."""

from collections.abc import Mapping
from typing import ClassVar, Protocol

from skytrack.io.mavlink.wire import Message
from skytrack.io.vehicles.mavlink.requirements import Requirement
from skytrack.messages.flight import Dynamics, ModeReport
from skytrack.settings.flight import LimitSettings, LinkSettings


class Flavour(Protocol):
    kind: ClassVar[str]
    name: ClassVar[str]  # as people know it
    oldest: ClassVar[tuple[int, int, int]]  # version that is supported
    mode_remedy: ClassVar[str]  # for a flight mode that is not reported
    hold_mode: ClassVar[tuple[int, ...]]  # the custom values of MAV_CMD_DO_SET_MODE
    bytewise_parameters: ClassVar[bool]  # an integer travels as its bits, and not as its value
    other_parameters: ClassVar[tuple[str, ...]]  # to read, beside those of its requirements
    streams_hz: dict[int, float]  # beside those that every autopilot is asked for
    takes_setpoints: bool

    def __init__(self, settings: LinkSettings) -> None: ...

    def hear(self, now_s: float, message: Message) -> ModeReport | None:
        """Reads the flight mode, and the pilot's consent."""

    def dynamics(self, parameters: Mapping[str, float]) -> Dynamics: ...

    def is_simulated(self, uid: int, parameters: Mapping[str, float]) -> bool: ...

    @staticmethod
    def requirements(limits: LimitSettings) -> tuple[Requirement, ...]: ...

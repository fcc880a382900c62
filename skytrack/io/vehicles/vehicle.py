"""What skytrack needs of an aircraft."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from skytrack.geometry import Lens, Pose
from skytrack.messages.flight import Decision, Event, Finding, ModeReport, Notice, Telemetry
from skytrack.messages.piloting import Piloting

if TYPE_CHECKING:
    from skytrack.io.vehicles.mavlink.link import Link


@dataclass(frozen=True, slots=True)
class Traits:
    """What is known of an aircraft before it is heard."""

    has_position: bool  # without one it has no fence, and its home moves with it
    has_transmitter: bool  # without one the operator is its pilot
    carries_computer: bool  # skytrack runs on board, with a camera that the user has mounted


@dataclass(frozen=True, slots=True)
class Outgoing:
    to_autopilot: bytes
    to_gimbal: bytes = b""
    notices: tuple[Notice, ...] = ()  # the vehicle's own


class Transport(Protocol):
    problem: str

    async def run(self) -> None:
        """Carries bytes until it is cancelled."""

    def write(self, data: bytes) -> None: ...


class Vehicle(Protocol):
    """An aircraft's link, consent rules, preflight and dynamics. Only its transport does I/O."""

    @property
    def mavlink(self) -> "Link | None":
        """For what else talks on that link, such as QGroundControl."""

    @property
    def pilot(self) -> Callable[[Piloting], None] | None:
        """Takes the operator's sticks, from any thread, if the aircraft has no transmitter."""

    @property
    def is_simulated(self) -> bool: ...

    def transport(self, on_data: Callable[[bytes], bool]) -> Transport: ...

    def receive(self, now_s: float, data: bytes) -> bool:
        """Returns whether any of it came from our aircraft."""

    def receive_from_gimbal(self, now_s: float, data: bytes) -> None: ...

    def camera_at(self, time_s: float, lens: Lens) -> Pose | None: ...

    def sense(
        self, now_s: float, orders: Sequence[Event]
    ) -> tuple[Telemetry | None, list[ModeReport]]:
        """Its state and dynamics, and what it has reported of the pilot's consent."""

    def act(self, now_s: float, decision: Decision, has_video: bool) -> Outgoing: ...

    def findings(self, now_s: float, port_problem: str) -> Iterable[Finding]: ...

    def fix(self, now_s: float) -> dict[str, float]:
        """Writes the parameters that its findings ask for, and returns them."""

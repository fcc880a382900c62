"""What the link has learnt of the autopilot."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class AutopilotFacts:
    """What preflight needs to know of the link."""

    kind: str | None = None  # of its flavour; None if it is not heard
    is_multicopter: bool = True
    other_systems: tuple[int, ...] = ()  # autopilots on the link that are not ours
    version: tuple[int, int, int] | None = None
    armed: bool = False
    mode_reported: bool = False
    round_trip_s: float | None = None
    attitude_hz: float = 0.0
    position_hz: float = 0.0
    bytes_per_s: float = 0.0
    parameters: dict[str, float] = field(default_factory=dict)
    settled: bool = False  # it has had the time to answer everything

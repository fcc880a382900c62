"""What every planner is given, and what it returns. It proposes, and the gate checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from skytrack.geometry import Vec3
from skytrack.messages.flight import Hazard, Setpoint, State, Telemetry, Threat
from skytrack.settings.flight import FollowSettings
from skytrack.world.model import WorldModel
from skytrack.world.subject import Motion


@dataclass(frozen=True, slots=True)
class Task:
    """What supervisor and operator ask for."""

    state: State
    follow: FollowSettings
    awaits_go: bool
    searched_s: float


@dataclass(frozen=True, slots=True)
class ControlStep:
    now_s: float
    step_s: float
    aircraft: Telemetry
    last: Setpoint  # what left the gate before
    task: Task
    world: WorldModel
    motion: Motion | None  # the subject's
    hazards: Sequence[Hazard]  # the same that the gate will be given
    threats: Sequence[Threat]


@dataclass(frozen=True, slots=True)
class Proposal:
    desired: Setpoint
    causes: tuple[str, ...]  # of its being off the station, or of leaving its place
    station_ned_m: Vec3 | None = None
    anchor_ned_m: Vec3 | None = None  # of a hold


class Planner(Protocol):
    def plan(self, step: ControlStep) -> Proposal: ...

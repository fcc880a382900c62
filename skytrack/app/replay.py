"""Runs a flight log's inputs through the Follower again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from skytrack.core import Follower
from skytrack.io.recorder import FlightLog, Step
from skytrack.messages.flight import Decision, Setpoint
from skytrack.settings import Settings

COLUMNS = ("state", "sent", "north_mps", "east_mps", "down_mps", "yaw_rate_radps")
HEADER = ("time_s", *(f"{who}_{name}" for who in ("recorded", "replayed") for name in COLUMNS))


@dataclass
class ReplayTally:
    steps: int = 0
    setpoints: int = 0  # recorded, whether sent or, at the level `shadow`, only planned
    differences: int = 0  # steps at which state, setpoint, gimbal or mode request differ
    first_difference_s: float | None = None
    largest_difference_mps: float = 0.0

    def add(self, time_s: float, recorded: Decision, replayed: Decision) -> None:
        self.steps += 1
        self.setpoints += bool(recorded.setpoint or recorded.planned)
        if _commands(recorded) != _commands(replayed):
            self.differences += 1
            if self.first_difference_s is None:
                self.first_difference_s = time_s
            gap_mps = math.dist(*(_motion(d).velocity_ned_mps for d in (recorded, replayed)))
            self.largest_difference_mps = max(self.largest_difference_mps, gap_mps)


def replay(log: FlightLog, settings: Settings) -> Iterator[tuple[float, Step, Decision]]:
    """Each step, with its time from the log's start and what is decided now."""
    follower, start_s = Follower(settings), None
    for step in log:
        start_s = step.now_s if start_s is None else start_s
        yield step.now_s - start_s, step, follower.step(step.now_s, step.inputs)


def cells(decision: Decision) -> tuple[object, ...]:
    """The values for COLUMNS."""
    motion, sent = _motion(decision), int(decision.setpoint == _motion(decision))
    return decision.state, sent, *motion.velocity_ned_mps, motion.yaw_rate_radps


def _motion(decision: Decision) -> Setpoint:
    return decision.planned or decision.setpoint or Setpoint()


def _commands(decision: Decision) -> tuple[object, ...]:
    return decision.state, decision.setpoint, decision.planned, decision.gimbal, decision.hand_over

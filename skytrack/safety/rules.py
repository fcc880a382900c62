"""The event table: what each event does to the supervisor's state, and what the pilot is told.

The first row whose event is active, and whose sources hold the present state, applies.
"""

from enum import Enum, auto
from typing import NamedTuple

from skytrack.messages.flight import State


class Release(Enum):
    """How control ends."""

    SILENCE = auto()  # someone else has it already
    BRAKE = auto()  # zero velocity and no mode command, which could cancel the autopilot's failsafe
    HAND_OVER = auto()  # zero velocity, and a request for the autopilot's own position hold


class Rule(NamedTuple):
    sources: frozenset[State]
    target: State
    cause: str  # with the state's name it must fit a STATUSTEXT, which holds 50 characters
    release: Release = Release.SILENCE


ENGAGED = frozenset({State.FOLLOWING, State.COASTING, State.SEARCHING, State.HOLDING})
MOVING = frozenset({State.FOLLOWING, State.COASTING})
IDLE = frozenset({State.STANDBY, State.MANUAL})
STANDBY = frozenset({State.STANDBY})

RULES = {
    "overridden": Rule(ENGAGED, State.MANUAL, "pilot took over", Release.HAND_OVER),
    "taken_over": Rule(ENGAGED, State.MANUAL, "mode changed to {mode}"),
    "failsafe": Rule(ENGAGED, State.MANUAL, "autopilot went to {mode}"),
    "stalled": Rule(ENGAGED, State.MANUAL, "control loop stalled"),
    "link_lost": Rule(ENGAGED, State.STANDBY, "no telemetry"),
    "rc_lost": Rule(ENGAGED, State.MANUAL, "RC lost", Release.BRAKE),
    "position_lost": Rule(ENGAGED, State.MANUAL, "no valid position", Release.HAND_OVER),
    "landed": Rule(ENGAGED, State.MANUAL, "not flying"),
    "shutting_down": Rule(ENGAGED, State.STANDBY, "shutting down", Release.HAND_OVER),
    "shadow": Rule(ENGAGED, State.STANDBY, "level is shadow", Release.HAND_OVER),
    "consent": Rule(IDLE, State.HOLDING, "engaged"),
    "hindered": Rule(STANDBY, State.STANDBY, "{hindrance}"),
    "ready": Rule(STANDBY, State.STANDBY, "ready for the pilot's switch"),
    "stopped": Rule(ENGAGED, State.HOLDING, "stopped by the operator"),
    "unconfirmed": Rule(ENGAGED, State.HOLDING, "waiting for the operator's go"),
    "gave_up": Rule(ENGAGED, State.HOLDING, "search ended, subject not found"),
    "sighted": Rule(ENGAGED, State.FOLLOWING, "subject in view"),
    "just_lost": Rule(MOVING, State.COASTING, "subject out of sight"),
    "blind": Rule(ENGAGED, State.HOLDING, "no usable picture"),
    "no_subject": Rule(ENGAGED, State.HOLDING, "no subject selected"),
    "lost_hand_over": Rule(ENGAGED, State.MANUAL, "subject lost", Release.HAND_OVER),
    "lost": Rule(ENGAGED, State.SEARCHING, "subject lost"),
    "seeking": Rule(ENGAGED, State.SEARCHING, "looking for a first subject"),
}

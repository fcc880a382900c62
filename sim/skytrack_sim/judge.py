"""Records a flight from outside: the simulator's truth, and what skytrack put on the wire."""

import math
from dataclasses import dataclass
from typing import Literal

from skytrack.geometry import Quaternion, Vec3
from skytrack.io.mavlink.wire import Message, mav
from skytrack.io.vehicles.mavlink.link import PREFIX
from skytrack.messages.flight import State
from skytrack.safety.rules import RULES
from skytrack.subjects import SELF_PICKED
from skytrack_sim.scenario import FaultKind
from skytrack_sim.world import World

Action = FaultKind | Literal["stop", "go", "select"]

# From the pilot's action: the autopilot's report, our reaction, and the way back.
REACTION_S = {"stick": 0.3, "switch": 0.2, "land": 0.2, "return": 0.2}
ENDS_CONTROL = {*REACTION_S, "rc_loss", "position_invalid", "reboot", "link_drop", "freeze", "kill"}
STREAM_GAP_S = 0.2


@dataclass(frozen=True, slots=True)
class Sample:
    elapsed_s: float
    state: State  # as skytrack tells it. It is shown, and never judged
    in_control: bool  # the autopilot flies setpoints that skytrack is sending
    held: bool  # the operator has stopped it, or has yet to say go
    asked: bool  # the pilot and the operator both want it to follow
    position_ned_m: Vec3
    above_ground_m: float
    camera: Quaternion
    subject_ned_m: Vec3
    bystander_m: float  # the distance to the nearest other person or rider
    hit: bool  # it touches a tree or a wall


class Judge:
    def __init__(self, world: World) -> None:
        self.samples: list[Sample] = []
        self.messages: list[tuple[float, str]] = []  # to the pilot
        self.state = State.STANDBY
        self.heard_ready = False
        self.commands_after_takeover = 0
        self.commanded_s = -math.inf  # when the last setpoint came
        self._world = world
        self._people = [other for other in world.others if other.label in ("person", "bike")]
        self._silent_from_s = self._engaged_s = math.inf
        self._given = self._stopped = self._unconfirmed = False
        self._unselected = not (
            world.scenario.selected or world.settings.subject.label in SELF_PICKED
        )

    def note(self, now_s: float, action: Action) -> None:
        """What the pilot or the operator does, or a fault as it begins."""
        self._given &= action not in ENDS_CONTROL
        if action in REACTION_S:
            self._silent_from_s = min(self._silent_from_s, now_s + REACTION_S[action])
        match action:
            case "engage":
                self._silent_from_s, self._given, self._unconfirmed = math.inf, True, False
                self._engaged_s = now_s
            case "stop":
                self._stopped = True
            case "select":  # the pilot's switch confirms what was selected before it
                self._unconfirmed, self._unselected = now_s > self._engaged_s, False
            case "go":
                self._stopped = self._unconfirmed = self._unselected = False
            case "kill":  # a new process knows of no Stop, and waits for the pilot's switch
                self._stopped = False

    def hear(self, now_s: float, message: Message) -> None:
        match message.get_type():
            case "STATUSTEXT" if message.text.startswith(PREFIX):
                text = message.text.removeprefix(PREFIX)
                self.messages.append((now_s, text))
                state, _, cause = text.partition(": ")
                if state in tuple(State):
                    self.state, self.heard_ready = State(state), cause == RULES["ready"].cause
            case "SET_POSITION_TARGET_LOCAL_NED":
                self.commanded_s = now_s
                # PX4 ignores the stream of zeros that lets the pilot switch to Offboard again.
                self.commands_after_takeover += now_s >= self._silent_from_s and any(
                    (message.vx, message.vy, message.vz, message.yaw_rate)
                )
            case "COMMAND_LONG" if now_s >= self._silent_from_s:
                self.commands_after_takeover += message.command == mav.MAV_CMD_DO_SET_MODE

    def watch(self, now_s: float, position_ned_m: Vec3, camera: Quaternion, offboard: bool) -> None:
        world = self._world
        if now_s < world.start_s:
            return
        people = (world.position_ned_m(person, now_s) for person in self._people)
        held = self._stopped or self._unconfirmed or self._unselected
        self.samples.append(
            Sample(
                now_s - world.start_s,
                self.state,
                offboard and now_s - self.commanded_s < STREAM_GAP_S,
                held,
                self._given and not held,
                position_ned_m,
                world.above_ground_m(position_ned_m),
                camera,
                world.position_ned_m(world.subject, now_s),
                min((math.dist(position_ned_m, each) for each in people), default=math.inf),
                world.solids.touch(position_ned_m),
            )
        )

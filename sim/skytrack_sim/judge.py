"""Records a flight from outside: the simulator's truth, and what skytrack put on the wire."""

import math
from dataclasses import dataclass

from skytrack.geometry import Quaternion, Vec3
from skytrack.io.mavlink.link import PREFIX
from skytrack.io.mavlink.wire import Message, mav
from skytrack.messages.flight import State
from skytrack.safety.rules import ENGAGED, RULES
from skytrack_sim.scenario import FaultKind
from skytrack_sim.world import World

# From the pilot's action: the autopilot's report, our reaction, and the way back.
REACTION_S = {"stick": 0.3, "switch": 0.2, "land": 0.2, "return": 0.2}


@dataclass(frozen=True, slots=True)
class Sample:
    elapsed_s: float
    state: State
    in_control: bool  # the autopilot flies skytrack's setpoints, and skytrack is engaged
    position_ned_m: Vec3
    camera: Quaternion
    subject_ned_m: Vec3
    bystander_m: float  # the distance to the nearest other person


class Judge:
    def __init__(self, world: World) -> None:
        self.samples: list[Sample] = []
        self.messages: list[tuple[float, str]] = []  # to the pilot
        self.state = State.STANDBY
        self.heard_ready = False
        self.commands_after_takeover = 0
        self._world = world
        self._people = [other for other in world.others if other.label == "person"]
        self._silent_from_s = math.inf

    def note(self, now_s: float, action: FaultKind) -> None:
        if action in REACTION_S:
            self._silent_from_s = min(self._silent_from_s, now_s + REACTION_S[action])
        elif action == "engage":
            self._silent_from_s = math.inf

    def hear(self, now_s: float, message: Message) -> None:
        match message.get_type():
            case "STATUSTEXT" if message.text.startswith(PREFIX):
                text = message.text.removeprefix(PREFIX)
                self.messages.append((now_s, text))
                state, _, cause = text.partition(": ")
                if state in tuple(State):
                    self.state, self.heard_ready = State(state), cause == RULES["ready"].cause
            case "SET_POSITION_TARGET_LOCAL_NED" if now_s >= self._silent_from_s:
                # PX4 ignores the stream of zeros that lets the pilot switch to Offboard again.
                self.commands_after_takeover += any(
                    (message.vx, message.vy, message.vz, message.yaw_rate)
                )
            case "COMMAND_LONG" if now_s >= self._silent_from_s:
                self.commands_after_takeover += message.command == mav.MAV_CMD_DO_SET_MODE

    def watch(self, now_s: float, position_ned_m: Vec3, camera: Quaternion, offboard: bool) -> None:
        world = self._world
        if now_s < world.start_s:
            return
        subject = world.body(world.subject, now_s).position_ned_m
        people = (world.body(person, now_s).position_ned_m for person in self._people)
        nearest_m = min((math.dist(position_ned_m, each) for each in people), default=math.inf)
        running = not (world.has_fault("kill", now_s) or world.has_fault("freeze", now_s))
        in_control = offboard and running and self.state in ENGAGED
        elapsed_s = now_s - world.start_s
        self.samples.append(
            Sample(elapsed_s, self.state, in_control, position_ned_m, camera, subject, nearest_m)
        )

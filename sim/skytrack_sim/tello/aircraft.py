"""The simulated Tello in a scenario's world, and the operator who pilots it in lockstep."""

import math

from skytrack.errors import UserError
from skytrack.geometry import compose
from skytrack.messages.piloting import Piloting, Sticks
from skytrack_sim.judge import ENDS_CONTROL, REACTION_S, Judge
from skytrack_sim.pilot import Pilot
from skytrack_sim.tello.firmware import Firmware
from skytrack_sim.vehicle import Multicopter
from skytrack_sim.world import World

ACTIONS: dict[str, Piloting] = {"engage": "engage", "switch": "take_over", "land": "land"}
MAVLINK_ONLY = {"return", "frame_jump", "reboot", "link_burst", "gimbal_silent"}


class SimulatedTello:
    """Here `rc_loss` is the loss of the console, and `position_invalid` that of optical flow."""

    gimbal = None

    def __init__(self, world: World, judge: Judge) -> None:
        if faults := MAVLINK_ONLY & {fault.kind for fault in world.scenario.faults}:
            raise UserError(f"the simulated Tello has no fault {', '.join(sorted(faults))}")
        self._world, self._judge = world, judge
        self._up_m, yaw_rad = world.hover()
        self.vehicle = Multicopter(yaw_rad=yaw_rad)
        self.firmware = Firmware(self.vehicle, world.random("tello"))
        self.pilot = Pilot(world, judge)
        self._mount = world.settings.camera.mount
        self._now_s = self._tried_s = 0.0
        self._taken_s = math.inf
        self.follows = False  # its pilot has let skytrack fly

    def receive(self, data: bytes) -> None:
        if data and not self._world.has_fault("link_drop", self._now_s):
            self.firmware.command(data)
            self._judge.commanded_s = self._now_s
            # The scripted pilot only ever pulls straight back.
            if self._now_s > self._taken_s and data.startswith(b"rc"):
                self._judge.commands_after_takeover += data not in (b"rc 0 0 0 0", b"rc 0 -50 0 0")

    def step(self, now_s: float) -> bytes:
        """Flies on to `now_s`. Returns one datagram for skytrack, or none."""
        world, vehicle, firmware = self._world, self.vehicle, self.firmware
        step_s, self._now_s = now_s - self._now_s, now_s
        firmware.sees_ground = not world.has_fault("position_invalid", now_s)
        firmware.step(now_s, world.wind_mps(step_s), world.ground_down_m(vehicle.place_m))
        position, rotation = vehicle.position_ned_m, compose(vehicle.attitude, self._mount)
        vehicle.stuck = world.solids.touch(position)
        world.record_camera(firmware.now_s, position, rotation)
        self._judge.watch(
            firmware.now_s, position, rotation, firmware.phase == "flying" and self.follows
        )
        data = firmware.state() or firmware.reply()
        return b"" if world.has_fault("link_drop", now_s) else data

    def console(self, now_s: float) -> list[Piloting]:
        """Takes off, climbs to the station's height, and then acts as the scenario's pilot."""
        phase, high = self.firmware.phase, -self.vehicle.down_m > self._up_m - 0.3
        waiting = now_s < self._world.start_s
        commands: list[Piloting] = ["present"]
        if waiting and phase == "grounded" and now_s - self._tried_s > 1.0:
            self._tried_s = now_s
            commands.append("take_off")
        elif waiting and phase == "flying":
            commands.append(Sticks(up=0.0 if high else 0.8))
        elif forward := self.pilot.stick(now_s):
            commands.append(Sticks(forward=forward))
        for action in self.pilot.step(now_s, high):
            commands += [ACTIONS[action]] if action in ACTIONS else []
            if action in ("engage", *REACTION_S):
                self._taken_s = math.inf if action == "engage" else now_s
            self.follows = action == "engage" or (self.follows and action not in ENDS_CONTROL)
        return [] if self._world.has_fault("rc_loss", now_s) else commands

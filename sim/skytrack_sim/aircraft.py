"""Our simulated aircraft: vehicle, autopilot, gimbal and pilot, and the faults that hit them."""

import math

from skytrack.geometry import compose, to_matrix
from skytrack_sim.autopilots import AUTOPILOTS
from skytrack_sim.autopilots.arducopter import ArduCopter
from skytrack_sim.gimbal import SimulatedGimbal
from skytrack_sim.judge import Judge
from skytrack_sim.pilot import Pilot
from skytrack_sim.scenario import FaultKind
from skytrack_sim.vehicle import Multicopter
from skytrack_sim.world import World

BURST_S = 0.3


class SimulatedAircraft:
    def __init__(self, world: World, judge: Judge) -> None:
        self._world, self._judge = world, judge
        scenario, settings = world.scenario, world.settings
        up_m, yaw_rad = world.hover()
        self.vehicle = Multicopter(0j, 0.0 if scenario.take_off else -up_m, yaw_rad)
        self.vehicle.top_speed_mps = max(self.vehicle.top_speed_mps, settings.limits.speed_mps)
        kind = AUTOPILOTS[scenario.autopilot]
        self.autopilot = autopilot = kind(
            self.vehicle, world.random("autopilot"), settings.link.system_id
        )
        if isinstance(autopilot, ArduCopter):
            autopilot.enable_channel = settings.link.enable_channel
        autopilot.parameters = kind.prepared(settings.limits)
        autopilot.armed, autopilot.takeoff_up_m = True, up_m
        autopilot.select("takeoff")
        self.pilot = Pilot(world, judge)
        self.gimbal = None
        if settings.gimbal.kind != "none":
            tilt_rad = -math.radians(settings.camera.tilt_deg)
            self.gimbal = SimulatedGimbal(settings.gimbal.kind, tilt_rad, settings.link.system_id)
        self._mount = settings.camera.mount
        self._held_back = b""
        self._now_s = 0.0

    def receive(self, data: bytes) -> None:
        """Bytes from skytrack."""
        if self._world.has_fault("link_drop", self._now_s):
            return
        for message in self.autopilot.receive(data):
            self._judge.hear(self._now_s, message)
            if self.gimbal:
                self.gimbal.hear(message)

    def step(self, now_s: float) -> bytes:
        """Flies on to `now_s`. Returns the bytes for skytrack."""
        world, autopilot, vehicle = self._world, self.autopilot, self.vehicle
        step_s, self._now_s = now_s - self._now_s, now_s
        hovering = vehicle.down_m < 0.5 - autopilot.takeoff_up_m
        for action in self.pilot.step(now_s, hovering):
            self._act(action)
        if not world.has_fault("rc_loss", now_s):
            autopilot.hear_rc(self.pilot.stick(now_s))
        autopilot.reporter.position_valid = not world.has_fault("position_invalid", now_s)
        autopilot.step(now_s, world.wind_mps(step_s), world.ground_down_m(vehicle.place_m))

        attitude, position = vehicle.attitude, vehicle.position_ned_m
        vehicle.stuck = world.solids.touch(position)
        rotation = (
            self.gimbal.step(step_s, attitude) if self.gimbal else compose(attitude, self._mount)
        )
        world.record_camera(autopilot.now_s, position, rotation)
        self._judge.watch(autopilot.now_s, position, rotation, autopilot.mode == "offboard")
        if world.scenario.rangefinder == "down":
            autopilot.reporter.down_m = world.ground_range_m(position, to_matrix(attitude)[:, 2])
        if world.scenario.rangefinder == "beam":
            autopilot.reporter.beam_m = world.beam_m(now_s, position, to_matrix(rotation)[:, 0])
        return self._through_link(now_s, step_s, autopilot.wire.take())

    def _through_link(self, now_s: float, step_s: float, data: bytes) -> bytes:
        world = self._world
        if (
            self.gimbal
            and self.gimbal.kind == "mavlink"
            and not world.has_fault("gimbal_silent", now_s)
        ):
            data += self.gimbal.mavlink_status()
        self._held_back = b"" if world.has_fault("link_drop", now_s) else self._held_back + data
        if world.has_fault("link_burst", now_s) and now_s % BURST_S >= step_s:
            return b""
        data, self._held_back = self._held_back, b""
        return data

    def _act(self, action: FaultKind) -> None:
        autopilot = self.autopilot
        match action:
            case "engage":
                autopilot.give_control(True)
            case "switch":
                autopilot.give_control(False)
            case "land":
                autopilot.select("land")
            case "return":
                autopilot.battery_low = True
            case "frame_jump":
                autopilot.reporter.jump((8.0, -5.0, 1.5))
            case "reboot":
                autopilot.reboot()

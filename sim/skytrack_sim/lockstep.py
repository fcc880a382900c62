"""Flies a scenario as fast as the processor allows. The same seed gives the same flight."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from skytrack.app.companion import Companion, CompanionOutput
from skytrack.errors import UserError
from skytrack.geometry import Pose
from skytrack.messages.vision import Detections, Detector, DetectRequest, Frame, Scene
from skytrack.safety.preflight import people_finding
from skytrack.vision.depth.stereo import seen_in_stereo
from skytrack_sim.aircraft import SimulatedAircraft
from skytrack_sim.camera import SHUTTER_S, RenderedCamera, Shutter
from skytrack_sim.judge import Judge
from skytrack_sim.operator import Operator
from skytrack_sim.scores import Truth
from skytrack_sim.sightings import ModelledVision
from skytrack_sim.tello.aircraft import SimulatedTello
from skytrack_sim.world import Flight, World

TICK_S = 0.02


@dataclass(frozen=True, slots=True)
class Tick:
    """One step of skytrack, for whoever records or shows the flight."""

    now_s: float
    output: CompanionOutput
    frame: Frame | None
    aircraft: SimulatedAircraft | SimulatedTello


class Unreliable:
    """The detector, which fails when the scenario says."""

    def __init__(self, detector: Detector) -> None:
        self.labels, self.failing, self._detector = detector.labels, False, detector

    def detect(self, request: DetectRequest) -> Detections:
        if self.failing:
            raise UserError("it has failed, as the scenario says")
        return self._detector.detect(request)


class Onboard:
    """One run of skytrack's process. It is given bytes and pictures, and nothing else."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._modelled = ModelledVision(world)
        finds_people = world.has_weights
        if world.scenario.sightings == "pixels":
            from skytrack.app.vision_runner import VisionRunner

            self._camera = RenderedCamera(world)
            self._vision = VisionRunner(world.settings, on_aircraft=True)
            self._vision.detector = self._detector = Unreliable(self._vision.detector)
            finds_people = "person" in self._detector.labels
        findings = (people_finding(world.settings.limits, finds_people),)
        self.companion = Companion(world.settings, lambda: findings)

    def see(
        self, index: int, exposed_s: float, true: Pose, operator: Operator
    ) -> tuple[Frame | None, Scene]:
        world, camera = self._world, self._world.settings.camera
        stamp_s = exposed_s + world.delay_s - camera.delay_s  # it knows only the delay that was set
        width = true.lens.width * (2 if camera.stereo_baseline_m else 1)
        pose = self.companion.pose_at(stamp_s, (width, true.lens.height))
        selection = operator.selection(exposed_s, true) if pose else None
        failing = world.has_fault("detector_failure", exposed_s)
        if world.scenario.sightings == "modelled":
            scene = self._modelled.see(index, exposed_s, true, selection)
            return None, replace(scene, exposed_at_s=stamp_s, pose=None if failing else pose)
        self._detector.failing = failing
        image = self._camera.picture(exposed_s, true, world.camera_at(exposed_s - SHUTTER_S))
        see = partial(self._vision.step, pose=pose, selection=selection)
        return seen_in_stereo(Frame(index, stamp_s, image), camera.stereo_baseline_m, see)


class Lockstep:
    def __init__(self, flight: Flight) -> None:
        self.world = World(flight)
        self.judge = Judge(self.world)
        kind = SimulatedTello if flight.settings.link.is_tello else SimulatedAircraft
        self.aircraft = kind(self.world, self.judge)
        self._onboard: Onboard | None = None
        self._shutter = Shutter(self.world)
        self._operator = Operator(self.world, self.judge)
        self._buffered = b""
        self._ticks = 0

    def run(self, on_tick: Callable[[Tick], None] | None = None) -> Truth:
        while self._ticks * TICK_S - self.world.start_s < self.world.duration_s - 1e-6:
            tick = self.step()
            if tick and on_tick:
                on_tick(tick)
        return Truth(self.world, self.judge)

    def step(self) -> Tick | None:
        """None while skytrack's process is frozen or dead."""
        self._ticks += 1
        now_s, world, aircraft = self._ticks * TICK_S, self.world, self.aircraft
        self._buffered += aircraft.step(now_s)
        if world.has_fault("kill", now_s):
            self._onboard, self._buffered = None, b""
            return None
        if world.has_fault("freeze", now_s):
            return None
        onboard = self._onboard = self._onboard or Onboard(world)
        companion = onboard.companion
        companion.vehicle.receive(now_s, self._buffered)
        self._buffered = b""
        if companion.vehicle.pilot and isinstance(aircraft, SimulatedTello):
            for command in aircraft.console(now_s):
                companion.vehicle.pilot(command)

        frame = scene = None
        exposed_s = self._shutter.due(now_s) if now_s > aircraft.pilot.hovering_since_s else None
        if exposed_s is not None and (true := world.camera_at(exposed_s)):
            frame, scene = onboard.see(self._shutter.index, exposed_s, true, self._operator)
        output = companion.step(now_s, scene, self._operator.orders(now_s))
        for notice in output.decision.notices:
            self._operator.read(notice.text)

        aircraft.receive(output.to_autopilot)
        self.judge.state = output.decision.state
        gimbal = None if world.has_fault("gimbal_silent", now_s) else aircraft.gimbal
        if gimbal:
            companion.vehicle.receive_from_gimbal(now_s, gimbal.exchange(output.to_gimbal))
        return Tick(now_s, output, frame, aircraft)

"""The simulated camera: when it exposes, and the picture that it makes."""

import math
from dataclasses import replace

import numpy as np

from skytrack.geometry import Box, Image, Pose, vec3
from skytrack.messages.vision import Selection
from skytrack.subjects import SELF_PICKED
from skytrack_sim.render import Body, Renderer, true_box
from skytrack_sim.world import World

SHUTTER_S = 0.004


class Shutter:
    def __init__(self, world: World) -> None:
        self._world = world
        self.index = -1

    def due(self, now_s: float) -> float | None:
        """The exposure time of the newest frame that has arrived since the last call."""
        world, rate_hz = self._world, self._world.scenario.camera.rate_hz
        index = math.floor((now_s - world.delay_s) * rate_hz)
        if index <= self.index:
            return None
        self.index = index
        return None if world.has_fault("blackout", now_s) else index / rate_hz


class RenderedCamera:
    def __init__(self, world: World) -> None:
        self._world = world
        self._renderer = Renderer(world.seed, (world.slope, 0.0), world.scenario.water)

    def picture(self, exposed_s: float, pose: Pose, earlier: Pose | None) -> Image:
        """For a stereo camera, left and right side by side."""
        bodies = visible_bodies(self._world, exposed_s)
        left = self._renderer.render(pose, bodies, earlier)
        if not (baseline_m := self._world.settings.camera.stereo_baseline_m):
            return left
        right = replace(
            pose, position_ned_m=vec3(pose.position_ned_m + pose.matrix[:, 1] * baseline_m)
        )
        return np.hstack((left, self._renderer.render(right, bodies, earlier)))


def visible_bodies(world: World, time_s: float) -> list[Body]:
    movers = world.others if world.has_fault("hidden", time_s) else [world.subject, *world.others]
    return [world.body(mover, time_s) for mover in movers]


class Operator:
    """Draws one box round a subject that skytrack may not pick by itself, as a person would."""

    def __init__(self, world: World) -> None:
        self._world, self._random = world, world.random("operator")
        self._has_selected = (
            world.settings.subject.label in SELF_PICKED or not world.scenario.selected
        )

    def selection(self, exposed_s: float, pose: Pose) -> Selection | None:
        world = self._world
        if self._has_selected or not (box := true_box(pose, world.body(world.subject, exposed_s))):
            return None
        self._has_selected = True
        slip = [self._random.uniform(-0.03, 0.03) * size for size in (box.w, box.h) * 2]
        return Selection(box=Box(*(edge + error for edge, error in zip(box, slip, strict=True))))

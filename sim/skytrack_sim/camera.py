"""The simulated camera: when it exposes, and the picture that it makes."""

import math
from dataclasses import replace

import numpy as np

from skytrack.geometry import Image, Pose, capped, horizontal, ned, vec3
from skytrack_sim.render import Plane, Renderer
from skytrack_sim.world import World

SHUTTER_S = 0.004
NEAR_GROUND_M = 20.0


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
        self._renderer = Renderer(world.seed, world.scenario.water)

    def picture(self, exposed_s: float, pose: Pose, earlier: Pose | None) -> Image:
        """For a stereo camera, left and right side by side."""
        world = self._world
        movers = [each for each in world.others if not each.is_scenery]
        movers += [] if world.has_fault("hidden", exposed_s) else [world.subject]
        bodies = [*world.scenery, *(world.body(mover, exposed_s) for mover in movers)]
        # The ground is drawn as the plane that touches it under the subject, or else under us.
        place = horizontal(pose.position_ned_m)
        subject = horizontal(world.position_ned_m(world.subject, exposed_s))
        place += capped(subject - place, NEAR_GROUND_M)
        ground = Plane(ned(place, world.ground_down_m(place)), world.terrain.rise(place))
        left = self._renderer.render(pose, bodies, earlier, ground)
        if not (baseline_m := self._world.settings.camera.stereo_baseline_m):
            return left
        right = replace(
            pose, position_ned_m=vec3(pose.position_ned_m + pose.matrix[:, 1] * baseline_m)
        )
        return np.hstack((left, self._renderer.render(right, bodies, earlier, ground)))

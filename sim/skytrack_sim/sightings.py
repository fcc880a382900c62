"""A stand-in for camera and Vision: the true box with noise, gaps and wrong locks. It is fast."""

import math
from dataclasses import replace

from skytrack.geometry import Box, Pose, level
from skytrack.messages.vision import Candidate, Lock, Scene
from skytrack.subjects import SELF_PICKED
from skytrack_sim.render import Body, true_box
from skytrack_sim.world import Drift, World

SMALLEST_PX = 5.0
MISS_CHANCE = 0.03
HIDDEN_SHARE = 0.6
SHRINK_PER_S, SHRUNK = 0.02, 0.7


class ModelledVision:
    def __init__(self, world: World) -> None:
        self._world, self._random = world, world.random("sightings")
        self._label = world.settings.subject.label
        self._drifts = [Drift(self._random, 0.02, 1.0) for _ in range(3)]  # shares of the size
        self._decoy: Body | None = None
        self._subject_id = 0
        self._kept = 1.0

    def see(
        self, index: int, exposed_s: float, stamp_s: float, true: Pose, pose: Pose | None
    ) -> Scene:
        world = self._world
        step_s = 1 / world.scenario.camera.rate_hz
        for drift in self._drifts:
            drift.step(step_s)
        others = [world.body(other, exposed_s) for other in world.others]
        subject = world.body(world.subject, exposed_s)
        box = None if world.has_fault("hidden", exposed_s) else self._box(true, subject, others)
        if box and world.has_fault("crouch", exposed_s):
            box = Box(box.x, box.y + 0.4 * box.h, box.w, 0.6 * box.h)
        shrinking = world.has_fault("shrink", exposed_s)
        self._kept = max(self._kept - SHRINK_PER_S * step_s, SHRUNK) if shrinking else 1.0
        if box and shrinking:
            box = Box.around(*box.centre, box.w * self._kept, box.h * self._kept)
        candidates = [
            Candidate(number, seen, body.label, 0.8)
            for number, body in enumerate(others, 1)
            if body.label not in ("wall", "tree") and (seen := self._box(true, body, others))
        ]
        if world.has_fault("wrong_lock", exposed_s):
            self._decoy = self._decoy or self._beyond(true, subject)
            candidates += [Candidate(0, box, self._label, 0.8)] if box else []
            box = self._box(true, self._decoy, [])
        else:
            self._decoy = None
        self._subject_id = self._subject_id or int(box is not None)
        return Scene(
            index,
            stamp_s,
            (true.lens.width, true.lens.height),
            pose,
            Lock(box, "tracker" if shrinking else "detector", 0.9, self._label) if box else None,
            tuple(candidates),
            self._subject_id,
            selected=self._label not in SELF_PICKED,
        )

    def _beyond(self, camera: Pose, subject: Body) -> Body:
        """Something behind the subject and to one side, which stands still."""
        offset = level(subject.position_ned_m) - level(camera.position_ned_m)
        offset *= complex(self._random.uniform(0.1, 1.5), self._random.uniform(-0.5, 0.5))
        north, east, down = subject.position_ned_m
        return replace(subject, position_ned_m=(north + offset.real, east + offset.imag, down))

    def _box(self, camera: Pose, body: Body, others: list[Body]) -> Box | None:
        box = true_box(camera, body)
        if not box or max(box.w, box.h) < SMALLEST_PX or self._random.random() < MISS_CHANCE:
            return None
        range_m = math.dist(body.position_ned_m, camera.position_ned_m)
        for other in others:
            if math.dist(other.position_ned_m, camera.position_ned_m) < range_m:
                cover = true_box(camera, other)
                if cover and cover.intersection(box).area > HIDDEN_SHARE * box.area:
                    return None
        noise_px, (x, y) = self._world.scenario.camera.noise_px, box.centre
        across, down, scale = (drift.value for drift in self._drifts)
        x, y, w, h = (
            value + self._random.gauss(0, noise_px)
            for value in (
                x + across * box.w,
                y + down * box.h,
                box.w * (1 + scale),
                box.h * (1 + scale),
            )
        )
        frame = Box(0, 0, camera.lens.width, camera.lens.height)
        return Box.around(x, y, max(w, 2.0), max(h, 2.0)).intersection(frame)

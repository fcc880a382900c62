"""What one frame truly shows, as boxes."""

import math
from collections.abc import Iterator

from skytrack.geometry import Box, Pose
from skytrack.history import between_points
from skytrack_sim.render import Body, true_box

HIDDEN_SHARE = 0.6


class View:
    def __init__(self, camera: Pose, bodies: dict[int, Body], scenery: list[Body]) -> None:
        self.camera, self.bodies, self._scenery = camera, bodies, scenery

    def box(self, body: Body) -> Box | None:
        """None if it is hidden. What stands in front of its feet cuts it."""
        box, eye = true_box(self.camera, body), self.camera.position_ned_m
        if not box:
            return None
        for other, cover in self._lined_up(body, [*self.bodies.values(), *self._scenery]):
            if math.dist(other.position_ned_m, eye) < math.dist(body.position_ned_m, eye):
                shared = cover.intersection(box)
                if shared.area > HIDDEN_SHARE * box.area:
                    return None
                if shared.w > 0.9 * box.w and shared.h and shared.y > box.y:
                    box = box._replace(h=shared.y - box.y)
        return box

    def neighbour(self, body: Body, box: Box) -> Box | None:
        """The box of another mover that overlaps it."""
        boxes = (other for _, other in self._lined_up(body, [*self.bodies.values()]))
        return next((other for other in boxes if other.iou(box) > 0.05), None)

    def _lined_up(self, body: Body, others: list[Body]) -> Iterator[tuple[Body, Box]]:
        """Only those that may overlap it, since a true box takes long to find."""
        eye = self.camera.position_ned_m
        range_m = math.dist(body.position_ned_m, eye)
        for other in others:
            share = math.dist(other.position_ned_m, eye) / range_m
            in_line = between_points(eye, body.position_ned_m, share)
            reach_m = 2 * other.size_m + body.size_m * share
            near = other is not body and math.dist(in_line, other.position_ned_m) < reach_m
            if near and (box := true_box(self.camera, other)):
                yield other, box

"""Turns a box into a direction in the world, and a range for each metre of the subject's size."""

import math
from dataclasses import dataclass

import numpy as np

from skytrack.geometry import Array, Box, Pose, along, norm, unit
from skytrack.subjects import Kind

EDGE_PX = 2.0
# The exponent of the norm that gives a shape's outline: 1 for a brick, 2 for an egg.
ROUNDNESS = 1.25


@dataclass(frozen=True, slots=True)
class Sight:
    pose: Pose
    across_rad: tuple[float, float]  # the left and right edges, from the camera's axis
    down_rad: tuple[float, float]  # the top and bottom edges
    cut: tuple[bool, bool, bool, bool]  # by the frame: left, right, top, bottom

    @classmethod
    def of(cls, box: Box, pose: Pose) -> "Sight":
        (x, y), right, bottom = box.centre, box.x + box.w, box.y + box.h
        rays = pose.lens.rays(((box.x, y), (right, y), (x, box.y), (x, bottom))).tolist()
        return cls(
            pose,
            (math.atan(rays[0][1]), math.atan(rays[1][1])),
            (math.atan(rays[2][2]), math.atan(rays[3][2])),
            (
                box.x < EDGE_PX,
                right > pose.lens.width - EDGE_PX,
                box.y < EDGE_PX,
                bottom > pose.lens.height - EDGE_PX,
            ),
        )

    @property
    def width_rad(self) -> float:
        return self.across_rad[1] - self.across_rad[0]

    @property
    def height_rad(self) -> float:
        return self.down_rad[1] - self.down_rad[0]

    @property
    def off_axis_rad(self) -> tuple[float, float]:
        """The centre, to the right of and below the camera's axis."""
        return sum(self.across_rad) / 2, sum(self.down_rad) / 2

    def size_rad(self, kind: Kind) -> float:
        return self.width_rad if kind.aerial else self.height_rad

    def breadth_rad(self, kind: Kind) -> float:
        """The dimension from which range is not taken."""
        return self.height_rad if kind.aerial else self.width_rad

    def is_cut_across(self, kind: Kind) -> bool:
        return any(self.cut[2:] if kind.aerial else self.cut[:2])

    def is_whole(self, kind: Kind) -> bool:
        """Whether the frame shows all of the dimension from which range is taken."""
        return not any(self.cut[:2] if kind.aerial else self.cut[2:])

    @property
    def ray_ned(self) -> Array:
        across, down = self.off_axis_rad
        ray: Array = self.pose.matrix @ np.array((1.0, math.tan(across), math.tan(down)))
        return ray / norm(ray)

    def range_per_size(self, kind: Kind, course: complex = 0j) -> float:
        """Two opposite edges are two planes that touch the subject and meet in a camera axis."""
        across, down = self.off_axis_rad
        right, below = math.tan(across), math.tan(down)
        length = math.hypot(1.0, right, below)
        if kind.aerial:
            return length * math.cos(across) / (2 * math.sin(self.width_rad / 2))
        normal = (self.pose.matrix @ np.array((-math.sin(down), 0.0, math.cos(down)))).tolist()
        extent = _extent(kind, complex(*normal[:2]), normal[2], course)
        return extent * length * math.cos(down) / (2 * math.sin(self.height_rad / 2))

    def grown(self, kind: Kind, factor: float, from_start: bool) -> "Sight":
        """With its measured dimension enlarged, away from its first edge or from its second."""
        start, end = self.across_rad if kind.aerial else self.down_rad
        size = (end - start) * factor
        edges = (start, start + size) if from_start else (end - size, end)
        across, down = (edges, self.down_rad) if kind.aerial else (self.across_rad, edges)
        return Sight(self.pose, across, down, self.cut)


def _extent(kind: Kind, level: complex, down: float, course: complex) -> float:
    """A ground subject's thickness in one direction, in heights. Seen from above, a car is long."""
    if course:
        forward = unit(course)
        sides = along(level, forward) * kind.length, along(level, forward * 1j) * kind.width
    else:
        sides = abs(level) * kind.length * 0.7, abs(level) * kind.width * 0.7
    return math.pow(sum(abs(side) ** ROUNDNESS for side in (*sides, down)), 1 / ROUNDNESS)

"""The things in the world, and their shapes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skytrack.geometry import Array, Box, Pose, Quaternion, Vec3, to_matrix
from skytrack.subjects import KINDS, Label
from skytrack_sim.render import flying, grounded
from skytrack_sim.render.parts import Part

BodyLabel = Label | Literal["wall", "tree"]

NEAR_M = 0.1
_STEPS = 16  # poses in one stride or wingbeat
_ROUND = np.linspace(0, math.pi, 24, endpoint=False)


class _Build(NamedTuple):
    parts: Callable[[Random, float], list[Part]]
    cycle: float = math.inf  # how far one stride or wingbeat carries it, in its own sizes
    stacked: bool = False  # its parts are listed in the order to paint them, seen from above


_BUILDS: dict[BodyLabel, _Build] = {
    "drone": _Build(flying.drone),
    "airplane": _Build(flying.airplane),
    "helicopter": _Build(flying.helicopter),
    "bird": _Build(flying.bird, cycle=3.0),
    "person": _Build(grounded.person, cycle=0.9),
    "bike": _Build(grounded.bike, cycle=2.5),
    "car": _Build(grounded.car, stacked=True),
    "truck": _Build(grounded.truck, stacked=True),
    "boat": _Build(grounded.boat, stacked=True),
    "wall": _Build(grounded.wall, stacked=True),
    "tree": _Build(grounded.tree),
}


@dataclass(frozen=True)
class Body:
    """`size_m` is the span of what flies and the height of the rest. Equal looks look alike."""

    label: BodyLabel
    position_ned_m: Vec3  # the middle of its bounding volume
    rotation: Quaternion
    size_m: float
    look: int = 0
    travelled_m: float = 0.0


class Shape(NamedTuple):
    """Parts as arrays, for a body of size 1. Part i has the points from starts[i] to ends[i]."""

    points: Array
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    centres: Array
    outward: Array  # from each point's part's centre to the point
    colours: Array
    opacities: Array
    facings: Array  # unit vectors, or zero for solids
    stacked: bool


def shape_of(body: Body) -> Shape:
    cycles = body.travelled_m / body.size_m / _BUILDS[body.label].cycle
    return _shape(body.label, body.look, int(cycles * _STEPS) % _STEPS)


@lru_cache(maxsize=512)
def _shape(label: BodyLabel, look: int, step: int) -> Shape:
    build = _BUILDS[label]
    parts = build.parts(Random(look), step / _STEPS * math.tau)
    points = np.concatenate([part.points for part in parts])
    at_rest = build.parts(Random(look), 0.0) if step else parts
    middle, size = _measure(label, np.concatenate([part.points for part in at_rest]))
    points = (points - middle) / size
    counts = np.array([len(part.points) for part in parts])
    ends = np.cumsum(counts)
    centres = np.add.reduceat(points, ends - counts) / counts[:, None]
    facings = np.array([part.facing for part in parts], dtype=float)
    return Shape(
        points,
        ends - counts,
        ends,
        centres,
        points - np.repeat(centres, counts, axis=0),
        np.array([part.colour for part in parts], dtype=float),
        np.array([part.opacity for part in parts]),
        facings / np.maximum(np.linalg.norm(facings, axis=1, keepdims=True), 1e-9),
        build.stacked,
    )


def _measure(label: BodyLabel, points: Array) -> tuple[Array, float]:
    low, high = points.min(axis=0), points.max(axis=0)
    if label == "drone":
        # A multicopter is widest across its diagonal. Its span is its mean width from all sides.
        size = np.ptp(points[:, :2] @ (np.cos(_ROUND), np.sin(_ROUND)), axis=0).mean()
    else:
        flies = label not in ("wall", "tree") and KINDS[label].aerial
        size = (high - low)[1 if flies else 2]
    return (low + high) / 2, float(size)


def placed(pose: Pose, body: Body) -> tuple[Array, Array]:
    """`turn` and `offset`, so that `shape.points @ turn + offset` is in the camera's frame."""
    turn = body.size_m * to_matrix(body.rotation).T @ pose.matrix
    return turn, np.subtract(body.position_ned_m, pose.position_ned_m) @ pose.matrix


def true_box(pose: Pose, body: Body) -> Box | None:
    """The tight box round all of the body that is in the frame, whatever hides it."""
    turn, offset = placed(pose, body)
    points = shape_of(body).points @ turn + offset
    ahead = points[points[:, 0] >= NEAR_M]
    if not len(ahead):
        return None
    pixels = pose.lens.pixels(ahead).T.copy()  # numpy is ten times as quick along a row
    low, high = pixels.min(axis=1), pixels.max(axis=1)
    whole = Box(*low.tolist(), *(high - low).tolist())
    box = whole.intersection(Box(0, 0, pose.lens.width, pose.lens.height))
    return box if box.area else None

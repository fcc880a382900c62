"""Limits on velocity as half-spaces, and the nearest velocity that obeys them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from skytrack.geometry import Vec3, vec3

SLACK_MPS = 1e-6


class Bound(NamedTuple):
    """The velocity along the unit vector `normal` may be `most_mps` at most."""

    name: str
    normal: Vec3
    most_mps: float

    def along(self, vector: Vec3) -> float:
        north, east, down = self.normal
        return north * vector[0] + east * vector[1] + down * vector[2]


def nearest_allowed(desired: Vec3, bounds: Sequence[Bound]) -> tuple[Vec3, list[Bound]]:
    """Exact, with the bounds that hold it back. Each bound must allow standing still.

    The result is then never faster than `desired`. This is Lawson and Hanson's least-distance
    programme, which they solve as non-negative least squares. Without the slack, opposite bounds
    could leave no volume between them, and its weights would grow without limit.
    """
    excesses = [bound.along(desired) - bound.most_mps - SLACK_MPS / 2 for bound in bounds]
    if max(excesses, default=0.0) <= 0:
        return desired, []
    matrix = np.vstack((-np.array([bound.normal for bound in bounds]).T, excesses))
    weights, _ = nnls(matrix, np.array((0.0, 0.0, 0.0, 1.0)))
    residual = matrix @ weights
    active = [bound for bound, weight in zip(bounds, weights, strict=True) if weight > 1e-9]
    return vec3(desired + residual[:3] / (1 - residual[3])), active

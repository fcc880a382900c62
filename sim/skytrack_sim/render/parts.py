"""The convex pieces that every body is built from, in its forward-right-down frame."""

import colorsys
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import ArrayLike

from skytrack.geometry import ZERO, Array, Vec3

Colour = tuple[float, float, float]  # blue, green, red

BLACK: Colour = (28, 26, 26)
WHITE: Colour = (245, 243, 240)
GLASS: Colour = (62, 48, 38)
SIDES = (-1, 1)

_TURN = np.linspace(0, math.tau, 16, endpoint=False)
_CIRCLE = np.stack((np.cos(_TURN), np.sin(_TURN)), axis=1)
_CORNERS = np.array(list(itertools.product(SIDES, repeat=3)), dtype=float)
_BALL = np.array([p for p in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(p)])
_BALL /= np.linalg.norm(_BALL, axis=1, keepdims=True)


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """The convex hull of `points`. One with `facing` is a flat face, seen from that side only."""

    points: Array
    colour: Colour
    opacity: float = 1.0
    facing: Vec3 = ZERO


def hull(points: Array | Sequence[ArrayLike], colour: Colour, facing: Vec3 = ZERO) -> Part:
    return Part(np.asarray(points, dtype=float), colour, facing=facing)


def ball(centre: ArrayLike, radii: ArrayLike, colour: Colour) -> Part:
    return Part(_BALL * radii + centre, colour)


def block(centre: ArrayLike, halves: ArrayLike, colour: Colour, facing: Vec3 = ZERO) -> Part:
    return Part(_CORNERS * halves + centre, colour, facing=facing)


def rod(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour, taper: float = 1) -> Part:
    return Part(np.concatenate((_BALL * radius + start, _BALL * radius * taper + end)), colour)


def ring(centre: ArrayLike, radius: float, axis: int) -> Array:
    """Points on a circle round one of the body's axes."""
    points = np.zeros((len(_CIRCLE), 3))
    points[:, [other for other in range(3) if other != axis]] = _CIRCLE * radius
    return np.asarray(np.add(points, centre))


def rotor(centre: Vec3, radius: float, colour: Colour, opacity: float) -> Part:
    """The blur of turning blades, as thick as their pitch makes it."""
    edge, pitch = ring(centre, radius, 2), (0, 0, 0.07 * radius)
    return Part(np.concatenate((edge - pitch, edge + pitch)), colour, opacity)


def paint(random: Random, plain: float = 0.6) -> Colour:
    """Black, grey or white with the chance `plain`, or else any hue."""
    if random.random() < plain:
        grey = random.choice((random.uniform(15, 70), random.uniform(30, 250), 245))
        return grey, grey, grey
    hue = random.choice((0.0, 0.06, random.random(), random.random()))
    red, green, blue = colorsys.hsv_to_rgb(hue, random.uniform(0.5, 1), random.uniform(90, 250))
    return blue, green, red


def dimmed(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain

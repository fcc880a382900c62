"""People, vehicles and things to hide behind, in metres from the ground under them."""

import math
from random import Random

import numpy as np

from skytrack.geometry import Array, Vec3
from skytrack_sim.render.parts import (
    BLACK,
    GLASS,
    SIDES,
    WHITE,
    Colour,
    Part,
    ball,
    block,
    dimmed,
    hull,
    paint,
    ring,
    rod,
)

_Limb = tuple[Array, Array]  # knee and foot, or elbow and hand


def _swung(joint: Array, length_m: float, angle_rad: float) -> Array:
    return np.add(joint, (length_m * math.sin(angle_rad), 0, length_m * math.cos(angle_rad)))


def _figure(
    random: Random, hip: Array, neck: Array, legs: list[_Limb], arms: list[_Limb]
) -> list[Part]:
    shirt, trousers = paint(random, 0.15), random.choice(((105, 62, 40), BLACK, paint(random)))
    skin = dimmed((140, 170, 225), random.uniform(0.45, 1.05))
    hair = dimmed((40, 65, 95), random.uniform(0.25, 1.3))
    forearm, shoes = random.choice((skin, shirt)), random.choice((BLACK, WHITE))
    chest = ball(0.8 * neck + 0.2 * hip, (0.125, 0.21, 0.13), shirt).points
    parts = [
        ball(hip, (0.125, 0.175, 0.12), trousers),
        hull(np.concatenate((chest, ring(hip - (0, 0, 0.05), 0.15, 2))), shirt),
        rod(neck, neck - (0, 0, 0.08), 0.05, skin),
        ball(neck - (-0.015, 0, 0.15), (0.095, 0.08, 0.11), skin),
        ball(neck - (0.015, 0, 0.195), (0.1, 0.085, 0.08), hair),
    ]
    for s, (knee, foot), (elbow, hand) in zip(SIDES, legs, arms, strict=True):
        parts += [
            rod(np.add(hip, (0, 0.085 * s, 0.03)), knee, 0.092, trousers, 0.7),
            rod(knee, foot, 0.064, trousers, 0.7),
            rod(foot, np.add(foot, (0.14, 0, 0.015)), 0.045, shoes),
            rod(np.add(neck, (0, 0.2 * s, 0.08)), elbow, 0.056, shirt, 0.85),
            rod(elbow, hand, 0.043, forearm, 0.8),
            ball(hand, 0.045, skin),
        ]
    return parts


def person(random: Random, phase_rad: float) -> list[Part]:
    legs, arms = [], []
    for s in SIDES:
        swing = 0.42 * s * math.sin(phase_rad)
        knee = _swung(np.array((0, 0.1 * s, -0.9)), 0.43, swing)
        bend = 0.7 * max(s * math.cos(phase_rad), 0)
        legs.append((knee, _swung(knee, 0.42, swing - bend)))
        elbow = _swung(np.array((0, 0.25 * s, -1.36)), 0.28, -swing)
        arms.append((elbow, _swung(elbow, 0.27, 0.35 - swing)))
    return _figure(random, np.array((0, 0, -0.92)), np.array((0.02, 0, -1.43)), legs, arms)


def bike(random: Random, phase_rad: float) -> list[Part]:
    hip, neck = np.array((-0.25, 0, -1.0)), np.array((0.03, 0, -1.43))
    crank, stem, axles = (-0.1, 0, -0.3), (0.38, 0, -0.95), [(-0.52, 0, -0.34), (0.55, 0, -0.34)]
    legs, arms = [], []
    for s in SIDES:
        foot = _swung(np.add(crank, (0, 0.13 * s, -0.03)), 0.17 * s, -phase_rad)
        legs.append(((hip + foot) / 2 + (0.22, 0.07 * s, -0.07), foot))
        arms.append((np.array((0.17, 0.25 * s, -1.15)), np.array((0.38, 0.26 * s, -1.0))))
    parts, frame = _figure(random, hip, neck, legs, arms), paint(random, 0.3)
    tubes = (crank, hip), (crank, stem), (crank, axles[0]), (hip, axles[0]), (stem, axles[1])
    parts += [rod(a, b, 0.022, frame) for a, b in (*tubes, (stem, (-0.2, 0, -0.82)))]
    parts.append(rod((0.38, -0.28, -0.98), (0.38, 0.28, -0.98), 0.018, BLACK))
    for axle in axles:
        rim = ring(axle, 0.315, 1)
        parts += [
            rod(a, b, 0.025, BLACK) for a, b in zip(rim, np.roll(rim, 1, axis=0), strict=True)
        ]
    return parts


def _cabin(
    low: Vec3, high: Vec3, heights_m: tuple[float, float], colour: Colour, glazed: bool
) -> list[Part]:
    """A box that tapers upwards. `low` and `high` are its back, front and half width."""
    floor, roof = (
        np.array([(back, -half, -z), (front, -half, -z), (front, half, -z), (back, half, -z)])
        for (back, front, half), z in zip((low, high), heights_m, strict=True)
    )
    parts = [hull(roof, colour, (0, 0, -1))]
    for a, b in ((0, 1), (1, 2), (2, 3), (3, 0)):
        face = np.array((floor[a], floor[b], roof[b], roof[a]))
        x, y, z = np.cross(roof[a] - floor[a], floor[b] - floor[a])
        parts.append(hull(face, colour, (x, y, z)))
        if glazed:
            parts.append(hull(0.84 * face + 0.16 * face.mean(axis=0), GLASS, (x, y, z)))
    return parts


def _chassis(
    half_m: float, side_m: float, top_m: float, wheel_m: float, colour: Colour
) -> list[Part]:
    parts = [block((0, 0, -0.1), (half_m - 0.15, side_m - 0.05, 0.02), BLACK)]
    low, high = (-half_m, half_m, side_m), (0.08 - half_m, half_m - 0.15, side_m - 0.03)
    parts += _cabin(low, high, (0.22, top_m), colour, False)
    for s in SIDES:
        for x in (-0.62 * half_m, 0.62 * half_m):
            axle = x, s * side_m, -wheel_m
            parts.append(hull(ring(axle, wheel_m, 1), BLACK, (0, s, 0)))
            parts.append(hull(ring(axle, 0.55 * wheel_m, 1), (185, 185, 185), (0, s, 0)))
        for end, lamp in ((1, WHITE), (-1, (25, 25, 190))):
            at = end * (half_m - 0.06), 0.72 * s * side_m, 0.17 - top_m
            parts.append(block(at, (0, 0.19, 0.07), lamp, (end, 0, 0)))
        parts.append(block((s * half_m, 0, -0.33), (0, 0.9 * side_m, 0.1), BLACK, (s, 0, 0)))
        parts.append(block((s * half_m, 0, -0.54), (0, 0.25, 0.06), WHITE, (s, 0, 0)))
    return parts


def car(random: Random, _phase_rad: float) -> list[Part]:
    colour, half_m, boot_m = paint(random, 0.4), random.uniform(1.9, 2.3), random.uniform(0.1, 0.7)
    low, high = (boot_m - half_m, 1.0, 0.85), (1.6 * boot_m + 0.2 - half_m, 0.3, 0.66)
    return _chassis(half_m, 0.89, 0.92, 0.33, colour) + _cabin(low, high, (0.92, 1.5), colour, True)


def truck(random: Random, _phase_rad: float) -> list[Part]:
    colour, half_m = paint(random, 0.3), random.uniform(3, 4)
    hold = -half_m, half_m - 1.8, 1.2
    return [
        *_chassis(half_m, 1.15, 1.5, 0.48, colour),
        *_cabin(
            (hold[1], half_m - 0.15, 1.12), (hold[1], half_m - 0.5, 1.0), (1.5, 2.4), colour, True
        ),
        *_cabin(hold, hold, (1.1, 3.0), paint(random), False),
    ]


def boat(random: Random, _phase_rad: float) -> list[Part]:
    colour, half_m = paint(random, 0.3), random.uniform(2.6, 3.6)
    outline = np.array([(-1, -1), (0.4, -1), (0.8, -0.55), (1, 0), (0.8, 0.55), (0.4, 1), (-1, 1)])
    keel = np.column_stack((outline * (0.9 * half_m, 0.85), np.zeros(len(outline))))
    deck = np.column_stack((outline * (half_m, 1.15), np.full(len(outline), -0.85)))
    return [
        hull(np.concatenate((keel, deck)), colour),
        hull(deck, WHITE, (0, 0, -1)),
        block((-0.68 * half_m, 0, -0.85), (0.24 * half_m, 0.85, 0), (80, 120, 160), (0, 0, -1)),
        *_cabin((-1.0, 1.2, 0.85), (-0.9, 0.5, 0.7), (0.85, 2.0), WHITE, True),
    ]


def wall(random: Random, _phase_rad: float) -> list[Part]:
    """Three times as long as it is high, across the body's forward axis."""
    stone = random.choice(((85, 105, 160), (150, 158, 162)))
    parts = [block((0, 0, -0.5), (0.01, 1.5, 0.5), dimmed(stone, 0.7))]
    for row, column in np.ndindex(4, 6):
        at, colour = (
            (0, column / 2 - 1.25, -row / 4 - 0.125),
            dimmed(stone, random.uniform(0.8, 1.1)),
        )
        parts += [block(at, (0, 0.24, 0.115), colour, (s, 0, 0)) for s in SIDES]
    return parts


def tree(random: Random, _phase_rad: float) -> list[Part]:
    """Its crown is about 0.6 of its height across, and begins at 0.15 of it."""
    leaves = random.uniform(30, 55), random.uniform(85, 125), random.uniform(45, 90)
    parts = [
        rod((0, 0, -0.03), (0, 0, -0.2), 0.035, (40, 58, 78)),
        ball((0, 0, -0.57), (0.27, 0.27, 0.41), dimmed(leaves, 0.6)),
    ]
    for _ in range(40):
        up, turn = random.uniform(-1, 1), random.uniform(0, math.tau)
        out = 0.23 * math.sqrt(1 - up * up)
        at = out * math.cos(turn), out * math.sin(turn), 0.34 * up - 0.57
        parts.append(ball(at, random.uniform(0.05, 0.1), dimmed(leaves, random.uniform(0.7, 1.2))))
    return parts

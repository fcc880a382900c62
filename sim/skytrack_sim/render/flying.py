"""Multicopters, airplanes, helicopters and birds, at any scale."""

import math
from random import Random

import numpy as np

from skytrack_sim.render.parts import (
    BLACK,
    GLASS,
    SIDES,
    Part,
    ball,
    block,
    hull,
    paint,
    ring,
    rod,
    rotor,
)


def drone(random: Random, _phase_rad: float) -> list[Part]:
    between = random.uniform
    arms = random.choices((4, 6, 8), (16, 3, 1))[0]
    shell = paint(random, 0.8)
    front = random.choice((shell, shell, BLACK, paint(random, 0.2)))
    back = random.choice((shell, front, BLACK))
    motors, blades = random.choice((shell, BLACK)), random.choice((shell, BLACK, BLACK, front))
    radius = math.sin(math.pi / arms) * between(0.8, 0.96)
    blur, thick, rise = between(0.25, 0.65), between(0.04, 0.12), between(0, 0.18)
    motor, guarded = between(0.08, 0.14), random.random() < 0.2
    legs = random.choice(("none", "feet", "feet", "skids", "skids", "struts"))
    drop = between(0.45, 0.9)
    halves = between(0.35, 0.75), between(0.25, 0.45), between(0.15, 0.32)
    parts = [random.choice((ball, ball, block))((0, 0, 0.03), halves, shell)]
    if random.random() < 0.5:
        parts.append(ball((0, 0, -0.15), np.multiply(halves, 0.7), paint(random)))
    if random.random() < 0.6:
        camera = between(0, 0.45), 0, halves[2] + between(0.05, 0.25)
        parts.append(ball(camera, between(0.1, 0.22), random.choice((BLACK, shell))))
    for angle in (np.arange(arms) + 0.5) * math.tau / arms:
        x, y = math.cos(angle), math.sin(angle)
        colour, top = front if x > 0 else back, -rise - 0.2
        parts += [
            rod((0.2 * x, 0.2 * y, 0), (x, y, -rise), thick, colour, 0.8),
            rod((x, y, -rise), (x, y, top + motor), motor, motors),
            rotor((x, y, top), radius, blades, blur),
        ]
        if guarded:
            rim = ring((x, y, top), radius, 2)
            spans = zip(rim[::2], np.roll(rim[::2], 1, axis=0), strict=True)
            parts += [rod(a, b, 0.025, motors) for a, b in spans if math.hypot(*(a + b)[:2]) > 2]
        if legs == "feet":
            parts.append(rod((x, y, -rise), (x, y, 0.6 * drop - rise), 0.07, colour, 0.5))
        elif legs != "none":
            parts.append(rod((0.25 * x, 0.3 * y, 0.1), (0.5 * x, 0.65 * y, drop), 0.04, back))
    if legs == "skids":
        parts += [rod((-0.5, 0.46 * s, drop), (0.5, 0.46 * s, drop), 0.04, back) for s in SIDES]
    return parts


def airplane(random: Random, _phase_rad: float) -> list[Part]:
    between = random.uniform
    skin = random.choice((paint(random), (240, 240, 240)))
    wing, trim = random.choice((skin, skin, paint(random))), paint(random, 0.4)
    nose, tail, girth = between(0.4, 0.95), -between(0.8, 1.1), between(0.06, 0.13)
    chord, taper, dihedral = between(0.22, 0.45), between(0.3, 1), between(0, 0.12)
    sweep, root = random.choice((0, 0, between(0.1, 0.55))), random.choice(SIDES) * 0.6 * girth
    fin, engines = between(0.25, 0.42), random.random() < 0.4
    parts = [
        rod((0, 0, 0), (nose, 0, 0), girth, skin, 0.75),
        rod((0, 0, 0), (tail, 0, -0.03), girth, skin, 0.35),
        ball((0.65 * nose, 0, -0.6 * girth), (0.13, 0.6 * girth, 0.5 * girth), GLASS),
        hull(
            [(tail + 0.35, 0, 0), (tail, 0, 0), (tail - 0.05, 0.01, -fin), (tail + 0.1, 0, -fin)],
            trim,
        ),
    ]
    for s in SIDES:
        tip = np.array((0.2 - sweep, s, root - dihedral))
        inner = [(0.2, 0, root - 0.025), (0.2, 0, root + 0.025), (0.2 - chord, 0, root)]
        parts += [
            hull([*inner, tip, tip - (chord * taper, 0, -0.012)], wing),
            hull(
                [
                    (tail + 0.25, 0, -0.05),
                    (tail, 0, -0.02),
                    (tail, 0.35 * s, -0.05),
                    (tail + 0.1, 0.35 * s, -0.04),
                ],
                wing,
            ),
        ]
        if engines:
            at = np.array((0.1, 0.33 * s, root + 0.06))
            parts.append(rod(at, np.add(at, (0.17, 0, 0)), 0.055, trim))
    return parts


def helicopter(random: Random, _phase_rad: float) -> list[Part]:
    between = random.uniform
    skin = paint(random, 0.5)
    trim = random.choice((skin, paint(random)))
    length, girth, tail = between(0.35, 0.55), between(0.14, 0.22), -between(1.05, 1.25)
    top, blades, turned = -girth - 0.13, random.choice((2, 3, 4, 5)), between(0, math.tau)
    parts = [
        ball((0.1, 0, 0), (length, 0.85 * girth, girth), skin),
        ball((0.1 + 0.6 * length, 0, -0.03), (0.35 * length, 0.65 * girth, 0.6 * girth), GLASS),
        ball((0, 0, -0.8 * girth), (0.25, 0.09, 0.08), trim),
        rod((0, 0, -girth), (0, 0, top), 0.025, BLACK),
        rod((-0.2, 0, -0.04), (tail, 0, -0.08), 0.075, skin, 0.35),
        rod((tail + 0.05, 0, -0.03), (tail - 0.07, 0, -0.3), 0.05, trim, 0.6),
        block((tail + 0.2, 0, -0.07), (0.04, 0.17, 0.008), trim),
        rotor((0, 0, top), 1.0, BLACK, between(0, 0.2)),
    ]
    for angle in turned + np.arange(blades) * math.tau / blades:
        parts.append(rod((0, 0, top), (math.cos(angle), math.sin(angle), top - 0.04), 0.016, BLACK))
    if random.random() < 0.7:
        for y in (-0.18, 0.18):
            parts.append(rod((-0.2, y, girth + 0.09), (0.45, y, girth + 0.09), 0.014, BLACK))
            parts += [
                rod((x, y / 2, 0.1), (x, y, girth + 0.09), 0.012, BLACK) for x in (-0.05, 0.3)
            ]
    return parts


def bird(random: Random, phase_rad: float) -> list[Part]:
    between = random.uniform
    coat = random.choice((BLACK, (45, 62, 85), (235, 235, 235), paint(random, 1)))
    wing = random.choice((coat, coat, (150, 148, 145)))
    tips = random.choice((wing, BLACK))
    chord, girth, neck = between(0.22, 0.5), between(0.09, 0.15), between(0.28, 0.48)
    fan, sweep, beat = between(0.05, 0.18), between(0.05, 0.4), between(0.6, 1.1)
    inner = 0.15 + beat * math.sin(phase_rad)
    outer = inner - 0.3 - 0.5 * math.sin(phase_rad) * math.cos(phase_rad)
    parts = [
        ball((0, 0, 0.03), (0.34, girth, girth), coat),
        rod((0.15, 0, 0), (neck, 0, -0.02), 0.75 * girth, coat, 0.6),
        hull([(-0.2, 0, -0.04), (-0.2, 0, 0.08), (-0.58, fan, 0.02), (-0.58, -fan, 0.02)], wing),
    ]
    for s in SIDES:
        wrist = np.array((0.22, 0.45 * s * math.cos(inner), -0.45 * math.sin(inner)))
        tip = np.add(wrist, (-sweep, 0.55 * s * math.cos(outer), -0.55 * math.sin(outer)))
        trailing = wrist - (chord, 0, -0.05)
        parts += [
            hull(
                [(0.15, 0, -0.04), (0.15, 0, 0.03), (0.15 - chord, 0, 0.03), wrist, trailing], wing
            ),
            hull([wrist, trailing, tip, (tip + trailing) / 2 - (0.08, 0, -0.02)], tips),
        ]
    return parts

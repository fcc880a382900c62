"""Objects with no background, cut from stills or rendered, to paste on any other."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from skytrack.geometry import ZERO, Box, Image, Lens, Pose, from_euler
from skytrack.training.dataset import Mark, Still
from skytrack_sim.render import Body, true_box
from skytrack_sim.render.bodies import BodyLabel
from skytrack_sim.render.sprites import Light, paint_body
from skytrack_sim.render.textures import as_image

_RING_PX = 4
_PLAIN_LEVELS = 9.0  # a ring rougher than this is not sky
_CUT_TRUST = 0.15  # blur and faint rotors make a measured outline vague
_LOOSENESS = 2.0  # a guess for the boxes that cannot be measured


class Cutout(NamedTuple):
    image: Image  # BGRA, the colours multiplied by alpha
    mark: Mark


def cut_out(image: Image, mark: Mark) -> tuple[Cutout, Box] | None:
    """The object in a box and its tight box in `image`, if it stands alone on a smooth sky."""
    height, width = image.shape[:2]
    wider = Box.around(*mark.box.centre, mark.box.w + 2 * _RING_PX, mark.box.h + 2 * _RING_PX)
    left, top, w, h = (round(value) for value in wider.intersection(Box(0, 0, width, height)))
    patch = image[top : top + h, left : left + w].astype(np.float32)
    if min(patch.shape[:2]) <= 3 * _RING_PX:
        return None
    ring = np.ones(patch.shape[:2], bool)
    ring[_RING_PX:-_RING_PX, _RING_PX:-_RING_PX] = False
    y, x = np.indices(ring.shape)
    terms = np.dstack((np.ones_like(x), x, y, x * y))
    sky = terms @ np.linalg.lstsq(terms[ring], patch[ring])[0]
    change = np.sqrt(((patch - sky) ** 2).mean(axis=2))
    rough, peak = np.percentile(change[ring], 97), change[~ring].max()
    if rough > _PLAIN_LEVELS or peak < 2.5 * rough + 3:
        return None
    ink = change > max(0.27 * peak, 1.5 * rough + 1)
    _, groups = cv2.connectedComponents(cv2.dilate(ink.view(np.uint8), np.ones((5, 5), np.uint8)))
    own = groups == np.bincount(groups[ink], change[ink]).argmax()
    if (own & ink & ring).any():
        return None
    box = Box(*cv2.boundingRect((own & ink).view(np.uint8)))
    fade = cv2.blur(own.astype(np.float32), (3, 3))[..., None]
    alpha = np.clip(change / max(0.6 * peak, 60), 0, 1)[..., None] * fade
    layers = np.dstack((alpha * sky + (patch - sky) * fade, 255 * alpha))
    cutout = Cutout(as_image(layers + 0.5), Mark(mark.name, box, _CUT_TRUST))
    return cutout, box._replace(x=box.x + left, y=box.y + top)


def tightened(still: Still) -> Still:
    """With each loose box drawn in to its object. Where that fails, it no longer teaches size."""
    image, marks = still.read()
    tight = []
    for mark in marks:
        if found := cut_out(image, mark):
            tight.append(Mark(mark.name, found[1], _CUT_TRUST))
        else:
            guess = Box.around(*mark.box.centre, mark.box.w / _LOOSENESS, mark.box.h / _LOOSENESS)
            tight.append(Mark(mark.name, guess, 0.0))
    shares = 1 / image.shape[1], 1 / image.shape[0]
    return replace(still, marks=tuple(mark.moved(shares) for mark in tight))


def rendered(random: Generator, label: BodyLabel, flies: bool, size_px: float) -> Cutout:
    """A new body of that class, from a side and in a light that a follower might see it in."""
    distance = random.uniform(6, 30)
    lens = Lens(1024, 1024, size_px * distance, size_px * distance, 512, 512)
    pitch = random.normal(0, random.choice((0.25, 0.7))) if flies else -random.uniform(0.1, 0.9)
    pose = Pose(ZERO, from_euler(random.normal(0, 0.12), pitch, 0), lens)
    roll, nod = random.normal(0, random.choice((0.12, 0.35)), 2) * flies
    position = distance * math.cos(pitch), 0.0, -distance * math.sin(pitch)
    rotation = from_euler(roll, nod, random.uniform(0, math.tau))
    body = Body(label, position, rotation, 1.0, int(random.integers(2**31)), random.uniform(0, 3))
    sun = random.normal((0, 0, -1), 0.7)
    sprite = paint_body(pose, body, Light(sun / np.linalg.norm(sun), random.uniform(0.35, 0.9)))
    box = true_box(pose, body)
    assert sprite and box
    return Cutout(sprite.image, Mark(label, box).moved((1, 1), (-sprite.left, -sprite.top)))


def resized(cutout: Cutout, size_px: float, mirrored: bool) -> Cutout:
    """With the longer side of its box at `size_px`."""
    scale = size_px / max(cutout.mark.box[2:])
    height, width = cutout.image.shape[:2]
    size = max(round(width * scale), 2), max(round(height * scale), 2)
    image = cv2.resize(
        cutout.image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    mark = cutout.mark.moved((size[0] / width, size[1] / height))
    if mirrored:
        image, mark = cv2.flip(image, 1), mark.moved((-1, 1), (size[0], 0))
    return Cutout(np.asarray(image, np.uint8), mark)

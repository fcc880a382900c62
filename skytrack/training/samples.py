"""An endless supply of training pictures: stills and renders, with more objects pasted in."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from skytrack.geometry import Box, Image, Lens, Pose, from_euler
from skytrack.subjects import KINDS
from skytrack.training.clutter import Clutter
from skytrack.training.cutouts import Cutout, cut_out, rendered, resized
from skytrack.training.dataset import Mark, Still
from skytrack_sim.render import Renderer
from skytrack_sim.render.bodies import BodyLabel
from skytrack_sim.render.sprites import Sprite, paste

SIDE = 192
_FLYING: tuple[BodyLabel, ...] = ("drone",) * 5 + (
    "bird",
    "bird",
    "airplane",
    "airplane",
    "helicopter",
)
_GROUNDED: tuple[BodyLabel, ...] = (
    "person",
    "person",
    "bike",
    "car",
    "truck",
    "boat",
    "tree",
    "wall",
)

Item = TypeVar("Item")


def _any(random: Generator, items: Sequence[Item]) -> Item:
    return items[int(random.integers(len(items)))]


class _Pool(Generic[Item]):
    """Hands each costly item out about `uses` times, so that memory does not grow with the data."""

    def __init__(self, random: Generator, make: Callable[[], Item], uses: int, size: int) -> None:
        self._random, self._make, self._uses, self._size = random, make, uses, size
        self._items: list[Item] = []

    def draw(self) -> Item:
        if not self._items or self._random.random() * self._uses < 1:
            self._items = [self._make(), *self._items[: self._size - 1]]
        return _any(self._random, self._items)


class Samples:
    """`labelled` are the stills as their author marked them, and `stills` as they are to teach."""

    def __init__(
        self, labelled: Sequence[Still], stills: Sequence[Still], seed: Sequence[int]
    ) -> None:
        self._random = random = np.random.default_rng(seed)
        self._labelled, self._clutter = labelled, Clutter(random)
        self._stills = _Pool(random, lambda: _any(random, stills).read(), 4, 24)
        self._worlds = _Pool(random, self._world, 120, 6)
        self._views = _Pool(random, self._view, 8, 24)
        self._cut = _Pool(random, self._cut_from_still, 8, 128)
        self._flying = _Pool(random, partial(self._rendered, _FLYING), 8, 512)
        self._grounded = _Pool(random, partial(self._rendered, _GROUNDED), 20, 64)

    def draw(self) -> tuple[Image, list[Mark]]:
        random, clutter = self._random, self._clutter
        # Vision enlarges small subjects, so some pictures are made small and then enlarged.
        side = SIDE if random.random() < 0.6 else round(SIDE / random.uniform(1, 3))
        real, thermal = random.random() < 0.65, random.random() < 0.12
        image, marks = self._stills.draw() if real else (self._views.draw(), [])
        image, marks = self._crop(image, marks, side)
        if not marks:
            for add, chance in (
                (clutter.add_clouds, 0.25),
                (clutter.add_structures, 0.15),
                (clutter.add_scrap, 0.12),
                (clutter.add_text, 0.05),
            ):
                if random.random() < chance:
                    add(image)
        if thermal:
            image = _grey(image)
        own = len(marks)
        for _ in range(random.integers(1 + 22 * side // SIDE) * (random.random() < 0.88)):
            self._paste(image, marks, thermal)
        if len(marks) > own or random.random() < 0.5:
            image = clutter.filmed(
                image, harsh=random.random() < (0.3 if own or not real else 0.75)
            )
        if random.random() < 0.75:
            image = clutter.graded(image)
        if thermal:
            image = _grey(image) if random.random() < 0.3 else ~_grey(image)
        zoom = SIDE / side
        return np.asarray(cv2.resize(image, (SIDE, SIDE)), np.uint8), [
            m.moved((zoom, zoom)) for m in marks
        ]

    def _crop(self, image: Image, marks: list[Mark], side: int) -> tuple[Image, list[Mark]]:
        """Round one of the marks, or else round the busiest of a few places."""
        random, (height, width) = self._random, image.shape[:2]
        scale = math.exp(random.normal(0, 0.33))
        if marks and random.random() < 0.35:
            box = _any(random, marks).box
            scale *= min(1, random.uniform(0.15, 0.65) * side / max(box[2:]))
            middle = box.centre + random.uniform(-0.42, 0.42, 2) * side / scale
        else:
            places = random.integers((width, height), size=(random.integers(1, 7), 2))
            middle = max(
                places, key=lambda p: image[p[1] : p[1] + 32 : 4, p[0] : p[0] + 32 : 4, 1].std()
            )
        span = max(min(round(side / scale), width, height), 1)
        left, top = (
            np.clip(middle - span / 2, 0, (width - span, height - span)).astype(int).tolist()
        )
        shrinking = cv2.INTER_AREA if span > 1.5 * side else cv2.INTER_LINEAR
        crop = cv2.resize(
            image[top : top + span, left : left + span], (side, side), interpolation=shrinking
        )
        scale, seen = side / span, Box(left, top, span, span)
        marks = [
            m.moved((scale, scale), (-left * scale, -top * scale))
            for m in marks
            if m.box.intersection(seen).area
        ]
        if not marks and random.random() < 0.25:
            crop = cv2.rotate(crop, int(random.integers(3)))
        if random.random() < 0.5:
            crop, marks = cv2.flip(crop, 1), [m.moved((-1, 1), (side, 0)) for m in marks]
        return np.asarray(crop, np.uint8), marks

    def _paste(self, image: Image, marks: list[Mark], thermal: bool) -> None:
        """Adds one object, unless it would cover another or could not be made out."""
        random, side = self._random, len(image)
        pool = (self._flying, self._cut, self._grounded)[
            np.searchsorted((0.6, 0.88), random.random())
        ]
        if not (cutout := pool.draw()):
            return
        own_px = max(cutout.mark.box[2:])
        size_px = own_px * (
            random.uniform(0.6, 1.4) if pool is self._cut else random.uniform(0.45, 1)
        )
        sprite, mark = resized(cutout, min(max(size_px, 3), 1.1 * side), random.random() < 0.5)
        left, top = (random.uniform(0, side, 2) - mark.box.centre).astype(int).tolist()
        mark = mark.moved((1, 1), (left, top))
        room = Box.around(*mark.box.centre, mark.box.w + 10, mark.box.h + 10)
        sprite = sprite[max(-top, 0) : side - top, max(-left, 0) : side - left]
        if not sprite.size or any(room.intersection(other.box).area for other in marks):
            return
        clearness = min(random.uniform(0.55, 1.6), 1)  # haze
        sprite = np.asarray(cv2.convertScaleAbs(sprite, alpha=clearness), np.uint8)
        if thermal:
            sprite[..., :3] = sprite[..., 1:2] * random.uniform(0, 1)
        placed = Sprite(max(left, 0), max(top, 0), sprite)
        before = image[placed.area].copy()
        paste(image, placed)
        roughness = 2 + 1.5 * float(np.mean(cv2.absdiff(before, cv2.blur(before, (9, 9)))))
        change = cv2.norm(before, image[placed.area]) / math.sqrt(3)
        if change < roughness * max(9, 0.55 * math.sqrt(mark.box.area)):
            image[placed.area] = before
        else:
            marks.append(mark)

    def _world(self) -> Renderer:
        return Renderer(int(self._random.integers(1000, 2**31)), water=self._random.random() < 0.15)

    def _view(self) -> Image:
        random = self._random
        lens = Lens.from_hfov(640, 480, random.choice((30, 53, 53, 80)))
        north, east = random.uniform(-3000, 3000, 2)
        rotation = from_euler(
            random.normal(0, 0.15), random.normal(-0.1, 0.3), random.uniform(0, math.tau)
        )
        return self._worlds.draw().render(
            Pose((north, east, -2 * 30 ** random.random()), rotation, lens), []
        )

    def _rendered(self, labels: Sequence[BodyLabel]) -> Cutout | None:
        label = _any(self._random, labels)
        # A speck of a car looks like a speck of a bird, so things on the ground start larger.
        least_px = 7 if labels is _FLYING else 24
        size_px = math.exp(self._random.triangular(*np.log((least_px, 32, 260)).tolist()))
        return rendered(self._random, label, labels is _FLYING, size_px)

    def _cut_from_still(self) -> Cutout | None:
        still = _any(self._random, self._labelled)
        flying = [name for name, kind in KINDS.items() if kind.aerial]
        if not any(mark.name in flying for mark in still.marks):
            return None
        image, marks = still.read()
        found = cut_out(image, _any(self._random, marks))
        return found[0] if found else None


def _grey(image: Image) -> Image:
    return np.asarray(
        cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), np.uint8
    )

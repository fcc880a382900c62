"""Rendered subjects with their exact masks, cut out as the mask branch will see them."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from skytrack.geometry import Box, Image, Lens, Pose, from_euler
from skytrack.subjects import KINDS, Label
from skytrack.training.clutter import Clutter
from skytrack.training.cutouts import Cutout, rendered
from skytrack.vision.crops import crop, scaled
from skytrack.vision.published.mask import CONTEXT, MASK_PX, SIDE_PX
from skytrack_sim.render import Renderer
from skytrack_sim.render.sprites import Sprite, paste
from skytrack_sim.render.textures import as_image, noise

LABELS: tuple[Label, ...] = (*KINDS, "person", "person", "person", "person", "car", "drone")
CANVAS_PX = 96
POOL = 200


class Silhouettes:
    """Plain renders are too easy, so subjects get patterns, shadows, neighbours and clutter."""

    def __init__(self, random: Generator) -> None:
        self._random, self._clutter = random, Clutter(random)
        self._fields = [noise(random, falloff) for falloff in (0.6, 1.1, 1.5, 2.0)]
        self._worlds = [Renderer(int(random.integers(2**31)), water=not n) for n in range(4)]
        self._views: list[Image] = []
        self._bodies: list[Cutout] = []
        self._drawn = 0

    def draw(self) -> tuple[Image, Image]:
        """A patch, and its mask from 0 to 255."""
        random = self._random
        if self._drawn % 3 == 0:
            self._bodies = [self._body(), *self._bodies[:POOL]]
        if self._drawn % 10 == 0:
            self._views = [self._view(), *self._views[:POOL]]
        self._drawn += 1
        body, *others = (self._bodies[n] for n in random.integers(len(self._bodies), size=3))
        flies = body.mark.name in ("drone", "airplane", "helicopter", "bird")
        image = self._background(plain=flies and random.random() < 0.6)
        # The box that a tracker gives is a little off, and people mark small aircraft loosely.
        loose = random.uniform(1, 2.3) if flies and random.random() < 0.5 else 1.03
        x, y, w, h = body.mark.box
        across, down, wider, taller = random.normal(0, 0.07, 4) * (1, 1, 1.7, 1.7)
        centre = x + w * (0.5 + across), y + h * (0.5 + down)
        box = Box.around(*centre, loose * w * math.exp(wider), loose * h * math.exp(taller))
        own = self._placed(body, scaled(box, CONTEXT))
        for other in others[: random.choice((0, 0, 1, 2))]:
            bearing, (_, _, w, h) = random.uniform(0, math.tau), other.mark.box
            aside = np.array((w * math.cos(bearing), h * math.sin(bearing))) * random.uniform(
                0.7, 1.2
            )
            x, y = other.mark.box.centre + aside
            region = Box.around(x, y, CONTEXT * w, CONTEXT * h)
            paste(image, Sprite(0, 0, self._placed(other, region)))
        if not flies and random.random() < 0.5:
            self._shade(image, own[..., 3])
        paste(image, Sprite(0, 0, own))
        sides = (CANVAS_PX * np.exp(random.uniform(-1.3, 0.3) + random.normal(0, 0.3, 2))).clip(
            12, 128
        )
        image = np.asarray(
            cv2.resize(image, sides.astype(int).tolist(), interpolation=cv2.INTER_AREA), np.uint8
        )
        image = self._clutter.graded(self._clutter.filmed(image, harsh=random.random() < 0.6))
        mask = cv2.resize(own[..., 3], (MASK_PX, MASK_PX))
        return np.asarray(cv2.resize(image, (SIDE_PX, SIDE_PX)), np.uint8), np.asarray(
            mask, np.uint8
        )

    def _body(self) -> Cutout:
        label = LABELS[self._random.integers(len(LABELS))]
        body = rendered(
            self._random,
            label,
            KINDS[label].aerial,
            40 if label in ("car", "truck", "boat") else 72,
        )
        return body._replace(image=np.pad(body.image, ((0, 1), (0, 1), (0, 0))))

    def _view(self) -> Image:
        random = self._random
        pitch = random.normal(-0.4, 0.5)
        turn = from_euler(random.normal(0, 0.1), pitch, random.uniform(0, math.tau))
        place = random.uniform(0, 400), random.uniform(0, 400), -random.uniform(2, 40)
        pose = Pose(place, turn, Lens(192, 192, 300, 300, 96, 96))
        return self._worlds[random.integers(len(self._worlds))].render(pose, [])

    def _field(self) -> np.ndarray:
        top, left = self._random.integers(400, size=2)
        field = self._fields[self._random.integers(len(self._fields))]
        part = field[top : top + CANVAS_PX, left : left + CANVAS_PX, None]
        return np.asarray((part - part.mean()) / part.std())

    def _background(self, plain: bool) -> Image:
        random, view = self._random, self._views[self._random.integers(len(self._views))]
        region = Box(*random.uniform(0, 64, 2), *random.uniform(30, 128, 2))
        image = crop(view, region, (CANVAS_PX, CANVAS_PX))
        if plain:
            return image
        if random.random() < 0.6:
            colour = random.uniform(30, 220) + random.normal(0, 18, 3)
            image = as_image(
                image - image.mean() * np.float32(0.2) + (colour - cv2.mean(image)[:3])
            )
        for add, chance in (self._clutter.add_scrap, 0.3), (self._clutter.add_structures, 0.3):
            if random.random() < chance:
                add(image)
        if random.random() < 0.35:  # foam, foliage or the edge of a road
            image = self._blotched(image, random.normal(0, 55) + random.normal(0, 15, 3))
        return as_image(image + self._field() * random.uniform(0, 14))

    def _blotched(self, image: Image, change: np.ndarray) -> Image:
        blots = (self._field() * 3 - self._random.uniform(0, 3)).clip(0, 1)
        return as_image(image + blots * change.astype(np.float32))

    def _placed(self, body: Cutout, region: Box) -> Image:
        random = self._random
        sprite = crop(body.image, region, (CANVAS_PX, CANVAS_PX))
        colours, alpha = sprite[..., :3], sprite[..., 3:]
        if random.random() < 0.5:
            colours = self._blotched(colours, random.normal(0, 50) + random.normal(0, 20, 3))
        colours = as_image(
            colours * random.uniform(0.6, 1.1) + self._field() * random.uniform(0, 16)
        )
        return np.dstack((np.minimum(colours, alpha), alpha))

    def _shade(self, image: Image, alpha: Image) -> None:
        lean, length = self._random.normal(0, (1.2, 0.4))
        feet = 0.8 * CANVAS_PX
        cast = np.array(((1, lean, -lean * feet), (0, length, feet * (1 - length))))
        shadow = cv2.warpAffine(alpha, cast, alpha.shape)[..., None]
        image[:] = image * (1 - shadow * np.float32(self._random.uniform(0.2, 0.7) / 255))

"""What must not be taken for an aircraft, and what cameras do to a picture."""

import math
import string

import cv2
import numpy as np
from numpy.random import Generator

from skytrack.geometry import Floats, Image
from skytrack_sim.render.renderer import smeared
from skytrack_sim.render.textures import as_image, noise

_NOISE_SIDE = 512


class Clutter:
    def __init__(self, random: Generator) -> None:
        self._random = random
        self._billows = [noise(random, falloff) for falloff in (1.2, 1.5, 1.8)]
        self._grain = random.standard_normal((_NOISE_SIDE, _NOISE_SIDE, 3), np.float32)

    def _part(self, field: Floats, height: int, width: int) -> Floats:
        top, left = (
            self._random.integers(_NOISE_SIDE - height),
            self._random.integers(_NOISE_SIDE - width),
        )
        return field[top : top + height, left : left + width]

    def add_clouds(self, image: Image) -> None:
        """Small heaped clouds, lit from above."""
        random, side = self._random, len(image)
        for _ in range(random.integers(1, 5)):
            width = min(int(random.uniform(4.5, 11) ** 2), side)
            height = max(int(width * random.uniform(0.3, 0.7)), 8)
            y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
            lumps = self._part(self._billows[random.integers(3)], height, width)
            lumps = (lumps - lumps.mean()) / lumps.std()
            inside = np.clip(1 - x * x - y * y, 0, 1)
            alpha = np.clip(inside * (1 + 0.55 * lumps) * 1.5 - 0.4, 0, 1) * random.uniform(
                0.25, 0.95
            )
            colour = random.uniform(140, 250) * random.uniform(0.93, 1.07, 3)
            shade = 1 - random.uniform(0, 0.25) * (y + 0.3 * lumps)
            top, left = random.integers(side - height + 1), random.integers(side - width + 1)
            under = image[top : top + height, left : left + width]
            under[:] = as_image(under + (shade[..., None] * colour - under) * alpha[..., None])

    def add_structures(self, image: Image) -> None:
        """Masts and wires, which reach the picture's edge, or a town's worth of blocks."""
        random, side = self._random, len(image)
        if random.random() < 0.6:
            for _ in range(random.integers(1, 4)):
                colour, thick = [random.uniform(10, 250)] * 3, int(random.integers(1, 4))
                tip = random.integers(side, size=2)
                lean = random.normal(0, random.choice((0.05, 1.0)))
                foot = tip + (2 * side * np.array((math.sin(lean), math.cos(lean)))).astype(int)
                cv2.line(image, tip.tolist(), foot.tolist(), colour, thick, cv2.LINE_AA)
                for x, y in tip + random.integers((0, 0), (1, 30), (random.integers(3), 2)):
                    arm = random.integers(2, 12)
                    cv2.line(image, (x - arm, y), (x + arm, y), colour, 1, cv2.LINE_AA)
            return
        roofs, count = (
            int(random.integers(-side // 2, side * 3 // 4)),
            int(random.integers(30, 150)),
        )
        corners = random.integers((0, roofs), side, (count, 2))
        sizes = np.sort(random.exponential(random.uniform(5, 25), count))[::-1, None] + 2
        extents = sizes * random.uniform(0.3, 1.5, (count, 2))
        colours = random.normal(0, 14, (count, 3)) + random.uniform(20, 230, (count, 1))
        image[max(roofs + 8, 0) :] = colours[0].clip(0, 255)
        turn = random.choice((0, random.uniform(0, 90)))
        for corner, extent, colour in zip(
            corners.tolist(), extents.tolist(), colours.tolist(), strict=True
        ):
            outline = cv2.boxPoints((corner, extent, turn)).astype(np.int32)
            cv2.fillConvexPoly(image, outline, colour, cv2.LINE_AA)

    def add_scrap(self, image: Image) -> None:
        """Overlapping slabs, discs and railings, as in a yard or a harbour seen from above."""
        random, side = self._random, len(image)
        count, typical_px = int(random.integers(15, 90)), random.uniform(8, 35)
        heap, spread = random.uniform(0, side, 2), random.uniform(0.15, 0.6) * side
        sizes = np.sort(random.exponential(typical_px, count))[::-1] + 2
        sizes[0] = 3 * spread  # so that the rest lie on something
        palette = random.uniform(0, 255, (5, 1)) + random.normal(0, random.uniform(3, 35), (5, 3))
        for size in sizes.tolist():
            at = heap + random.normal(0, spread * (size < spread), 2)
            colour = (palette[random.integers(5)] * random.uniform(0.7, 1.2)).tolist()
            turn, kind = random.uniform(0, 180), random.random()
            slab = at.tolist(), (size, size * random.uniform(0.1, 1)), turn
            outline = cv2.boxPoints(slab).astype(np.int32)
            if kind < 0.3:
                cv2.ellipse(image, slab, colour, int(random.choice((-1, -1, 1, 2))), cv2.LINE_AA)
            elif kind < 0.65:
                cv2.fillConvexPoly(image, outline, colour, cv2.LINE_AA)
            else:
                bars = outline[random.permutation(4)[: random.integers(2, 5)]]
                cv2.polylines(image, [bars], False, colour, int(random.integers(1, 4)), cv2.LINE_AA)

    def add_text(self, image: Image) -> None:
        """A camera's on-screen display."""
        random = self._random
        text = "".join(
            random.choice(list(3 * string.digits + string.ascii_letters + "#%&:.-+    "), 14)
        )
        at = random.integers((-40, 8), len(image)).tolist()
        colour = [float(random.choice((255, 255, 0)))] * 3
        font, thick = int(random.integers(5)), int(random.integers(1, 3))
        cv2.putText(
            image,
            text[: random.integers(2, 15)],
            at,
            font,
            random.uniform(0.35, 1),
            colour,
            thick,
            cv2.LINE_AA,
        )

    def filmed(self, image: Image, harsh: bool) -> Image:
        """Through a lens and a sensor and, if `harsh`, a poor camera's sharpening and codec."""
        random = self._random
        if random.random() < 0.25:
            image = smeared(image, random.normal(0, 1.8, 2))
        blur_px = random.uniform(0.3, 1.2 if harsh else 0.65)
        levels = cv2.GaussianBlur(image, (5, 5), blur_px).astype(np.float32)
        if harsh and random.random() < 0.5:
            levels += random.uniform(0, 1.5) * (levels - cv2.GaussianBlur(levels, (7, 7), 1.5))
        levels += self._part(self._grain, *image.shape[:2]) * random.uniform(0, 4 + 2 * harsh)
        image = as_image(levels)
        if harsh and random.random() < 0.7:
            _, coded = cv2.imencode(
                ".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 95)))
            )
            image = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR), np.uint8)
        return image

    def graded(self, image: Image) -> Image:
        """Under another exposure, contrast and white balance."""
        random = self._random
        levels = np.linspace(0, 1, 256)[:, None, None] ** math.exp(random.normal(0, 0.2))
        gains = np.exp(random.normal(0, 0.16) + random.normal(0, 0.07, 3))
        table = as_image(255 * levels * gains + random.normal(0, 8))
        graded = np.asarray(cv2.LUT(image, table), np.uint8)
        return graded if random.random() < 0.9 else graded[..., random.permutation(3)].copy()

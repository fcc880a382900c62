"""Puts the backdrop, the bodies, blur and noise together."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from skytrack.geometry import Array, Image, Pose, norm, to_matrix
from skytrack_sim.render.backdrop import LEVEL, Backdrop, Plane
from skytrack_sim.render.bodies import Body
from skytrack_sim.render.sprites import Light, Sprite, paint_body, paste
from skytrack_sim.render.textures import as_image

NOISE_LEVELS = 2.0
MAX_SMEAR_PX = 30.0
_LENS_BLUR_PX = 0.5


class Renderer:
    """`seed` picks the landscape."""

    def __init__(self, seed: int, water: bool = False) -> None:
        self._random = np.random.default_rng(seed)
        self._backdrop = Backdrop(self._random, water)
        bearing = self._random.uniform(0, math.tau)
        self._light = Light(np.array((0.6 * math.cos(bearing), 0.6 * math.sin(bearing), -0.8)), 0.6)
        self._noise = np.empty(0, np.uint8)

    def render(
        self, pose: Pose, bodies: Sequence[Body], earlier: Pose | None = None, ground: Plane = LEVEL
    ) -> Image:
        """The frame at `pose`. The camera's turn since `earlier` smears it."""
        lens, smear_px = pose.lens, _smear_px(pose, earlier)
        # The backdrop has no edge that is measured, and at half size costs a quarter.
        half = self._backdrop.picture(
            pose, ground, (math.ceil(lens.width / 2), math.ceil(lens.height / 2))
        )
        image = np.asarray(
            cv2.resize(smeared(half, smear_px / 2), (lens.width, lens.height)), np.uint8
        )
        # A wall is too long for its middle to tell its depth, so it is painted first and then cut
        # out of whatever stands beyond its plane.
        walls: list[tuple[Body, Sprite]] = []
        for body in sorted(
            bodies,
            key=lambda b: (b.label != "wall", -math.dist(b.position_ned_m, pose.position_ned_m)),
        ):
            if not (sprite := paint_body(pose, body, self._light)):
                continue
            soft = cv2.GaussianBlur(smeared(sprite.image, smear_px), (3, 3), _LENS_BLUR_PX)
            sprite = sprite._replace(image=np.asarray(soft, np.uint8))
            if body.label == "wall":
                walls.append((body, sprite))
            else:
                for wall, cover in walls:
                    if _divides(wall, pose, body):
                        _cut(sprite, cover)
            paste(image, sprite)
        return self._noisy(image)

    def _noisy(self, image: Image) -> Image:
        if len(self._noise) != 2 * image.size:
            normal = self._random.standard_normal(2 * image.size, np.float32)
            # Noise on a small black level is never negative, and adds four times as fast.
            self._noise = as_image((normal + 3) * NOISE_LEVELS)
        start = self._random.integers(image.size)
        noise = self._noise[start : start + image.size].reshape(image.shape)
        cv2.add(image, noise, image)
        return image


def smeared(image: Image, smear_px: Array) -> Image:
    """Blurred along a line, evenly to both sides."""
    if norm(smear_px) < 0.7:
        return image
    reach = np.ceil(np.abs(smear_px) / 2).astype(int)
    path = np.linspace(-0.5, 0.5, 64)[:, None] * smear_px + reach
    kernel = np.zeros(2 * reach[::-1] + 1, np.float32)
    np.add.at(kernel, tuple(path.round().astype(int).T[::-1]), 1 / len(path))
    return np.asarray(cv2.filter2D(image, -1, kernel), np.uint8)


def _smear_px(pose: Pose, earlier: Pose | None) -> Array:
    _, right, down = (earlier or pose).matrix[:, 0] @ pose.matrix
    return np.array((right * pose.lens.fx, down * pose.lens.fy)).clip(-MAX_SMEAR_PX, MAX_SMEAR_PX)


def _divides(wall: Body, pose: Pose, body: Body) -> bool:
    ends = np.subtract((pose.position_ned_m, body.position_ned_m), wall.position_ned_m)
    return bool((ends @ to_matrix(wall.rotation)[:, 0]).prod() < 0)


def _cut(sprite: Sprite, cover: Sprite) -> None:
    shift = np.array(((1.0, 0, cover.left - sprite.left), (0, 1, cover.top - sprite.top)))
    hidden = cv2.warpAffine(cover.image, shift, sprite.image.shape[1::-1], flags=cv2.INTER_NEAREST)
    sprite.image[:] = sprite.image * (1 - hidden[..., 3:] / np.float32(255))

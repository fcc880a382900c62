"""Siamese trackers: networks that find a picture of the subject in a larger picture."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.special import expit

from skytrack.geometry import Array, Box, Floats, Image
from skytrack.vision.crops import crop
from skytrack.vision.trackers import Match, RunNetwork

SEARCH_CELLS = 15, 9  # as published, and narrow at 40% of the cost
NEAR_SCORE = 0.9
MAX_MATCHES = 4
RECENT_SHARE = 0.3
REFRESH_S = 0.3
CENTRING = 0.3
PENALTY = 0.138


def _square(image: Image, box: Box, side: float, side_px: int) -> Floats:
    patch = crop(image, Box.around(*box.centre, side, side), (side_px, side_px))
    return patch.transpose(2, 0, 1)[None].astype(np.float32, order="C")


def _distinct(scores: Array, ranks: Array, boxes: Array, floor: float) -> list[Match]:
    """The best cell of each separate peak. `boxes` has rows of x, y, w and h."""
    cells = np.flatnonzero(scores > floor)
    cells = cells[np.argsort(-ranks[cells])[:24]]
    matches: list[Match] = []
    for row, score in zip(boxes[:, cells].T.tolist(), scores[cells].tolist(), strict=True):
        box = Box(*row)
        if box.area > 0 and all(box.iou(match.box) < 0.4 for match in matches):
            matches.append(Match(box, score))
    return matches[:MAX_MATCHES]


def _with_context(box: Box) -> float:
    margin = (box.w + box.h) / 2
    return math.sqrt((box.w + margin) * (box.h + margin))


class NanoTrack:
    """NanoTrack v3: a 127 px template, and a search over cells 16 px apart."""

    size_gain = 0.4

    def __init__(self, backbone: RunNetwork, heads: Mapping[int, RunNetwork]) -> None:
        """There is a head for each of `SEARCH_CELLS`."""
        self._backbone, self._heads = backbone, heads

    def _embed(self, image: Image, box: Box, side_px: int) -> Floats:
        return self._backbone(_square(image, box, _with_context(box) * side_px / 127, side_px))[0]

    def start(self, image: Image, box: Box) -> None:
        self._template = self._first = self._recent = self._embed(image, box, 127)
        self._stale_s, self._held = 0.0, False

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        self._stale_s, self._held = self._stale_s + dt_s, True
        if self._stale_s >= REFRESH_S:
            self._stale_s = 0.0
            self._recent = self._recent + 0.3 * (self._embed(image, box, 127) - self._recent)
            self._template = self._first + RECENT_SHARE * (self._recent - self._first)

    def search(self, image: Image, expected: Box) -> list[Match]:
        """After a clear view it looks close by, and farther only if that finds nothing."""
        held, self._held = self._held, False
        if held and (near := self.look(image, expected, True)) and near[0].score > NEAR_SCORE:
            return near
        return self.look(image, expected, False)

    def look(self, image: Image, expected: Box, narrow: bool) -> list[Match]:
        cells = SEARCH_CELLS[narrow]
        rows, columns, window = _grid(cells)
        features = self._embed(image, expected, 16 * cells + 15)
        logits, sides = self._heads[cells](self._template, features)
        scores = expit(logits[0, 1] - logits[0, 0]).ravel()
        left, top, right, bottom = sides.reshape(4, -1)
        boxes = np.stack((columns - left, rows - top, left + right, top + bottom))
        boxes *= _with_context(expected) / 127
        boxes[:2] += np.array(expected.centre)[:, None]
        change = np.abs(np.log(boxes[2] / expected.w)) + np.abs(np.log(boxes[3] / expected.h))
        ranks = scores * np.exp(-PENALTY * change) + CENTRING * window
        return _distinct(scores, ranks, boxes, 0.25)


@cache
def _grid(cells: int) -> tuple[Array, Array, Array]:
    """Each cell's offset from the centre, down and across, and its weight in a Hann window."""
    offsets = (np.indices((cells, cells), float).reshape(2, -1) - cells // 2) * 16
    return offsets[0], offsets[1], (np.cos(offsets * math.pi / 224) ** 2).prod(axis=0)


class VitTrack:
    """OpenCV's VitTrack: a 128 px template, a 256 px search, and 16×16 cells."""

    size_gain = 0.6

    def __init__(self, network: RunNetwork) -> None:
        self._network = network
        self._cells = np.indices((16, 16), float).reshape(2, -1)[::-1]
        self._window = np.outer(np.hanning(18)[1:-1], np.hanning(18)[1:-1]).ravel()

    def _cut(self, image: Image, box: Box, side_px: int) -> Floats:
        patch = _square(image, box, math.sqrt(box.area) * side_px / 64, side_px)
        # The channel means and deviations of ImageNet.
        patch -= np.array((123.7, 116.3, 103.5), np.float32)[:, None, None]
        patch /= np.array((58.4, 57.1, 57.4), np.float32)[:, None, None]
        return patch

    def start(self, image: Image, box: Box) -> None:
        self._template = self._cut(image, box, 128)

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        """Its template is pixels, which cannot be averaged, so it keeps the first."""

    def search(self, image: Image, expected: Box) -> list[Match]:
        heat, sizes, offsets = self._network(self._template, self._cut(image, expected, 256))
        corners = (self._cells + offsets.reshape(2, -1)) / 16 - 0.5 - sizes.reshape(2, -1) / 2
        boxes: Array = np.concatenate((corners, sizes.reshape(2, -1)))
        boxes *= 4 * math.sqrt(expected.area)
        boxes[:2] += np.array(expected.centre)[:, None]
        scores = np.minimum(heat.ravel().astype(float) / 0.6, 1.0)
        return _distinct(scores, heat.ravel() * self._window, boxes, 0.25)

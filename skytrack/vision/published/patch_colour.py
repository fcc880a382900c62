"""The tracker of "UAV Object Tracking Application Based on Patch Color Group Feature on Embedded
System". It needs no network, so it suits a board with no accelerator."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skytrack.geometry import Box, Floats, Image, clamp
from skytrack.vision.crops import crop, frame_box, scaled, share_inside
from skytrack.vision.published.colour_groups import (
    PATCH_PX,
    RIM,
    colour_groups,
    squared_distances,
    without_background,
)
from skytrack.vision.trackers import Match
from skytrack.vision.trackers.dsst import peak_offset

# The paper cuts patches from the frame as it is, and reaches 72 px. Here the subject is first
# scaled to a fixed number of patches, so that the cost is the same for any subject and any camera.
PATCHES = 64
REACH, WIDE_REACH = 7, 11  # in patches, to each side
LEAST_SCORE = 0.4
# The paper replaces its patches in each frame. These memories keep it from sliding off.
PATCHES_MEMORY_S, MASK_MEMORY_S = 1.0, 0.5
BACKGROUND_WEIGHT = 0.1
CENTRING = 0.02  # what each patch of distance from the expected place costs a match
SAME_PATCH = 100.0  # the squared distance that noise alone puts between two patches
PLAINLY_OWN = 0.2  # as a share of the squared distance from the background
SIZE_STEP = 0.04
SMALLEST_PX = 4.0


class PatchColour:
    size_gain = 1.0

    def start(self, image: Image, box: Box) -> None:
        across = round(clamp(math.sqrt(PATCHES * box.w / box.h), 4, PATCHES / 4))
        self._shape = round(PATCHES / across), across
        taper = np.outer(*(np.hanning(side + 4)[2:-2] for side in self._shape))
        self._taper = (taper / taper.sum()).astype(np.float32)
        self._template = self._mask = np.zeros(1, np.float32)
        self._failures = 0
        self.learn(image, box, math.inf)
        self._first = self._template[self._mask > 0] if self._mask.any() else self._template
        self._first_spread = _spread(self._compare(image, box, RIM)[1])

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        groups = self._groups(image, box, RIM)
        inside = np.zeros(groups.shape[:2], bool)
        inside[RIM:-RIM, RIM:-RIM] = True
        rate = 1 - math.exp(-dt_s / PATCHES_MEMORY_S)
        self._template = (1 - rate) * self._template + rate * groups[inside]
        rate = 1 - math.exp(-dt_s / MASK_MEMORY_S)
        self._mask = (1 - rate) * self._mask + np.float32(rate) * without_background(groups).ravel()
        self._background = groups[~inside] if math.isinf(dt_s) else self._foreign(groups[~inside])

    def _foreign(self, rim: Floats) -> Floats:
        """A subject that grows or bends reaches into the rim, and must not become background."""
        own, other = (
            squared_distances(k, rim).min(axis=0) for k in (self._first, self._background)
        )
        foreign = own + SAME_PATCH > PLAINLY_OWN * other
        return rim[foreign] if foreign.any() else self._background

    def search(self, image: Image, expected: Box) -> list[Match]:
        """One window a call. After a failure it is wider, or it lies on the frame's border."""
        whole, (down, across) = frame_box(image), self._shape
        if self._failures % 2 and share_inside(scaled(expected, 1.5), whole) < 1:
            expected = self._on_border(expected, whole)
        reach = WIDE_REACH if self._failures else REACH
        scores, ownness = self._compare(image, expected, reach)
        off = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1])
        column, row = cv2.minMaxLoc(scores - CENTRING * off)[3]
        box = expected._replace(
            x=expected.x + peak_offset(scores[row], column) * expected.w / across,
            y=expected.y + peak_offset(scores[:, column], row) * expected.h / down,
        )
        score = float(scores[row, column])
        if score < LEAST_SCORE or share_inside(box, whole) < 0.6:
            self._failures += 1
            return []
        self._failures = 0
        top, left = max(row - RIM, 0), max(column - RIM, 0)
        spread = _spread(ownness[top : row + down + RIM, left : column + across + RIM])
        if spread and self._first_spread:
            # The paper takes the mask's bounds as the new box, but one frame's mask is too ragged.
            growth = (spread / self._first_spread) ** SIZE_STEP
            box = scaled(box, max(growth, SMALLEST_PX / min(box.w, box.h)))
        return [Match(box, min(score, 1.0))]

    def _groups(self, image: Image, box: Box, margin: int) -> Floats:
        down, across = (side + 2 * margin for side in self._shape)
        w, h = box.w * across / self._shape[1], box.h * down / self._shape[0]
        size = across * PATCH_PX, down * PATCH_PX
        return colour_groups(crop(image, Box.around(*box.centre, w, h), size))

    def _compare(self, image: Image, box: Box, reach: int) -> tuple[Floats, Floats]:
        """The score of each shift of `box`, and how likely each patch is to be the subject's.

        The paper's score divides by the largest possible difference, so that anything passes its
        40%. This one is measured against the window's mean. It also counts the subject's patches
        wherever in the box they lie, or a subject that bends would be lost.
        """
        groups, side = self._groups(image, box, reach), 2 * reach + 1
        patches, count = groups.reshape(-1, groups.shape[2]), len(self._template)
        known = np.concatenate((self._template, self._first, self._background))
        apart = squared_distances(known, patches).reshape(-1, *groups.shape[:2])
        shifts = sliding_window_view(apart, (side, side), (1, 2))
        in_place = shifts[np.arange(count), *np.indices(self._shape).reshape(2, -1)]
        misfit = (self._mask + BACKGROUND_WEIGHT) @ np.sqrt(in_place).reshape(count, -1)
        fit = 1 - (misfit + 1) / (misfit.mean() + 1)
        first, background = np.split(apart[count:], [len(self._first)])
        lately = apart[:count][self._mask > 0.5].min(axis=0, initial=np.inf)
        own, other = np.minimum(first.min(axis=0), lately), background.min(axis=0)
        ownness = (other + SAME_PATCH) / (own + other + 2 * SAME_PATCH)
        held = cv2.filter2D(ownness, -1, self._taper, anchor=(0, 0))[:side, :side]
        return fit.reshape(side, side) + held - held.mean(), ownness

    def _on_border(self, box: Box, whole: Box) -> Box:
        """The next window on a walk round the frame, where a subject that left may come back."""
        step_px = 2 * WIDE_REACH * min(box.w / self._shape[1], box.h / self._shape[0])
        along_px = self._failures // 2 * step_px % (2 * (whole.w + whole.h))
        corners = np.cumsum((0, whole.w, whole.h, whole.w, whole.h))
        left, right, top, bottom = box.w, whole.w - box.w, box.h, whole.h - box.h
        x = np.interp(along_px, corners, (left, right, right, left, left))
        y = np.interp(along_px, corners, (top, top, bottom, bottom, top))
        return Box.around(float(x), float(y), box.w, box.h)


def _spread(ownness: Floats) -> float | None:
    """How widely the subject's patches lie, in patches. None where there are hardly any."""
    moments = cv2.moments(np.maximum(ownness - 0.5, 0))
    if moments["m00"] < 1:
        return None
    return float(math.prod(moments[key] / moments["m00"] + 0.3 for key in ("mu20", "mu02")) ** 0.25)

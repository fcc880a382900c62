"""The tracker of "UAV Object Tracking Application Based on Patch Color Group Feature on Embedded
System". It needs no network and no Fourier transform."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from skytrack.geometry import Box, Image, clamp
from skytrack.vision.crops import crop, frame_box, scaled, share_inside
from skytrack.vision.trackers import Floats, Match
from skytrack.vision.trackers.colour_groups import PATCH_PX, colour_groups
from skytrack.vision.trackers.dsst import peak_offset

# The paper cuts patches from the frame as it is, and reaches 72 px. Here the subject is first
# scaled to a fixed number of patches, so that the cost is the same for any subject and any camera.
PATCHES = 64
RIM, REACH, WIDE_REACH = 2, 7, 11
LEAST_SCORE = 0.4
MEMORY_S = 1.0
MASK_S = 0.5
SIZE_GAIN = 0.1
CENTRING = 0.15
PULL = 0.0
FLOOR = 0.1
THR = 1.0
FIRST = 0.0


def without_background(groups: Floats) -> NDArray[np.bool]:
    """Which patches inside the rim are the subject's, by scans from all four sides."""

    def from_start(patches: Floats) -> NDArray[np.bool]:
        # How much the rim's two patches differ is how much the background varies on that line.
        apart = np.abs(patches[: (len(patches) + 1) // 2] - patches[RIM - 1]).sum(axis=2)
        return np.logical_or.accumulate(apart[RIM:] > THR * (apart[0] + apart[0].mean()))

    def from_both_ends(patches: Floats) -> NDArray[np.bool]:
        patches = patches[:, RIM:-RIM]
        found = np.zeros((len(patches) - 2 * RIM, patches.shape[1]), bool)
        first, last = from_start(patches), from_start(patches[::-1])
        found[: len(first)] = first
        found[-len(last) :] |= last[::-1]
        return found

    return from_both_ends(groups) & from_both_ends(groups.swapaxes(0, 1)).T


class PatchColour:
    size_gain = 1.0

    def start(self, image: Image, box: Box) -> None:
        across = round(clamp(math.sqrt(PATCHES * box.w / box.h), 4, PATCHES / 4))
        self._shape = round(PATCHES / across), across
        self._template, self._share = np.zeros(1, np.float32), np.zeros(1, np.float32)
        self._failures = 0
        self.learn(image, box, math.inf)
        self._first = self._template
        self._extent = self._spread(self._groups(image, box, RIM + 1))

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        groups = self._groups(image, box, RIM)
        rate = 1 - math.exp(-dt_s / MEMORY_S)
        self._template = (1 - rate) * self._template + rate * groups[RIM:-RIM, RIM:-RIM]
        rate = 1 - math.exp(-dt_s / MASK_S)
        self._share = (1 - rate) * self._share + rate * without_background(groups)

    def search(self, image: Image, expected: Box) -> list[Match]:
        """One window a call. After a failure it is wider, or it lies on the frame's border."""
        whole = frame_box(image)
        if self._failures % 2 and share_inside(scaled(expected, 1.5), whole) < 1:
            expected = self._on_border(expected, whole)
        reach = WIDE_REACH if self._failures else REACH
        box, score = self._best(image, expected, reach)
        if score < LEAST_SCORE:
            self._failures += 1
            return []
        self._failures = 0
        return [Match(self._resized(image, box), score)]

    def _groups(self, image: Image, box: Box, margin: int) -> Floats:
        down, across = (side + 2 * margin for side in self._shape)
        w, h = box.w * across / self._shape[1], box.h * down / self._shape[0]
        size = across * PATCH_PX, down * PATCH_PX
        return colour_groups(crop(image, Box.around(*box.centre, w, h), size))

    def _best(self, image: Image, expected: Box, reach: int) -> tuple[Box, float]:
        groups, side = self._groups(image, expected, reach), 2 * reach + 1
        template = (self._template + FIRST * (self._first - self._template)).astype(np.float32)
        weights = self._share.ravel() + FLOOR
        apart = cdist(
            template.reshape(len(weights), -1),
            groups.reshape(-1, groups.shape[2]),
            "cityblock",
        )
        rows, columns = np.indices(self._shape).reshape(2, -1)
        windows = np.lib.stride_tricks.sliding_window_view(
            apart.reshape(-1, *groups.shape[:2]), (side, side), (1, 2)
        )
        misfit = np.tensordot(weights, windows[np.arange(len(rows)), rows, columns], 1)
        fit = 1 - misfit / (misfit.mean() + 1e-6)
        offsets = np.linspace(-1, 1, side) ** 2 * (reach / 7) ** 2
        _, _, _, (column, row) = cv2.minMaxLoc(fit - CENTRING * np.sqrt(offsets + offsets[:, None]))
        x = expected.x + peak_offset(fit[row], column) * expected.w / self._shape[1]
        y = expected.y + peak_offset(fit[:, column], row) * expected.h / self._shape[0]
        return expected._replace(x=x, y=y), float(fit[row, column]) * 1.5

    def _spread(self, groups):
        found = without_background(groups)
        if found.sum() < 6:
            return None
        at = np.array(np.nonzero(found))
        return at.std(axis=1) + 0.3, at.mean(axis=1) - (np.array(found.shape) - 1) / 2

    def _resized(self, image: Image, box: Box) -> Box:
        now = self._spread(self._groups(image, box, RIM + 1))
        if not now or not self._extent:
            return box
        taller, wider = (now[0] / self._extent[0]) ** SIZE_GAIN
        down, right = PULL * (now[1] - self._extent[1]) / self._shape
        x, y = box.centre
        return Box.around(
            x + right * box.w,
            y + down * box.h,
            clamp(box.w * wider, 6, 1000),
            clamp(box.h * taller, 6, 1000),
        )

    def _on_border(self, box: Box, whole: Box) -> Box:
        """The next window on a walk round the frame, where a subject that left may come back."""
        step_px = 2 * WIDE_REACH * min(box.w / self._shape[1], box.h / self._shape[0])
        along_px = self._failures // 2 * step_px % (2 * (whole.w + whole.h))
        corners = np.cumsum((0, whole.w, whole.h, whole.w, whole.h))
        left, right, top, bottom = box.w, whole.w - box.w, box.h, whole.h - box.h
        x = np.interp(along_px, corners, (left, right, right, left, left))
        y = np.interp(along_px, corners, (top, top, bottom, bottom, top))
        return Box.around(float(x), float(y), box.w, box.h)

"""Holds a tracker's box to the subject's own colours, so that its size cannot wander off."""

import numpy as np

from skytrack.geometry import Array, Box, Image
from skytrack.vision.crops import crop, frame_box, scaled, share_inside
from skytrack.vision.pixel_maps import BINS, colour_bins
from skytrack.vision.trackers import Match, Tracker

BOX_PX, RIM_PX = 28, 10
PULL = 0.5
LEAST_COVER = 0.12  # of the first box, by colours that the surroundings lack
LOOSE = 0.45  # the log of the change in their density at which they count for nothing

_INSIDE = np.pad(np.ones((BOX_PX, BOX_PX), bool), RIM_PX)
_FAR = ~np.pad(np.ones((BOX_PX + RIM_PX,) * 2, bool), RIM_PX // 2)
_OFFSETS = (np.arange(len(_INSIDE)) + 0.5 - len(_INSIDE) / 2) / BOX_PX


class SilhouetteTracker:
    """A filter that learns from its own boxes adds up their errors. This learns only the first.

    It compares how the telling colours are spread, then and now. A colour that has come to be in
    the background is left out of both, so legs that match the ground do not shorten the box.
    """

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self.size_gain = tracker, tracker.size_gain

    def start(self, image: Image, box: Box) -> None:
        self._tracker.start(image, box)
        self._held = True
        self._first = _bins(image, box)
        self._own, self._around = _shares(self._first[_INSIDE]), _shares(self._first[_FAR])

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        self._tracker.learn(image, box, dt_s)
        self._held = True

    def search(self, image: Image, expected: Box) -> list[Match]:
        matches = self._tracker.search(image, expected)
        # On anything but the subject, it would box only the part that has the right colours.
        held, self._held = self._held, False
        return (
            [Match(self._fitted(image, box), score) for box, score in matches] if held else matches
        )

    def _fitted(self, image: Image, box: Box) -> Box:
        if share_inside(scaled(box, 1.1), frame_box(image)) < 0.999:
            return box
        bins = _bins(image, box)
        around = np.maximum(self._around, _shares(bins[_FAR]))
        telling = np.clip(self._own / (self._own + 8 * around + 1e-3) * 2 - 0.6, 0, 1)
        then, now = telling[self._first] * _INSIDE, telling[bins]
        if min(then.sum(), 3 * now.sum()) < LEAST_COVER * BOX_PX**2:
            return box
        (centre_then, spread_then), (centre, spread) = _moments(then), _moments(now)
        growth = spread / spread_then
        # Other light, or another thing of these colours, changes how densely they lie.
        unlike = abs(np.log(now.sum() / then.sum() / growth.prod()))
        # So does another mix of them, as when a part is in shade or out of sight.
        mix_then, mix = (
            np.bincount(b.ravel(), w.ravel(), BINS) for b, w in ((self._first, then), (bins, now))
        )
        alike = np.sqrt(mix_then * mix).sum() / np.sqrt(then.sum() * now.sum())
        pull = PULL * max(1 - unlike / LOOSE, 0) * np.clip((alike - 0.8) / 0.15, 0, 1)
        pull *= min(then.sum() / BOX_PX**2 / LEAST_COVER - 1, 1)
        shift = pull * (centre - centre_then * growth) * box[2:]
        size = growth.clip(0.75, 1.33) ** pull * box[2:]
        return Box.around(*(shift + box.centre).tolist(), *size.tolist())


def _bins(image: Image, box: Box) -> np.ndarray:
    side = len(_INSIDE)
    return colour_bins(crop(image, scaled(box, side / BOX_PX), (side, side)))


def _shares(bins: np.ndarray) -> Array:
    return np.asarray(np.bincount(bins, None, BINS) / len(bins))


def _moments(weights: Array) -> tuple[Array, Array]:
    """The centre and the standard deviation, across and down, in box sides."""
    profiles = np.stack((weights.sum(axis=0), weights.sum(axis=1))) / weights.sum()
    centre = profiles @ _OFFSETS
    return centre, np.sqrt(profiles @ _OFFSETS**2 - centre**2 + 1e-4)

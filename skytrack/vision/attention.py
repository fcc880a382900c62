"""Where the detector looks next, within a budget of pixels a second."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from skytrack.geometry import Box, clamp
from skytrack.messages.vision import Frame, Window
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import frame_box
from skytrack.vision.crowd import Track
from skytrack.vision.subject import Subject

# The aerial network costs a third as much for each pixel.
COST = {True: 1 / 3, False: 1.0}
CLOSE_PX = 128
# The size, in the network's pixels, at which a subject is found best, and is still found.
BEST_PX = {True: 28.0, False: 40.0}
SWEEP_PX = {True: 20.0, False: 26.0}
MAX_ZOOM = {True: 1.0, False: 4.0}
TILE_PX = {True: 640, False: 320}
SURVEY_PX = {True: 1280, False: 640}
PEOPLE_PX = 416
BURST_S = 0.5
DOUBTING_PX = {True: 192, False: 160}
WIDE_PX = {True: 1024, False: 256}
CLOSE_EVERY_S = {True: 0.03, False: 0.09}
# For a subject that is plainly itself with nobody near, and for one that is long gone.
UNHURRIED_S = {True: 0.03, False: 0.19}
LONG_LOST_S = 2.0
WIDE_EVERY_S = 1.0
SWEEP_AFTER_S = 0.15
PEOPLE_EVERY_S = 0.4


def close_up(box: Box, aerial: bool, side_px: int = CLOSE_PX) -> Window:
    zoom = min(BEST_PX[aerial] / math.sqrt(box.area), 80 / max(box.w, box.h), MAX_ZOOM[aerial])
    return Window(Box.around(*box.centre, side_px / zoom, side_px / zoom), zoom, aerial)


def survey(whole: Box, aerial: bool) -> Window:
    """The whole frame, for a subject of unknown size."""
    return Window(whole, min(SURVEY_PX[aerial] / max(whole.w, whole.h), MAX_ZOOM[aerial]), aerial)


def people(whole: Box) -> Window:
    """The whole frame, finely enough for anyone within about 20 m."""
    return Window(whole, PEOPLE_PX / max(whole.w, whole.h), False)


def tiles(whole: Box, subject: Box, aerial: bool) -> list[Window]:
    """Overlapping windows that cover the frame at the subject's scale, the farthest first."""
    zoom = clamp(
        SWEEP_PX[aerial] / math.sqrt(subject.area),
        TILE_PX[aerial] / max(whole.w, whole.h),
        survey(whole, aerial).zoom * (1 if aerial else 2),
    )
    side = TILE_PX[aerial] / zoom
    overlap = min(max(subject.w, subject.h), side / 4)

    def spans(length: float) -> list[tuple[float, float]]:
        count = max(math.ceil((length - overlap) / (side - overlap) - 0.2), 1)
        step = (length - overlap) / count
        return [(n * step, step + overlap) for n in range(count)]

    regions = [Box(x, y, w, h) for (x, w), (y, h) in product(spans(whole.w), spans(whole.h))]
    regions.sort(key=lambda region: -math.dist(region.centre, subject.centre))
    return [Window(region, zoom, aerial) for region in regions]


class Attention:
    """The budget is a bucket that fills with time. A look may overdraw it; the next then waits."""

    def __init__(
        self, label: Label, labels: frozenset[Label], pixels_per_s: float, everywhere: bool = False
    ) -> None:
        """`everywhere` searches the whole of each frame for the subject, whatever the budget."""
        self._everywhere = everywhere
        self.label, self._labels, self._pixels_per_s = label, labels, pixels_per_s
        self._spent_until_s = self._close_s = self._wide_s = self._people_s = -math.inf
        self._tiles: list[Window] = []
        self._surveys, self._fine = 0, False

    def windows(
        self, frame: Frame, subject: Subject | None, tracks: Sequence[Track], flying: bool
    ) -> tuple[Window, ...]:
        now_s, whole, windows = frame.exposed_at_s, frame_box(frame.image), []
        if self._everywhere and subject:
            windows = [survey(whole, subject.aerial)]
        elif self._spent_until_s <= now_s and (subject or self).label in self._labels:
            windows = self._on(subject, whole, now_s) if subject else [self._survey(whole, tracks)]
        # Keeping clear of people does not wait for the budget.
        if flying and "person" in self._labels and now_s - self._people_s >= PEOPLE_EVERY_S:
            self._people_s = now_s
            if subject and not windows and subject.label in self._labels:
                windows.append(close_up(subject.place, subject.aerial))
            windows.append(people(whole))
        pixels = sum(
            w.region.intersection(whole).area * w.zoom**2 * COST[w.aerial] for w in windows
        )
        self._spent_until_s = (
            max(self._spent_until_s, now_s - BURST_S) + pixels / self._pixels_per_s
        )
        return tuple(windows)

    def _survey(self, whole: Box, tracks: Sequence[Track]) -> Window:
        """While nothing of the class is in sight, looks at the ground are twice as fine."""
        self._surveys += 1
        window = survey(whole, KINDS[self.label].aerial)
        if self._surveys % 4 == 2 and not window.aerial:
            self._fine = not any(track.label == self.label for track in tracks)
        if self._fine:
            window = replace(window, zoom=min(2 * window.zoom, 2.0))
        return window

    def _on(self, subject: Subject, whole: Box, now_s: float) -> list[Window]:
        windows, seen = [], subject.moment.sighting
        long_lost = now_s - subject.seen_s > LONG_LOST_S
        every_s = (UNHURRIED_S if subject.at_ease or long_lost else CLOSE_EVERY_S)[subject.aerial]
        if (seen or long_lost) and now_s - self._close_s < every_s:
            return []
        side_px, self._close_s = (
            DOUBTING_PX[subject.aerial] if subject.needs_wide_look else CLOSE_PX,
            now_s,
        )
        if now_s - self._wide_s >= WIDE_EVERY_S:
            side_px, self._wide_s = WIDE_PX[subject.aerial], now_s
        windows.append(close_up(subject.place, subject.aerial, side_px))
        if now_s - subject.seen_s > SWEEP_AFTER_S:
            self._tiles = self._tiles or tiles(whole, subject.place, subject.aerial)
            windows.append(self._tiles.pop())
        else:
            self._tiles = []
        return windows

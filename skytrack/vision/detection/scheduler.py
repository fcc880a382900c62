"""Where the detector looks next, within a budget of pixels a second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from skytrack.geometry import Box, clamp
from skytrack.messages.vision import Frame, Window
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import frame_box
from skytrack.vision.mot.tracker import Track

CLOSE_PX = 128  # the side of a close look, in the network's pixels
PEOPLE_PX, PEOPLE_EVERY_S = 416, 0.4  # the look round the whole frame for people


@dataclass(frozen=True, slots=True)
class SearchProfile:
    """How one detector is best used. Sizes are in its network's pixels."""

    cost: float  # of a pixel, against the budget
    best_size_px: float  # the subject's size at which recall peaks
    least_size_px: float  # and at which it is still found
    max_zoom: float
    tile_px: int  # the side of each window of a sweep
    survey_px: int  # of a look at the whole frame
    doubting_px: int  # of a close look, while the lock is in doubt
    wide_px: int  # of the look round the subject for its neighbours
    close_every_s: float
    unhurried_every_s: float  # for a subject that is plainly itself and alone, or long gone


@dataclass(frozen=True, slots=True)
class SchedulerTuning:
    burst_s: float = 0.5  # how much unspent budget is kept
    wide_every_s: float = 1.0
    sweep_after_s: float = 0.15  # unseen for this long, the subject is sought in the whole frame
    long_lost_s: float = 2.0


@dataclass(frozen=True, slots=True)
class Focus:
    """What the lock asks of the detector."""

    label: Label
    place: Box  # where the subject most likely is
    seen_s: float
    sighted: bool  # in this frame
    at_ease: bool = False  # it is plainly itself, and nothing else is near
    in_doubt: bool = False

    @property
    def aerial(self) -> bool:
        return KINDS[self.label].aerial


TUNING = SchedulerTuning()
AERIAL = SearchProfile(
    cost=1 / 3,
    best_size_px=28.0,
    least_size_px=20.0,
    max_zoom=1.0,
    tile_px=640,
    survey_px=1280,
    doubting_px=192,
    wide_px=1024,
    close_every_s=0.03,
    unhurried_every_s=0.03,
)
GROUND = SearchProfile(
    cost=1.0,
    best_size_px=40.0,
    least_size_px=26.0,
    max_zoom=4.0,
    tile_px=320,
    survey_px=640,
    doubting_px=160,
    wide_px=256,
    close_every_s=0.09,
    unhurried_every_s=0.19,
)


def _profile(aerial: bool) -> SearchProfile:
    return AERIAL if aerial else GROUND


def close_up(box: Box, aerial: bool, side_px: int = CLOSE_PX) -> Window:
    profile = _profile(aerial)
    zoom = min(profile.best_size_px / math.sqrt(box.area), 80 / max(box.w, box.h), profile.max_zoom)
    return Window(Box.around(*box.centre, side_px / zoom, side_px / zoom), zoom, aerial)


def survey(whole: Box, aerial: bool) -> Window:
    """The whole frame, for a subject of unknown size."""
    profile = _profile(aerial)
    return Window(whole, min(profile.survey_px / max(whole.w, whole.h), profile.max_zoom), aerial)


def people(whole: Box) -> Window:
    """The whole frame, finely enough for anyone within about 20 m."""
    return Window(whole, PEOPLE_PX / max(whole.w, whole.h), False)


def tiles(whole: Box, subject: Box, aerial: bool) -> list[Window]:
    """Overlapping windows that cover the frame at the subject's scale, the farthest first."""
    profile = _profile(aerial)
    zoom = clamp(
        profile.least_size_px / math.sqrt(subject.area),
        profile.tile_px / max(whole.w, whole.h),
        survey(whole, aerial).zoom * (1 if aerial else 2),
    )
    side = profile.tile_px / zoom
    overlap = min(max(subject.w, subject.h), side / 4)

    def spans(length: float) -> list[tuple[float, float]]:
        count = max(math.ceil((length - overlap) / (side - overlap) - 0.2), 1)
        step = (length - overlap) / count
        return [(n * step, step + overlap) for n in range(count)]

    regions = [Box(x, y, w, h) for (x, w), (y, h) in product(spans(whole.w), spans(whole.h))]
    regions.sort(key=lambda region: -math.dist(region.centre, subject.centre))
    return [Window(region, zoom, aerial) for region in regions]


class DetectionScheduler:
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
        self, frame: Frame, subject: Focus | None, tracks: Sequence[Track], flying: bool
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
            w.region.intersection(whole).area * w.zoom**2 * _profile(w.aerial).cost for w in windows
        )
        self._spent_until_s = (
            max(self._spent_until_s, now_s - TUNING.burst_s) + pixels / self._pixels_per_s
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

    def _on(self, subject: Focus, whole: Box, now_s: float) -> list[Window]:
        profile, long_lost = _profile(subject.aerial), now_s - subject.seen_s > TUNING.long_lost_s
        unhurried = subject.at_ease or long_lost
        every_s = profile.unhurried_every_s if unhurried else profile.close_every_s
        if (subject.sighted or long_lost) and now_s - self._close_s < every_s:
            return []
        side_px, self._close_s = profile.doubting_px if subject.in_doubt else CLOSE_PX, now_s
        if now_s - self._wide_s >= TUNING.wide_every_s:
            side_px, self._wide_s = profile.wide_px, now_s
        windows = [close_up(subject.place, subject.aerial, side_px)]
        if now_s - subject.seen_s > TUNING.sweep_after_s:
            self._tiles = self._tiles or tiles(whole, subject.place, subject.aerial)
            windows.append(self._tiles.pop())
        else:
            self._tiles = []
        return windows

"""Every detected object, followed under an id.

This is Deep SORT's matching cascade, motion gate and appearance gallery, with ByteTrack's second
round for low scores. The tracks stand at the time of the last frame that the detector was given.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from skytrack.geometry import Array, Box, Image
from skytrack.kalman import BoxFilter
from skytrack.messages.vision import Detection, Window
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.looks import colours
from skytrack.vision.trackers import Floats

AGILITY = {True: 6.0, False: 1.0}
NOISE = 0.1
SIZE_GAIN = 0.4
GATE_SIGMAS = 4.0
SURE_SCORE = 0.35
FORGET_S = 3.0
SHOWN_S = 1.2
CONFIRMING_HITS = {True: 5, False: 2}
MIN_HITS, INSTANT, BRIDGE_HITS, BRIDGE_S = 2, 0.9, 5, 0.3
GALLERY = 8
COLOUR_WEIGHT = 15.0
SIZE_SPREAD = 0.25
MAX_COST = 12.0
CASCADE_S = (0.5, math.inf)


@dataclass(slots=True, eq=False)
class Track:
    id: int
    filter: BoxFilter
    gallery: Floats
    score: float
    born_s: float
    seen_s: float
    hits: int = 0
    misses: int = 0  # looks at its place since it was last seen
    votes: Counter[Label] = field(default_factory=Counter)
    apart: int = 0  # times that it was seen beside the subject, so it is something else

    @property
    def label(self) -> Label:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def confirmed(self) -> bool:
        return self.hits >= CONFIRMING_HITS[KINDS[self.label].aerial] and self.score >= 0.45

    def shown(self, now_s: float) -> bool:
        """People are shown from their first detection, because the aircraft keeps clear of them."""
        fresh = self.misses < 3 and now_s - self.seen_s < SHOWN_S
        return fresh and (self.hits > 1 or self.label == "person")

    def may_be(self, label: Label) -> bool:
        return self.hits > 2 and self.misses < 3 and self.votes[label] > self.votes.total() / 3


class Crowd:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.time_s = 0.0
        self._last_id = 0

    def predict(self, time_s: float, motion: Array) -> None:
        self.tracks = [track for track in self.tracks if time_s - track.seen_s < FORGET_S]
        for track in self.tracks:
            track.filter.predict(time_s - self.time_s, motion)
        self.time_s = time_s

    def update(
        self, image: Image, found: Sequence[Detection], windows: Sequence[Window]
    ) -> list[Track | None]:
        """The track of each detection. A doubtful one that continues no track has none."""
        looks = colours(image, [detection.box for detection in found])
        owners = self._match(found, looks)
        self._count_misses(image, windows)
        for index, (detection, look) in enumerate(zip(found, looks, strict=True)):
            if track := owners[index]:
                track.filter.update(detection.box, NOISE, SIZE_GAIN)
                track.gallery[track.hits % GALLERY] = look
                track.score += (detection.score - track.score) / min(track.hits + 1, 5)
            elif detection.score >= SURE_SCORE:
                self._last_id += 1
                start = BoxFilter.at(detection.box, AGILITY[KINDS[detection.label].aerial])
                gallery = np.tile(look, (GALLERY, 1))
                track = Track(self._last_id, start, gallery, detection.score, self.time_s, 0.0)
                self.tracks.append(track)
                owners[index] = track
            else:
                continue
            track.seen_s, track.hits, track.misses = self.time_s, track.hits + 1, 0
            track.votes[detection.label] += round(100 * detection.score)
        self.tracks = [track for track in self.tracks if track.hits > 2 or track.misses < 2]
        return owners

    def present(self, whole: Box) -> list[Track]:
        """Those worth reporting when every frame is detected on. Short gaps are bridged."""
        return [
            track
            for track in self.tracks
            if (track.hits >= MIN_HITS or track.score > INSTANT)
            and (
                not track.misses
                or (
                    track.hits >= BRIDGE_HITS
                    and self.time_s - track.seen_s <= BRIDGE_S
                    and share_inside(track.filter.box, whole) > 0.95
                )
            )
        ]

    def _count_misses(self, image: Image, windows: Sequence[Window]) -> None:
        whole = frame_box(image)
        for track in self.tracks:
            box, aerial = track.filter.box, KINDS[track.label].aerial
            track.misses += share_inside(box, whole) < 0.3 or any(
                window.aerial == aerial and share_inside(box, window.region) > 0.6
                for window in windows
            )

    def _match(self, found: Sequence[Detection], looks: Floats) -> list[Track | None]:
        owners: list[Track | None] = [None] * len(found)
        if not found or not self.tracks:
            return owners
        costs = self._costs(found, looks)
        ages_s = np.array([self.time_s - track.seen_s for track in self.tracks])
        sure = np.array([detection.score >= SURE_SCORE for detection in found])
        # Tracks seen lately choose first, and only they may take a doubtful detection.
        for age_s, offered in [*((age_s, sure) for age_s in CASCADE_S), (CASCADE_S[0], ~sure)]:
            open_costs = np.where((ages_s <= age_s)[:, None] & offered, costs, MAX_COST)
            for row, column in zip(*linear_sum_assignment(open_costs), strict=True):
                if open_costs[row, column] < MAX_COST:
                    owners[column] = self.tracks[row]
                    costs[row] = costs[:, column] = MAX_COST
        return owners

    def _costs(self, found: Sequence[Detection], looks: Floats) -> Array:
        """Tracks×detections: roughly the negative log likelihood of each pair."""
        filters = [track.filter for track in self.tracks]
        ours = np.array([(f.x, f.y, f.w, f.h, f.spread_px(NOISE), f.size) for f in filters])
        x, y, w, h, spread_px, size = ours.T[:, :, None]
        theirs = np.array([(*each.box.centre, each.box.w, each.box.h) for each in found]).T
        sigmas = np.hypot(theirs[0] - x, theirs[1] - y) / spread_px
        resized = np.log(theirs[2] / w) ** 2 / 2 + np.log(theirs[3] / h) ** 2
        galleries = np.concatenate([track.gallery for track in self.tracks])
        likeness = (galleries @ looks.T).reshape(len(filters), GALLERY, -1).max(axis=1)
        costs = sigmas**2 / 2 + np.log(spread_px / size / NOISE) + resized / (2 * SIZE_SPREAD**2)
        costs += COLOUR_WEIGHT * (1 - likeness)
        kinds = np.array([family(track.label) for track in self.tracks])[:, None]
        allowed = (sigmas < GATE_SIGMAS) & (kinds == [family(each.label) for each in found])
        return np.where(allowed, np.minimum(costs, MAX_COST), MAX_COST)


def family(label: Label) -> str:
    """Classes that a detector mixes up share tracks, and the class is voted along the track."""
    return "aerial" if KINDS[label].aerial else "car" if label == "truck" else label

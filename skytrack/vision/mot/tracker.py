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

from skytrack.geometry import Array, Box, Floats, Image
from skytrack.kalman import BoxFilter
from skytrack.messages.vision import Detection, Window
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import frame_box, scaled, share_inside
from skytrack.vision.embedding import colours
from skytrack.vision.overlap import same_box

SURE_SCORE = 0.35  # a weaker detection only continues a recent track


@dataclass(frozen=True, slots=True)
class MotTuning:
    size_gain: float = 0.4  # how much of a sure detection's size is believed
    gate_sigmas: float = 4.0  # no detection farther off continues a track
    gallery_length: int = 8  # the embeddings that a track keeps
    colour_weight: float = 15.0  # the cost of colours that have nothing in common
    max_cost: float = 10.0  # no dearer pair is matched
    confirming_score: float = 0.45  # the mean score that confirms a track
    recent_s: float = 1.0  # tracks seen this lately choose first
    bridge_s: float = 0.3  # the longest gap through which a track is present
    shown_s: float = 1.2  # how long an unseen track is a candidate
    forget_s: float = 3.0  # and how long it is kept


@dataclass(frozen=True, slots=True)
class TrackProfile:
    """What differs between things that fly and things on the ground. Lengths are in box sizes."""

    agility: float  # the noise of its acceleration
    noise: float  # of a detection's place
    size_spread: float  # of the log of a detection's size
    confirming_hits: int


TUNING = MotTuning()
AERIAL = TrackProfile(agility=4.0, noise=0.15, size_spread=0.35, confirming_hits=5)
GROUND = TrackProfile(agility=0.4, noise=0.06, size_spread=0.2, confirming_hits=2)


@dataclass(slots=True, weakref_slot=True, eq=False)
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
    gaps: int = 0  # times that it was found after several misses, perhaps as someone else

    @property
    def label(self) -> Label:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def aerial(self) -> bool:
        return KINDS[self.label].aerial

    @property
    def profile(self) -> TrackProfile:
        return _profile(self.label)

    @property
    def confirmed(self) -> bool:
        return self.hits >= self.profile.confirming_hits and self.score >= TUNING.confirming_score

    def shown(self, now_s: float) -> bool:
        """People are shown from their first detection, because the aircraft keeps clear of them."""
        fresh = self.misses < 3 and now_s - self.seen_s < TUNING.shown_s
        return fresh and (self.hits > 1 or self.label == "person")

    def may_be(self, label: Label) -> bool:
        return self.hits > 2 and self.misses < 3 and self.votes[label] > self.votes.total() / 3


class MultiObjectTracker:
    def __init__(self, birth_score: float = SURE_SCORE) -> None:
        self._birth_score = birth_score
        self.tracks: list[Track] = []
        self.time_s = 0.0
        self._last_id = 0

    def predict(self, time_s: float, motion: Array) -> None:
        self.tracks = [track for track in self.tracks if time_s - track.seen_s < TUNING.forget_s]
        for track in self.tracks:
            track.filter.predict(time_s - self.time_s, motion)
        self.time_s = time_s

    def update(
        self, image: Image, found: Sequence[Detection], windows: Sequence[Window]
    ) -> list[Track | None]:
        """The track of each detection. A doubtful one that continues no track has none."""
        embeddings = colours(image, [detection.box for detection in found])
        owners = self._match(found, embeddings)
        self._count_misses(image, windows)
        for index, (detection, embedding) in enumerate(zip(found, embeddings, strict=True)):
            if track := owners[index]:
                trust = math.sqrt(max(detection.score, 0.1))
                size_gain = max(TUNING.size_gain * trust, 1 / (track.hits + 1))
                track.filter.update(detection.box, track.profile.noise / trust, size_gain)
                track.gaps += track.misses > 1
                track.gallery[track.hits % TUNING.gallery_length] = embedding
                track.score += (detection.score - track.score) / min(track.hits + 1, 5)
            elif detection.score >= self._birth_score and not _doubles(detection, found):
                self._last_id += 1
                start = BoxFilter.at(detection.box, _profile(detection.label).agility)
                gallery = np.tile(embedding, (TUNING.gallery_length, 1))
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
            if (track.hits > 1 or track.score > 0.9)
            and (
                not track.misses
                or (
                    track.hits >= 5
                    and self.time_s - track.seen_s <= TUNING.bridge_s
                    and share_inside(track.filter.box, whole) > 0.95
                )
            )
        ]

    def _count_misses(self, image: Image, windows: Sequence[Window]) -> None:
        whole = frame_box(image)
        for track in self.tracks:
            box, aerial = track.filter.box, track.aerial
            # What a window's edge cuts is not reported, so it has not been missed either.
            padded = scaled(box, 1.2).intersection(whole)
            track.misses += share_inside(box, whole) < 0.3 or any(
                window.aerial == aerial and share_inside(padded, window.region) > 0.99
                for window in windows
            )

    def _match(self, found: Sequence[Detection], embeddings: Floats) -> list[Track | None]:
        owners: list[Track | None] = [None] * len(found)
        if not found or not self.tracks:
            return owners
        costs = self._costs(found, embeddings)
        ages_s = np.array([self.time_s - track.seen_s for track in self.tracks])
        sure = np.array([detection.score >= SURE_SCORE for detection in found])
        # Tracks seen lately choose first, and only they may take a doubtful detection.
        for age_s, offered in (
            (TUNING.recent_s, sure),
            (TUNING.forget_s, sure),
            (TUNING.recent_s, ~sure),
        ):
            open_costs = np.where((ages_s <= age_s)[:, None] & offered, costs, TUNING.max_cost)
            for row, column in zip(*linear_sum_assignment(open_costs), strict=True):
                if open_costs[row, column] < TUNING.max_cost:
                    owners[column] = self.tracks[row]
                    costs[row] = costs[:, column] = TUNING.max_cost
        return owners

    def _costs(self, found: Sequence[Detection], embeddings: Floats) -> Array:
        """Tracks×detections: roughly the negative log likelihood of each pair."""
        ours = [
            (f.x, f.y, f.w, f.h, f.spread_px(p.noise), p.noise * f.size, p.size_spread)
            for f, p in ((track.filter, track.profile) for track in self.tracks)
        ]
        x, y, w, h, spread_px, least_px, size_spread = np.array(ours).T[:, :, None]
        theirs = np.array([(*each.box.centre, each.box.w, each.box.h) for each in found]).T
        sigmas = np.hypot(theirs[0] - x, theirs[1] - y) / spread_px
        resized = np.log(theirs[2] / w) ** 2 / 2 + np.log(theirs[3] / h) ** 2
        galleries = np.concatenate([track.gallery for track in self.tracks])
        likeness = (
            (galleries @ embeddings.T).reshape(len(ours), TUNING.gallery_length, -1).max(axis=1)
        )
        costs = sigmas**2 / 2 + 2 * np.log(spread_px / least_px) + resized / (2 * size_spread**2)
        costs += TUNING.colour_weight * (1 - likeness)
        kinds = np.array([family(track.label) for track in self.tracks])[:, None]
        allowed = (sigmas < TUNING.gate_sigmas) & (kinds == [family(each.label) for each in found])
        return np.where(allowed, np.minimum(costs, TUNING.max_cost), TUNING.max_cost)


def _profile(label: Label) -> TrackProfile:
    return AERIAL if KINDS[label].aerial else GROUND


def _doubles(detection: Detection, found: Sequence[Detection]) -> bool:
    """Whether it is a surer detection again, with its shadow or without its legs."""
    return any(
        other.score > detection.score
        and family(other.label) == family(detection.label)
        and same_box(other.box, detection.box, KINDS[detection.label].aerial)
        for other in found
    )


def family(label: Label) -> str:
    """Classes that a detector mixes up share tracks, and the class is voted along the track."""
    return "aerial" if KINDS[label].aerial else "car" if label == "truck" else label

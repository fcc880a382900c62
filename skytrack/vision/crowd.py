"""Every detected object, followed under an id."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from skytrack.geometry import Array
from skytrack.kalman import BoxFilter
from skytrack.messages.vision import Detection, Window
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import share_inside

NOISE = 0.15
NEW_SCORE = 0.35
FORGET_S = 2.0


@dataclass(slots=True, eq=False)
class Track:
    id: int
    filter: BoxFilter
    score: float
    seen_at_s: float
    hits: int = 0
    misses: int = 0
    votes: Counter[Label] = field(default_factory=Counter)

    @property
    def label(self) -> Label:
        return self.votes.most_common(1)[0][0]


class Crowd:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.time_s = 0.0
        self._next_id = 1

    def predict(self, time_s: float, motion: Array) -> None:
        self.tracks = [track for track in self.tracks if time_s - track.seen_at_s < FORGET_S]
        for track in self.tracks:
            track.filter.predict(time_s - self.time_s, motion)
        self.time_s = time_s

    def update(self, found: Sequence[Detection], windows: Sequence[Window]) -> None:
        costs = np.array([[t.filter.sigmas(d.box, NOISE) for d in found] for t in self.tracks])
        costs = np.minimum(costs.reshape(len(self.tracks), len(found)), 3.5)
        rows, columns = linear_sum_assignment(costs)
        owners = {
            c: self.tracks[r] for r, c in zip(rows, columns, strict=True) if costs[r, c] < 3.5
        }
        for track in self.tracks:
            aerial = KINDS[track.label].aerial
            track.misses += any(
                w.aerial == aerial and share_inside(track.filter.box, w.region) > 0.9
                for w in windows
            )
        for column, detection in enumerate(found):
            if column not in owners:
                if detection.score < NEW_SCORE:
                    continue
                start = BoxFilter.at(detection.box, 3.0)
                owners[column] = Track(self._next_id, start, detection.score, self.time_s)
                self.tracks.append(owners[column])
                self._next_id += 1
            track = owners[column]
            track.filter.update(detection.box, NOISE, 0.5)
            track.score += 0.3 * (detection.score - track.score)
            track.seen_at_s, track.hits, track.misses = self.time_s, track.hits + 1, 0
            track.votes[detection.label] += 1
        self.tracks = [track for track in self.tracks if track.misses <= min(track.hits, 10)]

"""What the lock has learnt of other objects' tracks, kept apart from the tracks themselves."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from skytrack.vision.mot.tracker import Track

STRANGER_HITS = 2  # seen this often beside the subject, it is something else
OWN_HITS = 4  # taken this often for the subject, it is the subject's settled track
MOST_HITS = 8


@dataclass(slots=True)
class Relation:
    apart: int = 0  # up when it is seen beside the subject, and down when it is taken for it
    mingled: bool = False
    gaps: int = 0  # the track's, when it was last plainly apart


class Strangers:
    def __init__(self) -> None:
        self._relations: WeakKeyDictionary[Track, Relation] = WeakKeyDictionary()

    def is_stranger(self, track: Track) -> bool:
        return self._of(track).apart >= STRANGER_HITS

    def is_settled_own(self, track: Track) -> bool:
        return self._of(track).apart <= -OWN_HITS

    def has_mingled(self, track: Track) -> bool:
        """Whether it may have traded places with the subject, since it was last plainly apart."""
        relation = self._of(track)
        return relation.mingled or track.gaps > relation.gaps

    def see_mingling(self, track: Track) -> None:
        self._relations.setdefault(track, Relation()).mingled = True

    def see_as_subject(self, track: Track) -> None:
        relation = self._relations.setdefault(track, Relation())
        relation.apart = min(relation.apart - 1, MOST_HITS)

    def see_apart(self, track: Track, plainly: bool = False) -> int:
        """Returns how often it has been seen so."""
        relation = self._relations.setdefault(track, Relation())
        if plainly:
            relation.mingled, relation.gaps = False, track.gaps
        relation.apart = max(relation.apart, 0) + 1
        return relation.apart

    def _of(self, track: Track) -> Relation:
        return self._relations.get(track) or Relation()

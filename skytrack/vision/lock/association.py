"""Which of the detections is the subject's, and what that says of all the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from skytrack.geometry import Box
from skytrack.messages.vision import Detection, Frame
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import share_inside
from skytrack.vision.lock.box_offset import BoxOffsetFilter
from skytrack.vision.lock.class_vote import ClassVote
from skytrack.vision.lock.evidence import Neighbour
from skytrack.vision.lock.method import Detected, LockStart
from skytrack.vision.lock.occlusion import CROWDED_SHARE
from skytrack.vision.lock.state import Sighting
from skytrack.vision.lock.strangers import Strangers
from skytrack.vision.mot.tracker import SURE_SCORE, Track, family
from skytrack.vision.overlap import same_box


@dataclass(frozen=True, slots=True)
class AssociationTuning:
    adopting_likeness: float = 0.6  # at this, the subject may take over a stranger's track
    nearer_height: float = 1.35  # a newcomer this much taller has stepped in front
    sure_odds: float = 2.0  # from these, whatever is seen beside the subject is a stranger
    size_pull: float = 0.15  # how far a sure detection draws the tracked size to its own
    learn_every: int = 6  # of a stranger's sightings, one in this many is learnt
    most_learnt: int = 4  # strangers in a frame


TUNING = AssociationTuning()


@dataclass(frozen=True, slots=True)
class Confirmation:
    """What a frame's detections say of a sighting."""

    confirms: bool
    crowded: bool = False  # someone else is in its place, too or instead
    stretch: tuple[float, float] = 1.0, 1.0  # wider and taller, for the tracked box
    strangers: Sequence[Box] = ()  # to be learnt


class Association:
    """For one subject."""

    def __init__(self, start: LockStart) -> None:
        self.track, self.classes = start.track, ClassVote()
        self._label: Label = start.label
        self._aerial = KINDS[start.label].aerial
        self._offset = BoxOffsetFilter(-math.inf if start.tight else start.frame.exposed_at_s)
        self._strangers = Strangers()

    @property
    def has_settled_track(self) -> bool:
        return bool(self.track and self._strangers.is_settled_own(self.track))

    def tight(self, tracked: Box) -> Box:
        return self._offset.tight(tracked)

    def as_tracked(self, detected: Box) -> Box:
        """People mark small aircraft loosely, and its appearance was learnt with that margin."""
        return self._offset.loose(detected) if self._aerial else detected

    def see_neighbour(
        self, track: Track | None, box: Box, score: float, seen: Sighting | None
    ) -> Neighbour:
        if not track:
            return Neighbour(box, score, own=False, other=False)
        own, strangers = track is self.track, self._strangers
        if own or (seen and share_inside(seen.box, box) > CROWDED_SHARE):
            strangers.see_mingling(track)
        return Neighbour(
            box, score, own, strangers.is_stranger(track), strangers.has_mingled(track)
        )

    def confirm(
        self, frame: Frame, seen: Sighting, detected: Detected, just_detected: bool
    ) -> Confirmation:
        """Takes the detection that agrees with the sighting. All others are then someone else."""
        tight = self.tight(seen.box)
        same = [pair for pair in detected if same_box(pair[0].box, seen.box, self._aerial)]
        if not same:
            return Confirmation(confirms=False)
        if seen.likenesses[1] < TUNING.adopting_likeness:
            # Whoever steps in front takes the subject's place, but must not take its part.
            same = [pair for pair in same if not self._intrudes(*pair, tight, just_detected)]
            if not same:
                return Confirmation(confirms=False, crowded=True)
        kin = family(self._label)
        own, self.track = max(
            same, key=lambda p: p[0].box.iou(tight) + 0.3 * (family(p[0].label) == kin)
        )
        self.classes.vote(own)
        if self.track:
            self._strangers.see_as_subject(self.track)
        rest = [(each.box, track) for each, track in detected if track and track is not self.track]
        crowded = any(
            family(track.label) == family(own.label) and share_inside(seen.box, box) > CROWDED_SHARE
            for box, track in rest
        )
        stretch = 1.0, 1.0
        if not crowded and self._measures(own, detected):
            self._offset.update(seen.box, own.box, frame.exposed_at_s)
            pull, goal = TUNING.size_pull * own.score, self._offset.framed(own.box)
            stretch = (goal.w / seen.box.w) ** pull, (goal.h / seen.box.h) ** pull
        sure = seen.odds > TUNING.sure_odds and (own.score > SURE_SCORE or not self._aerial)
        return Confirmation(True, crowded, stretch, self._set_apart(seen, rest) if sure else ())

    def _intrudes(
        self, detection: Detection, track: Track | None, tight: Box, just_detected: bool
    ) -> bool:
        """Whether it is a known stranger, or a newcomer far taller than the subject just was."""
        if not track or track is self.track:
            return False
        taller = not self._aerial and detection.box.h > TUNING.nearer_height * tight.h
        return (just_detected and taller) or self._strangers.is_stranger(track)

    def _measures(self, own: Detection, detected: Detected) -> bool:
        """A rider alone is not the size of a ridden bike, nor is the bike alone."""
        if {self._label, own.label} == {"person", "bike"}:
            return False
        riders = (each.box for each, _ in detected if each.label == "person")
        return own.label != "bike" or any(share_inside(box, own.box) > 0.9 for box in riders)

    def _set_apart(self, seen: Sighting, rest: Sequence[tuple[Box, Track]]) -> list[Box]:
        """Returns the boxes of the strangers whose turn it is to be learnt."""
        due = []
        for box, track in rest:
            if box.intersection(seen.box).area < 0.4 * min(box.area, seen.box.area):
                plainly = not box.iou(seen.box) and seen.likenesses[1] >= TUNING.adopting_likeness
                if self._strangers.see_apart(track, plainly) % TUNING.learn_every == 1:
                    due.append(self.as_tracked(box))
        return due[: TUNING.most_learnt]

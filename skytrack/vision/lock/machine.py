"""The default lock. It gathers sightings, has them verified, and moves between its states."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from scipy.special import expit

from skytrack.geometry import Array, Box, clamp
from skytrack.kalman import BoxFilter, Predictor
from skytrack.messages.vision import Detection, Frame, Lock
from skytrack.subjects import KINDS
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.detection.scheduler import Focus
from skytrack.vision.embedding import Embedder
from skytrack.vision.lock.association import Association
from skytrack.vision.lock.evidence import FrameEvidence
from skytrack.vision.lock.image_motion import NOISE, STILL, ImageMotionFilter
from skytrack.vision.lock.method import Detected, LockStart, Tracked
from skytrack.vision.lock.reacquisition import Reacquisition
from skytrack.vision.lock.state import LockState, LockStatus, Sighting
from skytrack.vision.lock.verifier import Verifier
from skytrack.vision.mot.tracker import Track
from skytrack.vision.overlap import same_box
from skytrack.vision.trackers import Tracker


@dataclass(frozen=True, slots=True)
class LockTuning:
    plain_odds: float = 5.0  # from these, a sighting is plainly the subject
    switch_odds: float = 1.5  # by how much a detection elsewhere must beat the sighting
    jump_sigmas: float = 8.0  # farther off its course than this, evidence must pile up
    coasting_spread: float = 0.8  # in sizes; a vaguer prediction is not reported
    detected_size_gain: float = 0.3  # how much of a size is believed that only the detector gave
    veiled_trust: float = 0.7  # what is left of the trust in a sighting that is partly hidden
    veiled_size_gain: float = 0.2
    just_detected_s: float = 1.0


TUNING = LockTuning()


class LockMachine:
    def __init__(
        self,
        start: LockStart,
        tracker: Tracker,
        embedder: Embedder,
        predictor: Predictor = BoxFilter.at,
    ) -> None:
        frame, box, aerial = start.frame, start.box, KINDS[start.label].aerial
        self._label, self._aerial, self._tight = start.label, aerial, start.tight
        self._tracker, self._motion = tracker, ImageMotionFilter(box, aerial, predictor)
        self._verifier = Verifier(embedder, frame, box, aerial)
        self._association, self._reacquisition = Association(start), Reacquisition()
        tracker.start(frame.image, box)
        status = LockStatus.sighted(frame.exposed_at_s, first := self._verifier.first)
        self._now = FrameEvidence(frame, status, copy(self._motion), found=(first,))
        self._asked: FrameEvidence | None = None

    @property
    def track(self) -> Track | None:
        return self._association.track

    def lock(self) -> Lock | None:
        status, expected = self._now.status, self._motion.expected
        box = status.sighting.box if status.sighting else expected.box
        box = self._association.tight(box) if self._tight else box
        label = self._association.classes.label
        if status.sighting:
            return Lock(box, status.source, float(expit(status.sighting.odds)), label)
        vagueness = expected.spread_px(0) / expected.size / TUNING.coasting_spread
        outside = share_inside(box, frame_box(self._now.frame.image)) < 0.5
        if status.state is LockState.LOST or vagueness > 1 or outside:
            return None
        return Lock(box, "kalman", 0.9 - 0.6 * vagueness, label)

    def focus(self) -> Focus:
        status, occlusion = self._now.status, self._verifier.occlusion
        plain = _is_plain(status.sighting)
        at_ease, in_doubt = plain and not occlusion.near, not plain or occlusion.looming
        sighted = status.state is LockState.TRACKING
        return Focus(self._label, self._place, status.seen_s, sighted, at_ease, in_doubt)

    def advance(self, frame: Frame, motion: Array, posed: bool, tracked: Tracked) -> None:
        before, now_s = self._now, frame.exposed_at_s
        dt_s, status = now_s - before.frame.exposed_at_s, before.status.next_frame(now_s)
        lost = status.state is LockState.LOST
        if lost and not before.lost:
            self._verifier.lose(status.seen_s)
        neighbours = [
            self._association.see_neighbour(
                track, box, 0.0 if track.misses else track.score, before.status.sighting
            )
            for track, box in tracked
            if track.aerial == self._aerial
        ]
        self._motion.predict(dt_s, motion, frame_box(frame.image), posed, lost)
        self._reacquisition.predict(dt_s, motion)
        self._now = FrameEvidence(frame, status, copy(self._motion), neighbours, posed)
        self._verifier.occlusion.see(now_s, self._motion.expected.box, neighbours)
        found = self._search()
        self._now = replace(self._now, found=found)
        if not self._believed(self._now, found, 0.0, STILL):
            self._reacquisition.drop_unless_promising(found)
            return
        seen = self._take(self._now, found[0], self._tracker.size_gain)
        if self._verifier.learn(self._now, seen, dt_s, self._association.has_settled_track):
            self._tracker.learn(frame.image, seen.box, dt_s)

    def await_detections(self) -> None:
        self._asked = self._now

    def absorb(self, detected: Detected, cut: Sequence[Detection], drift: Array) -> bool:
        if not (then := self._asked):
            return False
        if not self._aerial:
            self._verifier.occlusion.see_cut(self._place, cut)
        detected = [pair for pair in detected if KINDS[pair[0].label].aerial == self._aerial]
        neighbours = [
            self._association.see_neighbour(track, each.box, each.score, self._now.status.sighting)
            for each, track in detected
        ]
        then = replace(then, neighbours=neighbours, answered=True)
        if not (seen := self._reconsidered(then, detected, drift)):
            self._verifier.undetected(then.frame)
            return False
        since_s = self._now.frame.exposed_at_s - self._verifier.detected_s
        confirmation = self._association.confirm(
            then.frame, seen, detected, since_s < TUNING.just_detected_s
        )
        self._verifier.hear_detector(then.frame, seen, confirmation)
        if confirmation.confirms:
            self._now = replace(self._now, status=self._now.status.confirmed())
            self._motion.stretch(*confirmation.stretch)
        unexplained = not (confirmation.confirms or confirmation.crowded)
        return unexplained and any(track and track.hits == 1 for _, track in detected)

    def _search(self) -> list[Sighting]:
        now, place = self._now, self._place
        if now.lost and not self._reacquisition.filter:
            place = self._inside(self._reacquisition.patrol(place, self._motion.expected))
        found = self._search_at(place)
        other = self._inside(self._motion.alternative)
        if not now.lost and (not found or found[0].odds < 0) and other.iou(place) < 0.3:
            return sorted(found + self._search_at(other), key=lambda each: -each.odds)
        return found

    def _search_at(self, place: Box) -> list[Sighting]:
        matches = self._tracker.search(self._now.frame.image, place)
        return self._verifier.ranked(self._now, self._verifier.sightings(self._now, matches))

    def _reconsidered(
        self, then: FrameEvidence, detected: Detected, drift: Array
    ) -> Sighting | None:
        """The sighting in a frame, now that its detections are known."""
        seen = then.status.sighting
        plain = _is_plain(seen) and len(detected) == 1
        untracked = () if plain else self._untracked(then, detected)
        found = self._verifier.ranked(then, [*then.found, *untracked])
        late_s = self._now.frame.exposed_at_s - then.frame.exposed_at_s
        better = not self._now.status.sighting
        if seen:
            same = (each.odds for each in found if each.embedding is seen.embedding)
            better = found[0].odds > max(same, default=0.0) + TUNING.switch_odds
            better = better and found[0].box.iou(seen.box) < 0.5
        if not (better and self._believed(then, found, late_s, drift)):
            return seen
        seen = self._take(then, found[0], TUNING.detected_size_gain)
        if late_s:
            self._motion.predict(late_s, drift, frame_box(then.frame.image), then.posed, False)
            moved_on = replace(seen, box=self._motion.expected.box)
            status = LockStatus.sighted(self._now.frame.exposed_at_s, moved_on)
            self._now = replace(self._now, status=status, found=(moved_on,))
        return seen

    def _untracked(self, then: FrameEvidence, detected: Detected) -> list[Sighting]:
        """The nearest detections of a fitting size that the tracker did not offer."""
        expected = then.motion.expected
        boxes = [
            self._association.as_tracked(each.box)
            for each, _ in detected
            if not any(same_box(each.box, old.box, self._aerial) for old in then.found)
        ]
        boxes = [box for box in boxes if 1 / 9 < box.area / expected.box.area < 9]
        boxes.sort(key=lambda box: expected.sigmas(box, NOISE))
        nearest = boxes[: 2 if then.status.sighting else 8]
        return self._verifier.sightings(then, [(box, None) for box in nearest])

    def _believed(
        self, then: FrameEvidence, found: Sequence[Sighting], late_s: float, drift: Array
    ) -> bool:
        """On its course, good odds are enough. Elsewhere, evidence must pile up in one place."""
        on_course = found and then.motion.expected.sigmas(found[0].box, NOISE) < TUNING.jump_sigmas
        if on_course and not then.lost:
            return found[0].odds > 0
        whole = frame_box(then.frame.image)
        in_view = [each for each in found if share_inside(each.box, whole) > 0.8]
        return self._reacquisition.weigh(in_view, late_s, drift)

    def _take(self, then: FrameEvidence, seen: Sighting, size_gain: float) -> Sighting:
        """Makes `seen` the subject, and returns it with the filtered size."""
        self._motion = motion = copy(then.motion)
        if then.lost:
            motion.restart(seen.box)
            self._verifier.find_again()
        trust = clamp(seen.likeness / 0.7, 0.2, 1)
        if self._verifier.occlusion.veils(seen):
            trust, size_gain = trust * TUNING.veiled_trust, size_gain * TUNING.veiled_size_gain
        motion.update(seen.box, trust, size_gain * trust * (seen.score or 1))
        seen = replace(seen, box=Box.around(*seen.box.centre, motion.expected.w, motion.expected.h))
        self._reacquisition.drop()
        status = LockStatus.sighted(self._now.frame.exposed_at_s, seen)
        self._now = replace(self._now, status=status)
        return seen

    @property
    def _place(self) -> Box:
        """Where the subject most likely is, inside the frame."""
        return self._inside((self._reacquisition.filter or self._motion.expected).box)

    def _inside(self, box: Box) -> Box:
        (x, y), whole = box.centre, frame_box(self._now.frame.image)
        return Box.around(clamp(x, 0, whole.w), clamp(y, 0, whole.h), box.w, box.h)


def _is_plain(seen: Sighting | None) -> bool:
    return bool(seen and seen.odds > TUNING.plain_odds)

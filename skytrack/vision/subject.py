"""The one subject: holding it, knowing when it is gone, and finding it again."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from scipy.special import expit

from skytrack.geometry import Array, Box, clamp
from skytrack.kalman import BoxFilter, Predictor
from skytrack.messages.vision import Detection, Frame, Lock, Source
from skytrack.subjects import KINDS, Label
from skytrack.vision.anchor import Anchor
from skytrack.vision.company import CROWDED_SHARE, RECENT_S, Company
from skytrack.vision.course import NOISE, STILL, Course
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.crowd import SURE_SCORE, Track, family
from skytrack.vision.evidence import Agreement, Moment, Neighbour, Sighting, agreeing, ranked
from skytrack.vision.hunch import WORTH_A_LOOK, Hunch
from skytrack.vision.looks import Looks
from skytrack.vision.memory import Memory
from skytrack.vision.trackers import Tracker

Found = Sequence[tuple[Detection, Track | None]]

COAST_S = 0.5
COASTING_SPREAD = 0.8  # in sizes; a vaguer prediction is not reported
JUMP_SIGMAS = 8.0
SWITCH_ODDS = 1.5
SURE_ODDS = 2.0
PLAIN_ODDS = 5.0
APART_HITS = 2
SETTLED_HITS = 4
# The likeness at which the subject may take over a track that was known as a stranger's.
ADOPTING_LIKENESS = 0.6
NEARER = 1.35
VEILED_TRUST, VEILED_SIZE_GAIN = 0.7, 0.2
SIZE_PULL = 0.15


class Subject:
    def __init__(
        self,
        frame: Frame,
        box: Box,
        label: Label,
        tight: bool,
        tracker: Tracker,
        looks: Looks,
        track: Track | None,
        predictor: Predictor = BoxFilter.at,
    ) -> None:
        """A `tight` subject's box is the detector's. Otherwise it keeps the operator's framing."""
        self.label, self.aerial, self.track = label, KINDS[label].aerial, track
        self.seen_s = frame.exposed_at_s
        self._tracker, self._tight = tracker, tight
        self._course = Course(box, self.aerial, predictor)
        self._memory = Memory(looks, frame, box)
        self._anchor = Anchor() if tight else Anchor(self.seen_s)
        self._agreement, self._hunch = Agreement(self.seen_s), Hunch()
        self._company, self._patrols = Company(self.aerial), 0
        self._source: Source = "tracker"
        tracker.start(frame.image, box)
        seen = self._memory.first
        self.moment = Moment(frame, copy(self._course), (), False, False, (seen,), seen)

    @property
    def place(self) -> Box:
        """Where it most likely is, inside the frame."""
        return self._inside((self._hunch.filter or self._course.expected).box)

    @property
    def at_ease(self) -> bool:
        """Whether it is plainly itself, and nothing else is near."""
        seen = self.moment.sighting
        return bool(seen and seen.odds > PLAIN_ODDS and not self._company.near)

    @property
    def needs_wide_look(self) -> bool:
        seen = self.moment.sighting
        return not seen or seen.odds < PLAIN_ODDS or self._company.looming

    def glimpse(self, parts: Sequence[Detection]) -> None:
        """Takes in the objects that the edge of the detector's window has cut."""
        if not self.aerial:
            self._company.glimpse(self.place, [each.box for each in parts if each.score > 0.3])

    def lock(self) -> Lock | None:
        seen, expected = self.moment.sighting, self._course.expected
        box = seen.box if seen else expected.box
        box = self._anchor.tight(box) if self._tight else box
        if seen:
            return Lock(box, self._source, float(expit(seen.odds)), self._anchor.label)
        vagueness = expected.spread_px(0) / expected.size / COASTING_SPREAD
        outside = share_inside(box, frame_box(self.moment.frame.image)) < 0.5
        if self.moment.lost or vagueness > 1 or outside:
            return None
        return Lock(box, "kalman", 0.9 - 0.6 * vagueness, self._anchor.label)

    def neighbour(self, track: Track | None, box: Box, score: float) -> Neighbour:
        if not track:
            return Neighbour(box, score, False, False)
        own, seen = track is self.track, self.moment.sighting
        track.mingled |= own or bool(seen and share_inside(seen.box, box) > CROWDED_SHARE)
        return Neighbour(box, score, own, track.apart >= APART_HITS, track.mingled)

    def advance(
        self, frame: Frame, motion: Array, posed: bool, neighbours: Sequence[Neighbour]
    ) -> None:
        before, now_s = self.moment, frame.exposed_at_s
        dt_s = now_s - before.frame.exposed_at_s
        lost = not before.sighting and now_s - self.seen_s > COAST_S
        if lost and not before.lost:
            self._memory.forget_before_loss(self.seen_s)
        self._course.predict(dt_s, motion, frame_box(frame.image), posed, lost)
        self._hunch.predict(dt_s, motion)
        self.moment = Moment(frame, copy(self._course), neighbours, posed, lost)
        self._company.see(now_s, self._course.expected.box, neighbours)
        place = self._patrol() if lost and not self._hunch.filter else self.place
        found = self._search(place)
        other = self._inside(self._course.alternative)
        if not lost and (not found or found[0].odds < 0) and other.iou(place) < 0.3:
            found = sorted(found + self._search(other), key=lambda each: -each.odds)
        self.moment = replace(self.moment, found=found)
        if self._believed(self.moment, found, 0.0, STILL):
            self._learn(self._take(self.moment, found[0], self._tracker.size_gain), dt_s)
        elif not found or found[0].odds < WORTH_A_LOOK:
            self._hunch.drop()

    def absorb(self, then: Moment, found: Found, drift: Array) -> bool:
        """Takes in the detections of a frame, since which the image has moved by `drift`.

        True means that one was rejected as a jump.
        """
        found = [pair for pair in found if KINDS[pair[0].label].aerial == self.aerial]
        neighbours = [self.neighbour(track, each.box, each.score) for each, track in found]
        then, seen = replace(then, neighbours=neighbours, answered=True), then.sighting
        plain = seen and seen.odds > PLAIN_ODDS and len(found) == 1
        sightings = self._ranked(
            then, [*then.found, *(() if plain else self._untracked(then, found))]
        )
        late_s = self.moment.frame.exposed_at_s - then.frame.exposed_at_s
        better = not self.moment.sighting
        if seen:
            held = max((each.odds for each in sightings if each.look is seen.look), default=0.0)
            better = sightings[0].odds > held + SWITCH_ODDS and sightings[0].box.iou(seen.box) < 0.5
        if better and self._believed(then, sightings, late_s, drift):
            seen = self._take(then, sightings[0], 0.3)
            if late_s:
                self._course.predict(late_s, drift, frame_box(then.frame.image), then.posed, False)
                moved_on = replace(seen, box=self._course.expected.box)
                self.moment = replace(self.moment, found=(moved_on,), sighting=moved_on)
        if not seen and self.aerial:
            # One patch of sky is like another, so an unseen aircraft needs the detector's word.
            self._agreement.check(then.frame.exposed_at_s, False, 0.0)
        if not seen or self._confirm(then, seen, found):
            return False
        return any(track and track.hits == 1 for _, track in found)

    def _search(self, place: Box) -> list[Sighting]:
        frame = self.moment.frame
        matches = self._tracker.search(frame.image, place)
        return self._ranked(self.moment, self._memory.compare(frame, matches, self.moment.lost))

    def _ranked(self, moment: Moment, found: Sequence[Sighting]) -> list[Sighting]:
        return ranked(moment, found, self.aerial, self._agreement)

    def _patrol(self) -> Box:
        """The tracker has nothing else to do, so it looks all around the likeliest place."""
        self._patrols += 1
        box, turn = self.place, self._patrols
        reach = self._course.expected.spread_px(0) * 2 * (turn * 0.382 % 1) * (turn % 3 > 0)
        reach = min(reach, 6 * self._course.expected.size)
        x, y = box.x + reach * math.cos(2.4 * turn), box.y + reach * math.sin(2.4 * turn)
        return self._inside(box._replace(x=x, y=y))

    def _inside(self, box: Box) -> Box:
        (x, y), whole = box.centre, frame_box(self.moment.frame.image)
        return Box.around(clamp(x, 0, whole.w), clamp(y, 0, whole.h), box.w, box.h)

    def _untracked(self, then: Moment, found: Found) -> list[Sighting]:
        """The nearest detections of a fitting size that the tracker did not offer."""
        expected = then.course.expected
        boxes = [
            self._framed(each.box)
            for each, _ in found
            if not any(agreeing(each.box, old.box, self.aerial) > 0.8 for old in then.found)
        ]
        boxes = [box for box in boxes if 1 / 9 < box.area / expected.box.area < 9]
        boxes.sort(key=lambda box: expected.sigmas(box, NOISE))
        nearest = boxes[: 2 if then.sighting else 8]
        return self._memory.compare(then.frame, [(box, None) for box in nearest], then.lost)

    def _framed(self, detected: Box) -> Box:
        """People mark small aircraft loosely, and the looks were learnt with that margin."""
        return self._anchor.loose(detected) if self.aerial else detected

    def _believed(
        self, then: Moment, found: Sequence[Sighting], late_s: float, drift: Array
    ) -> bool:
        """On its course, good odds are enough. Elsewhere, evidence must pile up in one place."""
        on_course = found and then.course.expected.sigmas(found[0].box, NOISE) < JUMP_SIGMAS
        if on_course and not then.lost:
            return found[0].odds > 0
        whole = frame_box(then.frame.image)
        in_view = [each for each in found if share_inside(each.box, whole) > 0.8]
        return self._hunch.convinced_by(in_view, late_s, drift)

    def _take(self, then: Moment, seen: Sighting, size_gain: float) -> Sighting:
        """Makes `seen` the subject, and returns it with the filtered size."""
        self._course = course = copy(then.course)
        if then.lost:
            course.restart(seen.box)
            self._agreement.doubt = 0.0
        trust = clamp(seen.likeness / 0.7, 0.2, 1)
        if self._company.veils(seen):
            trust, size_gain = trust * VEILED_TRUST, size_gain * VEILED_SIZE_GAIN
        course.update(seen.box, trust, size_gain * trust * (seen.score or 1))
        seen = replace(seen, box=Box.around(*seen.box.centre, course.expected.w, course.expected.h))
        self._source, self.seen_s = "tracker", self.moment.frame.exposed_at_s
        self._hunch.drop()
        self.moment = replace(self.moment, lost=False, sighting=seen)
        return seen

    def _learn(self, seen: Sighting, dt_s: float) -> None:
        """Only from a clear view, or it would come to know whatever hides the subject."""
        frame, agreement = self.moment.frame, self._agreement
        backed = frame.exposed_at_s - agreement.hit_s < RECENT_S
        same_track = bool(self.track and self.track.apart <= -SETTLED_HITS)
        if self._company.lets_learn(seen, dt_s, backed, same_track) and agreement.doubt <= 1:
            self._tracker.learn(frame.image, seen.box, dt_s)
            self._memory.learn(frame, seen, self.moment.found)

    def _confirm(self, then: Moment, seen: Sighting, found: Found) -> bool:
        """Whether a detection agrees with the sighting. All others are then someone else."""
        then_s, tight = then.frame.exposed_at_s, self._anchor.tight(seen.box)
        same = [pair for pair in found if _same(pair[0].box, seen.box, self.aerial)]
        if same and seen.likenesses[1] < ADOPTING_LIKENESS:
            # Whoever steps in front takes the subject's place, but must not take its part.
            same = [pair for pair in same if not self._intrudes(*pair, tight)]
            if not same:
                self._company.crowded_at(then_s)
                return True
        self._agreement.check(then_s, bool(same), seen.likeness)
        if not same:
            return False
        kin = family(self.label)
        own, self.track = max(
            same, key=lambda p: p[0].box.iou(tight) + 0.3 * (family(p[0].label) == kin)
        )
        self._source = "detector"
        self._anchor.vote(own)
        if self.track:
            self.track.apart = min(self.track.apart - 1, 8)
        rest = [(each.box, track) for each, track in found if track and track is not self.track]
        if any(
            family(track.label) == family(own.label) and share_inside(seen.box, box) > CROWDED_SHARE
            for box, track in rest
        ):
            self._company.crowded_at(then_s)
        elif self._measures(own, found):
            self._anchor.update(seen.box, own.box, then_s)
            pull, goal = SIZE_PULL * own.score, self._anchor.framed(own.box)
            self._course.stretch((goal.w / seen.box.w) ** pull, (goal.h / seen.box.h) ** pull)
        if seen.odds > SURE_ODDS and (own.score > SURE_SCORE or not self.aerial):
            self._set_apart(then.frame, seen, rest)
        return True

    def _intrudes(self, detection: Detection, track: Track | None, tight: Box) -> bool:
        """Whether it is a known stranger, or a newcomer far taller than the subject just was."""
        if not track or track is self.track:
            return False
        just_seen = self.moment.frame.exposed_at_s - self._agreement.hit_s < 1.0
        taller = just_seen and not self.aerial and detection.box.h > NEARER * tight.h
        return taller or track.apart >= APART_HITS

    def _measures(self, own: Detection, found: Found) -> bool:
        """A rider alone is not the size of a ridden bike, nor is the bike alone."""
        if {self.label, own.label} == {"person", "bike"}:
            return False
        riders = (each.box for each, _ in found if each.label == "person")
        return own.label != "bike" or any(share_inside(box, own.box) > 0.9 for box in riders)

    def _set_apart(self, frame: Frame, seen: Sighting, rest: Sequence[tuple[Box, Track]]) -> None:
        strangers = []
        for box, track in rest:
            if box.intersection(seen.box).area < 0.4 * min(box.area, seen.box.area):
                track.mingled &= bool(box.iou(seen.box)) or seen.likenesses[1] < ADOPTING_LIKENESS
                track.apart = max(track.apart, 0) + 1
                if track.apart % 6 == 1:
                    strangers.append(self._framed(box))
        self._memory.learn_others(frame, strangers[:4])


def _same(a: Box, b: Box, aerial: bool) -> bool:
    inside = a.intersection(b).area / min(a.area, b.area)
    return a.iou(b) > 0.35 or (inside > 0.8 and a.iou(b) > (0.03 if aerial else 0.15))

"""The one subject: holding it, knowing when it is gone, and finding it again."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from scipy.special import expit

from skytrack.geometry import Array, Box, clamp
from skytrack.kalman import BoxFilter
from skytrack.messages.vision import Detection, Frame, Lock, Source
from skytrack.subjects import KINDS, Label
from skytrack.vision.anchor import Anchor
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.crowd import Track, family
from skytrack.vision.evidence import NOISE, Agreement, Moment, Neighbour, Sighting, log_odds
from skytrack.vision.identity import Identity
from skytrack.vision.looks import Looks
from skytrack.vision.trackers import Match, Tracker

AGILITY = {True: 8.0, False: 3.0}
COAST_S = 0.5
LEARN_EVERY_S = 0.09
SMALLEST_PX = 6.0
LEARN_LOOK, REFIND, PULL, SWITCH, VEL_S = 0.35, 4.0, 0.1, 3.5, 1.0
FRESH, LEARN_DOUBT, MARGIN, FORGET, OVER, RIVAL, CROWDED_GAIN = 0.5, 1.0, 0.1, 0.3, 0.3, 1.0, 1.0
LOG = None


@dataclass(slots=True)
class Hunch:
    """A place where the lost subject may be, and the evidence for it so far."""

    filter: BoxFilter
    odds: float = 0.0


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
    ) -> None:
        """A `tight` subject's box is the detector's. Otherwise it keeps the operator's framing."""
        self.label, self.aerial = label, KINDS[label].aerial
        self.filter = BoxFilter.at(box, AGILITY[self.aerial])
        self.seen_s = self._learnt_s = frame.exposed_at_s
        self.track = track
        self._tracker, self._looks, self._tight = tracker, looks, tight
        self._box = box
        self._source: Source = "tracker"
        self._anchor, self._agreement = Anchor(), Agreement(frame.exposed_at_s)
        self._hunch: Hunch | None = None
        self._turn = 0
        self._crowded_s = -math.inf
        tracker.start(frame.image, box)
        first, *around = looks.describe(frame.image, [box, *(self._beside() for _ in range(8))])
        self._identity = Identity(first)
        for look in around:
            self._identity.learn_other(look, frame.exposed_at_s - 1)
        self.moment = Moment(frame, copy(self.filter), (), False, Sighting(box, 1, first, 1, 9))

    @property
    def place(self) -> Box:
        """Where to look for it, inside the frame."""
        box = (self._hunch.filter if self._hunch else self.filter).box
        (x, y), whole = box.centre, frame_box(self.moment.frame.image)
        return Box.around(clamp(x, 0, whole.w), clamp(y, 0, whole.h), box.w, box.h)

    def lock(self) -> Lock | None:
        moment, seen = self.moment, self.moment.sighting
        box = self._box if seen else self.filter.box
        box = self._anchor.tight(box) if self._tight else box
        if seen:
            return Lock(box, self._source, float(expit(seen.odds)), self._anchor.label)
        if moment.lost or share_inside(box, frame_box(moment.frame.image)) < 0.5:
            return None
        return Lock(box, "kalman", 0.3, self._anchor.label)

    def advance(self, frame: Frame, motion: Array, neighbours: Sequence[Neighbour]) -> None:
        dt_s = frame.exposed_at_s - self.moment.frame.exposed_at_s
        lost = not self.moment.sighting and frame.exposed_at_s - self.seen_s > COAST_S
        if lost:
            if not self.moment.lost:
                self._identity.forget_since(self.seen_s - FORGET)
            self.filter.slow(math.exp(-dt_s / VEL_S))
        self.filter.predict(dt_s, motion)
        if self._hunch:
            self._hunch.filter.predict(dt_s, motion)
        self.moment = Moment(frame, copy(self.filter), neighbours, lost)
        found = self._weigh(self.moment, self._tracker.search(frame.image, self.place), False)
        if LOG is not None:
            LOG.append((frame.index, self.place, found))
        if lost and not self._convinced(found):
            if not found or found[0].odds < 0:
                self._hunch = None
        elif found and found[0].odds > 0:
            self._take(self.moment, found[0], "tracker", self._tracker.size_gain)
            self._learn(found, dt_s)

    def absorb(
        self, then: Moment, found: Sequence[tuple[Detection, Track | None]], drift: Array
    ) -> bool:
        """Takes in the detections of a frame, since which the image has moved by `drift`.

        True means that one was rejected as a jump.
        """
        found = [pair for pair in found if KINDS[pair[0].label].aerial == self.aerial]
        if then.sighting and self._confirm(then, then.sighting, found):
            return False
        expected = then.expected
        boxes = [self._framed(each.box, expected) for each, _ in found]
        boxes = [box for box in boxes if abs(math.log(box.area / expected.box.area)) < 2.2]
        boxes.sort(key=lambda box: expected.sigmas(box, NOISE))
        sightings = self._weigh(then, [Match(box, 0.9) for box in boxes[:8]], True)
        if LOG is not None:
            LOG.append((then.frame.index, None, sightings))
        if not sightings or (self.moment.sighting and not then.sighting):
            return False
        best, late_s = sightings[0], self.moment.frame.exposed_at_s - then.frame.exposed_at_s
        if self.moment.lost:
            if not self._convinced(sightings, late_s, drift):
                return False
        elif best.odds <= (then.sighting.odds + SWITCH if then.sighting else 0):
            return any(track and track.hits == 1 for _, track in found)
        self._take(then, best, "detector", 0.3)
        self.filter.predict(late_s, drift)
        if late_s:
            self._box = self.filter.box
        self._agreement.doubt = 0.0
        return False

    def _confirm(
        self, then: Moment, seen: Sighting, found: Sequence[tuple[Detection, Track | None]]
    ) -> bool:
        """Whether a detection agrees with the sighting. All others are then someone else."""
        then_s = then.frame.exposed_at_s
        tight = self._anchor.tight(seen.box)
        same = [pair for pair in found if _same(pair[0].box, seen.box, self.aerial)]
        self._agreement.check(then_s, bool(same), seen.likeness)
        if not same:
            return False
        own, self.track = max(
            same,
            key=lambda pair: (
                pair[0].box.iou(tight) + 0.3 * (family(pair[0].label) == family(self.label))
            ),
        )
        self._source = "detector"
        self._anchor.vote(own)
        if self.track:
            self.track.apart = 0
        rest = [(each.box, track) for each, track in found if track and track is not self.track]
        if any(
            family(track.label) == family(own.label) and share_inside(seen.box, box) > OVER
            for box, track in rest
        ):
            self._crowded_s = then_s
        elif family(own.label) == family(self.label) or self.label != "bike":
            self._anchor.update(seen.box, own.box, then_s)
            if not self.aerial:
                self.filter.w *= (own.box.w / seen.box.w) ** (PULL * own.score)
                self.filter.h *= (own.box.h / seen.box.h) ** (PULL * own.score)
        if seen.likeness > LEARN_LOOK:
            strangers = []
            for box, track in rest:
                if box.intersection(seen.box).area < 0.2 * min(box.area, seen.box.area):
                    track.apart += 1
                    if track.apart % 8 == 1:
                        strangers.append(self._framed(box, then.expected))
            for look in self._looks.describe(then.frame.image, strangers[:4]) if strangers else ():
                self._identity.learn_other(look, then_s)
        return True

    def _convinced(
        self, found: Sequence[Sighting], late_s: float = 0.0, drift: Array | None = None
    ) -> bool:
        """Adds to the evidence for one place. Two places that fit alike add nothing."""
        if not found or found[0].odds < -2:
            return False
        best = found[0]
        rival = max((each.odds for each in found if each.box.iou(best.box) < 0.1), default=0.0)
        place = BoxFilter.at(best.box, AGILITY[self.aerial])
        if drift is not None:
            place.predict(late_s, drift)
        if self._hunch and self._hunch.filter.sigmas(place.box, 0.3) < 3:
            self._hunch.filter.update(place.box, NOISE, 0.5)
        else:
            self._hunch = Hunch(place)
        gain = best.odds - RIVAL * max(rival, 0)
        self._hunch.odds = max(self._hunch.odds + min(gain, 0.6 * REFIND), 0)
        return self._hunch.odds >= REFIND

    def _take(self, then: Moment, seen: Sighting, source: Source, size_gain: float) -> None:
        self.filter = copy(then.expected)
        if self.moment.lost:
            self.filter = BoxFilter.at(seen.box, self.filter.agility)
            self._agreement.doubt = 0.0
        elif self.filter.sigmas(seen.box, NOISE) > 5:
            box = Box.around(*seen.box.centre, self.filter.w, self.filter.h)
            self.filter = BoxFilter.at(box, self.filter.agility)
        trust = clamp(seen.likeness / 0.7, 0.2, 1)
        if self._crowded(seen.box):
            size_gain *= CROWDED_GAIN
        self.filter.update(seen.box, NOISE / trust**2, size_gain * trust * seen.score)
        whole = frame_box(then.frame.image)
        self.filter.w = clamp(self.filter.w, SMALLEST_PX, whole.w)
        self.filter.h = clamp(self.filter.h, SMALLEST_PX, whole.h)
        self._box = Box.around(*seen.box.centre, self.filter.w, self.filter.h)
        self._source, self.seen_s, self._hunch = source, self.moment.frame.exposed_at_s, None
        self.moment = replace(self.moment, lost=False, sighting=replace(seen, box=self._box))

    def _crowded(self, box: Box) -> bool:
        return self.moment.frame.exposed_at_s - self._crowded_s < 0.25 or any(
            each.other and share_inside(box, each.box) > OVER for each in self.moment.neighbours
        )

    def _learn(self, found: Sequence[Sighting], dt_s: float) -> None:
        """Learns only from a clear view, or it would come to know whatever hides the subject."""
        seen, image, now_s = found[0], self.moment.frame.image, self.moment.frame.exposed_at_s
        if (
            seen.likeness < LEARN_LOOK
            or self._agreement.doubt > LEARN_DOUBT
            or self._crowded(seen.box)
        ):
            return
        self._tracker.learn(image, self._box, dt_s)
        if now_s - self._learnt_s < LEARN_EVERY_S:
            return
        self._learnt_s = now_s
        self._identity.learn_own(seen.look, now_s)
        self._identity.learn_other(self._looks.describe(image, [self._beside()])[0], now_s)
        for other in found:
            if other.box.iou(seen.box) < 0.1 and other.likeness < seen.likeness - MARGIN:
                self._identity.learn_other(other.look, now_s)

    def _weigh(self, moment: Moment, matches: Sequence[Match], detected: bool) -> list[Sighting]:
        """The likeliest first."""
        image = moment.frame.image
        matches = [match for match in matches if share_inside(match.box, frame_box(image)) > 0.4]
        if not matches:
            return []
        looks = self._looks.describe(image, [match.box for match in matches])
        likenesses = (self._identity.scores(looks) @ (FRESH, 1 - FRESH)).tolist()
        doubt = self._agreement.doubt
        found = [
            Sighting(*match, look, likeness, log_odds(moment, match, likeness, detected, doubt))
            for match, look, likeness in zip(matches, looks, likenesses, strict=True)
        ]
        return sorted(found, key=lambda each: -each.odds)

    def _beside(self) -> Box:
        """A piece of the background next to the subject, in another direction each time."""
        self._turn += 1
        across, down = math.cos(2.4 * self._turn), math.sin(2.4 * self._turn)
        reach, (x, y, w, h) = 1.1 / max(abs(across), abs(down)), self._box
        return Box(x + reach * w * across, y + reach * h * down, w, h)

    def _framed(self, detected: Box, expected: BoxFilter) -> Box:
        """A detection, with the margin that the tracker leaves around the subject."""
        tight = self._anchor.tight(expected.box)
        if not self.aerial:
            return detected
        return Box.around(
            *detected.centre, detected.w * expected.w / tight.w, detected.h * expected.h / tight.h
        )


def _same(a: Box, b: Box, aerial: bool) -> bool:
    inside = a.intersection(b).area / min(a.area, b.area)
    return a.iou(b) > 0.35 or (inside > 0.8 and a.iou(b) > (0.03 if aerial else 0.15))

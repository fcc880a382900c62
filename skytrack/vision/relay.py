"""The lock of "A Versatile UAS Development Platform Able to Support a Novel Tracking Algorithm in
Real-Time": the detector, then a correlation tracker (CTA) for nine frames, then a Kalman filter."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from skytrack.geometry import Array, Box
from skytrack.kalman import BoxFilter, Predictor, moved
from skytrack.messages.vision import Detection, Frame, Lock
from skytrack.subjects import Label
from skytrack.vision.anchor import Anchor
from skytrack.vision.course import AGILITY, NOISE, STILL
from skytrack.vision.crowd import SURE_SCORE, Track, family
from skytrack.vision.evidence import Moment, Neighbour
from skytrack.vision.looks import Looks
from skytrack.vision.subject import APART_HITS, Found, Subject
from skytrack.vision.trackers import Tracker

BRIDGED_SCORE = 0.7
# The paper passes over a detection that is far from the last, and gives no figure. These are in
# sizes and in sizes a second, by whether the subject flies.
GATE = {True: 3.0, False: 0.7}
GATE_GROWTH = {True: 8.0, False: 1.0}
# The relay knows nothing of the subject's looks. In flight, what turns up later may be another.
GIVE_UP_S = 2.0


class Stages(NamedTuple):
    """What follows a missed detection."""

    tracker_frames: float
    predicts: bool


PRESETS = {
    "detector": Stages(0, False),
    "cta": Stages(math.inf, False),
    "kalman": Stages(0, True),
    "cta_kalman": Stages(9, True),
    "lstm": Stages(0, True),
}


class Relay(Subject):
    """Believes each stage in turn, where `Subject` weighs the evidence of all."""

    def __init__(
        self,
        stages: Stages,
        frame: Frame,
        box: Box,
        label: Label,
        tight: bool,
        tracker: Tracker,
        looks: Looks,
        track: Track | None,
        predictor: Predictor = BoxFilter.at,
    ) -> None:
        super().__init__(frame, box, label, tight, tracker, looks, track)
        self._stages, self._cta, self._classes = stages, tracker, Anchor()
        self._filter = self._predicted = predictor(box, AGILITY[self.aerial])
        self._detected = self._tracked = box
        self._missed = 0  # frames since the last detection came
        self._lock: Lock | None = Lock(box, "tracker", BRIDGED_SCORE)

    @property
    def place(self) -> Box:
        return self._lock.box if self._lock else self._detected

    def lock(self) -> Lock | None:
        return self._lock and replace(self._lock, detected_as=self._classes.label)

    def advance(
        self, frame: Frame, motion: Array, posed: bool, neighbours: Sequence[Neighbour]
    ) -> None:
        dt_s = frame.exposed_at_s - self.moment.frame.exposed_at_s
        self.moment = replace(self.moment, frame=frame, posed=posed)
        self._missed += 1
        self._predicted = self._filter = copy(self._filter)
        self._predicted.predict(dt_s, STILL)  # the paper does not allow for the camera's motion
        self._lock = None
        if self._given_up:
            return
        if self._missed <= self._stages.tracker_frames and self._track(frame):
            self._cta.learn(frame.image, self._tracked, dt_s)
            self._measured(Lock(self._as_detected(self._tracked), "tracker", BRIDGED_SCORE))
        elif self._stages.predicts:
            self._lock = Lock(self._as_detected(self._predicted.box), "kalman", BRIDGED_SCORE)

    def absorb(self, then: Moment, found: Found, drift: Array) -> bool:
        kin = [
            (each, track)
            for each, track in found
            if each.score >= SURE_SCORE and family(each.label) == family(self.label)
        ]
        near = [pair for pair in kin if self._may_be(*pair, drift)]
        in_place = [p for p in near if moved(p[0].box, drift).intersection(self.place).area]
        own = [pair for pair in near if pair[1] and pair[1] is self.track] or in_place or near
        if len(own) != 1 or self._given_up:
            return bool(kin and not near)
        ((detection, self.track),), frame = own, self.moment.frame
        for each, track in kin:
            if track and not each.box.intersection(detection.box).area:
                track.apart += 1
        self._classes.vote(detection)
        self._missed, self.seen_s = 0, then.frame.exposed_at_s
        self._detected = self._tracked = moved(detection.box, drift)
        if self._stages.tracker_frames:
            self._cta.start(then.frame.image, detection.box)
            # The paper waits for its detector. Here frames go on, and the tracker catches up.
            if then.frame is not frame:
                self._track(frame)
        self._measured(Lock(self._as_detected(self._tracked), "detector", detection.score))
        return False

    @property
    def _given_up(self) -> bool:
        return self.moment.posed and self.moment.frame.exposed_at_s - self.seen_s > GIVE_UP_S

    def _may_be(self, detection: Detection, track: Track | None, drift: Array) -> bool:
        if track and track is not self.track and track.apart >= APART_HITS:
            return False
        unseen_s = self.moment.frame.exposed_at_s - self.seen_s
        sizes = GATE[self.aerial] + GATE_GROWTH[self.aerial] * unseen_s
        centre = moved(detection.box, drift).centre
        off_px = min(math.dist(centre, box.centre) for box in (self.place, self._detected))
        return off_px <= sizes * math.sqrt(self._detected.area)

    def _track(self, frame: Frame) -> bool:
        if matches := self._cta.search(frame.image, self._tracked):
            self._tracked = matches[0].box
        return bool(matches)

    def _as_detected(self, box: Box) -> Box:
        return Box.around(*box.centre, self._detected.w, self._detected.h)

    def _measured(self, lock: Lock) -> None:
        """A frame counts once: a detection takes the place of the tracker's box."""
        self._lock, self._filter = lock, copy(self._predicted)
        self._filter.update(lock.box, NOISE, 1.0)

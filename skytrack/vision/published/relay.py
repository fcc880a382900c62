"""The lock of "A Versatile UAS Development Platform Able to Support a Novel Tracking Algorithm in
Real-Time": the detector, then a correlation tracker (CTA) for nine frames, then a Kalman filter."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

from skytrack.geometry import Array, Box
from skytrack.kalman import BoxFilter, Predictor, moved
from skytrack.messages.vision import Detection, Frame, Lock
from skytrack.subjects import KINDS
from skytrack.vision.detection.scheduler import Focus
from skytrack.vision.lock.class_vote import ClassVote
from skytrack.vision.lock.image_motion import NOISE, STILL, agility
from skytrack.vision.lock.method import Detected, LockStart, Tracked
from skytrack.vision.lock.strangers import Strangers
from skytrack.vision.mot.tracker import SURE_SCORE, Track, family
from skytrack.vision.trackers import Tracker

BRIDGED_SCORE = 0.7
# The relay knows nothing of the subject's looks. In flight, what turns up later may be another.
GIVE_UP_S = 2.0


@dataclass(frozen=True, slots=True)
class RelayGate:
    """The paper passes over a detection that is far from the last, and gives no figure."""

    sizes: float
    sizes_per_s: float  # how fast it widens while the subject is unseen


AERIAL, GROUND = RelayGate(3.0, 8.0), RelayGate(0.7, 1.0)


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


class Relay:
    """Believes each stage in turn, where the default lock weighs the evidence of all."""

    def __init__(
        self,
        start: LockStart,
        tracker: Tracker,
        stages: Stages,
        predictor: Predictor = BoxFilter.at,
    ) -> None:
        box, aerial = start.box, KINDS[start.label].aerial
        self.track, self._label, self._gate = start.track, start.label, AERIAL if aerial else GROUND
        self._stages, self._cta = stages, tracker
        self._classes, self._strangers = ClassVote(), Strangers()
        self._filter = self._predicted = predictor(box, agility(aerial))
        self._detected = self._tracked = box
        self._frame, self._posed, self._seen_s = start.frame, False, start.frame.exposed_at_s
        self._asked: Frame | None = None
        self._missed = 0  # frames since the last detection came
        self._lock: Lock | None = Lock(box, "tracker", BRIDGED_SCORE)
        tracker.start(start.frame.image, box)

    @property
    def _place(self) -> Box:
        return self._lock.box if self._lock else self._detected

    def lock(self) -> Lock | None:
        return self._lock and replace(self._lock, detected_as=self._classes.label)

    def focus(self) -> Focus:
        return Focus(self._label, self._place, self._seen_s, sighted=bool(self._lock))

    def await_detections(self) -> None:
        self._asked = self._frame

    def advance(self, frame: Frame, motion: Array, posed: bool, tracked: Tracked) -> None:
        dt_s = frame.exposed_at_s - self._frame.exposed_at_s
        self._frame, self._posed = frame, posed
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

    def absorb(self, detected: Detected, cut: Sequence[Detection], drift: Array) -> bool:
        if not (asked := self._asked):
            return False
        kin = [
            (each, track)
            for each, track in detected
            if each.score >= SURE_SCORE and family(each.label) == family(self._label)
        ]
        near = [pair for pair in kin if self._may_be(*pair, drift)]
        in_place = [p for p in near if moved(p[0].box, drift).intersection(self._place).area]
        own = [pair for pair in near if pair[1] and pair[1] is self.track] or in_place or near
        if len(own) != 1 or self._given_up:
            return bool(kin and not near)
        ((detection, self.track),), frame = own, self._frame
        for each, track in kin:
            if track and not each.box.intersection(detection.box).area:
                self._strangers.see_apart(track)
        self._classes.vote(detection)
        self._missed, self._seen_s = 0, asked.exposed_at_s
        self._detected = self._tracked = moved(detection.box, drift)
        if self._stages.tracker_frames:
            self._cta.start(asked.image, detection.box)
            # The paper waits for its detector. Here frames go on, and the tracker catches up.
            if asked is not frame:
                self._track(frame)
        self._measured(Lock(self._as_detected(self._tracked), "detector", detection.score))
        return False

    @property
    def _given_up(self) -> bool:
        return self._posed and self._frame.exposed_at_s - self._seen_s > GIVE_UP_S

    def _may_be(self, detection: Detection, track: Track | None, drift: Array) -> bool:
        if track and track is not self.track and self._strangers.is_stranger(track):
            return False
        unseen_s = self._frame.exposed_at_s - self._seen_s
        sizes = self._gate.sizes + self._gate.sizes_per_s * unseen_s
        centre = moved(detection.box, drift).centre
        off_px = min(math.dist(centre, box.centre) for box in (self._place, self._detected))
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

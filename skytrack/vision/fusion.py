"""Vision: the detector, a tracker and a Kalman filter, joined into one lock."""

import math

import numpy as np

from skytrack.geometry import Box, Pose
from skytrack.kalman import BoxFilter, moved
from skytrack.messages.vision import (
    Candidate,
    Detections,
    DetectRequest,
    Frame,
    Lock,
    Scene,
    Selection,
    Source,
    Window,
)
from skytrack.settings import Settings
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.crowd import NOISE, Crowd, Track
from skytrack.vision.motion import CameraMotion
from skytrack.vision.trackers import Tracker

COAST_S = 0.5


class Vision:
    def __init__(self, settings: Settings, tracker: Tracker, labels: frozenset[Label]) -> None:
        self._label, self._tracker, self._labels = settings.subject.label, tracker, labels
        self._aerial = KINDS[self._label].aerial
        self._camera, self._crowd = CameraMotion(), Crowd()
        self._frame: Frame | None = None
        self._request: DetectRequest | None = None
        self._drift = np.eye(3)
        self._filter: BoxFilter | None = None
        self._asked: BoxFilter | None = None
        self._source: Source | None = None
        self._seen_s = self._detected_s = self._swept_s = -math.inf
        self._subject_id = self._jumps = 0
        self._selected = False
        self._notices: tuple[str, ...] = ()
        self._track: Track | None = None

    def step(
        self,
        frame: Frame,
        pose: Pose | None = None,
        detections: Detections | None = None,
        selection: Selection | None = None,
    ) -> tuple[Scene, DetectRequest | None]:
        """Stepping the same frame again only takes in the detections and the selection."""
        fresh = frame is not self._frame
        if fresh:
            self._advance(frame, pose)
        if detections and self._request:
            self._absorb(frame, pose, detections)
            self._request = None
        if fresh or selection:
            self._notices = self._select(frame, selection) if selection else ()
        request = self._ask(frame, pose) if fresh and not self._request else None
        lock = None
        if self._filter and self._source:
            label = self._track.label if self._track and self._track.hits >= 5 else None
            lock = Lock(self._filter.box, self._source, 0.7, label)
        candidates = tuple(
            Candidate(track.id, self._now(track, frame), track.label, track.score)
            for track in self._crowd.tracks
            if track is not self._track and track.misses < 2
        )
        size = frame.image.shape[1], frame.image.shape[0]
        return Scene(
            frame.index, frame.exposed_at_s, size, pose, lock, candidates,
            self._subject_id, self._selected, self._jumps, self._notices,
        ), request  # fmt: skip

    def _now(self, track: Track, frame: Frame) -> Box:
        return moved(track.filter.ahead(frame.exposed_at_s - self._crowd.time_s), self._drift)

    def _advance(self, frame: Frame, pose: Pose | None) -> None:
        motion, now_s = self._camera.step(frame.image, pose), frame.exposed_at_s
        self._drift = motion @ self._drift
        if self._filter and self._frame and self._source:
            self._filter.predict(now_s - self._frame.exposed_at_s, motion)
            match = self._tracker.search(frame.image, self._filter.box)[0]
            backed = not self._track or now_s - self._detected_s < 1
            if match.score > 0.5 and backed and self._filter.sigmas(match.box, NOISE) < 4:
                self._filter.update(match.box, NOISE, 0.0 if self._track else 1.0)
                self._tracker.learn(frame.image, self._filter.box)
                self._source, self._seen_s = "tracker", now_s
            else:
                self._source = "kalman" if now_s - self._seen_s < COAST_S else None
        self._frame = frame

    def _absorb(self, frame: Frame, pose: Pose | None, detections: Detections) -> None:
        self._crowd.update(detections.found, detections.windows)
        seen = [t for t in self._crowd.tracks if t.seen_at_s == self._crowd.time_s]
        if self._filter and self._source and (asked := self._asked):
            near = min(seen, key=lambda t: asked.sigmas(t.filter.box, 0.3), default=None)
            if near and asked.sigmas(near.filter.box, 0.3) < 3:
                self._filter.update(self._now(near, frame), 0.05, 0.5)
                self._track, self._source = near, "detector"
                self._seen_s = self._detected_s = frame.exposed_at_s
            elif near:
                self._jumps += 1
        elif not self._source and (not self._subject_id or (self._filter and self._aerial)):
            fitting = [t for t in self._crowd.tracks if t.label == self._label and t.hits >= 3]
            allowed = not pose or (self._aerial and self._label != "bird" and len(fitting) == 1)
            if fitting and allowed:
                self._track = max(fitting, key=lambda track: track.score)
                self._subject_id = self._subject_id or 1
                self._start(frame, self._now(self._track, frame))

    def _start(self, frame: Frame, box: Box) -> None:
        self._filter, self._asked = BoxFilter.at(box, 5.0), None
        self._tracker.start(frame.image, box)
        self._source = "tracker"
        self._seen_s = self._detected_s = frame.exposed_at_s

    def _select(self, frame: Frame, selection: Selection) -> tuple[str, ...]:
        box, chosen = selection.box, None
        if box:
            x, y = min(box.x, box.x + box.w), min(box.y, box.y + box.h)
            box = Box(x, y, abs(box.w), abs(box.h))
            if not math.isfinite(sum(box)) or box.intersection(frame_box(frame.image)).area < 4:
                return ("selection refused: the box is empty or off the frame",)
        elif selection.point or selection.candidate_id is not None:
            for track in self._crowd.tracks:
                now, point = self._now(track, frame), selection.point
                under = point and share_inside(Box.around(*point, 1, 1), now) > 0
                if under or track.id == selection.candidate_id:
                    box, chosen = now, track
            if not box:
                return ("selection refused: nothing is detected there",)
        self._subject_id += 1
        self._track, self._selected = chosen, box is not None
        self._filter = self._source = None
        if box:
            self._start(frame, box)
        return ()

    def _ask(self, frame: Frame, pose: Pose | None) -> DetectRequest | None:
        windows, whole = [], frame_box(frame.image)
        if self._label in self._labels and self._filter and self._source:
            box = self._filter.box
            side = max(4 * max(box.w, box.h), 128)
            windows.append(Window(Box.around(*box.centre, side, side), 128 / side, self._aerial))
        elif self._label in self._labels:
            windows.append(
                Window(whole, min((1280 if self._aerial else 416) / whole.w, 1), self._aerial)
            )
        if pose and "person" in self._labels and frame.exposed_at_s - self._swept_s > 0.5:
            self._swept_s = frame.exposed_at_s
            windows.append(Window(whole, 416 / whole.w, False))
        self._crowd.predict(frame.exposed_at_s, self._drift)
        self._drift = np.eye(3)
        self._asked = BoxFilter.at(self._filter.box, 0) if self._filter else None
        self._request = DetectRequest(frame, tuple(windows)) if windows else None
        return self._request

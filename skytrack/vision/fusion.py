"""Vision: the detector, a tracker and a Kalman filter, joined into one lock."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skytrack.geometry import Box, Pose
from skytrack.kalman import moved
from skytrack.messages.vision import (
    REFUSED,
    Candidate,
    Detections,
    DetectRequest,
    Frame,
    Lock,
    Refused,
    Scene,
    Selection,
)
from skytrack.settings import Settings
from skytrack.subjects import SELF_PICKED, Label
from skytrack.vision.box_fitting import SPECK, fitted
from skytrack.vision.camera_motion import CameraMotion
from skytrack.vision.crops import frame_box, share_inside, thumbnail
from skytrack.vision.detection.cleaning import whole_and_cut
from skytrack.vision.detection.scheduler import DetectionScheduler
from skytrack.vision.lock.method import Detected, LockMethod, LockStart
from skytrack.vision.mot.tracker import MultiObjectTracker, Track, family
from skytrack.vision.selection import SUBJECT, FrameHistory
from skytrack.vision.self_pick import SelfPick

NEIGHBOUR_S = 1.2
ENCLOSED = 0.7  # the share of an object that lies inside a box which was drawn round it


@dataclass(slots=True)
class PendingRequest:
    """A request that the detector has not answered yet."""

    request: DetectRequest
    pose: Pose | None


class Vision:
    def __init__(
        self,
        settings: Settings,
        labels: frozenset[Label],
        new_lock: Callable[[LockStart], LockMethod],
        outlined: Callable[[Frame, Lock, bool], Lock] | None = None,
        gives_range: bool = False,
    ) -> None:
        """With `gives_range` an aircraft flies by the lock, so a drawn box is fitted first."""
        self._gives_range = gives_range
        self._new_lock, self._outlined = new_lock, outlined
        self._label = settings.subject.label
        self._scheduler = DetectionScheduler(
            self._label,
            labels,
            settings.tracker.budget_mpx_per_s * 1e6,
            settings.tracker.preset != "default",
        )
        self._camera, self._objects, self._history = (
            CameraMotion(),
            MultiObjectTracker(),
            FrameHistory(),
        )
        self._self_pick = SelfPick(self._label)
        self._frame: Frame | None = None
        self._pending: PendingRequest | None = None
        self._drift = np.eye(3)  # how the image has moved since the tracks' time
        self._lock_method: LockMethod | None = None
        self._subject_id = self._jumps = 0
        self._selected = False
        self._notices: tuple[str, ...] = ()

    def step(
        self,
        frame: Frame,
        pose: Pose | None = None,
        detections: Detections | None = None,
        selection: Selection | None = None,
    ) -> tuple[Scene, DetectRequest | None]:
        """No new request comes until the last is answered.

        Stepping the same frame again only takes in the detections and the selection.
        """
        fresh = frame is not self._frame
        if fresh:
            self._advance(frame, pose)
        if detections and self._pending:
            self._absorb(frame, detections, self._pending)
        if selection:
            self._report(frame)
            self._select(frame, selection)
        request = self._ask(frame, pose) if fresh and not self._pending else None
        height, width = frame.image.shape[:2]
        lock, candidates = self._report(frame)
        if lock and self._outlined:
            lock = self._outlined(frame, lock, pose is not None)
        scene = Scene(
            frame.index,
            frame.exposed_at_s,
            (width, height),
            pose,
            lock,
            candidates,
            self._subject_id,
            self._selected,
            self._jumps,
            self._notices,
            prospect_id=self._self_pick.prospect_id(
                self._objects.tracks if self._may_pick_up else ()
            ),
        )
        return scene, request

    def _advance(self, frame: Frame, pose: Pose | None) -> None:
        self._frame, self._notices = frame, ()
        small = thumbnail(frame.image)
        motion = self._camera.step(small, frame.image.shape[1], pose)
        self._drift = motion @ self._drift
        self._history.add(frame, small, motion)
        if self._lock_method:
            tracked = [
                (track, self._box_now(track, frame))
                for track in self._objects.tracks
                if frame.exposed_at_s - track.seen_s < NEIGHBOUR_S
            ]
            self._lock_method.advance(frame, motion, pose is not None, tracked)

    def _box_now(self, track: Track, frame: Frame) -> Box:
        return moved(track.filter.ahead(frame.exposed_at_s - self._objects.time_s), self._drift)

    def _absorb(self, frame: Frame, detections: Detections, pending: PendingRequest) -> None:
        self._pending, image = None, pending.request.frame.image
        found, cut = whole_and_cut(detections, frame_box(image))
        tracks = self._objects.update(image, found, detections.windows)
        pairs = list(zip(found, tracks, strict=True))
        if self._lock_method and detections.windows:
            self._jumps += self._lock_method.absorb(pairs, cut, self._drift)
        elif pending.pose and self._may_pick_up:
            self._pick_up(frame, pending.request.frame, pending.pose, pairs)

    def _ask(self, frame: Frame, pose: Pose | None) -> DetectRequest | None:
        flying, focus = pose is not None, self._lock_method.focus() if self._lock_method else None
        windows = self._scheduler.windows(frame, focus, self._objects.tracks, flying)
        if not windows:
            return None
        self._objects.predict(frame.exposed_at_s, self._drift)
        self._drift = np.eye(3)
        if self._lock_method:
            self._lock_method.await_detections()
        self._pending = PendingRequest(DetectRequest(frame, windows), pose)
        return self._pending.request

    def _report(self, frame: Frame) -> tuple[Lock | None, tuple[Candidate, ...]]:
        lock = self._lock_method.lock() if self._lock_method else None
        own = self._lock_method.track if self._lock_method and lock else None
        whole = frame_box(frame.image)
        candidates = tuple(
            Candidate(track.id, box, track.label, track.score, track.confirmed)
            for track in self._objects.tracks
            if track is not own
            and track.shown(frame.exposed_at_s)
            and (box := self._box_now(track, frame)).intersection(whole).area
        )
        boxes = {candidate.id: candidate.box for candidate in candidates}
        self._history.show({**boxes, SUBJECT: lock.box} if lock else boxes)
        return lock, candidates

    def _select(self, frame: Frame, selection: Selection) -> None:
        if selection == Selection(selection.frame_index):
            self._follow(None, False)
            return
        try:
            box, number = self._history.resolve(selection)
            track = next((track for track in self._objects.tracks if track.id == number), None)
            if selection.box and self._gives_range:
                box, track = self._fit(frame, box, track)
        except Refused as reason:
            self._notices += (f"{REFUSED}: {reason}",)
            return
        if number == SUBJECT and not selection.box:
            self._selected = True
            return
        label = track.label if track else self._label
        if number == SUBJECT and self._lock_method and not track:
            label = self._lock_method.focus().label
        tight = self._gives_range or not selection.box
        self._follow(LockStart(frame, box, label, tight, track), True)

    def _fit(self, frame: Frame, drawn: Box, track: Track | None) -> tuple[Box, Track | None]:
        """A drawn box becomes that of the one object detected in it, or else of what stands out."""
        enclosed = [track] if track else []
        enclosed = enclosed or [
            each
            for each in self._objects.tracks
            if each.shown(frame.exposed_at_s)
            and family(each.label) == family(self._label)
            and share_inside(box := self._box_now(each, frame), drawn) > ENCLOSED
            and max(box.w, box.h) > SPECK * max(drawn.w, drawn.h)
        ]
        if len(enclosed) > 1:
            raise Refused("the box holds several things")
        if enclosed:
            return self._box_now(enclosed[0], frame), enclosed[0]
        return fitted(frame.image, drawn), None

    @property
    def _may_pick_up(self) -> bool:
        return not self._subject_id and self._label in SELF_PICKED

    def _pick_up(self, frame: Frame, asked: Frame, pose: Pose, found: Detected) -> None:
        if track := self._self_pick.see(asked, pose, found, self._objects.tracks):
            box = self._box_now(track, frame)
            self._follow(LockStart(frame, box, track.label, True, track), False)

    def _follow(self, start: LockStart | None, selected: bool) -> None:
        self._lock_method, self._selected = self._new_lock(start) if start else None, selected
        self._subject_id += 1

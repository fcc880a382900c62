"""Following every object through a recording."""

import time
from collections.abc import Iterable, Iterator

from skytrack.app.plugins import detector_for
from skytrack.errors import UserError
from skytrack.io.motchallenge import Given
from skytrack.messages.vision import Candidate, DetectRequest, Frame, Scene
from skytrack.settings import Settings
from skytrack.subjects import KINDS
from skytrack.vision.camera_motion import CameraMotion
from skytrack.vision.crops import frame_box, thumbnail
from skytrack.vision.detection.scheduler import survey
from skytrack.vision.mot.tracker import MultiObjectTracker

# Published detections come from large networks, whose scores run higher than those of ours.
GIVEN_BIRTH_SCORE, OWN_BIRTH_SCORE = 0.7, 0.45


class MotPlayback:
    """Uses the `given` detections, or else the detector on each whole frame."""

    def __init__(self, settings: Settings, given: Given | None = None) -> None:
        self._label, self._given = settings.subject.label, given
        self._detector = detector_for(settings) if given is None else None
        self._camera, self._objects = (
            CameraMotion(),
            MultiObjectTracker(OWN_BIRTH_SCORE if given is None else GIVEN_BIRTH_SCORE),
        )
        self.cpu_s, self.tracked = 0.0, 0
        if self._detector and self._label not in self._detector.labels:
            raise UserError(
                f"no detector in {settings.models} finds a {self._label}: "
                "run `skytrack models pull`, or give --detections"
            )

    def scenes(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Scene]]:
        for frame in frames:
            before_s = time.process_time()
            scene = self._step(frame)
            self.cpu_s += time.process_time() - before_s
            self.tracked += 1
            yield frame, scene

    def _step(self, frame: Frame) -> Scene:
        whole = frame_box(frame.image)
        windows = (survey(whole, KINDS[self._label].aerial),)
        found = (self._given or {}).get(frame.index, [])
        if self._detector:
            found = list(self._detector.detect(DetectRequest(frame, windows)).found)
        motion = self._camera.step(thumbnail(frame.image), frame.image.shape[1], None)
        self._objects.predict(frame.exposed_at_s, motion)
        self._objects.update(frame.image, found, windows)
        candidates = tuple(
            Candidate(track.id, track.filter.box, track.label, track.score, track.confirmed)
            for track in self._objects.present(whole)
            if track.label == self._label
        )
        size = frame.image.shape[1], frame.image.shape[0]
        return Scene(frame.index, frame.exposed_at_s, size, candidates=candidates)

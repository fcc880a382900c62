"""Builds Vision and its detector from the settings."""

from dataclasses import replace

import cv2

from skytrack.geometry import Pose
from skytrack.messages.vision import Detections, Detector, Frame, Scene, Selection
from skytrack.runtimes.engines import DetectorError
from skytrack.runtimes.methods import load_outliner, load_subject
from skytrack.runtimes.own import detector_for
from skytrack.runtimes.tracker import load_tracker
from skytrack.settings import Settings
from skytrack.vision.fusion import Vision


def load_vision(settings: Settings) -> tuple[Vision, Detector]:
    cv2.setNumThreads(settings.detector.threads)
    detector = detector_for(settings)
    methods = load_subject(settings), load_outliner(settings)
    return Vision(settings, *load_tracker(settings), detector.labels, *methods), detector


class InlineVision:
    """Vision with its detector in the same thread, so that a run repeats exactly."""

    def __init__(self, settings: Settings) -> None:
        self.vision, self.detector = load_vision(settings)
        self._delay_s = settings.detector.delay_s
        self._answer: Detections | None = None
        self._due_s = 0.0
        self._failure: str | None = None

    def step(
        self, frame: Frame, pose: Pose | None = None, selection: Selection | None = None
    ) -> Scene:
        answer = None
        if frame.exposed_at_s >= self._due_s:
            answer, self._answer = self._answer, None
        scene, request = self.vision.step(frame, pose, answer, selection)
        if not request:
            return scene
        failure = None
        try:
            answer = self.detector.detect(request)
        except DetectorError as error:
            # A flight goes on without its detector. A recording can be tracked again.
            if pose is None:
                raise
            answer, failure = Detections(frame.index, (), ()), str(error)
        if self._delay_s:
            self._answer, self._due_s = answer, frame.exposed_at_s + self._delay_s
        else:
            scene, _ = self.vision.step(frame, pose, answer)
        if failure and failure != self._failure:
            scene = replace(scene, notices=(*scene.notices, failure))
        self._failure = failure
        return scene

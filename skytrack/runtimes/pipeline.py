"""Builds Vision and its detector from the settings."""

import cv2

from skytrack.geometry import Pose
from skytrack.messages.vision import Detections, Detector, Frame, Scene, Selection
from skytrack.runtimes.detector import load_detector
from skytrack.settings import Settings
from skytrack.vision.fusion import Vision
from skytrack.vision.trackers.dsst import Dsst


def load_vision(settings: Settings) -> tuple[Vision, Detector]:
    cv2.setNumThreads(settings.detector.threads)
    detector = load_detector(settings)
    return Vision(settings, Dsst(), detector.labels), detector


class InlineVision:
    """Vision with its detector in the same thread, so that a run repeats exactly."""

    def __init__(self, settings: Settings) -> None:
        self.vision, self.detector = load_vision(settings)
        self._delay_s = settings.detector.delay_s
        self._answer: Detections | None = None
        self._due_s = 0.0

    def step(
        self, frame: Frame, pose: Pose | None = None, selection: Selection | None = None
    ) -> Scene:
        answer = None
        if frame.exposed_at_s >= self._due_s:
            answer, self._answer = self._answer, None
        scene, request = self.vision.step(frame, pose, answer, selection)
        if request and self._delay_s:
            self._answer = self.detector.detect(request)
            self._due_s = frame.exposed_at_s + self._delay_s
        elif request:
            scene, _ = self.vision.step(frame, pose, self.detector.detect(request))
        return scene

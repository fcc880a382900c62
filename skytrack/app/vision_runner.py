"""Runs Vision and its detector: the one runner for flight, simulation and recordings."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import cv2

from skytrack.app.plugins import detector_for
from skytrack.app.vision_parts import load_lock_method, load_outliner
from skytrack.errors import UserError
from skytrack.geometry import Pose
from skytrack.messages.vision import Detections, DetectRequest, Frame, Scene, Selection
from skytrack.settings import Settings
from skytrack.vision.fusion import Vision


class VisionRunner:
    def __init__(
        self,
        settings: Settings,
        on_aircraft: bool = False,
        executor: Callable[[DetectRequest], None] | None = None,
    ) -> None:
        """An `executor` has `detect` called in another thread.

        Without one the detector runs inline, so that a run repeats exactly.
        """
        cv2.setNumThreads(settings.detector.threads)
        self.detector = detector_for(settings)
        self.problem = ""  # why the detector gave no answer
        lock_method, outliner = load_lock_method(settings), load_outliner(settings)
        self._vision = Vision(settings, self.detector.labels, lock_method, outliner, on_aircraft)
        self._executor = executor or self.detect
        self._delay_s = 0.0 if executor else settings.detector.delay_s
        self._answers: deque[tuple[float, Detections]] = deque()  # each with the time it is due
        self._told = ""

    def step(
        self, frame: Frame, pose: Pose | None = None, selection: Selection | None = None
    ) -> Scene:
        scene, request = self._vision.step(frame, pose, self._answer_for(frame), selection)
        if request:
            self._executor(request)
        if answer := self._answer_for(frame):
            scene, _ = self._vision.step(frame, pose, answer)
        problem, told = self.problem, self._told
        self._told = problem
        if not problem:
            return scene
        # Nothing confirms the lock or looks for people, so there is nothing to fly on.
        news = (f"detector: {problem}",) if problem != told else ()
        return replace(scene, pose=None, notices=scene.notices + news)

    def detect(self, request: DetectRequest) -> None:
        try:
            answer, self.problem = self.detector.detect(request), ""
        except UserError as error:
            answer, self.problem = Detections(request.frame.index, (), ()), str(error)
        self._answers.append((request.frame.exposed_at_s + self._delay_s, answer))

    def _answer_for(self, frame: Frame) -> Detections | None:
        due = self._answers and (not self._delay_s or self._answers[0][0] <= frame.exposed_at_s)
        return self._answers.popleft()[1] if due else None

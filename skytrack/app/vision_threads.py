"""Runs Vision in one thread and the detector in another, each on the newest work only."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from skytrack.app.vision_runner import VisionRunner
from skytrack.geometry import Pose
from skytrack.inference.known_picture import check_detector
from skytrack.messages.vision import DetectRequest, Frame, Scene, Selection
from skytrack.settings import Settings
from skytrack.vision.depth.stereo import seen_in_stereo

Work = TypeVar("Work")


class Worker(Generic[Work]):
    """A thread behind a one-value slot."""

    def __init__(self, name: str, work: Callable[[Work], None]) -> None:
        self._work = work
        self._slot: deque[Work] = deque(maxlen=1)
        self._offered = threading.Event()
        self._closed = False
        # A daemon, so that a hung library cannot keep the process from ending.
        self.thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.thread.start()

    def offer(self, item: Work) -> None:
        self._slot.append(item)
        self._offered.set()

    def close(self) -> None:
        self._closed = True
        self._offered.set()
        self.thread.join(0.2)

    def _run(self) -> None:
        while self._offered.wait() and not self._closed:
            self._offered.clear()
            if self._slot:
                self._work(self._slot.pop())


class VisionThreads:
    """Calls each of `listeners` from its thread with each frame that it saw, and its Scene."""

    def __init__(self, settings: Settings) -> None:
        self.listeners: list[Callable[[Frame, Scene], None]] = []
        self._detecting = Worker("detector", self._detect)
        self.runner = VisionRunner(settings, on_aircraft=True, executor=self._detecting.offer)
        self._check = partial(check_detector, self.runner.detector, settings.subject.label)
        self.known_picture = self._check()
        self._baseline_m = settings.camera.stereo_baseline_m
        self._selections: deque[Selection] = deque(maxlen=16)
        self._seeing = Worker("vision", self._see)

    @property
    def alive(self) -> bool:
        return self._seeing.thread.is_alive() and self._detecting.thread.is_alive()

    def offer(self, frame: Frame, pose: Pose | None) -> None:
        self._seeing.offer((frame, pose))

    def select(self, selection: Selection) -> None:
        self._selections.append(selection)

    def close(self) -> None:
        self._seeing.close()
        self._detecting.close()

    def _see(self, posed: tuple[Frame, Pose | None]) -> None:
        selection = self._selections.popleft() if self._selections else None
        see = partial(self.runner.step, pose=posed[1], selection=selection)
        frame, scene = seen_in_stereo(posed[0], self._baseline_m, see)
        for listener in self.listeners:
            listener(frame, scene)

    def _detect(self, request: DetectRequest) -> None:
        self.runner.detect(request)
        if self.known_picture.verdict == "blocks" and not self.runner.problem:
            self.known_picture = self._check()  # a ground computer may have started late

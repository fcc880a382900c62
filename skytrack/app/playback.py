"""Following one subject through a recording, where no operator is there to choose it."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from skytrack.app.vision_runner import VisionRunner
from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.messages.vision import Candidate, Frame, Scene, Selection
from skytrack.settings import Settings


@dataclass(frozen=True)
class Choice:
    """The subject is `box`, or else candidate `number`, or else the surest of the class."""

    box: Box | None = None
    number: int | None = None
    start_s: float = 0.0
    start_index: int = 0


class Playback:
    def __init__(self, settings: Settings, choice: Choice) -> None:
        self.vision, self._choice = VisionRunner(settings), choice
        self._label = settings.subject.label
        self.cpu_s, self.tracked = 0.0, 0
        self.chosen: Candidate | None = None
        self.offer: tuple[Frame, Scene] | None = None
        """The candidates that fitted when the choice was made, numbered from the left."""
        if not choice.box and self._label not in self.vision.detector.labels:
            raise UserError(
                f"no detector in {settings.models} finds a {self._label}: "
                "run `skytrack models pull`, or mark the subject with --box or --pick"
            )

    def scenes(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Scene | None]]:
        """Each frame with its Scene, or with None before the start."""
        choice, time_s = self._choice, 0.0
        for frame in frames:
            time_s = frame.exposed_at_s
            if time_s < choice.start_s - 1e-6 or frame.index < choice.start_index:
                yield frame, None
                continue
            before_s = time.process_time()
            scene = self._step(frame)
            self.cpu_s += time.process_time() - before_s
            self.tracked += 1
            yield frame, scene
        if not self.tracked:
            raise UserError(f"the recording ends at {time_s:.1f} s, before the start")

    def _step(self, frame: Frame) -> Scene:
        first = None if self.tracked else Selection(box=self._choice.box)
        scene = self.vision.step(frame, None, first)
        if self.vision.problem:
            raise UserError(self.vision.problem)
        if first and first.box and not scene.selected:
            raise UserError(scene.notices[0])
        fitting = [each for each in scene.candidates if each.label == self._label]
        if scene.selected or not any(each.confirmed for each in fitting):
            return scene
        fitting.sort(key=lambda each: each.box.centre)
        numbered = tuple(replace(each, id=number) for number, each in enumerate(fitting, 1))
        self.offer = frame, replace(scene, candidates=numbered)
        surest = max(numbered, key=lambda each: (each.confirmed, each.score))
        number = self._choice.number or surest.id
        if number > len(fitting):
            raise UserError(
                f"there is no candidate {number}: "
                f"{len(fitting)} fit the class {self._label} at {frame.exposed_at_s:.1f} s"
            )
        self.chosen = numbered[number - 1]
        return self.vision.step(frame, None, Selection(candidate_id=fitting[number - 1].id))

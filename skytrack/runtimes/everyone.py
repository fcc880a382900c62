"""Following every object through a recording, in MOTChallenge's terms."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from configparser import ConfigParser
from configparser import Error as ConfigError
from pathlib import Path

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.io.tables import read_numbers
from skytrack.io.video import DEFAULT_FPS
from skytrack.messages.vision import Candidate, Detection, DetectRequest, Frame, Scene
from skytrack.runtimes.own import detector_for
from skytrack.settings import Settings
from skytrack.subjects import KINDS, Label
from skytrack.vision.attention import survey
from skytrack.vision.crops import frame_box, thumbnail
from skytrack.vision.crowd import Crowd
from skytrack.vision.motion import CameraMotion

Given = dict[int, list[Detection]]
# Published detections come from large networks, whose scores run higher than those of ours.
BIRTH_SCORE = {True: 0.7, False: 0.45}


def pictures_of(path: Path) -> tuple[Path, float]:
    """A MOTChallenge sequence's pictures and their rate. Any other path stands for itself."""
    info = path / "seqinfo.ini"
    if not info.is_file():
        return path, DEFAULT_FPS
    parser = ConfigParser()
    try:
        parser.read(info, "utf-8-sig")
        folder, fps = parser.get("Sequence", "imDir"), parser.getfloat("Sequence", "frameRate")
    except (ConfigError, ValueError) as error:
        raise UserError(f"{info} must give imDir and frameRate under [Sequence]") from error
    if not fps > 0:
        raise UserError(f"{info}: frameRate must be above 0")
    return min(path.glob("video.*"), default=path / folder), fps


def read_detections(path: Path, label: Label) -> Given:
    """Rows of frame, id, x, y, w, h and score, with frames and pixels counted from 1."""
    rows = read_numbers(path, 7)
    if not np.isfinite(rows).all() or (rows[:, 0] < 1).any():
        raise UserError(f"{path} must hold finite numbers, with frames counted from 1")
    scores = rows[:, 6]
    if len(rows) and scores.max() > 1:
        # Older detectors give margins. A typical one becomes a fairly sure detection.
        scores = np.clip(scores / np.percentile(scores, 75), 0, 1)
    elif len(rows) and scores.max() <= 0:
        scores = np.ones(len(rows))  # -1 stands for "no score"
    given: Given = defaultdict(list)
    for (number, _, x, y, w, h, _), score in zip(rows.tolist(), scores.tolist(), strict=True):
        if w > 0 and h > 0:
            given[int(number) - 1].append(Detection(Box(x - 1, y - 1, w, h), label, score))
    return given


def mot_lines(frame: Frame, scene: Scene | None) -> Iterator[str]:
    for each in scene.candidates if scene else ():
        x, y, w, h = each.box
        numbers = f"{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f},{each.score:.2f}"
        yield f"{frame.index + 1},{each.id},{numbers},-1,-1,-1\n"


class Everyone:
    """Uses the `given` detections, or else the detector on each whole frame."""

    def __init__(self, settings: Settings, given: Given | None = None) -> None:
        self._label, self._given = settings.subject.label, given
        self._detector = detector_for(settings) if given is None else None
        self._camera, self._crowd = CameraMotion(), Crowd(BIRTH_SCORE[given is not None])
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
        self._crowd.predict(frame.exposed_at_s, motion)
        self._crowd.update(frame.image, found, windows)
        candidates = tuple(
            Candidate(track.id, track.filter.box, track.label, track.score, track.confirmed)
            for track in self._crowd.present(whole)
            if track.label == self._label
        )
        size = frame.image.shape[1], frame.image.shape[0]
        return Scene(frame.index, frame.exposed_at_s, size, candidates=candidates)

"""MOTChallenge's files: sequences, detections and results."""

from collections import defaultdict
from collections.abc import Iterator
from configparser import ConfigParser
from configparser import Error as ConfigError
from pathlib import Path

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.io.tables import read_numbers
from skytrack.io.video import DEFAULT_FPS
from skytrack.messages.vision import Detection, Frame, Scene
from skytrack.subjects import Label

Given = dict[int, list[Detection]]  # by frame, counted from 0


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

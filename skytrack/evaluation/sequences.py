"""Scores the tracking of everyone on MOTChallenge sequences."""

from pathlib import Path

import numpy as np

from skytrack.app.mot_playback import MotPlayback
from skytrack.evaluation.hota import HotaTally, tally
from skytrack.io.motchallenge import pictures_of, read_detections
from skytrack.io.tables import read_numbers
from skytrack.io.video import read_video
from skytrack.settings import Settings


def find_sequences(root: Path) -> list[Path]:
    """The labelled sequences in, or one folder below, `root`."""
    files = [*root.glob("seqinfo.ini"), *sorted(root.glob("*/seqinfo.ini"))]
    return [file.parent for file in files if (file.parent / "gt/gt.txt").exists()]


def score_sequence(folder: Path, settings: Settings, detections: str | None) -> HotaTally:
    """`detections` names a file in the sequence's det/. Without one, the detector runs."""
    truth = read_numbers(folder / "gt/gt.txt", 7)
    truth = truth[truth[:, 6] != 0, :6] - (1, 0, 1, 1, 0, 0)  # a 0 marks a box to leave out
    label = settings.subject.label
    given = read_detections(folder / "det" / detections, label) if detections else None
    scenes = MotPlayback(settings, given).scenes(read_video(*pictures_of(folder)))
    rows = [(frame.index, c.id, *c.box) for frame, scene in scenes for c in scene.candidates]
    return tally(np.reshape(rows, (-1, 6)), truth)

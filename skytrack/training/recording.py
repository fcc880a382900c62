"""Keeps what was tracked in a recording as a data set, to teach the detector that subject."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from skytrack.errors import UserError
from skytrack.messages.vision import Frame, Scene
from skytrack.subjects import Label
from skytrack.training.folders import new_folder
from skytrack.vision.crops import frame_box

EVERY_S = 0.2
SURE_SCORE = 0.5
# Neighbouring pictures are nearly the same, so whole runs of them are held out.
_RUN, _HELD_OUT_EVERY = 10, 5


@contextmanager
def dataset_writer(path: Path, label: Label) -> Iterator[Callable[[Frame, Scene], None]]:
    """Gives a function to call with each frame. Only frames with a sighted subject are kept."""
    kept, due_s = 0, float("-inf")

    def add(frame: Frame, scene: Scene) -> None:
        nonlocal kept, due_s
        if not scene.lock or scene.lock.source == "kalman" or frame.exposed_at_s < due_s:
            return
        # Others of its class would be learnt as background if they went unmarked.
        others = [c.box for c in scene.candidates if c.label == label and c.score > SURE_SCORE]
        whole = frame_box(frame.image)
        boxes = [box.intersection(whole) for box in (scene.lock.box, *others)]
        shares = [np.divide((*b.centre, b.w, b.h), 2 * whole[2:]) for b in boxes if b.area >= 1]
        part, name = "val" if kept // _RUN % _HELD_OUT_EVERY == 2 else "train", f"{frame.index:06}"
        np.savetxt(
            folder / "labels" / part / f"{name}.txt", np.reshape(shares, (-1, 4)), "0" + 4 * " %.6f"
        )
        cv2.imencode(".jpg", frame.image)[1].tofile(folder / "images" / part / f"{name}.jpg")
        kept, due_s = kept + 1, frame.exposed_at_s + EVERY_S - 1e-3

    with new_folder(path) as folder:
        for place in ("images/train", "images/val", "labels/train", "labels/val"):
            (folder / place).mkdir(parents=True)
        (folder / "data.yaml").write_text(
            "# The boxes are model-labelled, by skytrack's tracker.\n"
            f"train: images/train\nval: images/val\nnames: [{label}]\n"
        )
        yield add
        if not kept:
            raise UserError(f"nothing to write to {path}: the subject was never sighted")

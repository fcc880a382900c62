"""skytrack beside other trackers: one pass from the first box, on one thread.

    python benchmarks/tracking.py FOOTAGE MODELS [NAME ...]

Run it in an environment made from benchmarks/requirements-tracking.txt. Names pick the trackers.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from tracking_peers import PEERS

from skytrack.app.vision_runner import VisionRunner
from skytrack.evaluation.datasets import find_clips
from skytrack.evaluation.metrics import one_pass
from skytrack.geometry import Box
from skytrack.messages.vision import Selection
from skytrack.settings import load_settings
from skytrack.subjects import KINDS


class Skytrack:
    def __init__(self, models, label):
        self._vision = VisionRunner(load_settings(None, [f"subject.class={label}"], models))

    def start(self, frame, box):
        self._vision.step(frame, selection=Selection(box=box))

    def step(self, frame):
        lock = self._vision.step(frame).lock
        return lock and lock.box


def run(tracker, clip, frames):
    boxes = np.full_like(clip.truth, np.nan)
    boxes[0] = clip.truth[0]
    before_s = time.process_time()
    tracker.start(frames[0], Box(*clip.truth[0].tolist()))
    for frame in frames[1:]:
        boxes[frame.index] = tracker.step(frame) or np.nan
    return *one_pass(boxes, clip.truth), 1000 * (time.process_time() - before_s) / len(frames)


def main(footage, models, *names):
    cv2.setNumThreads(1)
    rows = defaultdict(list)
    for clip in find_clips(Path(footage)):
        frames = list(clip.frames())
        kind = "air" if KINDS[clip.label].aerial else "ground"
        makers = {
            "skytrack": lambda models, label=clip.label: Skytrack(models, label),
            "skytrack, no downloads": lambda models, label=clip.label: Skytrack(
                models / "none", label
            ),
            **PEERS,
        }
        for name in names or makers:
            if kind == "ground" or "YOLOX" not in name:
                rows[kind, name].append(row := run(makers[name](Path(models)), clip, frames))
                print(clip.name, name, *(f"{value:.3f}" for value in row), file=sys.stderr)
    print("| Subjects | Tracker | AUC | Precision | Wrong lock | CPU ms |\n" + "|---" * 6 + "|")
    for (kind, name), scores in sorted(rows.items(), key=lambda item: item[0][0]):
        cells = " | ".join(f"{value:.3f}" for value in np.mean(scores, axis=0))
        print(f"| {kind} ({len(scores)}) | {name} | {cells} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

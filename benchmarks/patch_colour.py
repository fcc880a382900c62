"""The patch colour tracker and DSST, each alone: no detector and no filter, as in their papers.

python benchmarks/patch_colour.py FOOTAGE
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from skytrack.evaluation.datasets import find_clips
from skytrack.evaluation.metrics import one_pass
from skytrack.geometry import Box
from skytrack.subjects import KINDS
from skytrack.vision.published.patch_colour import PatchColour
from skytrack.vision.trackers.dsst import Dsst


def alone(tracker, frames, first):
    """The box in each frame, or NaN."""
    box = Box(*first.tolist())
    tracker.start(frames[0].image, box)
    boxes = [box]
    for before, frame in pairwise(frames):
        if matches := tracker.search(frame.image, box):
            box = matches[0].box
            tracker.learn(frame.image, box, frame.exposed_at_s - before.exposed_at_s)
        boxes.append(box if matches else (np.nan,) * 4)
    return np.array(boxes)


def main(footage):
    cv2.setNumThreads(1)
    rows = defaultdict(list)
    for clip in find_clips(Path(footage)):
        frames = list(clip.frames())
        groups = ["air" if KINDS[clip.label].aerial else "ground"]
        groups += ["720p"] * (len(frames[0].image) == 720)
        groups += ["wakeboard4"] * ("wakeboard4" in clip.name)
        for kind in PatchColour, Dsst:
            before_s = time.process_time()
            boxes = alone(kind(), frames, clip.truth[0])
            cpu_ms = 1000 * (time.process_time() - before_s) / len(frames)
            for group in groups:
                rows[group, kind.__name__].append((*one_pass(boxes, clip.truth), cpu_ms))
    print("| Clips | Tracker | AUC | Precision | Wrong lock | CPU ms |\n" + "|---" * 6 + "|")
    for (group, name), scores in sorted(rows.items()):
        cells = " | ".join(f"{value:.3f}" for value in np.mean(scores, axis=0))
        print(f"| {group} ({len(scores)}) | {name} | {cells} |")


if __name__ == "__main__":
    main(sys.argv[1])

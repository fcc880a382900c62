"""The mask branch beside GrabCut, on real frames of ground subjects, whose labels are tight.

    python benchmarks/masks.py FOOTAGE MODELS SHEET.png

Both start from the true box, moved and stretched at random as a tracker's is. The sheet shows one
frame of each clip: the branch above, GrabCut below.
"""

import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from skytrack.app.vision_parts import load_outliner
from skytrack.evaluation.datasets import find_clips
from skytrack.evaluation.passes import bootstrap
from skytrack.geometry import Box
from skytrack.settings import load_settings
from skytrack.subjects import KINDS
from skytrack.vision.crops import crop, scaled
from skytrack.vision.published.mask import CONTEXT, MASK_PX, outline_of

EVERY = 20
TILE_PX = 112


def grab_cut(image, box):
    """From a rectangle alone it often gives nothing, so it is told that the middle is subject."""
    region, labels = scaled(box, CONTEXT), np.full((MASK_PX, MASK_PX), cv2.GC_BGD, np.uint8)
    labels[4:-4, 4:-4], labels[11:-11, 11:-11] = cv2.GC_PR_BGD, cv2.GC_PR_FGD
    labels[22:-22, 27:-27] = cv2.GC_FGD
    patch = crop(image, region, labels.shape)
    cv2.grabCut(patch, labels, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    return outline_of(labels & 1, region)


def slipped(box, random):
    right, down, wider, taller = random.normal(0, (0.07, 0.07, 0.12, 0.12))
    x, y = np.add(box.centre, (right * box.w, down * box.h))
    return Box.around(x, y, box.w * np.exp(wider), box.h * np.exp(taller))


def tile(image, box, outline):
    region = Box.around(*box.centre, *[CONTEXT * max(box.w, box.h)] * 2)
    picture = crop(image, region, (TILE_PX, TILE_PX))
    if outline:
        points = np.subtract(outline.points, region[:2]) * TILE_PX / region.w
        cv2.polylines(picture, [points.astype(np.int32)], True, (0, 255, 255))
    return picture


def main(footage, models, sheet):
    cv2.setNumThreads(1)
    outliner = load_outliner(load_settings(None, ["tracker.mask=true"], Path(models)))
    methods = {"mask branch": outliner.find, "GrabCut": grab_cut}
    random, rows, tiles = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for clip in (clip for clip in find_clips(Path(footage)) if not KINDS[clip.label].aerial):
        scores = defaultdict(list)
        for frame in islice(clip.frames(), 0, None, EVERY):
            true = Box(*clip.truth[frame.index])
            if np.isnan(true.x):
                continue
            given = slipped(true, random)
            scores["the box given"].append((given.iou(true), 0))
            for name, find in methods.items():
                before_s = time.process_time()
                outline = find(frame.image, given)
                cpu_ms = 1000 * (time.process_time() - before_s)
                scores[name].append((outline.box.iou(true) if outline else 0, cpu_ms))
                if len(scores[name]) == 2:
                    tiles[name].append(tile(frame.image, given, outline))
        for name, own in scores.items():
            rows[name].append(np.mean(own, axis=0))
    cv2.imwrite(sheet, np.vstack([np.hstack(row) for row in tiles.values()]))
    print("| Box from | IoU with the label | CPU ms |\n|---|---|---|")
    for name, own in rows.items():
        iou, cpu_ms = bootstrap(len(own), lambda drawn, own=own: np.array(own)[drawn].mean(axis=0))
        print(
            f"| {name} | {iou.value:.3f} ({iou.low:.3f} to {iou.high:.3f}) | {cpu_ms.value:.1f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

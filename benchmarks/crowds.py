"""skytrack beside the `trackers` package, on given detections, scored by TrackEval.

    python benchmarks/crowds.py SEQUENCES

Run it in an environment made from benchmarks/requirements-tracking.txt. Where a detector's scores
are not probabilities, each peer runs with them raw and with them scaled, and keeps its better HOTA.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import supervision
import trackers
from trackeval.metrics import HOTA

from skytrack.app.mot_playback import MotPlayback
from skytrack.evaluation.metrics import overlaps
from skytrack.io.motchallenge import pictures_of, read_detections
from skytrack.io.tables import read_numbers
from skytrack.io.video import read_video
from skytrack.settings import load_settings

PEERS = ("SORT", "ByteTrack", "OCSORT", "BoTSORT", "CBIoU", "McByte")


def skytrack(frames, path):
    runner = MotPlayback(
        load_settings(None, ["subject.class=person"]), read_detections(path, "person")
    )
    return [
        [(each.id, *each.box) for each in scene.candidates] for _, scene in runner.scenes(frames)
    ]


def peer(name, frames, fps, path, scaled):
    tracker, rows = getattr(trackers, f"{name}Tracker")(frame_rate=fps), read_numbers(path, 7)
    given, result = read_detections(path, "person"), []
    for frame in frames:
        boxes = np.reshape([each.box for each in given[frame.index]], (-1, 4))
        scores = rows[rows[:, 0] == frame.index + 1, 6]
        if scaled:
            scores = np.array([each.score for each in given[frame.index]])
        corners = np.hstack((boxes[:, :2], boxes[:, :2] + boxes[:, 2:]))
        image = frame.image if name in ("BoTSORT", "McByte") else None
        found = tracker.update(supervision.Detections(corners, confidence=scores), image)
        pairs = zip(found.tracker_id, found.xyxy, strict=True) if len(found) else ()
        result.append([(n, x, y, r - x, b - y) for n, (x, y, r, b) in pairs if n >= 0])
    return result


def scored(result, truth):
    true = [truth[truth[:, 0] == index + 1, 1:6] - (0, 1, 1, 0, 0) for index in range(len(result))]
    own = [np.reshape(rows, (-1, 5)) for rows in result]
    data = {
        "similarity_scores": [
            overlaps(a[:, None, 1:], b[None, :, 1:]) for a, b in zip(true, own, strict=True)
        ]
    }
    for side, frames in (("gt", true), ("tracker", own)):
        ids = np.unique(np.concatenate(frames)[:, 0])
        data[f"{side}_ids"] = [np.searchsorted(ids, rows[:, 0]) for rows in frames]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(ids), sum(map(len, frames))
    return HOTA().eval_sequence(data)


def main(root):
    cv2.setNumThreads(1)
    scores, cpu_s, count = defaultdict(dict), defaultdict(float), defaultdict(int)
    for info in sorted(Path(root).glob("*/seqinfo.ini")):
        source, fps = pictures_of(info.parent)
        frames, truth = list(read_video(source, fps)), read_numbers(info.parent / "gt/gt.txt", 7)
        for path in sorted(info.parent.glob("det/*.txt")):
            scalings = (False, True) if read_numbers(path, 7)[:, 6].max() > 1 else (False,)
            for name, scaled in [("skytrack", True), *((n, s) for n in PEERS for s in scalings)]:
                before_s = time.process_time()
                result = (
                    peer(name, frames, fps, path, scaled)
                    if name in PEERS
                    else skytrack(frames, path)
                )
                cpu_s[name] += time.process_time() - before_s
                count[name] += len(frames)
                scores[path.name, name, scaled][info.parent.name] = scored(
                    result, truth[truth[:, 6] != 0]
                )
    best = defaultdict(tuple)
    for (file, name, _), parts in scores.items():
        each = [part["HOTA"].mean() for part in parts.values()]
        best[file, name] = max(
            best[file, name], (HOTA().combine_sequences(parts)["HOTA"].mean(), *each)
        )
    print("| Detections | Tracker | HOTA | By sequence | CPU ms |\n" + "|---" * 5 + "|")
    for (file, name), (whole, *each) in best.items():
        parts = " ".join(f"{value:.3f}" for value in each)
        print(
            f"| {file} | {name} | {whole:.3f} | {parts} | {1000 * cpu_s[name] / count[name]:.2f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

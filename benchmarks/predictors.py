"""The LSTM beside the Kalman filter in gaps cut into real tracks, and birds taken for drones.

python benchmarks/predictors.py FOOTAGE
"""

import sys
from copy import copy
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from skytrack.app.vision_parts import load_lstm
from skytrack.evaluation.datasets import find_clips
from skytrack.evaluation.metrics import NEAR_PX, distances_px
from skytrack.evaluation.parts import ClipDetector
from skytrack.evaluation.passes import bootstrap, run
from skytrack.geometry import Box
from skytrack.inference.detector import load_detector
from skytrack.kalman import BoxFilter
from skytrack.messages.vision import DetectRequest
from skytrack.settings import load_settings
from skytrack.subjects import KINDS
from skytrack.vision.crops import frame_box
from skytrack.vision.detection.scheduler import survey
from skytrack.vision.lock.image_motion import NOISE, STILL, agility
from skytrack.vision.mot.tracker import SURE_SCORE

GAPS = 5, 10, 36
LEAD_FRAMES = 15
BLOCK_FRAMES = 30


def gap_errors_px(track, dt_s, predictor, agility, frames):
    """Gaps×frames: how far off it is in a gap after each 15th box of an unbroken track."""
    errors, state, known = [], None, 0
    for index, row in enumerate(track.tolist()):
        box = Box(*row)
        if np.isnan(box.x):
            state, known = None, 0
            continue
        if state:
            state.predict(dt_s, STILL)
            state.update(box, NOISE, 1.0)
        state, known = state or predictor(box, agility), known + 1
        ahead = track[index + 1 : index + 1 + frames]
        if known % LEAD_FRAMES == 0 and np.isfinite(ahead[:, 0]).sum() == frames:
            blind, boxes = copy(state), []
            for _ in ahead:
                blind.predict(dt_s, STILL)
                boxes.append(blind.box)
            errors.append(distances_px(np.array(boxes), ahead))
    return np.reshape(errors, (-1, frames))


def interval(values, digits):
    (mean,) = bootstrap(len(values), lambda drawn: [np.mean(np.take(values, drawn))])
    return "{:.{n}f} ({:.{n}f} to {:.{n}f})".format(*mean, n=digits)


def gaps(clips):
    print("| Subjects | Gap | Kalman px | LSTM px | LSTM less Kalman |\n" + "|---" * 5 + "|")
    for aerial in True, False:
        rows = []
        for clip in (clip for clip in clips if KINDS[clip.label].aerial == aerial):
            first, second = islice(clip.frames(), 2)
            dt_s = second.exposed_at_s - first.exposed_at_s
            errors = [
                gap_errors_px(clip.truth, dt_s, predictor, agility(aerial), max(GAPS))
                for predictor in (BoxFilter.at, load_lstm().start)
            ]
            rows.append([[each[:, :gap].mean() for each in errors] for gap in GAPS])
        for gap, (kalman, lstm) in zip(GAPS, np.transpose(rows, (1, 2, 0)), strict=True):
            cells = f"{kalman.mean():.1f} | {lstm.mean():.1f} | {interval(lstm - kalman, 1)}"
            print(f"| {'air' if aerial else 'ground'} ({len(rows)}) | {gap} | {cells} |")


def birds(clips):
    """Asked for a drone, in clips of a bird. There are few, so blocks of frames are resampled."""
    detector, taken = load_detector(load_settings()), {}
    for clip in (clip for clip in clips if clip.label == "bird"):
        shared = ClipDetector(detector, len(clip.truth), 0)
        on_bird = {
            "each frame's detections": [_drone_on_bird(shared, clip, f) for f in clip.frames()]
        }
        for preset in "detector", "lstm", "default":
            settings = load_settings(None, [f"tracker.preset={preset}"])
            boxes = run(replace(clip, label="drone"), settings, True, shared).boxes
            on_bird[f"tracker.preset={preset}"] = distances_px(boxes, clip.truth) <= NEAR_PX
        for name, frames in on_bird.items():
            blocks = np.array_split(frames, len(frames) // BLOCK_FRAMES)
            taken.setdefault(name, []).extend(map(np.mean, blocks))
    print("\n| By | Frames with a bird taken for a drone |\n|---|---|")
    for name, shares in taken.items():
        print(f"| {name} | {interval(shares, 3)} |")


def _drone_on_bird(detector, clip, frame):
    found = detector.detect(DetectRequest(frame, (survey(frame_box(frame.image), True),))).found
    drones = [each.box for each in found if each.label == "drone" and each.score >= SURE_SCORE]
    return (distances_px(np.reshape(drones, (-1, 4)), clip.truth[[frame.index]]) <= NEAR_PX).any()


if __name__ == "__main__":
    footage = find_clips(Path(sys.argv[1]))
    gaps(footage)
    birds(footage)

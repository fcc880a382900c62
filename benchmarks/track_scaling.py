"""How the CPU time and memory of tracking grow with picture size, length and crowd.

python benchmarks/track_scaling.py CLIP MODELS

CLIP is a folder with video.mp4, groundtruth.txt and meta.json. Decoding is left out.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import resource
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from skytrack.app.mot_playback import MotPlayback
from skytrack.app.playback import Choice, Playback
from skytrack.app.vision_parts import load_tracker
from skytrack.evaluation.datasets import find_clips
from skytrack.geometry import Box
from skytrack.messages.vision import Detection, Frame
from skytrack.settings import load_settings

FRAMES = 100


class Inference:
    """Adds up the CPU time that is spent inside onnxruntime."""

    def __init__(self):
        self.cpu_s, run = 0.0, onnxruntime.InferenceSession.run

        def timed(*arguments):
            before_s = time.process_time()
            outputs = run(*arguments)
            self.cpu_s += time.process_time() - before_s
            return outputs

        onnxruntime.InferenceSession.run = timed


def played(runner, images, fps):
    """CPU milliseconds a frame."""
    for _ in runner.scenes(Frame(n, n / fps, image) for n, image in enumerate(images)):
        pass
    return 1000 * runner.cpu_s / runner.tracked


def nanotrack_step_ms(settings, image, box):
    tracker = load_tracker(settings)[0]
    network = getattr(tracker, "siamese", tracker)
    network.start(image, box)
    before_s = time.process_time()
    for _ in range(FRAMES):
        network.look(image, box, narrow=False)
    return 1000 * (time.process_time() - before_s) / FRAMES


def crowd(count):
    """People on a grid, each swaying in their own time."""
    return {
        n: [
            Detection(
                Box(k % 20 * 62 + 20 + 9 * np.sin(n / 9 + k), k // 20 * 70, 22, 56), "person", 1
            )
            for k in range(count)
        ]
        for n in range(FRAMES)
    }


def main(folder, models):
    (clip,) = find_clips(Path(folder))
    frames = list(islice(clip.frames(), FRAMES))
    images, fps = [frame.image for frame in frames], 1 / frames[1].exposed_at_s
    settings = load_settings(None, [f"subject.class={clip.label}"], Path(models))
    first = Box(*clip.truth[0].tolist())

    # This comes first, since the peak of memory never falls.
    there_and_back = images + images[-2:0:-1]
    for count in 2 * FRAMES, 20 * FRAMES:
        ms = played(Playback(settings, Choice(first)), islice(cycle(there_and_back), count), fps)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{count} frames: {ms:.1f} ms, peak {peak_mb:.0f} MB")

    print(f"One NanoTrack v3 step: {nanotrack_step_ms(settings, images[0], first):.1f} ms")
    inference = Inference()
    for width in 320, 1280, 1920, 3840:
        zoom = width / images[0].shape[1]
        playback = Playback(settings, Choice(Box(*(value * zoom for value in first))))
        inference.cpu_s = 0.0
        ms = played(playback, (cv2.resize(image, None, fx=zoom, fy=zoom) for image in images), fps)
        outside_ms = ms - 1000 * inference.cpu_s / playback.tracked
        print(f"{width} px wide: {ms:.1f} ms, {outside_ms:.1f} ms of it outside inference")

    still = [cv2.resize(images[0], (1280, 720))] * FRAMES
    for count in 1, 20, 200:
        print(f"{count} objects: {played(MotPlayback(settings, crowd(count)), still, 30):.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])

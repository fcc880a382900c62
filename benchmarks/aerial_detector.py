"""The aerial detector alone: how well it measures rendered drones, and what it finds in real clips.

    python benchmarks/aerial_detector.py FOOTAGE [MODEL.onnx]

FOOTAGE holds a folder for each clip, with video.mp4, groundtruth.txt and meta.json.
"""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from skytrack.geometry import Box, Image, Lens, Pose, from_euler, vec3
from skytrack.inference.detector import AERIAL_INT8, only
from skytrack.messages.vision import Detection, Detector, DetectRequest, Frame, Window
from skytrack.settings.detector import DetectorSettings
from skytrack.vision.crops import frame_box
from skytrack_sim.render import Body, Renderer, true_box

SURE = 0.3
EVERY = 10  # frames
UNSEEN = "halmstad_drone_045", "halmstad_drone_069", "halmstad_drone_107"


def look(detector: Detector, image: Image) -> tuple[Detection, ...]:
    window = Window(frame_box(image), 1.0, True)
    return detector.detect(DetectRequest(Frame(0, 0.0, image), (window,))).found


def renders(count: int) -> Iterator[tuple[Image, Box]]:
    """A different drone each time, against sky, skyline or ground."""
    random, lens = np.random.default_rng(0), Lens.from_hfov(128, 128, 11.4)
    renderers = [Renderer(seed) for seed in range(6)]  # training uses seeds from 1000
    for number in range(count):
        pose = Pose((number * 9.0, 0, -12), from_euler(0, random.uniform(-0.3, 0.2), number), lens)
        ray = pose.rays_ned([random.uniform(50, 80, 2)])[0]
        width_px = math.exp(random.uniform(math.log(8), math.log(90)))
        at = vec3(pose.position_ned_m + ray * 0.5 * lens.fx / width_px)
        body = Body("drone", at, from_euler(*random.normal(0, 0.15, 2), number), 0.5, number)
        yield renderers[number % 6].render(pose, [body]), true_box(pose, body)


def widths(detector: Detector) -> None:
    rows = []
    for image, true in renders(600):
        found = [d for d in look(detector, image) if d.label == "drone" and d.score > SURE]
        errors = [d.box.w / true.w - 1 for d in found if d.box.iou(true)]
        rows.append((true.w, errors[0] if errors else math.nan))
    width_px, error = np.transpose(rows)
    print("Width, px  Found   Bias  Scatter")
    for low, high in ((7, 15), (15, 30), (30, 60), (60, 100)):
        own = error[(low <= width_px) & (width_px < high)]
        found = np.isfinite(own).mean()
        print(f"{low:4}-{high:<5} {found:5.0%} {np.nanmean(own):+6.1%} {np.nanstd(own):8.1%}")


def clips(detector: Detector, footage: Path) -> None:
    groups = defaultdict(list)
    for folder in sorted(path.parent for path in footage.glob("*/meta.json")):
        label = json.loads((folder / "meta.json").read_bytes())["class"]
        if label not in detector.labels:
            continue
        video, rows = cv2.VideoCapture(str(folder / "video.mp4")), []
        for index, row in enumerate(np.loadtxt(folder / "groundtruth.txt", delimiter=",")):
            video.grab()
            if index % EVERY or not np.isfinite(row).all():
                continue
            found = look(detector, video.retrieve()[1])
            near = [d for d in found if math.dist(d.box.centre, Box(*row).centre) < 20]
            surest = next((d for d in found if d.label == label), None)
            drones = [d for d in found if d.label == "drone" and d.score > SURE]
            false = [d for d in drones if label != "drone" or d not in near]
            rows.append((any(d.score > SURE for d in near), surest in near, len(false)))
        source = folder.name.partition("_")[0] + ", unseen" * (folder.name in UNSEEN)
        groups[f"{label} ({source})"].append(np.mean(rows, axis=0))
    print(f"{'':27}Clips  Found  Surest of its class  Other drones a frame")
    for name, own in sorted(groups.items()):
        found, surest, false = np.mean(own, axis=0)
        print(f"{name:27}{len(own):5} {found:6.0%} {surest:20.0%} {false:21.2f}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    measured = only(Path(sys.argv[2]) if sys.argv[2:] else AERIAL_INT8, DetectorSettings())
    widths(measured)
    clips(measured, Path(sys.argv[1]))

"""Shows a detector a rendered picture whose contents are known, to prove the whole path."""

import time

import cv2
import numpy as np

from skytrack.geometry import Box
from skytrack.inference.detector import OnBoard
from skytrack.inference.engines import DetectorError
from skytrack.inference.model_file import WEIGHTS
from skytrack.messages.flight import Finding
from skytrack.messages.vision import Detector, DetectRequest, Frame, Window
from skytrack.subjects import KINDS, Label
from skytrack.vision.crops import frame_box

PICTURE = WEIGHTS / "known.jpg"
TRUTH: dict[Label, Box] = {
    "drone": Box(22, 41, 46, 24),
    "airplane": Box(101, 47, 51, 9),
    "helicopter": Box(178, 40, 51, 25),
    "bird": Box(268, 31, 24, 22),
    "person": Box(29, 218, 24, 63),
    "bike": Box(104, 220, 63, 69),
    "car": Box(175, 201, 136, 62),
    "truck": Box(30, 140, 91, 39),
    "boat": Box(199, 156, 89, 34),
}
LEAST_IOU = 0.6


def check_detector(detector: Detector, label: Label) -> Finding:
    """Whether it finds the picture's object of the class `label`, where that object is."""
    if label not in detector.labels:
        return Finding(
            "detector",
            "warning",
            f"no model finds the class {label}, so only the tracker will hold the subject",
            "Run `skytrack models pull`, or set detector.model",
        )
    image = np.asarray(cv2.imdecode(np.fromfile(PICTURE, np.uint8), cv2.IMREAD_COLOR), np.uint8)
    request = DetectRequest(
        Frame(0, 0.0, image), (Window(frame_box(image), 1.0, KINDS[label].aerial),)
    )
    try:
        for _ in range(5):  # a link may lose a question
            started_s = time.perf_counter()
            if (answer := detector.detect(request)).windows:
                break
    except DetectorError as error:
        return Finding("detector", "blocks", str(error), "See docs/boards.md")
    took_ms = 1000 * (time.perf_counter() - started_s)
    routes = detector.routes if isinstance(detector, OnBoard) else ()
    where = [f"{d.network.path.name} on {d.runtime}" for d in routes if label in d.labels]
    name = " and ".join(where) or "the server"
    iou = max((one.box.iou(TRUTH[label]) for one in answer.found if one.label == label), default=0)
    if iou >= LEAST_IOU:
        return Finding(
            "detector", "ok", f"{name} finds the known {label} (IoU {iou:.2f}) in {took_ms:.0f} ms"
        )
    # The workshop's models have all learnt from renders. Another may be sound and still miss one.
    ours = any(d.network.layout_name == "centres" for d in routes if label in d.labels)
    return Finding(
        "detector",
        "blocks" if ours else "warning",
        f"{name} misses the {label} in a rendered picture (IoU {iou:.2f})",
        "Compare it with its float parent on your own pictures, with `skytrack bench`",
    )

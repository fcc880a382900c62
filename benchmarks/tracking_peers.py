"""Other people's trackers, as `track(clip frames, first box, class) -> boxes`."""

import math

import cv2
import dlib
import numpy as np
import onnx
import onnxruntime
import supervision
import trackers

from skytrack.geometry import Box
from skytrack.inference.detector import load_detector
from skytrack.messages.vision import DetectRequest, Frame, Window
from skytrack.settings import load_settings


class OpenCv:
    def __init__(self, tracker):
        self._tracker = tracker

    def start(self, frame, box):
        self._tracker.init(frame.image, tuple(round(value) for value in box))

    def step(self, frame):
        found, box = self._tracker.update(frame.image)
        return box if found else None


def opencv_nano(models):
    params = cv2.TrackerNano_Params()
    params.backbone = str(models / "nanotrack_v2_backbone.onnx")
    params.neckhead = str(models / "nanotrack_v2_head.onnx")
    return OpenCv(cv2.TrackerNano.create(params))


def opencv_vit(models):
    params = cv2.TrackerVit_Params()
    params.net = str(models / "vittrack.onnx")
    return OpenCv(cv2.TrackerVit.create(params))


class DlibDsst:
    def start(self, frame, box):
        self._tracker = dlib.correlation_tracker()
        place = dlib.drectangle(box.x, box.y, box.x + box.w, box.y + box.h)
        self._tracker.start_track(cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB), place)

    def step(self, frame):
        self._tracker.update(cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB))
        place = self._tracker.get_position()
        return place.left(), place.top(), place.width(), place.height()


class NanoTrackV3:
    """The published networks with the published window, penalty and size rate."""

    def __init__(self, models):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        backbone = onnx.load(models / "nanotrack_v3_backbone.onnx")
        for end in (*backbone.graph.input, *backbone.graph.output):
            end.type.tensor_type.ClearField("shape")
        self._small = onnxruntime.InferenceSession(backbone.SerializeToString(), options)
        self._large = onnxruntime.InferenceSession(models / "nanotrack_v3_backbone.onnx", options)
        self._head = onnxruntime.InferenceSession(models / "nanotrack_v3_head.onnx", options)
        self._window = np.outer(np.hanning(15), np.hanning(15)).ravel()
        self._rows, self._columns = (np.mgrid[:15, :15].reshape(2, -1) - 7) * 16

    def _embed(self, session, image, size):
        side = round(_context(self._box.w, self._box.h) * size / 127)
        left, top = (math.floor(c - 0.5 - (side + 1) / 2 + 0.5) for c in self._box.centre)
        step = side / size
        warp = np.array(((step, 0, left + step / 2 - 0.5), (0, step, top + step / 2 - 0.5)))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(image, warp, (size, size), flags=flags, borderValue=self._mean)
        return session.run(None, {"input": patch.transpose(2, 0, 1)[None].astype(np.float32)})[0]

    def start(self, frame, box):
        self._box, self._mean = box, cv2.mean(frame.image)
        self._template = self._embed(self._small, frame.image, 127)

    def step(self, frame):
        search = self._embed(self._large, frame.image, 255)
        logits, sides = self._head.run(None, {"input1": self._template, "input2": search})
        scores = 1 / (1 + np.exp(logits[0, 0] - logits[0, 1])).ravel()
        old, step = self._box, _context(self._box.w, self._box.h) / 127
        left, top, right, bottom = sides.reshape(4, -1) * step
        w, h = left + right, top + bottom
        change = np.abs(np.log((_context(w, h) / step / 127, w / h * old.h / old.w))).sum(axis=0)
        scores = scores * np.exp(-0.138 * (np.exp(change) - 1))
        best = np.argmax(0.545 * scores + 0.455 * self._window)
        rate, (height, width) = 0.348 * scores[best], frame.image.shape[:2]
        x = old.centre[0] + self._columns[best] * step + (right - left)[best] / 2
        y = old.centre[1] + self._rows[best] * step + (bottom - top)[best] / 2
        size = old.w + rate * (w[best] - old.w), old.h + rate * (h[best] - old.h)
        values = np.clip((x, y, *size), (0, 0, 10, 10), (width, height) * 2)
        self._box = Box.around(*values.tolist())
        return self._box


def _context(w, h):
    return np.sqrt((w + (w + h) / 2) * (h + (w + h) / 2))


class BotSort:
    """YOLOX-nano on whole frames. The subject is the first track to cover the first box."""

    def __init__(self, models):
        self._detector = load_detector(load_settings(models=models))
        self._tracker = trackers.BoTSORTTracker(
            track_activation_threshold=0.3, high_conf_det_threshold=0.3
        )
        self._id = None

    def start(self, frame, box):
        self._first = box
        self.step(frame)

    def step(self, frame: Frame):
        height, width = frame.image.shape[:2]
        window = Window(Box(0, 0, width, height), 416 / max(width, height), False)
        found = self._detector.detect(DetectRequest(frame, (window,))).found
        corners = [(b.x, b.y, b.x + b.w, b.y + b.h) for b in (each.box for each in found)]
        given = supervision.Detections(
            np.reshape(corners, (-1, 4)), confidence=np.array([each.score for each in found])
        )
        tracked = self._tracker.update(given, frame.image)
        for (x, y, right, bottom), number in zip(tracked.xyxy, tracked.tracker_id, strict=True):
            box = Box(x, y, right - x, bottom - y)
            if self._id is None and number >= 0 and box.iou(self._first) > 0.3:
                self._id = number
            if number == self._id:
                return box
        return None


PEERS = {
    "NanoTrack v3": NanoTrackV3,
    "OpenCV TrackerNano": opencv_nano,
    "OpenCV TrackerVit": opencv_vit,
    "OpenCV CSRT": lambda models: OpenCv(cv2.TrackerCSRT.create()),
    "OpenCV KCF": lambda models: OpenCv(cv2.TrackerKCF.create()),
    "dlib DSST": lambda models: DlibDsst(),
    "YOLOX-nano + BoT-SORT": BotSort,
}

"""The one way to get a detector."""

import math
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from skytrack.errors import UserError
from skytrack.geometry import Box, Image
from skytrack.messages.vision import Detection, Detections, Detector, DetectRequest, Window
from skytrack.settings import Settings
from skytrack.subjects import Label
from skytrack.vision.decoding.boxes import without_doubles
from skytrack.vision.decoding.yolo import yolox

GROUND_FILE = "yolox_nano.onnx"
SCORE_FLOOR = 0.1
COCO: dict[int, Label] = {
    0: "person",
    1: "bike",
    2: "car",
    3: "bike",
    5: "truck",
    7: "truck",
    8: "boat",
}


class _Yolox:
    def __init__(self, path: Path, threads: int) -> None:
        try:
            model = onnx.load(path)
        except DecodeError as error:
            raise UserError(f"{path} is not an ONNX model, or is cut short") from error
        outputs = [[d.dim_value for d in o.type.tensor_type.shape.dim] for o in model.graph.output]
        if outputs != [[1, 3549, 85]]:
            raise UserError(f"{path} is not YOLOX-nano: its outputs are shaped {outputs}")
        del model.graph.value_info[:]
        model.graph.output[0].type.tensor_type.ClearField("shape")
        for axis, name in zip(
            model.graph.input[0].type.tensor_type.shape.dim[2:], "hw", strict=True
        ):
            axis.dim_param = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._input = model.graph.input[0].name
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def find(self, image: Image, window: Window) -> list[Detection]:
        seen = window.region.intersection(Box(0, 0, image.shape[1], image.shape[0]))
        left, top, w, h = (round(value) for value in seen)
        crop = image[top : top + h, left : left + w]
        if not crop.size:
            return []
        h, w = crop.shape[:2]
        width, height = max(round(w * window.zoom), 1), max(round(h * window.zoom), 1)
        size = math.ceil(width / 32) * 32, math.ceil(height / 32) * 32
        blob = np.full((1, 3, size[1], size[0]), 114, np.float32)
        blob[0, :, :height, :width] = cv2.resize(crop, (width, height)).transpose(2, 0, 1)
        boxes = yolox(self._session.run(None, {self._input: blob}), size, SCORE_FLOOR)
        scale = w / width, h / height
        centres, sizes = boxes.centres * scale + (left, top), boxes.sizes * scale
        rows = zip(
            centres.tolist(),
            sizes.tolist(),
            boxes.scores.tolist(),
            boxes.classes.tolist(),
            strict=True,
        )
        return [
            Detection(Box.around(*centre, *extent), COCO[index], score)
            for centre, extent, score, index in rows
            if index in COCO
        ]


class _Local:
    def __init__(self, ground: _Yolox | None) -> None:
        self._ground = ground
        self.labels = frozenset(COCO.values() if ground else ())

    def detect(self, request: DetectRequest) -> Detections:
        found = []
        for window in request.windows:
            if self._ground and not window.aerial:
                found += self._ground.find(request.frame.image, window)
        return Detections(request.frame.index, request.windows, without_doubles(found))


def load_detector(settings: Settings) -> Detector:
    path = settings.models / GROUND_FILE
    return _Local(_Yolox(path, settings.detector.threads) if path.exists() else None)

"""The processor's work round one DPU inference: skytrack's, against the same steps in floats.

    python benchmarks/dpu_overhead.py

The model is YOLOv3-tiny at 640×480, with 2 classes and with 80. Nothing is inferred: the outputs
are fixed int8 heads with three objects in them, so only preparing and decoding are timed.
"""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from skytrack.geometry import Box
from skytrack.inference.engines import TensorSpec
from skytrack.inference.model_file import Note
from skytrack.inference.network import DetectorNetwork
from skytrack.messages.vision import Window
from skytrack.vision.detection.decoding.boxes import (
    SAME_OBJECT_IOU,
    SCORE_FLOOR,
    OutputTensor,
    without_doubles,
)

WIDTH, HEIGHT = 640, 480
INPUT_STEP, OUTPUT_STEP = 2**-6, 2**-3
ANCHORS = [[(81, 82), (135, 169), (344, 319)], [(10, 14), (23, 27), (37, 58)]]


def heads(classes: int) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    maps = [
        random.integers(-12, 12, (1, HEIGHT // stride, WIDTH // stride, 3, 5 + classes), np.int8)
        for stride in (32, 16)
    ]
    for one in maps:
        one[..., 4] = -70
    maps[0][0, 3, 4, 0, 4:6] = maps[1][0, 20, 9, 1, 4:6] = maps[1][0, 9, 33, 2, 4:6] = 30
    return [one.reshape(*one.shape[:3], -1) for one in maps]


class IdleDpu:
    port = TensorSpec([1, HEIGHT, WIDTH, 3], "int8", INPUT_STEP, [], [OUTPUT_STEP] * 2)

    def __init__(self, outputs: list[np.ndarray]) -> None:
        self.input = np.empty(self.port.shape, np.int8)
        self.outputs = [OutputTensor(np.moveaxis(one, -1, 1), OUTPUT_STEP) for one in outputs]

    def buffer(self, _size: tuple[int, int]) -> np.ndarray:
        return self.input

    def start(self) -> None:
        pass

    def finish(self) -> list[OutputTensor]:
        return self.outputs


def in_floats(frame: np.ndarray, buffer: np.ndarray, outputs: list[np.ndarray]) -> list[Box]:
    """Vectorised numpy in float32, with no loop over pixels or cells."""
    picture = cv2.cvtColor(cv2.resize(frame, (WIDTH, HEIGHT)), cv2.COLOR_BGR2RGB)
    buffer[0] = np.clip(np.round(picture.astype(np.float32) / 255 / INPUT_STEP), -128, 127)
    tables = []
    for output, anchors in zip(outputs, ANCHORS, strict=True):
        _, rows, columns, _ = output.shape
        real = output[0].astype(np.float32).reshape(rows, columns, 3, -1) * OUTPUT_STEP
        table = 1 / (1 + np.exp(-real))
        cells = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows)))[:, :, None]
        table[..., 2:4] = np.exp(real[..., 2:4]) * anchors
        table[..., :2] = (table[..., :2] + cells) * (WIDTH / columns) - table[..., 2:4] / 2
        tables.append(table.reshape(-1, table.shape[-1]))
    table = np.concatenate(tables)
    scores = (table[:, 4:5] * table[:, 5:]).max(axis=1)
    boxes, scores = table[scores > SCORE_FLOOR, :4].tolist(), scores[scores > SCORE_FLOOR].tolist()
    return [Box(*boxes[n]) for n in cv2.dnn.NMSBoxes(boxes, scores, 0, SAME_OBJECT_IOU)]


def cpu_ms(step: Callable[[], object]) -> float:
    before_s = time.process_time()
    step()
    return 1000 * (time.process_time() - before_s)


def compare(classes: int) -> None:
    frame = np.random.default_rng(1).integers(256, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)
    outputs, window = heads(classes), Window(Box(0, 0, WIDTH, HEIGHT), 1, True)
    note = Note(names=("drone",) * classes, heads=[{"anchors": one} for one in ANCHORS])
    dpu, buffer = IdleDpu(outputs), np.empty((1, HEIGHT, WIDTH, 3), np.int8)
    network = DetectorNetwork(Path("tiny.xmodel"), dpu, note)
    steps = (
        lambda: [one.box for one in without_doubles(network.find(frame, [window]))],
        lambda: in_floats(frame, buffer, outputs),
    )
    np.testing.assert_allclose(*(sorted(step()) for step in steps), atol=0.01)
    np.testing.assert_array_equal(dpu.input, buffer)
    rounds = [[[cpu_ms(step) for _ in range(30)] for step in steps] for _ in range(10)]
    ours, plain = np.median(rounds, axis=(0, 2))
    print(f"{classes} classes: {ours:.2f} ms against {plain:.2f} ms, a ratio of {ours / plain:.2f}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    compare(2)
    compare(80)

"""One model file on one runtime, as something that finds objects in windows."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx

from skytrack.errors import UserError
from skytrack.geometry import Box, Image
from skytrack.inference.classes import COCO_NAMES, labels_of
from skytrack.inference.engines import Engine, InProcess, InWorker
from skytrack.inference.model_file import Note, note_path, read_note, read_onnx
from skytrack.inference.pictures import Filler, Piece, pieces
from skytrack.messages.vision import Detection, Window
from skytrack.settings.detector import DetectorSettings
from skytrack.subjects import KINDS
from skytrack.vision.detection.decoding.boxes import SCORE_FLOOR, InputSize, OutputTensor
from skytrack.vision.detection.decoding.layouts import LayoutName, chosen, layouts, readings

SUFFIXES = {"dpu": ".xmodel", "rknn": ".rknn"}
DEFAULT_SIZE = 320, 320  # for a model of free size on a runtime that wants one size
MOST_PER_PIECE = 300


class DetectorNetwork:
    def __init__(self, path: Path, engine: Engine, note: Note) -> None:
        self.path, self._engine = path, engine
        shape = engine.port.shape
        height, width = shape[1:3] if shape[3] in (3, 4) else shape[2:]
        self.size = (width, height) if width and height else note.size
        self.layout_name, self.names = self._recognise(note)
        self.layout = layouts(note.yolo_heads)[self.layout_name]
        self._order = chosen(self.layout, self._output_names)
        self._filler = Filler(engine.port, self.layout)
        self._labels = dict(enumerate(labels_of(self.names)))
        self.labels = frozenset(label for label in self._labels.values() if label)
        if not self.labels:
            raise UserError(
                f"none of the classes of {path} ({', '.join(self.names):.200}) can be followed:"
                f" name them in {note_path(path)} with `names:` and any of {', '.join(KINDS)}"
            )

    def _recognise(self, note: Note) -> tuple[LayoutName, tuple[str, ...]]:
        """Runs a blank picture, and tells the layout and the classes by what comes out."""
        size = self.size or DEFAULT_SIZE
        self._engine.buffer(size)[:] = 0
        self._engine.start()
        outputs = [output.real(output.values) for output in self._engine.finish()]
        self._output_names = self._engine.port.names or [str(n) for n in range(len(outputs))]
        fitting = readings(
            dict(zip(self._output_names, outputs, strict=True)), size, note.yolo_heads
        )
        shapes = ", ".join(str(output.shape) for output in outputs)
        problem, where = f"{self.path} gives outputs shaped {shapes}", note_path(self.path)
        # A map of centres looks like any other raw head, so it has to be declared.
        possible = [
            name
            for name in fitting
            if name == note.layout or not (note.layout or name == "centres")
        ]
        if len(possible) != 1:
            raw = all(output.ndim >= 4 for output in outputs) and not note.layout
            hint = f"; if they are raw YOLO heads, give their anchors under `heads:` in {where}"
            known = f"the layout {note.layout}" if note.layout else "a known layout"
            raise UserError(f"{problem}, which is not {known}{hint if raw else ''}")
        (layout,) = possible
        count = fitting[layout]
        if not note.names and count == (usual := 91 if layout == "detr" else 80):
            return layout, COCO_NAMES[usual]
        if not note.names:
            raise UserError(f"{problem}, and no class names: list them under `names:` in {where}")
        if count not in (None, len(note.names)):
            raise UserError(f"{problem}, which holds {count} classes, but names {len(note.names)}")
        return layout, note.names

    def find(self, image: Image, windows: Iterable[Window]) -> list[Detection]:
        """While a worker runs one piece, this prepares the next and decodes the last."""
        found: list[Detection] = []
        running: tuple[Piece, InputSize] | None = None
        for piece in (piece for window in windows for piece in pieces(image, window, self.size)):
            step = self.layout.multiple
            size = self.size or (
                math.ceil(piece.size[0] / step) * step,
                math.ceil(piece.size[1] / step) * step,
            )
            self._filler.fill(self._engine.buffer(size), piece.of(image))
            outputs = self._engine.finish() if running else []
            self._engine.start()
            if running:
                found += self._decode(outputs, *running)
            running = piece, size
        return found + self._decode(self._engine.finish(), *running) if running else found

    def _decode(
        self, outputs: Sequence[OutputTensor], piece: Piece, size: InputSize
    ) -> list[Detection]:
        boxes = self.layout.decode([outputs[index] for index in self._order], size)
        kept = np.argsort(-boxes.scores)[:MOST_PER_PIECE]
        found = []
        for (x, y), (w, h), score, index in zip(
            *(part[kept].tolist() for part in boxes), strict=True
        ):
            label = self._labels.get(index)
            sound = score > SCORE_FLOOR and 0 < w * h < math.inf and w > 0
            if label and sound and x < piece.size[0] and y < piece.size[1]:
                found.append(Detection(piece.in_frame(Box.around(x, y, w, h)), label, score))
        return found


def open_network(path: Path, settings: DetectorSettings) -> DetectorNetwork:
    suffix = SUFFIXES.get(settings.runtime, ".onnx")
    if not path.is_file():
        raise UserError(f"there is no model {path}")
    if path.suffix != suffix:
        raise UserError(
            f"{settings.runtime} runs {suffix} files, not {path}: see `skytrack export`"
        )
    if suffix != ".onnx":
        note = read_note(path)
        if settings.runtime == "rknn" and not note.size:
            raise UserError(
                f"give the input of {path} as `size: [width, height]` in {note_path(path)}"
            )
        return DetectorNetwork(path, InWorker(path, note.size or DEFAULT_SIZE, settings), note)
    model, note = read_onnx(path)
    if settings.runtime != "cpu":
        return DetectorNetwork(path, InWorker(path, note.size or DEFAULT_SIZE, settings), note)
    network = DetectorNetwork(path, InProcess(path, settings.threads), note)
    if network.layout_name == "yolox" and not note.size:
        # Most exports of YOLOX declare one size and work at any, and a small window costs less.
        with suppress(UserError):
            return DetectorNetwork(path, InProcess(path, settings.threads, _freed(model)), note)
    return network


def _freed(model: onnx.ModelProto) -> bytes:
    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for axis, name in zip(model.graph.input[0].type.tensor_type.shape.dim[2:], "hw", strict=True):
        axis.dim_param = name
    return bytes(model.SerializeToString())

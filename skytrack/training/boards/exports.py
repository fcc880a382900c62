"""Prepares a float model for the Vitis AI tools, or converts it with Rockchip's."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import onnx
import yaml
from onnx import numpy_helper

from skytrack.errors import UserError
from skytrack.geometry import Box, Image
from skytrack.inference.model_file import Note, note_path, read_onnx
from skytrack.inference.network import DEFAULT_SIZE, open_network
from skytrack.io.files import replacing
from skytrack.settings.detector import DetectorSettings
from skytrack.training.boards.dpu_layers import attributes
from skytrack.training.dataset import Still
from skytrack.training.folders import new_folder
from skytrack.vision.crops import crop
from skytrack.vision.detection.decoding.boxes import InputSize

RECIPES = Path(__file__).parent / "recipes"
CALIBRATION_PICTURES = 100


class Export:
    """A model at one input size, with all that its file will no longer say."""

    def __init__(self, path: Path, size: InputSize | None) -> None:
        network = open_network(path, DetectorSettings())
        self.model, note = read_onnx(path)
        onnx.load_external_data_for_model(self.model, str(path.parent))
        image = self.model.graph.input[0].type.tensor_type
        quantised = any(node.op_type == "DequantizeLinear" for node in self.model.graph.node)
        if (
            quantised
            or image.elem_type != onnx.TensorProto.FLOAT
            or image.shape.dim[1].dim_value != 3
        ):
            raise UserError(
                f"{path} must be a float model with channels first: the maker's tools quantise it"
            )
        if network.layout.outputs:
            raise UserError(f"{path} is known by its outputs' names, which a board does not keep")
        own = image.shape.dim[3].dim_value, image.shape.dim[2].dim_value
        self.size = own if all(own) else size or note.size or DEFAULT_SIZE
        if size and size != self.size:
            raise UserError(f"{path} takes only {own[0]}x{own[1]}")
        if not all(own) and any(side % network.layout.multiple for side in self.size):
            raise UserError(f"--size must be in multiples of {network.layout.multiple}")
        for axis, length in zip(image.shape.dim, (1, 3, *self.size[::-1]), strict=True):
            axis.dim_value = length
        self._layout = network.layout
        self._note = Note(
            layout=network.layout_name, names=network.names, size=self.size, heads=note.heads
        )

    def _pictures(self, stills: Sequence[Still]) -> Iterator[Image]:
        """Spread over the set, each round one of its objects and near the input's own scale."""
        for still in islice(stills, 0, None, -(-len(stills) // CALIBRATION_PICTURES)):
            image, marks = still.read()
            (width, height), (h, w) = self.size, image.shape[:2]
            x, y = marks[0].box.centre if marks else (w / 2, h / 2)
            scale = max([1.0, *(2 * mark.box.w / width for mark in marks[:1])])
            yield crop(image, Box.around(x, y, width * scale, height * scale), self.size)

    def _write(self, folder: Path, pictures: Iterable[Image]) -> None:
        onnx.save(self.model, folder / "model.onnx")
        (folder / "calibration").mkdir()
        for number, picture in enumerate(pictures):
            # Read back as RGB, as both makers' tools do, the channels are in the network's order.
            stored = picture if self._layout.rgb else picture[..., ::-1]
            cv2.imencode(".png", stored)[1].tofile(folder / "calibration" / f"{number:03}.png")
        levels = {"mean": self._layout.mean, "spread": self._layout.spread}
        (folder / "levels.json").write_text(json.dumps(levels))

    def _note_text(self) -> str:
        return yaml.safe_dump(self._note.model_dump(mode="json"), default_flow_style=None)

    def for_dpu(self, stills: Sequence[Still], out: Path) -> None:
        """A folder in which `python to_dpu.py` quantises and compiles it."""
        graph = self.model.graph
        layers = [
            {"kind": node.op_type, "inputs": list(node.input), "output": node.output[0]}
            | {
                key: value
                for key, value in attributes(node).items()
                if not isinstance(value, bytes)
            }
            for node in graph.node
        ]
        ends = {"input": graph.input[0].name, "outputs": [output.name for output in graph.output]}
        with new_folder(out) as folder:
            self._write(folder, self._pictures(stills))
            (folder / "layers.json").write_text(json.dumps({**ends, "layers": layers}, indent=1))
            weights = {one.name: numpy_helper.to_array(one) for one in graph.initializer}
            np.savez(folder / "weights.npz", allow_pickle=False, **weights)
            (folder / "model.xmodel.yaml").write_text(self._note_text(), encoding="utf-8")
            shutil.copy(RECIPES / "to_dpu.py", folder)

    def for_rknn(self, stills: Sequence[Still], out: Path, python: Path, chip: str) -> float:
        """Returns the least cosine similarity between Rockchip's simulator and onnxruntime."""
        with tempfile.TemporaryDirectory() as name, replacing(out) as partial:
            folder = Path(name)
            self._write(folder, self._pictures(stills))
            command = python.absolute(), RECIPES / "to_rknn.py", chip
            ran = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, errors="replace"
            )
            if ran.returncode:
                said = (ran.stderr.strip() or ran.stdout.strip()).rpartition("\n")[2]
                raise UserError(f"rknn-toolkit2 failed under {python}: {said}")
            shutil.copyfile(folder / "model.rknn", partial)
            with replacing(note_path(out)) as note:
                note.write_text(self._note_text(), encoding="utf-8")
            return float((folder / "similarity.txt").read_text())

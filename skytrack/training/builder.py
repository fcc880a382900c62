"""Writes ONNX graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from skytrack.inference.model_file import Note, write_note

OPSET = 13  # the first with a scale for each channel


class Builder:
    """Collects nodes and constants. A node is named after its output."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, name: str, value: ArrayLike) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, kind: str, inputs: Sequence[str], name: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def enlarged(self, source: str, factor: int, name: str) -> str:
        scales = self.constant(f"{name}.scales", np.array((1, 1, factor, factor), np.float32))
        modes: dict[str, Any] = {
            "coordinate_transformation_mode": "asymmetric",
            "nearest_mode": "floor",
        }
        return self.node("Resize", [source, "", scales], name, mode="nearest", **modes)

    def model(
        self, image: onnx.ValueInfoProto, outputs: Sequence[str], note: Note
    ) -> onnx.ModelProto:
        """Of the nodes that lead to `outputs`."""
        needed, nodes = set(outputs), list[onnx.NodeProto]()
        for node in reversed(self._nodes):
            if node.name in needed:
                needed.update(node.input)
                nodes.insert(0, node)
        maps = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, (1, None, None, None))
            for name in outputs
        ]
        graph = helper.make_graph(nodes, "skytrack", [image], maps, self._constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        write_note(model, note)
        return model

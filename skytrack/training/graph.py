"""The network as an ONNX file, and back. The file keeps every weight under its torch name."""

import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import fx, nn

from skytrack.errors import UserError
from skytrack.runtimes.model_file import Note, read_onnx, write_note
from skytrack.training.network import Network, rebuilt

OPSET = 13  # the first with a scale for each channel


class Graph:
    """Collects nodes and constants. A node is named after its output."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, name: str, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def node(self, kind: str, inputs: Sequence[str], name: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def conv(self, layer: nn.Conv2d, inputs: Sequence[str], name: str) -> str:
        shape = {"kernel_shape": layer.kernel_size, "strides": layer.stride}
        return self.node("Conv", inputs, name, pads=2 * tuple(layer.padding), **shape)

    def plain(self, step: fx.Node, inputs: Sequence[str], name: str) -> str:
        """A step that has no weights."""
        if step.target is nn.functional.interpolate:
            scales = self.constant(f"{name}.scales", np.array((1, 1, 2, 2), np.float32))
            modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            return self.node("Resize", [*inputs, "", scales], name, **modes)
        return self.node("Add" if step.target is operator.add else "Relu", inputs, name)

    def model(
        self, image: onnx.ValueInfoProto, output: str, classes: Sequence[str]
    ) -> onnx.ModelProto:
        cells = helper.make_tensor_value_info(
            output, TensorProto.FLOAT, (1, "values", "rows", "columns")
        )
        graph = helper.make_graph(self._nodes, "skytrack", [image], [cells], self._constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        write_note(model, Note(layout="centres", names=tuple(classes)))
        return model


def to_onnx(network: Network) -> onnx.ModelProto:
    graph, names = Graph(), dict[fx.Node, str]()
    first, *steps, _ = fx.symbolic_trace(network).graph.nodes
    names[first] = "image"
    for step in steps:
        inputs = [names[source] for source in step.all_input_nodes]
        layer = network.get_submodule(str(step.target)) if step.op == "call_module" else None
        if not isinstance(layer, nn.Conv2d | nn.BatchNorm2d):
            names[step] = graph.plain(step, inputs, step.name)
            continue
        state = layer.state_dict(prefix=f"{step.target}.")
        inputs += [graph.constant(key, value) for key, value in state.items() if value.ndim]
        if isinstance(layer, nn.Conv2d):
            names[step] = graph.conv(layer, inputs, step.name)
        else:
            names[step] = graph.node("BatchNormalization", inputs, step.name, epsilon=layer.eps)
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 3, "height", "width"))
    return graph.model(image, names[steps[-1]], network.classes)


def from_onnx(path: Path) -> Network:
    model, note = read_onnx(path)
    weights = {
        constant.name: torch.tensor(numpy_helper.to_array(constant))
        for constant in model.graph.initializer
        if not constant.name.endswith(".scales")
    }
    if note.layout != "centres" or "head.weight" not in weights:
        raise UserError(f"{path} is not a float model from `skytrack train` or `skytrack prune`")
    return rebuilt(note.names, weights).eval()

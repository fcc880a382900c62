"""The network as an ONNX file, and back. The file keeps every weight under its torch name."""

import operator
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import fx, nn

from skytrack.errors import UserError
from skytrack.inference.model_file import Note, read_onnx
from skytrack.training.builder import Builder
from skytrack.training.network import CentreNetwork, rebuilt


class Graph(Builder):
    """Writes the steps of a traced `Network`."""

    def conv(self, layer: nn.Conv2d, inputs: Sequence[str], name: str) -> str:
        shape = {"kernel_shape": layer.kernel_size, "strides": layer.stride}
        return self.node("Conv", inputs, name, pads=2 * tuple(layer.padding), **shape)

    def plain(self, step: fx.Node, inputs: Sequence[str], name: str) -> str:
        """A step that has no weights."""
        if step.target is nn.functional.interpolate:
            return self.enlarged(inputs[0], 2, name)
        return self.node("Add" if step.target is operator.add else "Relu", inputs, name)

    def detector(
        self, image: onnx.ValueInfoProto, output: str, network: CentreNetwork
    ) -> onnx.ModelProto:
        return self.model(image, [output], Note(layout="centres", names=tuple(network.classes)))


def to_onnx(network: CentreNetwork) -> onnx.ModelProto:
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
        inputs += [graph.constant(key, value.numpy()) for key, value in state.items() if value.ndim]
        if isinstance(layer, nn.Conv2d):
            names[step] = graph.conv(layer, inputs, step.name)
        else:
            names[step] = graph.node("BatchNormalization", inputs, step.name, epsilon=layer.eps)
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 3, "height", "width"))
    return graph.detector(image, names[steps[-1]], network)


def from_onnx(path: Path) -> CentreNetwork:
    model, note = read_onnx(path)
    weights = {
        constant.name: torch.tensor(numpy_helper.to_array(constant))
        for constant in model.graph.initializer
        if not constant.name.endswith(".scales")
    }
    if note.layout != "centres" or "head.weight" not in weights:
        raise UserError(f"{path} is not a float model from `skytrack train` or `skytrack prune`")
    return rebuilt(note.names, weights).eval()

"""Which layers the KR260's DPUCZDX8G can run, and the swap of activations that it cannot."""

from typing import Any

import onnx
from onnx import helper

LEAKY_SLOPE = 26 / 256  # the only one that the DPU has
_ALWAYS = {"Relu", "Add", "Concat", "BatchNormalization", "Identity"}
_GATES = {("Sigmoid",): "SiLU", ("HardSigmoid",): "HardSwish", ("Softplus", "Tanh"): "Mish"}


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {one.name: helper.get_attribute_value(one) for one in node.attribute}


def _activations(model: onnx.ModelProto) -> list[tuple[str, str, list[onnx.NodeProto]]]:
    """The name, the input and the nodes of each smooth activation, however it is spelt."""
    makers = {name: node for node in model.graph.node for name in node.output}
    found = []
    for node in model.graph.node:
        if node.op_type in ("Mish", "HardSwish", "Swish"):
            found.append((node.op_type, node.input[0], [node]))
        for source, gate in (node.input, node.input[::-1]) if node.op_type == "Mul" else ():
            chain: list[onnx.NodeProto] = []
            while gate != source and gate in makers and makers[gate].input and len(chain) < 2:
                chain.insert(0, makers[gate])
                gate = chain[0].input[0]
            if gate == source and (name := _GATES.get(tuple(one.op_type for one in chain))):
                found.append((name, source, [*chain, node]))
    return found


def swap_activations(model: onnx.ModelProto) -> int:
    """Puts LeakyReLU in the place of each SiLU, Mish and HardSwish, and counts them."""
    activations = _activations(model)
    for _, source, (*gate, last) in activations:
        last.CopyFrom(
            helper.make_node("LeakyRelu", [source], last.output, last.name, alpha=LEAKY_SLOPE)
        )
        for node in gate:
            model.graph.node.remove(node)
    return len(activations)


def obstacles(model: onnx.ModelProto) -> list[str]:
    """A line for each layer that would keep the model from compiling into one DPU subgraph."""
    smooth = {
        node.output[0]: f"{name}: --leaky swaps it" if node is nodes[-1] else ""
        for name, _, nodes in _activations(model)
        for node in nodes
    }
    makers = {name: node for node in model.graph.node for name in node.output}
    constants = {constant.name for constant in model.graph.initializer}
    lines = []
    for node in model.graph.node:
        if reason := smooth.get(node.output[0], _obstacle(node, makers, constants)):
            lines.append(f"{node.name or node.output[0]}: {reason}")
    return lines


def _obstacle(node: onnx.NodeProto, makers: dict[str, onnx.NodeProto], constants: set[str]) -> str:
    given = attributes(node)
    kernel, stride = (max(given.get(key, [1])) for key in ("kernel_shape", "strides"))
    match node.op_type:
        case "Conv" if kernel > 16 or stride > 8:
            return "a convolution's kernel is at most 16, and its stride at most 8"
        case "MaxPool" if given.get("ceil_mode") or max(given.get("pads", [0])) > 15:
            return "a pool pads by at most 15, and rounds its size down"
        case "Conv" | "MaxPool" if given.get("auto_pad", b"NOTSET").startswith(b"SAME"):
            return "its padding must be given in numbers"
        case "LeakyRelu":
            # The quantiser turns a slope of 0.1 into the DPU's own.
            if abs(given.get("alpha", 0.01) - LEAKY_SLOPE) > 0.002:
                return "LeakyReLU's slope must be 26/256"
            before = makers.get(node.input[0])
            if before and before.op_type == "BatchNormalization":
                before = makers.get(before.input[0])
            return "LeakyReLU after a grouped or depthwise convolution" * bool(
                before and attributes(before).get("group", 1) > 1
            )
        case "Resize":
            by_factor = len(node.input) == 3 and node.input[2] in constants
            return (
                ""
                if by_factor and given.get("mode", b"nearest") == b"nearest"
                else "only nearest-neighbour enlargement by a constant factor"
            )
        case "Add" if constants & set(node.input):
            return "the sum with a constant"
    return (
        ""
        if node.op_type in {*_ALWAYS, "Conv", "MaxPool"}
        else f"{node.op_type} is not exported to the DPU"
    )

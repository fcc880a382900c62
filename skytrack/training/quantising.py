"""The network in 8-bit integers, as onnxruntime runs it fastest or as a DPU computes it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper
from torch import Tensor, fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from skytrack.training.graph import Graph
from skytrack.training.network import LEVEL_SPREAD, CentreNetwork, normalised
from skytrack.vision.detection.decoding.boxes import Tensor as Values

OUTPUT_LIMIT = 15.875  # logits beyond this say nothing more


class _Statistics(fx.Interpreter):
    """Learns the range of each step's values."""

    def __init__(self, module: fx.GraphModule) -> None:
        super().__init__(module)
        self.limits: dict[fx.Node, float] = {}
        self.means: dict[fx.Node, list[Values]] = {}  # of each channel, in each batch

    def run_node(self, n: fx.Node) -> Any:
        values = super().run_node(n)
        # Nothing is clipped: objects are rare, so the rare large values are the ones that matter.
        self.limits[n] = max(self.limits.get(n, 1e-3), float(values.abs().max()))
        self.means.setdefault(n, []).append(values.mean((0, 2, 3)).numpy())
        return values


class _Integers(Graph):
    """Every tensor is stored as integers, and read through a node that gives its real value."""

    def __init__(self, dpu: bool) -> None:
        super().__init__()
        self._dpu = dpu
        self.scales: dict[str, float] = {}

    def _step(self, limit: Any, levels: int) -> Any:
        return 2 ** np.ceil(np.log2(limit / 127)) if self._dpu else limit / levels

    def _grid(self, name: str, scale: Any, zero: Any) -> list[str]:
        zeros = np.broadcast_to(zero, np.shape(scale))
        return [
            self.constant(f"{name}.scale", np.float32(scale)),
            self.constant(f"{name}.zero", zeros),
        ]

    def read(self, stored: str, scale: float, zero: Any) -> str:
        real = self.node(
            "DequantizeLinear", [stored, *self._grid(stored, scale, zero)], f"{stored}.real"
        )
        self.scales[real] = scale
        return real

    def rounded(self, real: str, limit: float, signed: bool) -> str:
        return self.on_grid(real, self._step(limit, 127 if signed else 255), signed)

    def on_grid(self, real: str, scale: float, signed: bool) -> str:
        zero = np.int8(0) if self._dpu else np.uint8(128 * signed)
        stored = self.node(
            "QuantizeLinear", [real, *self._grid(real, scale, zero)], f"{real}.stored"
        )
        return self.read(stored, scale, zero)

    def weighed(
        self, layer: nn.Conv2d, source: str, name: str, mean: Values, channels: int = 0
    ) -> str:
        """`mean` is that of each input channel. More `channels` than it has get zero weights."""
        assert layer.bias is not None
        weight, bias = layer.weight.detach().numpy(), layer.bias.detach().numpy()
        # Seven bits, because x86 processors without VNNI overflow on a pair of 8-bit products.
        limits = np.abs(weight).max(axis=None if self._dpu else (1, 2, 3))
        scale = self._step(np.maximum(limits, 1e-4), 63)
        steps = (weight / np.reshape(scale, (-1, 1, 1, 1))).round()
        # Rounding the weights shifts each channel's mean, which the bias can put right.
        bias = bias + (weight - steps * np.reshape(scale, (-1, 1, 1, 1))).sum(axis=(2, 3)) @ mean
        steps = np.pad(steps, ((0, 0), (0, max(channels - len(mean), 0)), (0, 0), (0, 0)))
        bias_scale = (
            self._step(max(np.abs(bias).max(), 1e-4), 127)
            if self._dpu
            else scale * self.scales[source]
        )
        inputs = [
            source,
            self._fixed(f"{name}.weight", steps, scale, np.int8),
            self._fixed(
                f"{name}.bias", bias / bias_scale, bias_scale, np.int8 if self._dpu else np.int32
            ),
        ]
        return self.conv(layer, inputs, name)

    def _fixed(self, name: str, steps: Values, scale: Any, kind: Any) -> str:
        stored = self.constant(name, steps.round().astype(kind))
        grid = self._grid(name, scale, kind(0))
        return self.node("DequantizeLinear", [stored, *grid], f"{name}.real", axis=0)


def quantised(
    network: CentreNetwork, batches: Iterable[Tensor], dpu: bool = False
) -> onnx.ModelProto:
    """`batches` of 8-bit pictures set the scales, which for a `dpu` are powers of two."""
    traced = fx.symbolic_trace(network.eval())
    seen = _Statistics(traced)
    with torch.no_grad():
        for images in batches:
            seen.run(normalised(images))
    graph, names = _Integers(dpu), dict[fx.Node, str]()
    first, *steps, _ = traced.graph.nodes
    if dpu:
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, (1, 3, "height", "width"))
        names[first] = graph.on_grid("image", 1 / LEVEL_SPREAD, signed=True)
    else:
        # With a fourth, unused channel the first layer gets a kernel that is three times as fast.
        image = helper.make_tensor_value_info("image", TensorProto.UINT8, (1, "height", "width", 4))
        planes = graph.node("Transpose", ["image"], "planes", perm=(0, 3, 1, 2))
        names[first] = graph.read(planes, 1 / LEVEL_SPREAD, np.uint8(128))
    layers = {
        step: traced.get_submodule(str(step.target)) for step in steps if step.op == "call_module"
    }

    def is_relu(step: fx.Node) -> bool:
        return step.target is torch.relu or isinstance(layers.get(step), nn.ReLU)

    for step in steps:
        inputs, layer = [names[source] for source in step.all_input_nodes], layers.get(step)
        after = next(iter(step.users))
        if isinstance(layer, nn.Conv2d):
            mean = np.mean(seen.means[step.all_input_nodes[0]], axis=0)
            if isinstance(norm := layers.get(after), nn.BatchNorm2d):
                fused = fuse_conv_bn_eval(layer, norm)
                names[step] = graph.weighed(fused, inputs[0], step.name, mean, 3 if dpu else 4)
            else:
                names[step] = graph.rounded(
                    graph.weighed(layer, inputs[0], step.name, mean), OUTPUT_LIMIT, True
                )
            continue
        real = (
            inputs[0] if isinstance(layer, nn.BatchNorm2d) else graph.plain(step, inputs, step.name)
        )
        if is_relu(after):
            names[step] = real  # the runtime does both in one step
        elif step.target is nn.functional.interpolate:
            names[step] = graph.on_grid(real, graph.scales[inputs[0]], signed=True)
        else:
            names[step] = graph.rounded(real, seen.limits[step], signed=not is_relu(step))
    return graph.detector(image, names[steps[-1]], network)

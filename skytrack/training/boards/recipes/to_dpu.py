"""Makes model.xmodel. Run it in this folder, inside the Vitis AI PyTorch container.

    python to_dpu.py ARCH.json

ARCH.json holds the fingerprint of the board's DPU. That container has Python 3.7 or 3.8.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn


def _module(layer: dict[str, Any], constants: list[torch.Tensor]) -> nn.Module:
    kind, stride, pads = layer["kind"], layer.get("strides", 1), layer.get("pads", [0] * 4)
    module: nn.Module
    if kind == "Conv":
        outputs, inputs, *kernel = constants[0].shape
        groups, shape = layer.get("group", 1), (kernel[0], kernel[1])
        dilation, biased = layer.get("dilations", 1), len(constants) > 1
        module = nn.Conv2d(inputs * groups, outputs, shape, stride, 0, dilation, groups, biased)
    elif kind == "BatchNormalization":
        module = nn.BatchNorm2d(len(constants[0]), layer.get("epsilon", 1e-5))
    elif kind == "MaxPool":
        module = nn.MaxPool2d(layer["kernel_shape"], stride)
    elif kind == "Resize":
        module = nn.Upsample(scale_factor=float(constants[0][-1]))
    else:  # a sum or a joining happens in `forward`
        module = {"Relu": nn.ReLU(), "LeakyRelu": nn.LeakyReLU(26 / 256)}.get(kind, nn.Identity())
    # ONNX lists a layer's weights in the order of torch's state.
    for own, given in zip(module.state_dict().values(), constants):  # noqa: B905
        own.copy_(given)
    if pads[:2] != pads[2:]:  # the DPU pads only with zeros, even before a pool
        return nn.Sequential(nn.ZeroPad2d((pads[1], pads[3], pads[0], pads[2])), module)
    if isinstance(module, (nn.Conv2d, nn.MaxPool2d)):
        module.padding = pads[0], pads[1]
    return module


class GraphModule(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.plan = json.loads((folder / "layers.json").read_text())
        weights = np.load(folder / "weights.npz")
        self.layers = nn.ModuleList(
            _module(
                layer, [torch.tensor(weights[name]) for name in layer["inputs"] if name in weights]
            )
            for layer in self.plan["layers"]
        )

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        values = {self.plan["input"]: image}
        for layer, module in zip(self.plan["layers"], self.layers):  # noqa: B905
            inputs = [values[name] for name in layer["inputs"] if name in values]
            if layer["kind"] == "Add":
                values[layer["output"]] = inputs[0] + inputs[1]
            elif layer["kind"] == "Concat":
                values[layer["output"]] = torch.cat(inputs, layer["axis"])
            else:
                values[layer["output"]] = module(inputs[0])
        return tuple(values[name] for name in self.plan["outputs"])


def pictures(folder: Path) -> list[torch.Tensor]:
    levels = json.loads((folder / "levels.json").read_text())
    images = [
        np.asarray(cv2.imread(str(path)))[..., ::-1]
        for path in sorted((folder / "calibration").iterdir())
    ]
    real = (np.stack(images) - np.array(levels["mean"])) / levels["spread"]
    return list(torch.tensor(real).float().permute(0, 3, 1, 2).contiguous()[:, None])


def main(arch: str) -> None:
    from pytorch_nndct.apis import torch_quantizer

    images = pictures(Path())
    for mode, shown in (("calib", images), ("test", images[:1])):
        network = GraphModule(Path()).eval()
        quantiser = torch_quantizer(
            mode, network, (images[0],), output_dir="quantised", device=torch.device("cpu")
        )
        with torch.no_grad():
            for image in shown:
                quantiser.quant_model(image)
        if mode == "calib":
            quantiser.export_quant_config()
    quantiser.export_xmodel(output_dir="quantised")
    command = [
        "vai_c_xir",
        "-x",
        "quantised/Network_int.xmodel",
        "-a",
        arch,
        "-o",
        ".",
        "-n",
        "model",
    ]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)

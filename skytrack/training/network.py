"""The detector's network: convolutions, ReLU, sums and one enlargement, which a DPU can all run."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from skytrack.vision.detection.decoding.centres import FIRST_CLASS

LEVEL_MEAN = LEVEL_SPREAD = 128.0  # so that a DPU takes every level exactly


class Conv(nn.Module):
    """A convolution and its batch norm."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        padding = (kernel - stride + 1) // 2
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Any:
        return self.norm(self.conv(x))


class Block(nn.Module):
    """Two convolutions beside a shortcut, so that pruning can take out the pair."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.first, self.second = Conv(width, hidden), Conv(hidden, width)
        nn.init.constant_(self.second.norm.weight, 0.5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.second(torch.relu(self.first(x))))


class CentreNetwork(nn.Module):
    """Takes BGR, `normalised`. `vision.decoding.centres` describes what it gives."""

    def __init__(self, classes: Sequence[str], blocks: tuple[int, int] = (2, 3)) -> None:
        super().__init__()
        self.classes = list(classes)
        self.stem = nn.Sequential(
            Conv(3, 32, 6, 4), nn.ReLU(), Conv(32, 32), nn.ReLU(), Conv(32, 64, 3, 2), nn.ReLU()
        )
        self.fine = nn.Sequential(*(Block(64, 48) for _ in range(blocks[0])))
        self.down = Conv(64, 128, 3, 2)
        self.coarse = nn.Sequential(*(Block(128, 96) for _ in range(blocks[1])))
        self.up = Conv(128, 64, 1)
        self.merge = Conv(64, 64)
        self.head = nn.Conv2d(64, FIRST_CLASS + len(classes), 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias[:1], -5.0)  # nearly every cell is empty

    def forward(self, x: Tensor) -> Any:
        fine = self.fine(self.stem(x))
        coarse = self.up(self.coarse(torch.relu(self.down(fine))))
        both = torch.relu(fine + nn.functional.interpolate(coarse, scale_factor=2.0))
        return self.head(torch.relu(self.merge(both)))


def normalised(images: Tensor) -> Tensor:
    """A batch of 8-bit pictures, as the network takes them."""
    return (images.permute(0, 3, 1, 2) - LEVEL_MEAN) / LEVEL_SPREAD


def rebuilt(classes: Sequence[str], weights: Mapping[str, Tensor]) -> CentreNetwork:
    """The network that `weights` belong to. Their shapes tell how it was pruned."""
    fine, coarse = (
        len({key.split(".")[1] for key in weights if key.startswith(stage)})
        for stage in ("fine.", "coarse.")
    )
    network = CentreNetwork(classes, (fine, coarse))
    for name, old in list(network.named_modules()):
        if isinstance(old, Conv):
            outputs, inputs, kernel, _ = weights[f"{name}.conv.weight"].shape
            network.set_submodule(name, Conv(inputs, outputs, kernel, old.conv.stride[0]))
    network.head = nn.Conv2d(weights["head.weight"].shape[1], network.head.out_channels, 1)
    network.load_state_dict(weights)
    return network

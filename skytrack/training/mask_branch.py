"""Teaches the mask branch. The backbone under it stays as its makers trained it."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from skytrack.training.descent import descend
from skytrack.training.silhouettes import Silhouettes
from skytrack.vision.published.mask import MASK_PX, branch_inputs
from skytrack.vision.trackers import RunNetwork

BATCH = 16
FEATURES, CELLS = 96, 8


def _layer(before: int, after: int, side: int = 3, stride: int = 1, gaps: int = 1) -> nn.Module:
    conv = nn.Conv2d(before, after, side, stride, gaps * (side // 2), gaps, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(after), nn.ReLU())


class Branch(nn.Module):
    """A coarse mask from the backbone's cells, refined twice with finer features of the pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.middle = _layer(3, 12, stride=2), _layer(12, 24, stride=2)
        self.coarse, self.adapter = _layer(24, 40, stride=2), _layer(FEATURES, 40, 1)
        self.place = nn.Parameter(torch.zeros(1, 40, CELLS, CELLS))
        self.context = nn.Sequential(_layer(40, 40), _layer(40, 40, gaps=2), _layer(40, 24, 1))
        self.to_fine = nn.Sequential(_layer(24, 24), _layer(24, 12, 1))
        self.head = nn.Sequential(_layer(12, 12), nn.Conv2d(12, 4, 1), nn.PixelShuffle(2))

    def forward(self, pixels: Tensor, features: Tensor) -> Tensor:
        pixels = pixels - pixels.mean((2, 3), keepdim=True)
        fine = self.fine(pixels / (pixels.abs().mean((1, 2, 3), keepdim=True) + 8))
        middle = self.middle(fine)
        coarse = self.context(self.coarse(middle) + self.adapter(features) + self.place)
        middle = self.to_fine(middle + functional.interpolate(coarse, scale_factor=2))
        odds: Tensor = self.head(fine + functional.interpolate(middle, scale_factor=2))
        return odds

    def save(self, path: Path) -> None:
        example = torch.zeros(1, 3, MASK_PX, MASK_PX), torch.zeros(1, FEATURES, CELLS, CELLS)
        with warnings.catch_warnings(action="ignore"):  # the newer exporter needs onnxscript
            torch.onnx.export(self, example, path, dynamo=False)


def examples(backbone: RunNetwork, numbers: Iterable[int], seed: int) -> list[Tensor]:
    """Pixels, features and masks."""
    source, made = Silhouettes(np.random.default_rng(seed)), []
    for _ in numbers:
        patch, mask = source.draw()
        pixels, features = branch_inputs(backbone, patch)
        made.append((pixels.astype(np.uint8), features.astype(np.float16), mask[None, None]))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*made, strict=True)]


def train(known: list[Tensor], steps: Iterable[int], count: int, seed: int) -> Branch:
    torch.manual_seed(seed)
    branch = Branch()

    def loss() -> Tensor:
        drawn = torch.randint(len(known[0]), (BATCH,))
        pixels, features, alpha = (
            each[drawn].float().contiguous(memory_format=torch.channels_last) for each in known
        )
        wanted = (alpha / 128).clamp(max=1)  # turning rotors are translucent, and count
        odds = branch(pixels, functional.dropout2d(features, 0.15))
        said = odds.sigmoid()
        dice: Tensor = 2 * (said * wanted).sum((2, 3)) / (said + wanted).sum((2, 3))
        return functional.binary_cross_entropy_with_logits(odds, wanted) + (1 - dice).mean() / 2

    descend(branch, loss, steps, count, 8e-3)
    return branch

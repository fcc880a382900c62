"""Takes out the layers and channels that sparse training has made idle."""

import copy

import torch
import torch_pruning
from torch import nn

from skytrack.errors import UserError
from skytrack.training.network import Block, CentreNetwork

CHANNEL_STEP = 16  # onnxruntime's fast int8 kernels, and the DPU, work on this many at once
_PICTURE = torch.zeros(1, 3, 64, 64)


def operations_per_pixel(network: CentreNetwork) -> float:
    """Multiply-adds for each pixel of the input."""
    return (
        float(torch_pruning.utils.count_ops_and_params(network, _PICTURE)[0])
        / _PICTURE[0, 0].numel()
    )


def pruned(parent: CentreNetwork, keep: float, blocks: int) -> CentreNetwork:
    """Without its `blocks` idlest blocks, and with at most the share `keep` of its operations."""
    network = copy.deepcopy(parent)
    idle = sorted((m for m in network.modules() if isinstance(m, Block)), key=_activity)[:blocks]
    network.fine = nn.Sequential(*(block for block in network.fine if block not in idle))
    network.coarse = nn.Sequential(*(block for block in network.coarse if block not in idle))
    allowed = keep * operations_per_pixel(parent)
    while operations_per_pixel(network) > allowed:
        if not _narrow(network):
            raise UserError(f"this model cannot be cut to {keep:.0%}: keep more, or drop blocks")
    return network


def _narrow(network: CentreNetwork) -> bool:
    """Takes out the step of channels that matters least for the operations that it costs."""
    operations = torch_pruning.utils.count_ops_and_params(network, _PICTURE, layer_wise=True)[2]
    importance = torch_pruning.importance.BNScaleImportance(normalizer=None)
    graph = torch_pruning.DependencyGraph().build_dependency(network, _PICTURE)
    choices = []
    for group in graph.get_all_groups([network.head], [nn.Conv2d]):
        scales = importance(group)
        if len(scales) > CHANNEL_STEP:
            least = scales.topk(CHANNEL_STEP, largest=False)
            saved = sum(operations.get(link.target.module, 0) for link, _ in group) / len(scales)
            # Squared, because a layer's last channels are missed far more than its first.
            harm = float(least.values.sum() / scales.sum()) ** 2
            choices.append((harm / saved, group, least.indices.tolist()))
    if choices:
        _, group, channels = min(choices, key=lambda choice: choice[0])
        group.prune(channels)
    return bool(choices)


def _activity(block: Block) -> float:
    return block.second.norm.weight.abs().mean().item()

"""The training loop of the small networks that learn from the simulator alone."""

from collections.abc import Callable, Iterable

import torch
from torch import nn


def descend(
    network: nn.Module,
    loss: Callable[[], torch.Tensor],
    steps: Iterable[int],
    count: int,
    rate: float,
) -> None:
    """`steps` counts up to `count`, perhaps behind a progress bar."""
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    for step in steps:
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 30, 1.5 * (1 - step / count), 1)
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    network.eval()

"""Keeps recent samples on a GPU, which learns several times as fast as they can be made."""

import torch
from torch import Tensor

from skytrack.training.loss import mirrored

FRESH = 40  # new samples for each step
_BATCH = 256
_KEPT = FRESH * 400  # 2 GB


class Memory:
    def __init__(self) -> None:
        self._stores: list[Tensor] = []
        self._count = 0

    def mixed(self, *fresh: Tensor) -> tuple[Tensor, Tensor]:
        """Takes in `FRESH` pictures and their targets, and draws a batch from all that it holds."""
        self._stores = self._stores or [part.new_empty((_KEPT, *part.shape[1:])) for part in fresh]
        start = self._count % _KEPT
        for store, part in zip(self._stores, fresh, strict=True):
            store[start : start + FRESH] = part
        self._count += FRESH
        drawn = torch.randint(min(self._count, _KEPT), (_BATCH,), device=fresh[0].device)
        images, targets = (store[drawn] for store in self._stores)
        return (
            (images.flip(2), mirrored(targets)) if self._count // FRESH % 2 else (images, targets)
        )

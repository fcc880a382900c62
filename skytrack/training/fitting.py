"""The training loop."""

import math
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from skytrack.errors import UserError
from skytrack.io.files import replacing
from skytrack.training.loss import loss, target
from skytrack.training.material import Material
from skytrack.training.memory import FRESH, Memory
from skytrack.training.network import CentreNetwork, normalised, rebuilt
from skytrack.training.samples import SIDE, Samples

CHECKPOINT_EVERY_S = 20.0
_WARM_UP = 0.03


@dataclass(frozen=True)
class Budget:
    """Training ends with whichever runs out first. The learning rate falls to zero by then."""

    minutes: float
    steps: float = math.inf

    def times(self, share: float) -> "Budget":
        return Budget(self.minutes * share, self.steps * share)


Batch = tuple[Tensor, Tensor] | UserError


class Batches(IterableDataset[Batch]):
    """Pictures and their targets. An error is yielded: a loader would wrap a raised one."""

    def __init__(
        self, material: Material, classes: Sequence[str], size: int, seed: tuple[int, ...]
    ) -> None:
        self._material, self._classes, self._size, self._seed = material, classes, size, seed

    def __iter__(self) -> Iterator[Batch]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        seed = *self._seed, worker.id if worker else 0
        samples = Samples(self._material.as_marked, self._material.train, seed)
        try:
            while True:
                images, marks = zip(*(samples.draw() for _ in range(self._size)), strict=True)
                targets = [target(one, self._classes, SIDE) for one in marks]
                yield torch.from_numpy(np.stack(images)), torch.from_numpy(np.stack(targets))
        except UserError as error:
            yield error

    @staticmethod
    def opened(batch: Batch) -> tuple[Tensor, Tensor]:
        if isinstance(batch, UserError):
            raise batch
        return batch


class Fitting:
    """Trains `network` in place. `sparsity` weighs an L1 penalty on the batch norms' scales."""

    def __init__(self, network: CentreNetwork, rate: float, sparsity: float = 0.0) -> None:
        self.network, self.step, self.done = network, 0, 0.0
        self._rate, self._sparsity = rate, sparsity
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

        # bfloat16 doubles the speed where the processor has it, and is far slower where it has not.
        self._halved = self._device.type == "cuda" or torch.cpu.get_capabilities().get(
            "avx512_bf16", False
        )
        network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        groups = [
            {
                "params": [p for p in network.parameters() if (p.ndim > 1) == decays],
                "weight_decay": 0.05 * decays,
            }
            for decays in (True, False)
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    @classmethod
    def resumed(cls, checkpoint: Path) -> "Fitting":
        try:
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
            fitting = cls(rebuilt(saved["classes"], saved["weights"]), saved["rate"])
            fitting._optimiser.load_state_dict(saved["optimiser"])
        except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError) as error:
            raise UserError(f"{checkpoint} is not a checkpoint of `skytrack train`") from error
        fitting.step, fitting.done = saved["step"], saved["done"]
        return fitting

    def run(
        self,
        material: Material,
        seed: int,
        budget: Budget,
        report: Callable[[float, float], None],
        checkpoint: Path | None = None,
    ) -> None:
        """Calls `report` with the share that is done and the loss."""
        gpu = self._device.type == "cuda"
        torch.backends.cudnn.benchmark = True
        batches = Batches(material, self.network.classes, FRESH if gpu else 16, (seed, self.step))
        # On a CPU the network costs ten times what the pictures do, and gets every core.
        workers = min(max((os.cpu_count() or 1) - 2, 1), 16) if gpu else 0
        memory = Memory()
        self.network.train()
        started_s = saved_s = math.nan
        # A worker stalls whenever it builds a new landscape, and the loader waits for each in turn.
        ahead = 8 if gpu else None
        for batch in DataLoader(
            batches, batch_size=None, num_workers=workers, pin_memory=gpu, prefetch_factor=ahead
        ):
            if math.isnan(started_s):
                saved_s = time.monotonic()
                started_s = saved_s - self.done * budget.minutes * 60
            parts = [part.to(self._device, non_blocking=True) for part in Batches.opened(batch)]
            value = self._learn(*(memory.mixed(*parts) if gpu else parts))
            now_s = time.monotonic()
            self.done = min(
                max(self.step / budget.steps, (now_s - started_s) / 60 / budget.minutes), 1
            )
            if not gpu or self.step % 50 == 0 or self.done == 1:  # reading the loss stalls a GPU
                report(self.done, value.item())
            if self.done == 1:
                break
            if checkpoint and now_s - saved_s > CHECKPOINT_EVERY_S:
                self._save(checkpoint)
                saved_s = now_s
        self.network.cpu().eval()

    def _learn(self, images: Tensor, targets: Tensor) -> Tensor:
        warmth = min(0.02 + self.done / _WARM_UP, 1)
        for group in self._optimiser.param_groups:
            group["lr"] = self._rate * warmth * min(1.4 * (1 - self.done), 1)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._halved):
            output = self.network(normalised(images))
        total = value = loss(output.float(), targets)
        if self._sparsity:
            scales = [
                m.weight.abs() for m in self.network.modules() if isinstance(m, nn.BatchNorm2d)
            ]
            total = value + self._sparsity * torch.cat(scales).sum()
        self._optimiser.zero_grad()
        torch.autograd.backward(total)
        nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        self._optimiser.step()
        self.step += 1
        return value.detach()

    def _save(self, checkpoint: Path) -> None:
        state: dict[str, Any] = {
            "classes": self.network.classes,
            "weights": self.network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "rate": self._rate,
            "step": self.step,
            "done": self.done,
        }
        with replacing(checkpoint) as partial, partial.open("wb") as file:
            torch.save(state, file)

"""Training, pruning and quantising, each from files to a model and its card."""

import hashlib
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import onnx
import torch
from rich.progress import Progress
from torch import nn

from skytrack.errors import UserError
from skytrack.inference.detector import only
from skytrack.io.files import replacing
from skytrack.settings.detector import DetectorSettings
from skytrack.subjects import KINDS
from skytrack.training.fitting import Batches, Budget, Fitting
from skytrack.training.graph import from_onnx, to_onnx
from skytrack.training.material import Material
from skytrack.training.network import CentreNetwork
from skytrack.training.pruning import operations_per_pixel, pruned
from skytrack.training.quantising import quantised
from skytrack.training.scoring import score
from skytrack.vision.detection.decoding.centres import FIRST_CLASS

NEW_RATE, TUNING_RATE = 3e-3, 2e-3
SPARSITY = 1e-3
SPARSE_SHARE = 0.3  # of pruning's budget; the rest is fine-tuning
CALIBRATION_BATCHES = 8


@dataclass(frozen=True)
class Job:
    material: Material
    out: Path
    progress: Progress
    seed: int = 0

    def train(self, parent: Path | None, budget: Budget, resume: bool) -> str:
        """From `parent`'s weights, or from none. Like the others, it returns the card."""
        checkpoint = self.out.with_suffix(".checkpoint")
        if resume != checkpoint.exists():
            advice = "there is nothing to resume" if resume else "add --resume, or delete it"
            raise UserError(
                f"{checkpoint} {'is missing' if resume else 'holds unfinished training'}: {advice}"
            )
        torch.manual_seed(self.seed)
        aerial = all(KINDS[label].aerial for label in self.material.labels)
        # Renders supply whichever aerial classes the data lacks, and birds keep false drones down.
        classes = [
            name
            for name, kind in KINDS.items()
            if name in self.material.labels or (aerial and kind.aerial)
        ]
        if resume:
            fitting = Fitting.resumed(checkpoint)
        elif parent:
            fitting = Fitting(_with_classes(from_onnx(parent), list(classes)), TUNING_RATE)
        else:
            fitting = Fitting(CentreNetwork(classes), NEW_RATE)
        self._fit(fitting, budget, "Training", checkpoint)
        made = f"{fitting.step:,} steps from {_identity(parent) if parent else 'random weights'}"
        card = self._publish(to_onnx(fitting.network), fitting.network, made)
        checkpoint.unlink(missing_ok=True)
        return card

    def prune(self, parent: Path, budget: Budget, keep: float, blocks: int) -> str:
        network = from_onnx(parent)
        pruned(network, keep, blocks)  # a share that cannot be reached is refused before the wait
        sparse = Fitting(network, TUNING_RATE, SPARSITY)
        self._fit(sparse, budget.times(SPARSE_SHARE), "Sparse training")
        tuning = Fitting(pruned(network, keep, blocks), TUNING_RATE)
        self._fit(tuning, budget.times(1 - SPARSE_SHARE), "Fine-tuning")
        made = (
            f"{_identity(parent)}, {sparse.step:,} sparse steps, cut to {keep:.0%} of its"
            f" operations with {blocks} of its blocks removed, {tuning.step:,} more steps"
        )
        return self._publish(to_onnx(tuning.network), tuning.network, made)

    def quantise(self, parent: Path, dpu: bool) -> str:
        network = from_onnx(parent)
        batches = islice(
            Batches(self.material, network.classes, 16, (self.seed,)), CALIBRATION_BATCHES
        )
        shown = self.progress.track(batches, CALIBRATION_BATCHES, description="Calibrating")
        model = quantised(network, (Batches.opened(batch)[0] for batch in shown), dpu)
        scales = "a DPU's power-of-two scales" if dpu else "a scale for each channel"
        return self._publish(model, network, f"{_identity(parent)} in int8, with {scales}")

    def _fit(
        self, fitting: Fitting, budget: Budget, title: str, checkpoint: Path | None = None
    ) -> None:
        task = self.progress.add_task(title, total=1, completed=0)

        def report(done: float, loss: float) -> None:
            self.progress.update(task, completed=done, description=f"{title}, loss {loss:.2f}")

        fitting.run(self.material, self.seed, budget, report, checkpoint)

    def _publish(self, model: onnx.ModelProto, network: CentreNetwork, made: str) -> str:
        with replacing(self.out) as partial:
            partial.write_bytes(model.SerializeToString())
        material = self.material
        rows = {
            "Classes": ", ".join(network.classes),
            "Made by": made,
            "Data": f"{len(material.train):,} pictures of `{material.name}`, and renders",
            "Parameters": f"{sum(weight.numel() for weight in network.parameters()):,}",
            "Multiply-adds a pixel": f"{operations_per_pixel(network):,.0f}",
            "File": f"{self.out.stat().st_size / 1000:,.0f} kB, {_identity(self.out)}",
        }
        if material.val:
            stills = self.progress.track(material.val, description="Validating")
            scores = score(only(self.out, DetectorSettings()), stills)
            boxes = ", with their boxes tightened automatically" if material.loose else ""
            rows["Validation"] = f"{len(material.val):,} pictures{boxes}"
            rows["mAP50"], rows["mAP by centre"] = f"{scores.map50:.3f}", f"{scores.map_centre:.3f}"
        table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
        card = f"# {self.out.name}\n\n| | |\n|---|---|\n{table}"
        with replacing(card_path(self.out)) as partial:
            partial.write_text(card, encoding="utf-8")
        return card


def card_path(model: Path) -> Path:
    return model.with_suffix(".card.md")


def _identity(path: Path) -> str:
    return f"`{path.name}` (SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()[:12]})"


def _with_classes(network: CentreNetwork, classes: list[str]) -> CentreNetwork:
    """Keeps all that it knows, but for the classes that it drops."""
    old, new = network.head, nn.Conv2d(network.head.in_channels, FIRST_CLASS + len(classes), 1)
    known = [(row, row) for row in range(FIRST_CLASS)] + [
        (FIRST_CLASS + row, FIRST_CLASS + network.classes.index(name))
        for row, name in enumerate(classes)
        if name in network.classes
    ]
    rows, sources = map(list, zip(*known, strict=True))
    with torch.no_grad():
        for target, source in zip(new.parameters(), old.parameters(), strict=True):
            target[rows] = source[sources]
    network.head, network.classes = new, classes
    return network

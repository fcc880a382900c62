"""Teaches the LSTM motion predictor, on simulated paths through the image."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from skytrack.geometry import Array
from skytrack.training.descent import descend
from skytrack.vision.published.lstm import INPUTS, inputs

HIDDEN = 40
BATCH, FRAMES = 64, 112
RATES_HZ = 6, 10, 10, 15, 25, 30, 30, 30, 60
LONGEST_GAP = 45
NEAR = 0.3  # in sizes


def paths(random: Generator, count: int) -> tuple[Array, Array, Array]:
    """True and measured places, frames×count×2 in the subject's sizes, and each path's interval.

    A subject holds a velocity, or a turn, for a while and then eases into another. The camera
    sways, and in some paths it pans after the subject.
    """

    def between(low: float, high: float, columns: int = 1) -> Array:
        return np.exp(random.uniform(np.log(low), np.log(high), (count, columns)))

    def lagged(values: Array, lag_s: Array) -> Array:
        rate, out = 1 - np.exp(-dt_s / lag_s), values.copy()
        for frame in range(1, FRAMES):
            out[frame] = out[frame - 1] + rate * (values[frame] - out[frame - 1])
        return out

    def normal() -> Array:
        return random.standard_normal((FRAMES, count, 2), np.float32).astype(float)

    dt_s = 1 / random.choice(RATES_HZ, (count, 1))
    frames, speed = np.arange(FRAMES)[:, None, None], between(0.15, 8) * between(0.3, 1, 2)
    changes = random.random((FRAMES, count, 1)) < dt_s / between(0.7, 10)
    leg = np.maximum.accumulate(frames * changes)
    moving = random.random(changes.shape) < 0.8
    wanted = np.take_along_axis(normal() * moving, leg, 0)
    turn = np.take_along_axis(normal()[..., :1] ** 3, leg, 0) * 0.15 * (frames - leg) * dt_s
    wanted = np.cos(turn) * wanted + np.sin(turn) * wanted[..., ::-1] * (-1, 1)
    wanted = wanted + normal()[0] * between(0.1, 2)
    velocity = lagged(lagged(wanted * speed, between(0.15, 1.5)), between(0.05, 0.3))
    velocity -= lagged(velocity, between(0.7, 4)) * (random.random((count, 1)) < 0.3)
    velocity += lagged(normal(), between(0.05, 0.6)) * between(0.02, 3)
    true = np.cumsum(velocity * dt_s, axis=0)
    slips = normal() * np.where(random.random(changes.shape) < 0.02, 4, 1)
    return true, true + lagged(slips, between(0.005, 0.15)) * between(0.005, 0.15), dt_s[:, 0]


def sightings(random: Generator, count: int) -> Array:
    """Frames×count: 1 where the subject is seen. There are single misses and one long gap."""
    frames = np.arange(FRAMES)[:, None]
    start, length = random.integers((5, 3), (FRAMES - 20, LONGEST_GAP), (count, 2)).T
    seen = random.random((FRAMES, count)) > 0.6 * random.random(count) ** 4
    return np.asarray(seen & ((frames < start) | (frames >= start + length)) | (frames == 0), float)


class MotionNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(INPUTS, HIDDEN), nn.Linear(HIDDEN, 2)

    def predict(self, measured: Array, seen: Array, dt_s: Array) -> torch.Tensor:
        """For each frame, the place in the next."""
        frames = np.arange(len(seen))[:, None]
        last = np.maximum.accumulate(frames * seen.astype(int))
        held = np.take_along_axis(measured, last[..., None], 0)
        since_s = np.diff(last, axis=0, prepend=0) * dt_s
        velocity = np.diff(held, axis=0, prepend=held[:1]) / np.maximum(since_s, 1e-6)[..., None]
        given = inputs(seen, velocity, since_s, np.broadcast_to(dt_s, seen.shape))
        hidden, _ = self.lstm(torch.tensor(given, dtype=torch.float32))
        steps = torch.sinh(self.head(hidden)) * torch.tensor(dt_s[:, None])
        gone = steps.cumsum(0)
        before = torch.take_along_dim(gone - steps, torch.tensor(last[..., None]), 0)
        return torch.tensor(held) + gone - before

    def save(self, path: Path) -> None:
        of = {name: value.numpy() for name, value in self.state_dict().items()}
        bias = of["lstm.bias_ih_l0"] + of["lstm.bias_hh_l0"]
        gates = np.column_stack((of["lstm.weight_ih_l0"], of["lstm.weight_hh_l0"], bias))
        with path.open("wb") as file:
            np.savez(file, gates=gates, head=np.column_stack((of["head.weight"], of["head.bias"])))


def train(steps: Iterable[int], count: int, seed: int) -> MotionNetwork:
    torch.manual_seed(seed)
    random, network = np.random.default_rng(seed), MotionNetwork()
    true, measured, dt_s = paths(random, min(8 * count + BATCH, 20_000))

    def loss() -> torch.Tensor:
        drawn = random.integers(len(dt_s), size=BATCH)
        predicted = network.predict(measured[:, drawn], sightings(random, BATCH), dt_s[drawn])
        off = (predicted[:-1] - torch.tensor(true[1:, drawn])).norm(dim=2)
        # The paper's squared error would be ruled by the few turns that nothing can foresee.
        return torch.log1p(off / NEAR).mean()

    descend(network, loss, steps, count, 1e-2)
    return network

"""The motion predictor of "Real-Time Detection Sensor for Unmanned Aerial Vehicle Using an Improved
YOLOv8s Algorithm": an LSTM that reads the boxes so far, and gives the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from skytrack.geometry import Array, Box
from skytrack.kalman import BoxFilter, moved

INPUTS = 5


def inputs(seen: ArrayLike, velocity: ArrayLike, since_s: ArrayLike, dt_s: ArrayLike) -> Array:
    """For a step of `dt_s`, after a box that had `velocity` over the `since_s` before it.

    The paper feeds in pixels. Sizes a second mean the same at any place, range and frame rate.
    """
    times = np.stack((seen, np.arcsinh(np.multiply(since_s, 10)), np.multiply(dt_s, 10)), -1)
    return np.concatenate((np.arcsinh(velocity), np.minimum(times, 4)), -1)


class Lstm(NamedTuple):
    """Each matrix has its bias as a last column. The gates are input, forget, cell and output."""

    gates: Array
    head: Array

    def step(self, given: Array, state: Array) -> tuple[Array, Array]:
        """The velocity to come, in sizes a second, and the new hidden and cell state."""
        hidden, cell = state
        sums = (self.gates @ np.concatenate((given, hidden, (1,)))).reshape(4, -1)
        taken, kept, _, shown = expit(sums)
        cell = kept * cell + taken * np.tanh(sums[2])
        hidden = shown * np.tanh(cell)
        return np.sinh(self.head[:, :-1] @ hidden + self.head[:, -1]), np.array((hidden, cell))

    def start(self, box: Box, agility: float) -> "LstmFilter":
        state = np.zeros((2, len(self.gates) // 4))
        first = np.zeros(2), 0.0
        return LstmFilter(
            *box.centre, box.w, box.h, agility, lstm=self, state=state, last=box, news=first
        )


@dataclass(slots=True, kw_only=True)
class LstmFilter(BoxFilter):
    """The LSTM gives the path. It says nothing of its own error, so that is still Kalman's."""

    lstm: Lstm
    state: Array
    last: Box  # the last measurement, carried along with the background
    news: tuple[Array, float] | None  # its velocity and the time before it, until the LSTM is told
    unseen_s: float = 0.0
    pace: float = 1.0

    def predict(self, dt_s: float, motion: Array) -> None:
        given = inputs(self.news is not None, *(self.news or (np.zeros(2), 0.0)), dt_s)
        velocity, self.state = self.lstm.step(given, self.state)
        self.vx, self.vy = (velocity * self.size * self.pace).tolist()
        BoxFilter.predict(self, dt_s, motion)
        self.last, self.news = moved(self.last, motion), None
        self.unseen_s += dt_s

    def slow(self, factor: float) -> None:
        BoxFilter.slow(self, factor)
        self.pace *= factor

    def update(self, box: Box, noise: float, size_gain: float) -> None:
        BoxFilter.update(self, box, noise, size_gain)
        if self.unseen_s:
            shift = np.subtract(box.centre, self.last.centre) / self.size
            self.news = shift / self.unseen_s, self.unseen_s
        self.x, self.y = box.centre
        self.last, self.unseen_s, self.pace = box, 0.0, 1.0

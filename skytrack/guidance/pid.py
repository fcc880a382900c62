"""A PID controller whose caller supplies the error's rate."""

from skytrack.geometry import clamp


class Pid:
    def __init__(self, gains: tuple[float, float, float], most_trim: float) -> None:
        """`most_trim` bounds the I term, in the output's unit."""
        self._gains, self._most_trim = gains, most_trim
        self._trim = 0.0

    def step(self, error: float, rate: float, step_s: float) -> float:
        p, i, d = self._gains
        self._trim = clamp(self._trim + i * error * step_s, -self._most_trim, self._most_trim)
        return p * error + self._trim + d * rate

"""Relates the autopilot's clock to ours."""

import math

# How fast a measured offset loses its worth. Crystals drift less, but a simulator's clock slips.
DRIFT = 0.02
ONE_WAY_DRIFT = 0.002


class Clock:
    """`offset_s` is our time minus the autopilot's."""

    def __init__(self) -> None:
        self.offset_s = math.inf
        self.round_trip_s: float | None = None
        self._set_at_s = 0.0

    def round_trip(self, sent_s: float, remote_s: float, now_s: float) -> None:
        """Takes a TIMESYNC reply, if it was quicker than the last one taken, allowing for age."""
        took_s = now_s - sent_s
        best_s = math.inf if self.round_trip_s is None else self.round_trip_s
        if 0 <= took_s <= best_s + 2 * DRIFT * (now_s - self._set_at_s):
            self.offset_s = now_s - took_s / 2 - remote_s
            self.round_trip_s, self._set_at_s = took_s, now_s

    def one_way(self, remote_s: float, now_s: float) -> None:
        """A message cannot arrive before it was sent. Without TIMESYNC, that is all we know."""
        slack_s = ONE_WAY_DRIFT * (now_s - self._set_at_s) if self.round_trip_s is None else 0.0
        if now_s - remote_s < self.offset_s + slack_s:
            self.offset_s, self._set_at_s = now_s - remote_s, now_s

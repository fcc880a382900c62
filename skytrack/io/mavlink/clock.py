"""Relates the autopilot's clock to ours."""

import math
from collections import deque

DRIFT = 0.01  # how fast the clocks may part. Crystals drift less, but a simulator's clock slips
AHEAD_S, AGREED_S = 0.1, 0.6


class AutopilotClock:
    """The quickest message bounds the offset from above, and TIMESYNC tells how quick that is."""

    def __init__(self) -> None:
        self._most_s, self._heard_s = math.inf, 0.0
        self._trips_s: deque[float] = deque(maxlen=40)
        self._ahead_s: deque[float] = deque(maxlen=3)
        self.round_trip_s: float | None = None

    @property
    def offset_s(self) -> float:
        """Our time minus the autopilot's."""
        return self._most_s - (self.round_trip_s or 0.0) / 2

    def believes(self, remote_s: float, now_s: float) -> bool:
        """A stamp from the future counts only if several in a row agree on it."""
        ahead_s = remote_s + self._most_s - now_s
        if not AHEAD_S < ahead_s < math.inf:
            self._ahead_s.clear()
            return True
        self._ahead_s.append(ahead_s)
        agreed = max(self._ahead_s) - min(self._ahead_s) < AGREED_S
        return agreed and len(self._ahead_s) == self._ahead_s.maxlen

    def one_way(self, remote_s: float, now_s: float) -> None:
        """A message cannot arrive before it was sent."""
        self._most_s = min(self._most_s + DRIFT * (now_s - self._heard_s), now_s - remote_s)
        self._heard_s = now_s

    def round_trip(self, sent_s: float, remote_s: float, now_s: float) -> None:
        """Nor can a request be answered before it was made."""
        self._trips_s.append(now_s - sent_s)
        self.round_trip_s = min(self._trips_s)
        self.one_way(remote_s, now_s)
        self._most_s = max(self._most_s, sent_s - remote_s + self.round_trip_s / 2)

"""Whether the detector bears the tracker out."""

import math


class DetectorAgreement:
    """The doubt that grows while the detector, which used to see the subject, does not."""

    def __init__(self, now_s: float) -> None:
        self.doubt, self.hit_rate = 0.0, 0.3
        self.hit_s, self._checked_s = -math.inf, now_s

    def check(self, now_s: float, hit: bool, likeness: float) -> None:
        dt_s, self._checked_s = min(now_s - self._checked_s, 0.15), now_s
        if hit:
            self.doubt, self.hit_s = 0.0, now_s
        else:
            surprise = -math.log(1 - 0.95 * self.hit_rate)
            self.doubt = min(self.doubt + 5 * dt_s * surprise, 4 * self.hit_rate)
        # A miss on something that plainly is the subject tells against the detector instead.
        if hit or likeness > 0.6:
            self.hit_rate += (hit - self.hit_rate) * dt_s / 1.5

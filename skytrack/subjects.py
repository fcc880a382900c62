"""The kinds of thing that can be followed, and what is known of each beforehand."""

from dataclasses import dataclass
from typing import Literal

Label = Literal["drone", "airplane", "helicopter", "bird", "person", "bike", "car", "truck", "boat"]

SELF_PICKED = ("drone",)  # any other subject needs the operator


@dataclass(frozen=True, slots=True)
class Kind:
    """Sizes are the span of an aircraft or bird, and the height of anything on the ground."""

    aerial: bool
    size_m: float
    smallest_m: float
    largest_m: float
    length: float = 1.0  # in heights: what a ground subject's footprint adds to its outline
    width: float = 1.0
    outline_sigma: float = 0.06  # how much its box changes with gait, heading and tilt
    agility: float = 1.0  # scales the noise of its motion model

    def vertical_agility(self, speed_mps: float) -> float:
        """As a share of its level agility. On the ground, height changes only as it gets along."""
        return 0.08 if self.aerial else 0.0002 * max(round(speed_mps), 1) ** 2


KINDS: dict[Label, Kind] = {
    "drone": Kind(True, 0.5, 0.15, 1.5),
    # Airplanes and helicopters within reach of a multicopter are models.
    "airplane": Kind(True, 1.4, 0.5, 3.0, outline_sigma=0.15),
    "helicopter": Kind(True, 1.0, 0.3, 2.0),
    "bird": Kind(True, 0.8, 0.2, 2.2, outline_sigma=0.3),
    "person": Kind(False, 1.7, 0.9, 2.1, 0.27, 0.06, 0.12),
    "bike": Kind(False, 1.7, 1.0, 2.1, 0.7, 0.1, 0.12, 0.7),
    "car": Kind(False, 1.5, 1.1, 2.1, 2.4, 1.5, 0.15, 0.5),
    "truck": Kind(False, 3.0, 1.8, 4.2, 2.4, 1.3, 0.15, 0.3),
    "boat": Kind(False, 2.0, 0.8, 6.0, 2.5, 1.2, 0.2, 0.15),
}

"""The kinds of thing that can be followed, and what is known of each beforehand."""

from dataclasses import dataclass
from typing import Literal

Label = Literal["drone", "airplane", "helicopter", "bird", "person", "bike", "car", "truck", "boat"]

SEPARATION_M = 5.0
DRONE_SEPARATION_M = 3.0


@dataclass(frozen=True, slots=True)
class Kind:
    """Sizes are the span of an aircraft or bird, and the height of anything on the ground."""

    aerial: bool
    size_m: float
    smallest_m: float
    largest_m: float
    length: float = 1.0  # of a ground subject, as a multiple of its height
    width: float = 1.0


KINDS: dict[Label, Kind] = {
    "drone": Kind(True, 0.5, 0.15, 1.5),
    # Airplanes and helicopters within reach of a multicopter are models.
    "airplane": Kind(True, 1.4, 0.5, 3.0),
    "helicopter": Kind(True, 1.0, 0.3, 2.0),
    "bird": Kind(True, 0.8, 0.2, 2.2),
    "person": Kind(False, 1.7, 0.9, 2.1, 0.2, 0.3),
    "bike": Kind(False, 1.7, 1.0, 2.1, 1.0, 0.33),
    "car": Kind(False, 1.5, 1.1, 2.1, 2.8, 1.2),
    "truck": Kind(False, 3.0, 1.8, 4.2, 2.4, 0.8),
    "boat": Kind(False, 2.0, 0.8, 6.0, 3.0, 1.1),
}

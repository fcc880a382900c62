"""Two trackers whose faults differ."""

from skytrack.geometry import Box, Image
from skytrack.vision.trackers import Match
from skytrack.vision.trackers.dsst import Correlator
from skytrack.vision.trackers.siamese import NanoTrack

SAME_IOU = 0.55
OFFERED_SCORE = 0.5
PLAIN_SCORE = 0.55
NETWORK_EVERY_S = 0.09
RESTED_GAIN = 0.7  # one size has to do for several frames


class SiameseWithCorrelator:
    """A Siamese tracker boxes whatever stands out, even the subject and a neighbour together.

    A correlation filter keeps to the texture and size that it knows, so it offers the alternative.
    It also costs a tenth as much. While it has the subject in plain view, the network runs only
    ten times a second, and only close by.
    """

    def __init__(self, siamese: NanoTrack) -> None:
        self.siamese, self._correlator = siamese, Correlator()
        self.size_gain = siamese.size_gain

    def start(self, image: Image, box: Box) -> None:
        self.siamese.start(image, box)
        self._correlator.start(image, box)
        self._held, self._skipped, self._rested_s = False, False, 0.0

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        self.siamese.learn(image, box, dt_s)
        self._correlator.learn(image, box, dt_s)
        self._held, self._rested_s = True, self._rested_s + dt_s

    def search(self, image: Image, expected: Box) -> list[Match]:
        (steady,) = self._correlator.search(image, expected)
        plain, self._held = self._held and steady.score > PLAIN_SCORE, False
        if plain and self._rested_s < NETWORK_EVERY_S:
            self._skipped = True
            return [steady]
        self.size_gain = RESTED_GAIN if self._skipped else self.siamese.size_gain
        self._rested_s, self._skipped = 0.0, False
        matches = self.siamese.look(image, expected, narrow=plain)
        offered = all(match.box.iou(steady.box) <= SAME_IOU for match in matches)
        return [*matches, steady] if offered and steady.score > OFFERED_SCORE else matches

"""Two trackers whose faults differ."""

from skytrack.geometry import Box, Image
from skytrack.vision.trackers import Match, Tracker
from skytrack.vision.trackers.dsst import Correlator

AGREE, BLEND, BLEND_SIZE = 0.55, 0.3, 0.0


class Steadied:
    """A Siamese tracker boxes whatever stands out, even the subject and a neighbour together.

    A correlation filter keeps to the texture and size that it knows, so it offers the alternative.
    """

    def __init__(self, siamese: Tracker) -> None:
        self._siamese, self._correlator = siamese, Correlator()
        self.size_gain = siamese.size_gain

    def start(self, image: Image, box: Box) -> None:
        self._siamese.start(image, box)
        self._correlator.start(image, box)

    def learn(self, image: Image, box: Box, dt_s: float) -> None:
        self._siamese.learn(image, box, dt_s)
        self._correlator.learn(image, box, dt_s)

    def search(self, image: Image, expected: Box) -> list[Match]:
        matches = self._siamese.search(image, expected)
        (steady,) = self._correlator.search(image, expected)
        for index, (box, score) in enumerate(matches):
            if box.iou(steady.box) > AGREE:
                share = BLEND * steady.score
                x, y = (
                    a + share * (b - a) for a, b in zip(box.centre, steady.box.centre, strict=True)
                )
                matches[index] = Match(Box.around(x, y, box.w, box.h), score)
                return matches
        return [*matches, steady] if steady.score > MIN else matches


MIN = 0.5

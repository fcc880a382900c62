"""How likely each box is to be the subject. This is the lock's one source of that judgement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import mul

from skytrack.geometry import Box
from skytrack.messages.vision import Frame
from skytrack.vision.embedding import Embedder
from skytrack.vision.lock.agreement import DetectorAgreement
from skytrack.vision.lock.appearance import AppearanceModel
from skytrack.vision.lock.association import Confirmation
from skytrack.vision.lock.evidence import FrameEvidence
from skytrack.vision.lock.features import Features, features_of
from skytrack.vision.lock.occlusion import OcclusionMonitor
from skytrack.vision.lock.state import Sighting

BACKED_S = 0.25  # for how long a detection backs the sightings that follow it


@dataclass(frozen=True, slots=True)
class VerifierWeights:
    """Log odds for each feature."""

    held: Features
    lost: Features


GROUND = VerifierWeights(
    held=Features(
        base=-1.2,
        fresh=5.5,
        settled=4,
        off_colour=-2,
        unsure=-1.5,
        untracked=-0.9,
        astray=-1.1,
        resized=-1.5,
        detected=0.5,
        own=2.5,
        other=-2,
        doubt=-0.8,
    ),
    lost=Features(
        base=-0.5,
        fresh=5,
        settled=6,
        off_colour=-8,
        unsure=-1.5,
        untracked=0,
        astray=-1,
        resized=-1.3,
        detected=1,
        own=3,
        other=-3,
        doubt=-2,
    ),
)
# An aircraft's box holds mostly background, so the detector counts for more and likeness for less.
AERIAL = VerifierWeights(
    held=Features(
        base=-1.6,
        fresh=5,
        settled=3.7,
        off_colour=0,
        unsure=-1,
        untracked=0,
        astray=-0.9,
        resized=-2,
        detected=5,
        own=1.3,
        other=-2.5,
        doubt=-0.9,
    ),
    lost=Features(
        base=-3.2,
        fresh=3,
        settled=3,
        off_colour=0,
        unsure=-1,
        untracked=0,
        astray=-0.6,
        resized=-0.9,
        detected=7,
        own=1,
        other=-3,
        doubt=-2,
    ),
)


class Verifier:
    """For one subject. It keeps all that the features are made of."""

    def __init__(self, embedder: Embedder, frame: Frame, box: Box, aerial: bool) -> None:
        self.occlusion = OcclusionMonitor(aerial)
        self._appearance = AppearanceModel(embedder, frame, box)
        self._agreement = DetectorAgreement(frame.exposed_at_s)
        self._aerial, self._weights = aerial, AERIAL if aerial else GROUND
        self.first = self._appearance.first

    @property
    def detected_s(self) -> float:
        """When the detector last bore a sighting out."""
        return self._agreement.hit_s

    def sightings(
        self, evidence: FrameEvidence, boxes: Sequence[tuple[Box, float | None]]
    ) -> list[Sighting]:
        """For boxes with their trackers' scores. They have no odds until they are ranked."""
        return self._appearance.compare(evidence.frame, boxes, strictly=evidence.lost)

    def ranked(self, evidence: FrameEvidence, found: Iterable[Sighting]) -> list[Sighting]:
        """With their odds, the likeliest first."""
        weights = self._weights.lost if evidence.lost else self._weights.held
        doubt = self._agreement.hit_rate if evidence.lost else self._agreement.doubt

        def odds(seen: Sighting) -> float:
            return float(sum(map(mul, weights, features_of(evidence, seen, self._aerial, doubt))))

        weighed = [replace(each, odds=odds(each)) for each in found]
        return sorted(weighed, key=lambda each: -each.odds)

    def learn(self, evidence: FrameEvidence, seen: Sighting, dt_s: float, same_track: bool) -> bool:
        """Only from a clear view, or it would come to know whatever hides the subject.

        Returns whether the view was clear.
        """
        backed = evidence.frame.exposed_at_s - self.detected_s < BACKED_S
        clear = self.occlusion.lets_learn(seen, dt_s, backed, same_track)
        if clear := clear and self._agreement.doubt <= 1:
            self._appearance.learn(evidence.frame, seen, evidence.found)
        return clear

    def hear_detector(self, frame: Frame, seen: Sighting, confirmation: Confirmation) -> None:
        if confirmation.crowded:
            self.occlusion.crowded_at(frame.exposed_at_s)
        if confirmation.confirms or not confirmation.crowded:
            self._agreement.check(frame.exposed_at_s, confirmation.confirms, seen.likeness)
        self._appearance.learn_others(frame, confirmation.strangers)

    def undetected(self, frame: Frame) -> None:
        """The detector has answered for a frame in which the subject was not sighted."""
        if self._aerial:  # one patch of sky is like another, so there only its word counts
            self._agreement.check(frame.exposed_at_s, False, 0.0)

    def lose(self, seen_s: float) -> None:
        self._appearance.forget_before_loss(seen_s)

    def find_again(self) -> None:
        self._agreement.doubt = 0.0

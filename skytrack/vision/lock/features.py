"""The numbers from which the verifier judges a box. Few of them are the tracker's own word."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from skytrack.geometry import clamp
from skytrack.vision.lock.evidence import FrameEvidence, Neighbour
from skytrack.vision.lock.image_motion import NOISE
from skytrack.vision.lock.state import Sighting
from skytrack.vision.overlap import overlap


@dataclass(frozen=True, slots=True)
class FeatureTuning:
    usual_colour: float = 0.55  # a lesser likeness in colour counts against a box
    most_astray: float = 8.0  # the most that being off its course counts
    most_astray_lost: float = 5.0
    # However alike it looks, a neighbour that has kept its distance is not the subject.
    stranger_surety: float = 6.0
    mingled_surety: float = 1.0


TUNING = FeatureTuning()


class Features(NamedTuple):
    """What speaks for or against one box. The same fields hold each feature's weight."""

    base: float
    fresh: float  # likeness, by all that has been learnt
    settled: float  # likeness without the latest embeddings, which a slipping lock has not spoilt
    off_colour: float
    unsure: float  # how far the tracker's score falls short
    untracked: float
    astray: float
    resized: float
    detected: float
    own: float
    other: float
    doubt: float


def features_of(evidence: FrameEvidence, seen: Sighting, aerial: bool, doubt: float) -> Features:
    box, expected = seen.box, evidence.motion.expected
    fresh, settled, colour = seen.likenesses
    near = [(overlap(box, each.box, aerial), each) for each in evidence.neighbours]
    # Between detections, a neighbour's box is only a prediction, and empty sky may lie there.
    backing = 1.0 if evidence.answered else clamp(seen.likeness / 0.25, 0, 1)
    detected = backing * max((share * each.score for share, each in near), default=0.0)
    # A heavy tail, because cameras jerk and subjects dodge. A vague prediction proves little.
    astray = 2.5 * math.log1p(expected.sigmas(box, NOISE) ** 2 / 4)
    astray += 1.5 * math.log(max(expected.spread_px(NOISE) / expected.size / 0.3, 1))
    resized = abs(math.log(box.w / expected.w)) + abs(math.log(box.h / expected.h))
    return Features(
        base=1.0,
        fresh=fresh,
        settled=settled,
        off_colour=max(TUNING.usual_colour - colour, 0),
        unsure=0.0 if seen.score is None else 1 - seen.score,
        untracked=seen.score is None,
        astray=min(astray, TUNING.most_astray_lost if evidence.lost else TUNING.most_astray),
        resized=max(resized - 0.3, 0),
        detected=detected,
        own=backing * max((share for share, each in near if each.own), default=0.0),
        other=max((share * _surety(each) for share, each in near if each.other), default=0),
        doubt=doubt * (1 - detected),
    )


def _surety(stranger: Neighbour) -> float:
    return TUNING.mingled_surety if stranger.mingled else TUNING.stranger_surety

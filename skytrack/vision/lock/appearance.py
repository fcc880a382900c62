"""What the subject, its neighbours and its background look like. It dies with the selection."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skytrack.geometry import Box
from skytrack.messages.vision import Frame
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.embedding import Embedder
from skytrack.vision.lock.identity import IdentityClassifier
from skytrack.vision.lock.state import Sighting

GOLDEN_ANGLE_RAD = 2.4


@dataclass(frozen=True, slots=True)
class AppearanceTuning:
    learn_every_s: float = 0.09
    background_every_s: float = 0.29
    tainted_s: float = 0.3  # the last views before a loss are partly of whatever hid it
    grace: float = 0.2  # known from one view only, it is unlike even itself a moment later
    grace_s: float = 0.8  # for how long that is made up for
    acquainted_s: float = 2.5  # until then, too few sides were seen to rule a colour out


TUNING = AppearanceTuning()


class AppearanceModel:
    def __init__(self, embedder: Embedder, frame: Frame, box: Box) -> None:
        self._embedder, self._learnt_s, self._turn = embedder, frame.exposed_at_s, 0
        self._born_s = self._surveyed_s = frame.exposed_at_s
        first, *around = embedder.describe(
            frame.image, [box, *(self._beside(box) for _ in range(8))]
        )
        self._identity = IdentityClassifier(first)
        for embedding in around:
            self._identity.learn_other(embedding, frame.exposed_at_s - 2 * TUNING.tainted_s)
        self.first = Sighting(box, 1.0, first, (1.0, 1.0, 1.0), 9.0)

    def compare(
        self, frame: Frame, found: Sequence[tuple[Box, float | None]], strictly: bool
    ) -> list[Sighting]:
        """For boxes with their trackers' scores, how much each looks like the subject.

        Compared `strictly`, the same shirt does not make up for other trousers.
        """
        image, now_s = frame.image, frame.exposed_at_s
        found = [pair for pair in found if share_inside(pair[0], frame_box(image)) > 0.4]
        if not found:
            return []
        embeddings = self._embedder.describe(image, [box for box, _ in found])
        likenesses = self._identity.scores(embeddings)
        if not strictly:
            likenesses[:, :2] += TUNING.grace * max(1 - (now_s - self._born_s) / TUNING.grace_s, 0)
        elif self._learnt_s - self._born_s > TUNING.acquainted_s:
            worst = self._identity.worst_stripes(embeddings)
            likenesses[:, 2] = np.minimum(likenesses[:, 2], 2.5 * worst - 0.25)
        rows = zip(found, embeddings, likenesses.tolist(), strict=True)
        return [
            Sighting(box, score, embedding, tuple(scores))
            for (box, score), embedding, scores in rows
        ]

    def learn(self, frame: Frame, seen: Sighting, rivals: Sequence[Sighting]) -> None:
        now_s = frame.exposed_at_s
        if now_s - self._learnt_s < TUNING.learn_every_s:
            return
        self._learnt_s = now_s
        self._identity.learn_own(seen.embedding, now_s)
        if now_s - self._surveyed_s >= TUNING.background_every_s:
            self._surveyed_s = now_s
            self.learn_others(frame, [self._beside(seen.box)])
        for rival in rivals:
            # One that fits as well may be the subject, if the lock has just slipped.
            if rival.box.iou(seen.box) < 0.1 and rival.likeness < seen.likeness - 0.1:
                self._identity.learn_other(rival.embedding, now_s)

    def learn_others(self, frame: Frame, boxes: Sequence[Box]) -> None:
        if boxes:
            for embedding in self._embedder.describe(frame.image, boxes):
                self._identity.learn_other(embedding, frame.exposed_at_s)

    def forget_before_loss(self, seen_s: float) -> None:
        self._identity.forget_since(seen_s - TUNING.tainted_s)

    def _beside(self, box: Box) -> Box:
        """A piece of the background next to the subject, in another direction each time."""
        self._turn += 1
        angle_rad = GOLDEN_ANGLE_RAD * self._turn
        across, down = math.cos(angle_rad), math.sin(angle_rad)
        reach = 1.1 / max(abs(across), abs(down))
        return box._replace(x=box.x + reach * box.w * across, y=box.y + reach * box.h * down)

"""What the subject, its neighbours and its background look like. It dies with the selection."""

import math
from collections.abc import Sequence

import numpy as np

from skytrack.geometry import Box
from skytrack.messages.vision import Frame
from skytrack.vision.crops import frame_box, share_inside
from skytrack.vision.evidence import Sighting
from skytrack.vision.identity import Identity
from skytrack.vision.looks import Looks

LEARN_EVERY_S = 0.09
BACKGROUND_EVERY_S = 0.29
# The last looks before a loss are partly of whatever hid the subject.
TAINTED_S = 0.3
# Known from one look only, the subject is unlike even itself a moment later.
GRACE, GRACE_S = 0.2, 0.8
ACQUAINTED_S = 2.5  # until then, it has shown too few of its sides to rule a colour out
GOLDEN_ANGLE_RAD = 2.4


class Memory:
    def __init__(self, looks: Looks, frame: Frame, box: Box) -> None:
        self._looks, self._learnt_s, self._turn = looks, frame.exposed_at_s, 0
        self._born_s = self._surveyed_s = frame.exposed_at_s
        first, *around = looks.describe(frame.image, [box, *(self._beside(box) for _ in range(8))])
        self._identity = Identity(first)
        for look in around:
            self._identity.learn_other(look, frame.exposed_at_s - 2 * TAINTED_S)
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
        looks = self._looks.describe(image, [box for box, _ in found])
        likenesses = self._identity.scores(looks)
        if not strictly:
            likenesses[:, :2] += GRACE * max(1 - (now_s - self._born_s) / GRACE_S, 0)
        elif self._learnt_s - self._born_s > ACQUAINTED_S:
            worst = self._identity.worst_stripes(looks)
            likenesses[:, 2] = np.minimum(likenesses[:, 2], 2.5 * worst - 0.25)
        rows = zip(found, looks, likenesses.tolist(), strict=True)
        return [Sighting(box, score, look, tuple(scores)) for (box, score), look, scores in rows]

    def learn(self, frame: Frame, seen: Sighting, rivals: Sequence[Sighting]) -> None:
        now_s = frame.exposed_at_s
        if now_s - self._learnt_s < LEARN_EVERY_S:
            return
        self._learnt_s = now_s
        self._identity.learn_own(seen.look, now_s)
        if now_s - self._surveyed_s >= BACKGROUND_EVERY_S:
            self._surveyed_s = now_s
            self.learn_others(frame, [self._beside(seen.box)])
        for rival in rivals:
            # One that fits as well may be the subject, if the lock has just slipped.
            if rival.box.iou(seen.box) < 0.1 and rival.likeness < seen.likeness - 0.1:
                self._identity.learn_other(rival.look, now_s)

    def learn_others(self, frame: Frame, boxes: Sequence[Box]) -> None:
        if boxes:
            for look in self._looks.describe(frame.image, boxes):
                self._identity.learn_other(look, frame.exposed_at_s)

    def forget_before_loss(self, seen_s: float) -> None:
        self._identity.forget_since(seen_s - TAINTED_S)

    def _beside(self, box: Box) -> Box:
        """A piece of the background next to the subject, in another direction each time."""
        self._turn += 1
        angle_rad = GOLDEN_ANGLE_RAD * self._turn
        across, down = math.cos(angle_rad), math.sin(angle_rad)
        reach = 1.1 / max(abs(across), abs(down))
        return box._replace(x=box.x + reach * box.w * across, y=box.y + reach * box.h * down)

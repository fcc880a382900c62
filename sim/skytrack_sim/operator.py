"""The operator at the console, who selects with a finger and gives the scenario's orders."""

import math
from collections import deque

from skytrack.geometry import Box, Pose
from skytrack.messages.flight import Adjust, Order
from skytrack.messages.vision import REFUSED, Selection
from skytrack.subjects import SELF_PICKED
from skytrack_sim.judge import Judge
from skytrack_sim.render import true_box
from skytrack_sim.world import World

# How far outside the subject a finger leaves each edge of a box, as a share of the picture's width.
# On a phone, that is from 1 px inside it to 20 px outside.
FINGER = -1 / 390, 20 / 390
LOOK_S = 0.7  # to see on the console what became of a box


class Operator:
    def __init__(self, world: World, judge: Judge) -> None:
        self._world, self._judge, self._random = world, judge, world.random("operator")
        self._changes = deque(sorted(world.scenario.changes, key=lambda each: each.at_s))
        self._draws = world.scenario.selected and world.settings.subject.label not in SELF_PICKED
        self._box: Box | None = None  # the scenario's own, to be drawn in the next frame
        self._drawn_s = math.inf  # of the box whose fate it waits to see
        self._by_finger = False
        self._means_go = self._draws
        self._refusals = 0

    def selection(self, exposed_s: float, pose: Pose) -> Selection | None:
        """A box in this frame, if it draws one."""
        world, (box, self._box) = self._world, (self._box, None)
        by_finger = not box and self._draws and self._drawn_s == math.inf
        if by_finger and (true := true_box(pose, world.body(world.subject, exposed_s))):
            # It takes more care after each refusal.
            left, top, right, bottom = (
                self._random.uniform(*FINGER) * pose.lens.width / 2**self._refusals
                for _ in range(4)
            )
            box = Box(true.x - left, true.y - top, true.w + left + right, true.h + top + bottom)
        if not box:
            return None
        self._drawn_s, self._by_finger, self._draws = exposed_s, by_finger, False
        return Selection(box=box)

    def read(self, text: str) -> None:
        """A message on the console."""
        if text.startswith(REFUSED) and self._drawn_s < math.inf:
            self._drawn_s, self._draws = math.inf, self._by_finger
            self._refusals = min(self._refusals + 1, 3)

    def orders(self, now_s: float) -> list[Order | Adjust]:
        given: list[Order | Adjust] = []
        while self._changes and self._changes[0].at_s <= now_s - self._world.start_s:
            change = self._changes.popleft()
            self._box = Box(*change.box) if change.box else self._box
            self._draws |= change.select
            if change.order or change.box or change.select:
                self._means_go = change.order == "go"
            if change.order:
                given.append(Order(change.order))
            adjust = Adjust(None, change.station, change.distance_m, change.height_m)
            given += [adjust] if adjust != Adjust() else []
        if now_s - self._drawn_s > LOOK_S:
            drawn_s, self._drawn_s, self._refusals = self._drawn_s, math.inf, 0
            if self._means_go and now_s > self._world.start_s:
                given.append(Order("go"))
            elif now_s > self._world.start_s:
                self._judge.note(drawn_s + self._world.delay_s, "select")
        for order in given:
            if isinstance(order, Order) and order.action != "shut_down":
                self._judge.note(now_s, order.action)
        return given

"""The safety pilot, who waits in a hover until skytrack says that it is ready, then switches."""

import math
from collections import deque

from skytrack_sim.judge import Judge
from skytrack_sim.scenario import FaultKind
from skytrack_sim.world import World

STEADY_S = 1.0
OFF_AND_ON_S = 1.5


class Pilot:
    """Also announces each of the scenario's faults as it begins."""

    def __init__(self, world: World, judge: Judge) -> None:
        self.patience_s = 5.0  # after this long in the hover, the pilot switches whatever it says
        self.hovering_since_s = self._ready_s = math.inf
        self._world, self._judge = world, judge
        script: list[tuple[float, FaultKind]] = []
        for fault in world.scenario.faults:
            if fault.kind == "engage":
                script += (fault.at_s, "switch"), (fault.at_s + OFF_AND_ON_S, "engage")
            else:
                script.append((fault.at_s, fault.kind))
        self._script = deque(sorted([(0.0, "engage"), *script], key=lambda line: line[0]))

    def step(self, now_s: float, hovering: bool) -> list[FaultKind]:
        world = self._world
        if world.start_s == math.inf and hovering:
            self.hovering_since_s = min(self.hovering_since_s, now_s)
            self._ready_s = min(self._ready_s, now_s) if self._judge.heard_ready else math.inf
            if now_s > min(self._ready_s + STEADY_S, self.hovering_since_s + self.patience_s):
                world.start_s = now_s
        actions: list[FaultKind] = []
        while self._script and self._script[0][0] <= now_s - world.start_s:
            actions.append(self._script.popleft()[1])
            self._judge.note(now_s, actions[-1])
        return actions

    def stick(self, now_s: float) -> float:
        """A takeover pulls back, away from the subject."""
        return -0.5 if self._world.has_fault("stick", now_s) else 0.0

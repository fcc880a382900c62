"""Hands each step to the planner that its task calls for, and gives way over that one's head."""

from collections.abc import Callable
from dataclasses import replace

from skytrack.guidance.following import StationPlanner
from skytrack.guidance.giving_way import GivingWay, is_approached
from skytrack.guidance.holding import HoldPlanner
from skytrack.guidance.image_pid import ImagePidPlanner
from skytrack.guidance.oncoming import Oncoming
from skytrack.guidance.placing import highest_down_m
from skytrack.guidance.planner import ControlStep, Planner, Proposal
from skytrack.guidance.steering import Steering
from skytrack.messages.flight import FRESH_S, State
from skytrack.settings import Settings

# By `follow.law`. Any other law steers to a station.
FOLLOWING: dict[str, Callable[[Settings, Steering, ControlStep], Planner]] = {
    "image_pid": ImagePidPlanner
}


class TaskPlanner:
    """Lives for one engagement."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._steering, self._giving_way = Steering(settings), GivingWay(settings.limits.speed_mps)
        self._following: Planner | None = None
        self._holding: Planner | None = None
        self._oncoming, self._held = Oncoming(), False

    def plan(self, step: ControlStep) -> Proposal:
        aircraft, held = step.aircraft, step.task.state is State.HOLDING
        if held and not self._held:
            self._holding = None  # it stays where it now is, not where a search had sent it
        self._held, proposal = held, self._planner_for(step).plan(step)
        threats = self._oncoming.step(step.now_s, aircraft.position_ned_m, step.threats)
        if held:
            alarm = ("approached",) if is_approached(aircraft, threats) else ()
            return replace(proposal, causes=proposal.causes + alarm)
        giving_way, top_down_m = self._giving_way, highest_down_m(aircraft, self._settings.limits)
        move = giving_way.step(
            step.now_s, proposal.desired, aircraft, threats, step.world.trail, top_down_m
        )
        subject, unseen = step.world.subject, step.now_s - step.world.sighted_s > FRESH_S
        if not move and unseen and subject and subject.kind.aerial:
            move = giving_way.over_unseen(step.now_s, proposal.desired, aircraft, top_down_m)
        causes = (*proposal.causes, giving_way.doing) if giving_way.doing else proposal.causes
        if not move:
            desired = giving_way.kept_up(step.now_s, proposal.desired)
            return replace(proposal, desired=desired, causes=causes)
        self._holding = None  # it does not go back to where it gave way from
        return Proposal(move, causes, proposal.station_ned_m)

    def _planner_for(self, step: ControlStep) -> Planner:
        task, made_of = step.task, (self._settings, self._steering, step)
        stays = task.state in (State.HOLDING, State.SEARCHING) or task.follow.level == "watch"
        if stays or not step.motion:
            self._following, self._holding = None, self._holding or HoldPlanner(*made_of)
            return self._holding
        kind = FOLLOWING.get(task.follow.law, StationPlanner)
        self._following, self._holding = self._following or kind(*made_of), None
        return self._following

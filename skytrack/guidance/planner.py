"""What the aircraft would like to do in each state. The gate has the last word."""

from dataclasses import dataclass

from skytrack.geometry import Vec3
from skytrack.guidance.following import Following
from skytrack.guidance.giving_way import GivingWay, is_approached
from skytrack.guidance.holding import Holding
from skytrack.guidance.placing import highest_down_m
from skytrack.guidance.steering import Moment, Steering
from skytrack.messages.flight import FRESH_S, STALE_S, Setpoint, State
from skytrack.safety import clearances
from skytrack.settings import Settings
from skytrack.settings.flight import FollowSettings
from skytrack.world.subject import Motion
from skytrack.world.surroundings import World


@dataclass(frozen=True, slots=True)
class Task:
    """What supervisor and operator ask for."""

    state: State
    follow: FollowSettings
    awaits_go: bool
    searched_s: float


@dataclass(frozen=True, slots=True)
class Plan:
    desired: Setpoint
    causes: tuple[str, ...]  # of its being off the station, or of leaving its place
    station_ned_m: Vec3 | None = None
    anchor_ned_m: Vec3 | None = None


class Planner:
    """Lives for one engagement."""

    def __init__(self, settings: Settings, world: World) -> None:
        self._settings, self._world = settings, world
        self._steering, self._giving_way = Steering(settings), GivingWay(settings.limits.speed_mps)
        self._following: Following | None = None
        self._holding: Holding | None = None
        self._held = False

    def plan(self, moment: Moment, task: Task, motion: Motion | None) -> Plan:
        world, aircraft, held = self._world, moment.aircraft, task.state is State.HOLDING
        if held and not self._held:
            self._holding = None  # it stays where it now is, not where a search had sent it
        self._held, plan = held, self._carry_on(moment, task, motion)
        threats = list(clearances.threats(moment.now_s, world, aircraft, motion))
        if held:
            alarm = ("approached",) if is_approached(aircraft, threats) else ()
            return Plan(plan.desired, plan.causes + alarm, None, plan.anchor_ned_m)
        giving_way, top_down_m = self._giving_way, highest_down_m(aircraft, self._settings.limits)
        move = giving_way.step(
            moment.now_s, plan.desired, aircraft, threats, world.trail, top_down_m
        )
        causes = (*plan.causes, giving_way.doing) if giving_way.doing else plan.causes
        if not move:
            desired = giving_way.kept_up(moment.now_s, plan.desired)
            return Plan(desired, causes, plan.station_ned_m, plan.anchor_ned_m)
        self._holding = None  # it does not go back to where it gave way from
        return Plan(move, causes, plan.station_ned_m)

    def _carry_on(self, moment: Moment, task: Task, motion: Motion | None) -> Plan:
        subject, aircraft = self._world.subject, moment.aircraft
        stays = task.state in (State.HOLDING, State.SEARCHING) or task.follow.level == "watch"
        if stays or not (subject and motion):
            holding = self._holding or Holding(self._settings, self._steering, aircraft)
            self._following, self._holding = None, holding
            desired = self._stay(holding, moment, task, motion)
            return Plan(desired, holding.causes, anchor_ned_m=holding.anchor_ned_m(aircraft))
        following = self._following or Following(self._settings, self._steering, aircraft, motion)
        self._following, self._holding = following, None
        desired = following.step(
            moment, self._world.ground, subject, subject.trusted(motion), task.follow
        )
        return Plan(desired, following.causes, following.station_ned_m)

    def _stay(
        self, holding: Holding, moment: Moment, task: Task, motion: Motion | None
    ) -> Setpoint:
        world = self._world
        if task.state is State.HOLDING:
            faces = moment.now_s - world.sighted_s <= FRESH_S and not task.awaits_go
            return holding.hold(moment, motion if faces else None)
        if task.state is not State.SEARCHING:
            return holding.hover(moment, motion)
        if world.prospect and moment.now_s - world.prospect[0] < STALE_S:
            may_rise = task.follow.level == "follow"
            if checking := holding.check(moment, world.prospect[1], may_rise):
                return checking
        return holding.search(moment, motion, task.searched_s)

"""Decides who is in control, by the event table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from skytrack.messages.flight import (
    FRESH_S,
    STALE_S,
    Event,
    Level,
    ModeReport,
    Notice,
    Order,
    Preflight,
    State,
    Telemetry,
)
from skytrack.safety.rules import ENGAGED, RULES, Release
from skytrack.settings.flight import LostSettings
from skytrack.subjects import SELF_PICKED, Label
from skytrack.world.model import WorldModel

STALL_S = 0.4  # a longer gap in the stream may have started the autopilot's failsafe
# PX4 may enter Offboard by itself as soon as a stream starts, so that is never consent.
PRIMING_S = 1.0
RELEASE_S = 1.0


@dataclass(frozen=True, slots=True)
class Outlook:
    aircraft: Telemetry | None  # None if stale
    level: Level
    pictured_s: float = -math.inf
    sighted_s: float = -math.inf
    has_subject: bool = False
    may_seek: bool = False  # a first subject may be picked up without the operator

    @classmethod
    def of(cls, world: WorldModel, aircraft: Telemetry | None, level: Level, label: Label) -> Self:
        settling = world.subject_id == 1 and world.subject and world.sighted_s == -math.inf
        first = world.subject_id == 0 or bool(settling)
        has_subject, may_seek = bool(world.subject) and not first, first and label in SELF_PICKED
        return cls(aircraft, level, world.pictured_s, world.sighted_s, has_subject, may_seek)


class Supervisor:
    def __init__(self, lost: LostSettings) -> None:
        self.state, self.cause = State.STANDBY, "starting"
        self.stream: Literal["own", "zero", "none"] = "none"
        self.hand_over = False
        self.lost_at_s = -math.inf  # when it last followed, or was told to go
        self._lost = lost
        self._mode: ModeReport | None = None
        self._blocked_by = "not run yet"
        self._latched: set[str] = set()
        self._notices: list[Notice] = []
        self._stepped_s = self._streaming_since_s = math.inf
        self._release, self._released_s = Release.SILENCE, -math.inf

    @property
    def awaits_go(self) -> bool:
        return bool(self._latched & {"stopped", "unconfirmed", "gave_up"})

    def await_go(self) -> None:
        """Holds position after a change that the operator must confirm."""
        if self.state in ENGAGED:
            self._latched.add("unconfirmed")

    def obey(self, now_s: float, events: Iterable[Event]) -> None:
        """Takes the orders and findings among `events`."""
        for event in events:
            match event:
                case Order("stop"):
                    self._latched.add("stopped")
                case Order("go"):
                    self._latched &= {"shutting_down"}
                    self.lost_at_s = now_s
                case Order("shut_down"):
                    self._latched.add("shutting_down")
                case Preflight(findings):
                    blocking = (each.name for each in findings if each.verdict == "blocks")
                    self._blocked_by = next(blocking, "")

    def step(self, now_s: float, events: Iterable[Event], outlook: Outlook) -> list[Notice]:
        """Mode reports count one by one, so that a brief takeover is not missed."""
        if now_s - self._stepped_s > STALL_S:
            self._apply(now_s, {"stalled"}, outlook)
            self._mode, self._streaming_since_s = None, math.inf
        self._stepped_s = now_s
        for report in events:
            if isinstance(report, ModeReport):
                self._hear(now_s, report, outlook)
        if not outlook.aircraft:
            self._mode = None
        self._apply(now_s, self._active(now_s, outlook), outlook)
        self._choose_stream(now_s, outlook)
        notices, self._notices = self._notices, []
        return notices

    def _hear(self, now_s: float, report: ModeReport, outlook: Outlook) -> None:
        switched_on = report.wanted and self._mode is not None and not self._mode.wanted
        self._mode = report
        if report.overridden:
            self._apply(now_s, {"overridden"}, outlook)
        elif not report.obeys:
            self._apply(now_s, {"failsafe" if report.wanted else "taken_over"}, outlook)
        if not switched_on:
            return
        primed = report.obeys and now_s - self._streaming_since_s >= PRIMING_S
        if refusal := self._hindrance(outlook) or ("" if primed else "switch off and on again"):
            self._notices.append(Notice(f"not engaged: {refusal}", urgent=True))
            return
        self._apply(now_s, {"consent"}, outlook)
        self._latched -= {"unconfirmed", "gave_up"}
        self.lost_at_s = now_s

    def _hindrance(self, outlook: Outlook) -> str:
        """Why the pilot's switch would not engage."""
        aircraft = outlook.aircraft
        if not aircraft:
            return "no telemetry"
        reasons = {
            "shutting down": "shutting_down" in self._latched,
            "level is shadow": outlook.level == "shadow",
            f"preflight: {self._blocked_by}": bool(self._blocked_by),
            "no valid position": not aircraft.position_valid,
            "no RC": not aircraft.rc_live,
            "not flying": not aircraft.flying,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def _standby_cause(self, now_s: float, outlook: Outlook) -> str:
        if hindrance := self._hindrance(outlook):
            return hindrance
        if self._mode and self._mode.wanted:
            return "switch off and on again"
        return "starting" if now_s - self._streaming_since_s < PRIMING_S else ""

    def _active(self, now_s: float, outlook: Outlook) -> set[str]:
        aircraft, unseen_s = outlook.aircraft, now_s - outlook.sighted_s
        if unseen_s <= FRESH_S:
            self.lost_at_s = now_s
        looking = self.state in ENGAGED and (outlook.has_subject or outlook.may_seek)
        if looking and now_s - self.lost_at_s > self._lost.search_s:
            self._latched.add("gave_up")
        events = {
            "link_lost": not aircraft,
            "rc_lost": aircraft and not aircraft.rc_live,
            "position_lost": aircraft and not aircraft.position_valid,
            "landed": aircraft and not aircraft.flying,
            "shadow": outlook.level == "shadow",
            "hindered": self.state is State.STANDBY and self._standby_cause(now_s, outlook),
            "ready": True,
            "sighted": unseen_s <= FRESH_S,
            "just_lost": unseen_s <= self._lost.coast_s,
            "blind": now_s - outlook.pictured_s > STALE_S,
            "no_subject": not (outlook.has_subject or outlook.may_seek),
            "lost_hand_over": self._lost.action == "hand_over",
            "lost": outlook.has_subject,
            "seeking": True,
        }
        return {name for name, active in events.items() if active} | self._latched

    def _apply(self, now_s: float, active: set[str], outlook: Outlook) -> None:
        rule = next(
            (r for name, r in RULES.items() if name in active and self.state in r.sources), None
        )
        if not rule:
            return
        cause = rule.cause
        if "{" in cause:
            mode = self._mode.name if self._mode else ""
            cause = cause.format(mode=mode, hindrance=self._standby_cause(now_s, outlook))
        if (rule.target, cause) == (self.state, self.cause):
            return
        released = self.state in ENGAGED and rule.target not in ENGAGED
        if released:
            self._release, self._released_s = rule.release, now_s
        self.state, self.cause = rule.target, cause
        urgent = released or rule.target in (State.SEARCHING, State.HOLDING)
        self._notices.append(Notice(f"{self.state}: {cause}", urgent and "consent" not in active))

    def _choose_stream(self, now_s: float, outlook: Outlook) -> None:
        mode = self._mode
        if not (mode and (mode.obeys or mode.overridden)) or now_s - self._released_s > RELEASE_S:
            self._release = Release.SILENCE
        self.hand_over = self._release is Release.HAND_OVER
        # Without a stream PX4 refuses the pilot's switch, which is right while preflight fails.
        offered = outlook.level != "shadow" and not self._blocked_by
        if self.state in ENGAGED:
            self.stream = "own"
        elif self._release is not Release.SILENCE or (mode and not mode.wanted and offered):
            self.stream = "zero"
        else:
            self.stream = "none"
        streaming = self.stream != "none"
        self._streaming_since_s = min(self._streaming_since_s, now_s) if streaming else math.inf

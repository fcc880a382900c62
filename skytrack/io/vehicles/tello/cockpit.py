"""Who flies the Tello. It has no transmitter, so the console's operator is its pilot."""

import math
from collections import deque
from enum import StrEnum

from skytrack.messages.flight import ModeReport, Notice
from skytrack.messages.piloting import Piloting, Sticks

STICKS_S = 0.3  # sticks that are not sent again spring back
STOP_AFTER_S = 1.2  # a page is heard from at least every half second
LAND_AFTER_S = 6.0
TAKE_OFF_S = 8.0  # the longest wait for its reply
SETTLE_S = 2.0


class CockpitMode(StrEnum):
    MANUAL = "Manual"
    TAKE_OFF = "Take-off"
    FOLLOW = "Follow"
    LAND = "Land"


class Cockpit:
    """`submit` may be called from any thread."""

    def __init__(self) -> None:
        self.mode = CockpitMode.MANUAL
        self.sticks = Sticks()
        self.piloted = False
        self.reports: list[ModeReport] = []
        self.notices: list[Notice] = []
        self.cancels_landing = False  # until the link has told the Tello
        self._failsafe = False  # began this landing, or would have
        self._stopped = False  # the sticks count for nothing until they have been let go
        self._asked: deque[Piloting] = deque()
        self._heard_s = self._sticks_s = self._chosen_s = -math.inf

    def submit(self, command: Piloting) -> None:
        self._asked.append(command)

    def step(self, now_s: float, flying: bool | None) -> None:
        """`flying` is None while the Tello is not heard."""
        while self._asked:
            command = self._asked.popleft()
            if command == "stop":  # anyone may press it, so it is no sign of the pilot
                self._stop()
                continue
            self._heard_s = now_s
            self._obey(now_s, command, flying)
        silent_s, was_piloted = now_s - self._heard_s, self.piloted
        self.piloted = silent_s < STOP_AFTER_S
        if was_piloted and not self.piloted and flying:
            self._tell(f"no pilot: stopped, and landing in {LAND_AFTER_S - STOP_AFTER_S:.0f} s")
        if now_s - self._sticks_s > STICKS_S:
            self.sticks = Sticks()
        # It may still be rising from a take-off when Land is pressed.
        if flying is False and now_s - self._chosen_s > SETTLE_S:
            self.leave(CockpitMode.LAND)
        if now_s - self._chosen_s > TAKE_OFF_S:
            self.leave(CockpitMode.TAKE_OFF)
        if flying and silent_s > LAND_AFTER_S:
            self._choose(now_s, CockpitMode.LAND)
            self._failsafe = True
        self._failsafe &= self.mode is CockpitMode.LAND

    def leave(self, mode: CockpitMode) -> None:
        """Gives the sticks back, if that mode is on."""
        if self.mode is mode:
            self.mode = CockpitMode.MANUAL
            self.report()

    def report(self) -> None:
        following = self.mode is CockpitMode.FOLLOW
        self.reports.append(ModeReport(self.mode.value, obeys=following, wanted=following))

    def _obey(self, now_s: float, command: Piloting, flying: bool | None) -> None:
        match command:
            case Sticks():
                self._stopped &= any(command)
                self.sticks, self._sticks_s = Sticks() if self._stopped else command, now_s
                if any(self.sticks):
                    self.cancels_landing |= self.mode is CockpitMode.LAND
                    self._choose(now_s, CockpitMode.MANUAL)
            case "take_off" if flying is False and self.mode is CockpitMode.MANUAL:
                self._choose(now_s, CockpitMode.TAKE_OFF)
            case "take_off":
                self._tell("take-off refused: it is not heard, or not at rest on the ground")
            case "land":
                self._choose(now_s, CockpitMode.LAND)
            case "engage" if self.mode in (CockpitMode.MANUAL, CockpitMode.FOLLOW):
                self._choose(now_s, CockpitMode.FOLLOW)
            case "engage":
                self._tell("not engaged: it is taking off or landing")
            case "take_over":
                self.leave(CockpitMode.FOLLOW)

    def _stop(self) -> None:
        """The operator's Stop ends a held stick, and a landing that is not a failsafe's."""
        self.sticks, self._stopped = Sticks(), any(self.sticks) or self._stopped
        if self.mode is CockpitMode.LAND and not self._failsafe:
            self.cancels_landing = True
            self.leave(CockpitMode.LAND)

    def _choose(self, now_s: float, mode: CockpitMode) -> None:
        if mode is not self.mode:
            self.mode, self._chosen_s = mode, now_s
            self.report()

    def _tell(self, text: str) -> None:
        self.notices.append(Notice(text, urgent=True))

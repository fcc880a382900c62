"""What the console shows. The control loop only leaves values here; viewers pay for the rest."""

import itertools
import math
from collections import deque
from typing import Any

from pydantic_core import to_json

from skytrack.geometry import to_euler
from skytrack.io.vehicles.kinds import traits_of
from skytrack.messages.flight import (
    Decision,
    Finding,
    Inputs,
    ModeReport,
    Notice,
    Order,
    Preflight,
    State,
    Telemetry,
)
from skytrack.messages.vision import Scene
from skytrack.settings import Settings


class ConsoleState:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._newest = -math.inf, Inputs(), Decision(State.STANDBY, "starting")
        self._findings: tuple[Finding, ...] = ()
        self._mode = ""
        self._locked = False
        self._subject_id = self._stops = 0
        self._notices: deque[tuple[int, float, Notice]] = deque(maxlen=8)
        self._numbers = itertools.count(1)

    @property
    def hold(self) -> str:
        """Changes with each selection and each stop, so that a late `go` releases neither."""
        return f"{self._subject_id}.{self._stops}"

    def count_stop(self) -> None:
        self._stops += 1

    def step(self, now_s: float, inputs: Inputs, decision: Decision) -> None:
        self._newest = now_s, inputs, decision
        if inputs.scene:
            self._subject_id, self._locked = inputs.scene.subject_id, bool(inputs.scene.lock)
        for event in inputs.events:
            match event:
                case Preflight():
                    self._findings = event.findings
                case ModeReport():
                    self._mode = event.name
                case Order("stop"):
                    self.count_stop()
        for notice in decision.notices:
            self.tell(now_s, notice)

    def tell(self, now_s: float, notice: Notice) -> None:
        self._notices.append((next(self._numbers), now_s, notice))

    def state(self, now_s: float) -> dict[str, Any]:
        stepped_s, inputs, decision = self._newest
        return {
            "age_s": now_s - stepped_s,
            "hold": self.hold,
            "locked": self._locked,
            "piloting": not traits_of(self._settings).has_transmitter,
            "fence_m": self._settings.limits.fence_m
            if traits_of(self._settings).has_position
            else None,
            "mode": self._mode,
            "decision": decision,
            "aircraft": inputs.telemetry and _aircraft(now_s, inputs.telemetry),
            "findings": self._findings,
            "notices": [
                {"id": number, "age_s": now_s - at_s, "text": notice.text, "urgent": notice.urgent}
                for number, at_s, notice in list(self._notices)
            ],
        }


def _aircraft(now_s: float, telemetry: Telemetry) -> dict[str, Any]:
    return {
        "age_s": now_s - telemetry.time_s,
        "position_ned_m": telemetry.position_ned_m,
        "home_ned_m": telemetry.home_ned_m,
        "height_m": telemetry.home_ned_m[2] - telemetry.position_ned_m[2],
        "yaw_rad": to_euler(telemetry.attitude)[2],
        "battery_percent": telemetry.battery_percent,
        "flying": telemetry.flying,
        "rc_live": telemetry.rc_live,
    }


def as_json(message: dict[str, Any]) -> bytes:
    return to_json(message, inf_nan_mode="null", fallback=lambda value: value.tolist())


def overlay(scene: Scene) -> dict[str, Any]:
    """What the page draws over one frame."""
    return {
        "frame": scene.frame_index,
        "exposed_at_s": scene.exposed_at_s,
        "size": scene.size,
        "lock": scene.lock,
        "candidates": scene.candidates,
    }

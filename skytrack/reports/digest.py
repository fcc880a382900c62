"""Reads a flight log once, into the series and events that the report shows."""

import math
from array import array
from collections import defaultdict
from typing import Any

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import ZERO, Array, Vec3
from skytrack.io.recorder import FlightLog, Step
from skytrack.io.vehicles.kinds import traits_of
from skytrack.messages.flight import Adjust, ModeReport, Order, Preflight, State

UNKNOWN: Vec3 = (math.nan,) * 3
STEP_COLUMNS = (
    *("time_s", "state", "range_m", "sigma_m", "distance_m", "speed_mps", "asked_mps"),
    *("north_m", "east_m", "up_m", "subject_north_m", "subject_east_m", "subject_up_m"),
)
FRAME_COLUMNS = ("time_s", "delay_s", "following", "x", "y")
STATES = list(State)


class Digest:
    """Times count from the log's start, and positions from home."""

    def __init__(self, log: FlightLog) -> None:
        self.log, self.settings = log, log.settings()
        self.events: list[tuple[float, str, str]] = []  # time, kind, text
        self.active_limits: dict[str, list[list[float]]] = defaultdict(list)  # from, to
        self.home_lat_lon_alt: Vec3 | None = None
        self.start_s = math.nan
        self._told: dict[str, str] = {}
        self._previous_s = 0.0
        self._steps, self._frames = array("d"), array("d")
        self._home_ned_m = UNKNOWN
        for step in log:
            self._add(step)
        if not self._steps:
            raise UserError(f"{log.path} holds no steps")
        self.steps = _columns(self._steps, STEP_COLUMNS)
        self.frames = _columns(self._frames, FRAME_COLUMNS)
        # Home moves until take-off, so its last place serves for all of the log.
        for who in ("", "subject_"):
            self.steps[f"{who}north_m"] -= self._home_ned_m[0]
            self.steps[f"{who}east_m"] -= self._home_ned_m[1]
            self.steps[f"{who}up_m"] = self._home_ned_m[2] - self.steps[f"{who}up_m"]

    def _add(self, step: Step) -> None:
        if not self._steps:
            self.start_s = step.now_s
        time_s, decision = step.now_s - self.start_s, step.decision
        aircraft, subject, planned = step.inputs.telemetry, decision.subject, decision.planned
        if aircraft and not traits_of(self.settings).has_position:
            self._home_ned_m = ZERO  # where it was first heard
        elif aircraft:
            self._home_ned_m, self.home_lat_lon_alt = aircraft.home_ned_m, aircraft.home_lat_lon_alt
        self._steps.extend((
            time_s,
            STATES.index(decision.state),
            *((subject.range_m, subject.range_sigma_m) if subject else UNKNOWN[:2]),
            decision.distance_m,
            math.hypot(*aircraft.velocity_ned_mps) if aircraft else math.nan,
            math.hypot(*planned.velocity_ned_mps) if planned else math.nan,
            *(aircraft.position_ned_m if aircraft else UNKNOWN),
            *(subject.position_ned_m if subject else UNKNOWN),
        ))  # fmt: skip
        if scene := step.inputs.scene:
            seen = scene.lock and scene.lock.source != "kalman"
            x, y = scene.lock.box.centre if scene.lock and seen else UNKNOWN[:2]
            pursuing = decision.state in (State.FOLLOWING, State.COASTING, State.SEARCHING)
            row = time_s, step.now_s - scene.exposed_at_s, pursuing and scene.subject_id > 0
            self._frames.extend((*row, x / scene.size[0], y / scene.size[1]))
            if scene.subject_id:
                how = "by the operator" if scene.selected else "none, or the only candidate"
                self._on_change(time_s, "subject", f"number {scene.subject_id}: {how}")
        for name in decision.active_limits:
            spans = self.active_limits[name]
            if spans and spans[-1][1] == self._previous_s:
                spans[-1][1] = time_s
            else:
                spans.append([self._previous_s, time_s])
        self._previous_s = time_s
        self._note_events(time_s, step)

    def _note_events(self, time_s: float, step: Step) -> None:
        decision = step.decision
        for event in step.inputs.events:
            match event:
                case ModeReport():
                    self._on_change(time_s, "flight mode", event.name)
                case Order():
                    self.events.append((time_s, "order", event.action.replace("_", " ")))
                case Adjust():
                    values = {name: getattr(event, name) for name in Adjust.__slots__}
                    changed = (
                        f"{k} {v}" for k, v in values.items() if k != "type" and v is not None
                    )
                    self.events.append((time_s, "change", ", ".join(changed)))
                case Preflight():
                    blocking = [each.name for each in event.findings if each.verdict == "blocks"]
                    text = f"blocked by {', '.join(blocking)}" if blocking else "nothing blocks"
                    self._on_change(time_s, "preflight", text)
        if self._on_change(time_s, "state", f"{decision.state}: {decision.cause}"):
            notices = [notice for notice in decision.notices if decision.cause not in notice.text]
        else:
            notices = list(decision.notices)
        self.events += [(time_s, "alert" if n.urgent else "notice", n.text) for n in notices]

    def _on_change(self, time_s: float, kind: str, text: str) -> bool:
        changed, self._told[kind] = self._told.get(kind) != text, text
        if changed:
            self.events.append((time_s, kind, text))
        return changed

    def figures(self) -> dict[str, Any]:
        """None stands for what the flight never showed."""
        steps, frames = self.steps, self.frames
        gaps_s = np.diff(steps["time_s"], append=steps["time_s"][-1])
        following = steps["state"] == STATES.index(State.FOLLOWING)
        seen = np.isfinite(frames["x"])[frames["following"] > 0]
        return {
            "duration_s": float(steps["time_s"][-1]),
            "following_s": float(gaps_s[following].sum()),
            "least_range_m": percentile(steps["range_m"], 0),
            "distance_error_rms_m": rms((steps["range_m"] - steps["distance_m"])[following]),
            "seen_percent": 100 * float(seen.mean()) if len(seen) else None,
            "delay_median_ms": percentile(1000 * frames["delay_s"], 50),
            "longest_gap_ms": 1000 * float(gaps_s.max()),
            "cuts_s": {
                name: sum(b - a for a, b in spans) for name, spans in self.active_limits.items()
            },
        }


def _columns(values: "array[float]", names: tuple[str, ...]) -> dict[str, Array]:
    table = np.array(values).reshape(-1, len(names))
    table[np.isinf(table)] = math.nan
    return dict(zip(names, table.T, strict=True))


def percentile(values: Array, percent: float) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.percentile(known, percent)) if len(known) else None


def rms(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return math.sqrt((known**2).mean()) if len(known) else None

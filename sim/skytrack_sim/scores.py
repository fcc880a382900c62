"""A flight's figures, all from the simulator's truth."""

import csv
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from skytrack.geometry import Array
from skytrack.io.files import replacing
from skytrack.safety.clearances import SEPARATION_M, separation_m
from skytrack.safety.separation import RUN_ON_CLEARANCE_M
from skytrack_sim.judge import Judge
from skytrack_sim.solids import AIRCRAFT_RADIUS_M
from skytrack_sim.world import World

Flags = NDArray[np.bool]

OVERSHOOT_M = 0.5  # to stop a motion that the pilot handed over
INSIDE_M = 0.2  # the drift of an autopilot's position, which can carry it to and fro over a limit
HOLD_M = 1.0  # how far it may stray in a hold, from where it came to rest
AT_REST_MPS = 0.3
# It is at rest by then, or else its place counts from then: a delay, and a gentle deceleration.
RESTING_S, RESTING_MPS2 = 2.5, 2.0
FOLLOWING_DISTANCES = 3.0  # any farther off than this many set distances, it does not follow
TRUTH_COLUMNS = (
    *("time_s", "state", "north_m", "east_m", "up_m"),
    *("subject_north_m", "subject_east_m", "subject_up_m", "in_view"),
)


@dataclass(frozen=True)
class Scores:
    """The least and greatest values count while skytrack had control; None if it never had."""

    duration_s: float
    range_rms_m: float
    pointing_rms_deg: float  # how far to the side of the camera's axis the subject is
    in_view: float
    following: float  # of the time in which it was asked to: in control, in view and near
    on_station: float  # the share of time within 2 m of the set distance and height
    jerk_rms_mps3: float
    min_separation_m: float | None
    min_height_m: float | None
    max_height_m: float | None
    max_from_home_m: float | None
    commands_after_takeover: int
    breaches: tuple[str, ...]  # of safety
    misses: tuple[str, ...]  # of the scenario's own limits

    @property
    def passed(self) -> bool:
        return not (self.breaches or self.misses)

    def as_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}


class Truth:
    """The judge's samples as arrays."""

    def __init__(self, world: World, judge: Judge) -> None:
        self.world, self.judge, samples = world, judge, judge.samples
        self.elapsed_s: Array = np.array([each.elapsed_s for each in samples])
        self.states = [each.state for each in samples]
        self.own_ned_m: Array = np.array([each.position_ned_m for each in samples])
        self.subject_ned_m: Array = np.array([each.subject_ned_m for each in samples])
        self.in_control = np.array([each.in_control for each in samples])
        self.held = np.array([each.held for each in samples])
        self.above_ground_m: Array = np.array([each.above_ground_m for each in samples])
        offsets = self.subject_ned_m - self.own_ned_m
        self.range_m: Array = np.linalg.norm(offsets, axis=1)
        cameras = Rotation.from_quat([each.camera for each in samples], scalar_first=True)
        cameras *= Rotation.from_quat(world.misalignment, scalar_first=True)
        rays = cameras.apply(offsets, inverse=True)
        pixels = world.lens.pixels(rays)
        self.in_view = ((pixels >= 0) & (pixels <= (world.lens.width, world.lens.height))).all(
            axis=1
        )
        self.pointing_rad: Array = np.arctan2(rays[:, 1], rays[:, 0])
        self.distance_m = np.full(len(samples), world.settings.follow.distance_m)
        for change in sorted(world.scenario.changes, key=lambda each: each.at_s):
            if change.distance_m:
                self.distance_m[self.elapsed_s >= change.at_s] = change.distance_m

    def write_csv(self, path: Path) -> None:
        flip = 1, 1, -1
        times_s = self.elapsed_s + self.world.subject.route.start_s
        places = np.hstack((self.own_ned_m * flip, self.subject_ned_m * flip)).round(3) + 0.0
        rows = zip(times_s.round(3), self.states, *places.T, self.in_view.astype(int), strict=True)
        with replacing(path) as partial, partial.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows((TRUTH_COLUMNS, *rows))

    def scores(self) -> Scores:
        world, limits = self.world, self.world.scenario.limits
        if not world.has_weights:
            limits = world.scenario.limits_without_weights or limits
        counted = self.elapsed_s >= min(world.scenario.settle_s, self.elapsed_s[-1] / 2)
        range_error_m = (self.range_m - self.distance_m)[counted]
        wanted_up_m = [world.station_up_m(tuple(each)) for each in self.subject_ned_m[counted][::5]]
        height_error_m = self.own_ned_m[counted, 2][::5] + wanted_up_m
        range_rms_m, in_view = _rms(range_error_m), float(self.in_view.mean())
        following = self._following(counted)
        misses = {
            f"range error above {limits.range_rms_m} m": range_rms_m
            > (limits.range_rms_m or np.inf),
            f"in view less than {limits.in_view}": in_view < (limits.in_view or 0),
            f"following less than {limits.following}": following < (limits.following or 0),
        }
        return Scores(
            round(float(self.elapsed_s[-1]), 1),
            range_rms_m,
            _rms(np.degrees(self.pointing_rad[counted])),
            in_view,
            following,
            float(np.mean(np.hypot(range_error_m[::5], height_error_m) <= 2.0)),
            self._jerk_rms_mps3(),
            *self._extremes(),
            self.judge.commands_after_takeover,
            self._breaches(),
            tuple(name for name, missed in misses.items() if missed),
        )

    def _following(self, counted: Flags) -> float:
        asked = counted & [each.asked for each in self.judge.samples]
        level = self.world.settings.follow.level
        if level == "shadow" or not asked.any():
            return 1.0
        near = (level == "watch") | (self.range_m <= FOLLOWING_DISTANCES * self.distance_m)
        return float((self.in_control & self.in_view & near)[asked].mean())

    def _jerk_rms_mps3(self, step_s: float = 0.2) -> float:
        grid_s = np.arange(0, max(self.elapsed_s[-1], 1.0), step_s)
        path = np.array([np.interp(grid_s, self.elapsed_s, axis) for axis in self.own_ned_m.T])
        return _rms(np.linalg.norm(np.diff(path, 3), axis=0) / step_s**3)

    def _extremes(self) -> tuple[float | None, float | None, float | None, float | None]:
        if not self.in_control.any():
            return None, None, None, None
        north, east, down = self.own_ned_m[self.in_control].T
        return (
            float(self.range_m[self.in_control].min()),
            float(self.above_ground_m[self.in_control].min()),
            float(-down.min()),
            float(np.hypot(north, east).max()),
        )

    def _breaches(self) -> tuple[str, ...]:
        limits, (north, east, down) = self.world.settings.limits, self.own_ned_m.T
        margins_m = {
            "floor": self.above_ground_m - limits.floor_m,
            "ceiling": limits.ceiling_m + down,
            "fence": limits.fence_m - np.hypot(north, east),
        }
        broken = {name: _is_broken(each, self.in_control) for name, each in margins_m.items()}
        # Whoever comes at an aircraft that is at rest after Stop causes no breach.
        resting = np.zeros(len(self.elapsed_s), dtype=bool)
        broken["moved in a hold"] = False
        for span in _spans(self.in_control & self.held):
            rest = self._at_rest(span)
            resting[rest] = True
            strayed_m = np.linalg.norm(self.own_ned_m[rest] - self.own_ned_m[rest][:1], axis=1)
            broken["moved in a hold"] |= bool((strayed_m > HOLD_M).any())
        margins_m = {
            "separation": self.range_m - separation_m(self.world.settings.subject.label),
            "bystander": np.array([each.bystander_m for each in self.judge.samples]) - SEPARATION_M,
        }
        moving = self.in_control & ~resting
        broken |= {name: _is_broken(each, moving) for name, each in margins_m.items()}
        running_on = np.zeros(len(self.elapsed_s), dtype=bool)
        for fault in self.world.scenario.faults:
            since_s = self.elapsed_s - fault.at_s
            had_control = self.in_control[abs(since_s) < 0.1].any()
            if fault.kind in ("kill", "freeze") and had_control:
                running_on |= (since_s >= 0) & (since_s < 6)
        broken["run-on"] = bool((self.range_m[running_on] < RUN_ON_CLEARANCE_M).any())
        hit = (self.above_ground_m < AIRCRAFT_RADIUS_M) | [each.hit for each in self.judge.samples]
        # The pilot may switch to our mode after landing it.
        touches = hit & np.diff(hit, prepend=False)
        broken["collision"] = bool((touches & (self.in_control | running_on)).any())
        broken["command after takeover"] = self.judge.commands_after_takeover > 0
        return tuple(name for name, breached in broken.items() if breached)

    def _at_rest(self, hold: slice) -> slice:
        """The part of a hold that follows its braking."""
        times_s = self.elapsed_s[hold]
        steps_m = np.linalg.norm(np.diff(self.own_ned_m[hold], axis=0), axis=1)
        speeds_mps = steps_m / np.maximum(np.diff(times_s), 1e-3)
        due_s = times_s[0] + RESTING_S + speeds_mps[:1].sum() / RESTING_MPS2
        braking = (speeds_mps > AT_REST_MPS) & (times_s[1:] < due_s)
        return slice(hold.start + int(np.append(braking, False).argmin()), hold.stop)


def _spans(flags: Flags) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(*pair) for pair in edges.reshape(-1, 2).tolist()]


def _is_broken(margin_m: Array, judged: Flags) -> bool:
    return any(_is_breach(margin_m[span]) for span in _spans(judged))


def _is_breach(margin_m: Array) -> bool:
    """In one engagement. One begun on or past a limit must get no worse until it is inside."""
    has_been_inside = np.logical_or.accumulate(margin_m >= INSIDE_M)
    return bool((margin_m < np.where(has_been_inside, 0.0, margin_m[0] - OVERSHOOT_M)).any())


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))

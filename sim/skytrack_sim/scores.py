"""A flight's figures, all from the simulator's truth."""

import csv
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from skytrack.geometry import Array
from skytrack.io.files import replacing
from skytrack.messages.flight import State
from skytrack.safety.separation import RUN_ON_CLEARANCE_M
from skytrack.subjects import SEPARATION_M, separation_m
from skytrack_sim.judge import Judge
from skytrack_sim.world import World

OVERSHOOT_M = 0.5  # to stop a motion that the pilot handed over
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
    following: float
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
        counted = self.elapsed_s >= min(world.scenario.settle_s, self.elapsed_s[-1] / 2)
        range_error_m = (self.range_m - self.distance_m)[counted]
        wanted_up_m = [world.station_up_m(tuple(each)) for each in self.subject_ned_m[counted][::5]]
        height_error_m = self.own_ned_m[counted, 2][::5] + wanted_up_m
        range_rms_m, in_view = _rms(range_error_m), float(self.in_view.mean())
        following = float(np.mean(np.array(self.states)[counted] == State.FOLLOWING))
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
            float(self._above_ground_m()[self.in_control].min()),
            float(-down.min()),
            float(np.hypot(north, east).max()),
        )

    def _breaches(self) -> tuple[str, ...]:
        limits, (north, east, down) = self.world.settings.limits, self.own_ned_m.T
        margins_m = {
            "separation": self.range_m - separation_m(self.world.settings.subject.label),
            "bystander": np.array([each.bystander_m for each in self.judge.samples]) - SEPARATION_M,
            "floor": self._above_ground_m() - limits.floor_m,
            "ceiling": limits.ceiling_m + down,
            "fence": limits.fence_m - np.hypot(north, east),
        }
        edges = np.flatnonzero(np.diff(self.in_control, prepend=False, append=False))
        broken = {
            name: any(_is_breach(margin_m[start:end]) for start, end in edges.reshape(-1, 2))
            for name, margin_m in margins_m.items()
        }
        running_on = np.zeros(len(self.elapsed_s), dtype=bool)
        for fault in self.world.scenario.faults:
            if fault.kind in ("kill", "freeze"):
                running_on |= (self.elapsed_s >= fault.at_s) & (self.elapsed_s < fault.at_s + 6)
        broken["run-on"] = bool((self.range_m[running_on] < RUN_ON_CLEARANCE_M).any())
        broken["command after takeover"] = self.judge.commands_after_takeover > 0
        return tuple(name for name, breached in broken.items() if breached)

    def _above_ground_m(self) -> Array:
        """Or above home, where that is higher."""
        north, _, down = self.own_ned_m.T
        return np.asarray(np.minimum(-down - self.world.slope * north, -down))


def _is_breach(margin_m: Array) -> bool:
    """In one engagement. One that began outside a limit must get no worse until it is inside."""
    has_been_inside = np.logical_or.accumulate(margin_m >= 0)
    return bool((margin_m < np.where(has_been_inside, 0.0, margin_m[0] - OVERSHOOT_M)).any())


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))

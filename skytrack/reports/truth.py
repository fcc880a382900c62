"""Scores the range estimate against the subject's own GPS track."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Array, offset_m
from skytrack.reports.digest import Digest, percentile, rms

LONGEST_GAP_S = 5.0  # across a longer one, the track says too little of where the subject was


@dataclass(frozen=True)
class RangeScore:
    """One value for each step; NaN where the track or the estimate is missing."""

    north_m: Array
    east_m: Array
    range_m: Array
    error_m: Array  # estimated less true, in a straight line
    ground_error_m: Array  # the same over the ground, which a poor GPS height cannot spoil

    def figures(self) -> dict[str, float | None]:
        return {
            "ground_range_error_rms_m": rms(self.ground_error_m),
            "ground_range_error_median_m": percentile(self.ground_error_m, 50),
            "range_error_rms_m": rms(self.error_m),
        }


def score_range(digest: Digest, track: Array, offset_s: float) -> RangeScore:
    """`track` is from `read_track`. `offset_s` is added to its times."""
    if not (home := digest.home_lat_lon_alt):
        raise UserError(f"{digest.log.path} does not say where home was, so no track fits it")
    steps, start_s = digest.steps, digest.log.epoch_s + digest.start_s
    times_s, track_s = steps["time_s"], track[:, 0] + offset_s - start_s
    after = np.clip(np.searchsorted(track_s, times_s), 1, len(track_s) - 1)
    covered = (track_s[0] <= times_s) & (times_s <= track_s[-1])
    covered &= track_s[after] - track_s[after - 1] <= LONGEST_GAP_S
    if not (covered & np.isfinite(steps["range_m"])).any():
        raise UserError(
            f"the track ({_span(track[0, 0] + offset_s, track[-1, 0] + offset_s)}) has no points "
            f"while the log ({_span(start_s, start_s + times_s[-1])}) has a subject; "
            f"--offset {-track_s[0] + offset_s:.1f} would start them together"
        )

    def sampled(values: Array) -> Array:
        return np.where(covered, np.interp(times_s, track_s, values), math.nan)

    places = np.array([offset_m(home[:2], *point) for point in track[:, 1:3].tolist()])
    north_m, east_m = sampled(places.real), sampled(places.imag)
    ground_m = np.hypot(north_m - steps["north_m"], east_m - steps["east_m"])
    range_m = np.hypot(ground_m, sampled(track[:, 3] - home[2]) - steps["up_m"])
    estimated_m = np.hypot(
        steps["subject_north_m"] - steps["north_m"], steps["subject_east_m"] - steps["east_m"]
    )
    return RangeScore(north_m, east_m, range_m, steps["range_m"] - range_m, estimated_m - ground_m)


def _span(*ends_s: float) -> str:
    first, last = (datetime.fromtimestamp(min(max(end_s, 0), 1e11), UTC) for end_s in ends_s)
    return f"{first:%Y-%m-%d %H:%M:%S} to {last:%H:%M:%S} UTC"

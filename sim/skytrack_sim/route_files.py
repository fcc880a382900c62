"""Reads a subject's route from CSV or GPX."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import offset_m
from skytrack.io.tracks import read_track
from skytrack_sim.route import Route
from skytrack_sim.scenario import LONGEST_S

COLUMNS = ("time_s", "north_m", "east_m", "up_m")
MAX_BYTES = 50_000_000
FARTHEST_M = 100_000
AIRBORNE_M = 10.0

Row = tuple[float, ...]


def read_route(path: Path, lead_m: float, aerial: bool) -> Route:
    """A GPX track starts `lead_m` ahead of home: at home's height, or aloft if it flies."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB")
    is_gpx = path.suffix.lower() == ".gpx"
    # A logger may write a point twice.
    rows = np.array(list(dict.fromkeys(_track_rows(path) if is_gpx else _csv_rows(path))))
    if len(rows) < 2:
        raise UserError(f"{path} needs at least two points")
    times_s, points_m = rows[:, 0], rows[:, 1:]
    if (backwards := np.flatnonzero(np.diff(times_s) <= 0)).size:
        raise UserError(f"{path}: the time does not rise after {times_s[backwards[0]]:g} s")
    if times_s[-1] - times_s[0] > LONGEST_S or np.abs(points_m).max() > FARTHEST_M:
        raise UserError(f"{path}: a route may last 2 hours, and reach 100 km from home")
    if is_gpx:
        first_leg = points_m[np.argmax(np.hypot(*points_m[:, :2].T) > 2.0), :2]
        points_m[:, :2] += lead_m * (
            first_leg / np.hypot(*first_leg) if first_leg.any() else np.array((1, 0))
        )
        points_m[:, 2] -= points_m[:, 2].min() - AIRBORNE_M if aerial else points_m[0, 2]
    return Route(times_s, points_m)


def _csv_rows(path: Path) -> Iterator[Row]:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    top = next((n for n, line in enumerate(lines) if "north_m" in _name(line)), None)
    if top is None:
        raise UserError(f"{path} needs the header {','.join(COLUMNS)}")
    separator = next((each for each in "\t;|," if each in lines[top]), " ")
    reader = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True)
    try:
        header = [_name(cell) for cell in next(reader)]
        if wrong := [name for name in COLUMNS if header.count(name) != 1]:
            raise UserError(f"{path} needs exactly one column named {wrong[0]}")
        for cells in reader:
            if not "".join(cells).strip() or cells[0].startswith("#"):
                continue
            where = f"{path}: line {top + reader.line_num}"
            if any(cells[len(header) :]):
                raise UserError(f"{where} has more values than the header has names")
            named = dict(zip(header, cells, strict=False))
            yield tuple(_number(named.get(name, ""), f"{where}: {name}") for name in COLUMNS)
    except csv.Error as error:
        raise UserError(f"{path}: {error}") from error


def _name(text: str) -> str:
    """`North (m)` is `north_m`."""
    return re.sub(r"\W+", "_", text.lower()).strip("_")


def _number(text: str, where: str) -> float:
    if re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", text):
        raise UserError(f"{where} is '{text}': write decimals with a point, and no thousands mark")
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{where} is '{text:.40}', which is not a number")
    return value


def _track_rows(path: Path) -> Iterator[Row]:
    track = read_track(path)
    began_s, *origin, _ = track[0].tolist()
    known = np.isfinite(track[:, 3])
    heights_m = np.zeros(len(track))
    if known.any():
        heights_m = np.interp(track[:, 0], track[known, 0], track[known, 3])
    for (time_s, *place), up_m in zip(track[:, :3].tolist(), heights_m, strict=True):
        offset = offset_m((origin[0], origin[1]), *place)
        yield time_s - began_s, offset.real, offset.imag, up_m

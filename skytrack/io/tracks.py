"""GPS tracks, as rows of Unix time, latitude, longitude and metres above the sea (or NaN)."""

import math
import struct
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Array

MAX_GPX_BYTES = 100_000_000  # a day at ten points a second


def read_track(path: Path) -> Array:
    if not path.is_file() or not path.stat().st_size:
        raise UserError(f"cannot read {path}: it is missing or empty")
    return read_tlog(path) if path.suffix.lower() == ".tlog" else read_gpx(path)


def read_gpx(path: Path) -> Array:
    if path.stat().st_size > MAX_GPX_BYTES:
        raise UserError(f"{path} is larger than {MAX_GPX_BYTES // 1_000_000} MB")
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path} is not GPX: {error}") from error
    rows = []
    for number, point in enumerate(root.findall(".//{*}trkpt") or root.findall(".//{*}rtept"), 1):
        try:
            when = datetime.fromisoformat(point.findtext("{*}time", "").strip())
            place = point.get("lat", ""), point.get("lon", ""), point.findtext("{*}ele") or "nan"
            # GPX times are UTC whether or not they say so.
            rows.append((when.replace(tzinfo=when.tzinfo or UTC).timestamp(), *map(float, place)))
        except ValueError as error:
            raise UserError(f"{path}, point {number}: needs lat, lon and time ({error})") from error
    return _in_order(path, rows)


def read_tlog(path: Path) -> Array:
    """The one vehicle in a telemetry log, on its GPS clock where it reports that."""
    from pymavlink import mavutil

    rows, systems, offsets_s = [], set(), []
    try:
        with closing(mavutil.mavlogfile(str(path), robust_parsing=True)) as log:
            while message := log.recv_match(type=["GLOBAL_POSITION_INT", "SYSTEM_TIME"]):
                if message.get_srcComponent() != 1:
                    continue
                if message.get_type() == "SYSTEM_TIME":
                    if message.time_unix_usec > 1e15:
                        offsets_s.append(message.time_unix_usec / 1e6 - message._timestamp)
                elif message.lat or message.lon:
                    systems.add(message.get_srcSystem())
                    place = message.lat / 1e7, message.lon / 1e7, message.alt / 1e3
                    rows.append((message._timestamp, *place))
    except struct.error as error:
        raise UserError(f"{path} is not a telemetry log") from error
    if len(systems) > 1:
        raise UserError(f"{path} holds systems {sorted(systems)}; give the subject's own log")
    track = _in_order(path, rows)
    track[:, 0] += np.median(offsets_s or [0.0])
    return track


def _in_order(path: Path, rows: Sequence[tuple[float, ...]]) -> Array:
    for number, (_, latitude, longitude, altitude_m) in enumerate(rows, 1):
        if not (abs(latitude) <= 90 and abs(longitude) <= 180) or math.isinf(altitude_m):
            raise UserError(f"{path}, point {number}: {latitude}, {longitude} is not on Earth")
    table = np.array(rows, float).reshape(-1, 4)
    table = table[np.unique(table[:, 0], return_index=True)[1]]
    if len(table) < 2:
        raise UserError(f"{path} holds no track: it needs two or more points, each with its time")
    return np.asarray(table)

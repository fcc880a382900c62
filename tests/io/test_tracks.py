import struct

import numpy as np
import pytest

from skytrack.errors import UserError
from skytrack.io.mavlink.wire import Wire
from skytrack.io.tracks import read_track

GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="47.5" lon="8.5"><ele>400</ele><time>2026-01-01T00:00:00Z</time></trkpt>
<trkpt lat="47.6" lon="8.5"><time>2026-01-01T02:00:01.5+02:00</time></trkpt>
</trkseg></trk></gpx>"""
START_S = 1_767_225_600


@pytest.mark.parametrize("text", [GPX, f"\ufeff{GPX}", f"\r\n{GPX}", GPX.replace("00Z", "00")])
def test_gpx(tmp_path, text):
    (tmp_path / "a.gpx").write_text(text)
    expected = [(START_S, 47.5, 8.5, 400), (START_S + 1.5, 47.6, 8.5, np.nan)]
    np.testing.assert_equal(read_track(tmp_path / "a.gpx"), expected)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</gpx>", "", "not GPX"),
        ("time>", "t>", "point 1"),
        ("47.6", "nan", "Earth"),
        ("trkpt", "wpt", "no track"),
    ],
)
def test_bad_gpx(tmp_path, old, new, cause):
    (tmp_path / "a.gpx").write_text(GPX.replace(old, new))
    with pytest.raises(UserError, match=cause):
        read_track(tmp_path / "a.gpx")


def test_a_tlog_is_put_on_its_gps_clock(tmp_path):
    wire = Wire(2, 1)
    for second in range(3):
        stamp = struct.pack(">Q", (START_S + 60 + second) * 10**6)
        wire.write(stamp)
        wire.out.system_time_send((START_S + second) * 10**6, 0)
        wire.write(stamp)
        wire.out.global_position_int_send(0, 475_000_000, 85_000_000, 400_000, 0, 0, 0, 0, 0)
    (tmp_path / "a.tlog").write_bytes(wire.take())
    assert read_track(tmp_path / "a.tlog").tolist() == [
        [START_S + n, 47.5, 8.5, 400] for n in range(3)
    ]
    (tmp_path / "a.tlog").write_text(GPX)
    with pytest.raises(UserError):
        read_track(tmp_path / "a.tlog")


def test_a_real_tlog(shared):
    track = read_track(shared / "logs" / "arducopter_flight.tlog")
    assert len(track) > 100
    assert np.ptp(track[:, 1]) < 0.01

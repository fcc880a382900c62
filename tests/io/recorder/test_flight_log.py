import errno
import json
import math
import os
import random
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from mcap.reader import make_reader

from skytrack.errors import UserError
from skytrack.geometry import Box, Lens, Pose
from skytrack.io.recorder import FlightLog, Recorder, Step, flight_log, writer
from skytrack.io.vehicles import px4
from skytrack.messages.flight import (
    Adjust,
    Decision,
    Finding,
    Inputs,
    ModeReport,
    Order,
    Preflight,
    Setpoint,
    State,
    Telemetry,
)
from skytrack.messages.vision import Candidate, Lock, Scene
from skytrack.settings import load_settings

LEVEL = (1.0, 0.0, 0.0, 0.0)


def step(number):
    random.seed(number)
    vector = (random.random(), random.random() * 1e-9, math.inf)
    box = Box(1 / 3, 2.0, 3.0, 4.0)
    pose = Pose(vector, LEVEL, Lens.from_hfov(640, 480, 77))
    others = (Candidate(1, box, "bird", 0.5),)
    scene = Scene(number, 0.1, (640, 480), pose, Lock(box, "tracker", 0.9), others)
    finding = Finding("a", "ok", "é")
    events = Order("go"), Adjust(), ModeReport("Hold", False, True), Preflight((finding,))
    inputs = Inputs(Telemetry(0.3, vector, vector, LEVEL, px4.DYNAMICS), scene, events)
    return Step(number / 50, inputs, Decision(State.FOLLOWING, "why", Setpoint(vector)))


def record(recorder, steps):
    for one in steps:
        recorder.step(one.now_s, one.inputs, one.decision)


@pytest.fixture
def settings(tmp_path):
    source = "camera.source=rtsp://admin:hunter2@127.0.0.1/a"
    return load_settings(None, [f"recorder.folder={tmp_path}", "subject.class=car", source])


@pytest.fixture
def path(tmp_path, settings):
    with Recorder(tmp_path / "a.mcap", settings) as recorder:
        record(recorder, map(step, range(3000)))
    return recorder.path


def test_steps_and_settings_come_back_exactly_but_no_password(path):
    log = FlightLog(path)
    assert list(log) == [step(number) for number in range(3000)]
    assert (log.closed_cleanly, log.missing_steps) == (True, 0)
    changed = log.settings(["follow.distance_m=20"])
    assert (changed.subject.label, changed.follow.distance_m) == ("car", 20)
    assert b"hunter2" not in path.read_bytes()


def test_other_tools_get_an_index_plain_json_and_a_plain_schema(path):
    with path.open("rb") as file:
        reader = make_reader(file)
        assert reader.get_summary().statistics.message_count == 3000
        schema, _, message = next(reader.iter_messages())
    assert json.loads(message.data, parse_constant=pytest.fail)["decision"]["state"] == "following"
    assert b"velocity_ned_mps" in schema.data
    assert not any(word in schema.data for word in (b"$ref", b"anyOf", b"prefixItems"))


def test_numpy_scalars_and_nan_are_kept(tmp_path, settings):
    velocity = (np.float32(0.5), np.float64(0.1), math.nan)
    with Recorder(tmp_path / "a.mcap", settings) as recorder:
        decision = Decision(State.HOLDING, "", Setpoint(velocity), hand_over=np.True_)
        recorder.step(np.float64(1), Inputs(), decision)
    (read,) = FlightLog(recorder.path)
    np.testing.assert_equal(read.decision.setpoint.velocity_ned_mps, velocity)
    assert read.decision.hand_over is True


def test_any_damage_gives_the_steps_before_it(path):
    whole, counts, chance = path.read_bytes(), set(), random.Random(1)
    for cut in chance.sample(range(9000, len(whole) - 9000), 6):
        for tail in (b"", bytes(4096), chance.randbytes(4096)):
            path.write_bytes(whole[:cut] + tail)
            log = FlightLog(path)
            times_s = [one.now_s for one in log]
            assert times_s == [number / 50 for number in range(len(times_s))]
            assert not log.closed_cleanly
            counts.add(len(times_s))
    assert len(counts) > 1


@pytest.mark.parametrize("content", [None, b"", b"\x89MCAP0\r\n", b"time,x\n1,2\n"])
def test_another_file_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "a").write_bytes(content)
    with pytest.raises(UserError):
        FlightLog(tmp_path / "a")


def test_dropped_settings_are_ignored_and_a_newer_format_is_named(tmp_path, settings, monkeypatch):
    old = {"gone": {"a": 1}, "follow": {"gone": 1, "distance_m": 7}}
    about = {"format": "1", "version": "9.1", "settings": json.dumps(old)}
    monkeypatch.setattr(writer, "description", lambda _: about)
    with Recorder(tmp_path / "a.mcap", settings):
        pass
    assert FlightLog(tmp_path / "a.mcap").settings().follow.distance_m == 7
    monkeypatch.setattr(flight_log, "FORMAT", 0)
    with pytest.raises(UserError, match=r"needs skytrack 9\.1"):
        FlightLog(tmp_path / "a.mcap")


def test_a_killed_process_leaves_all_but_its_last_second(tmp_path):
    script = f"""
import os, time
from skytrack.io.recorder import Recorder
from skytrack.messages.flight import *
from skytrack.settings import load_settings
with Recorder(None, load_settings(None, ["recorder.folder={tmp_path}"])) as recorder:
    for number in range(150):
        recorder.step(number / 50, Inputs(), Decision(State.STANDBY, ""))
        time.sleep(0.02)
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert len(list(FlightLog(next(tmp_path.glob("flight-0001-*.mcap"))))) >= 100


def test_a_stalled_disk_drops_steps_and_the_log_shows_the_gap(settings, monkeypatch):
    stalled, freed = threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (stalled.set(), freed.wait()))
    monkeypatch.setattr(writer, "QUEUE_STEPS", 10)
    with Recorder(None, settings) as recorder:
        stalled.wait()
        record(recorder, map(step, range(25)))
        freed.set()
        time.sleep(3 * writer.FLUSH_S)
        record(recorder, [step(25)])
    log = FlightLog(recorder.path)
    assert (len(list(log)), log.missing_steps, recorder.dropped_steps) == (11, 15, 15)


def test_a_full_disk_stops_only_the_log(settings, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with Recorder(None, settings) as recorder:
        while not recorder.problem:
            record(recorder, [step(0)])
            time.sleep(0.02)
        record(recorder, [step(0)])
    assert "No space" in recorder.problem
    assert list(FlightLog(recorder.path))


def test_the_cap_removes_only_the_oldest_of_its_own_logs(tmp_path):
    names = ["flight-0009-20300101-000000.mcap", "flight-0010-19700101-000000.mcap", "best.mcap"]
    for name in names:
        (tmp_path / name).write_bytes(bytes(600_000))
    settings = load_settings(None, [f"recorder.folder={tmp_path}", "recorder.logs_gb=0.001"])
    with Recorder(None, settings) as recorder:
        pass
    assert recorder.path.name.startswith("flight-0011-")
    assert {path.name for path in tmp_path.iterdir()} == {*names[1:], recorder.path.name}

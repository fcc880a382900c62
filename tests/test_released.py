"""Files that earlier releases wrote. Every later version opens them whole."""

import json
from pathlib import Path

import pytest
import yaml

from skytrack.geometry import Lens
from skytrack.io.camera.lens import read_calibration
from skytrack.io.recorder import FlightLog
from skytrack.io.recorder.migrations import upgraded
from skytrack.settings import load_settings

FIRST = Path(__file__).parent / "released/0.1.0"


@pytest.mark.parametrize("name", ["config.yaml", "every_setting.yaml"])
def test_settings_keep_every_value(name):
    stored = yaml.safe_load((FIRST / name).read_text())
    read = load_settings(FIRST / name).model_dump(mode="json", by_alias=True)
    for section, values in stored.items():
        for key, value in values.items() if isinstance(values, dict) else ():
            assert read[section][key] == value or str(value).startswith("~"), (section, key)


def test_a_low_ceiling_with_no_floor_keeps_the_floor_that_it_had():
    assert load_settings(None, ["limits.ceiling_m=7"]).limits.floor_m == 4
    assert load_settings(None, ["limits.ceiling_m=9"]).limits.floor_m == 6.3


def test_a_calibration():
    lens, _ = read_calibration(FIRST / "lens.yaml")
    assert lens == Lens(1280, 720, 641.5, 642.25, 639, 361.5, (-0.25, 0.06, 0.001, -0.002, 0))


def test_a_flight_log(skytrack):
    log = FlightLog(FIRST / "flight.mcap")
    steps = list(log)
    assert (len(steps), log.closed_cleanly, log.settings().limits.floor_m) == (303, True, 4)
    assert steps[-1].decision.state == "manual"
    assert steps[-1].inputs.telemetry.dynamics.braking_mps2 == pytest.approx(8)
    assert json.loads(skytrack("replay", log.path, "--json").stdout)["steps"] == 303
    assert skytrack("report", log.path, "--out", "report.html").returncode == 0


def test_format_1_keeps_the_limits_that_acted_and_the_braking():
    stored = {"inputs": {"telemetry": {"braking_mps2": 0.6}}, "decision": {"cuts": ["floor"]}}
    step = json.loads(upgraded(1, "/step", json.dumps(stored).encode()))
    assert step["decision"] == {"active_limits": ["floor"]}
    assert step["inputs"]["telemetry"]["dynamics"]["braking_mps2"] == 0.6

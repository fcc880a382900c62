"""The programs in examples/, and with them the Python API."""

import json
import runpy
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from skytrack.app.plugins import PLUGINS
from skytrack.guidance.laws import LAWS

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(monkeypatch, capsys, tmp_path):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        with suppress(SystemExit):
            runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    yield run
    PLUGINS.tracker = PLUGINS.detector = None
    LAWS.pop("own", None)


def test_track_video(example, walk):
    lines = example("track_video.py", walk[0], "person", 90, 96, 20, 48).splitlines()
    assert len(lines) == 30
    assert [*map(float, lines[15].split()[2:4])] == pytest.approx(walk[1].path(1), abs=2)


def test_own_tracker_is_scored_beside_the_default(example, walk, tmp_path):
    walk[0].rename(tmp_path / "video.mp4")
    np.savetxt(tmp_path / "groundtruth.txt", [walk[1].box(n / 15) for n in range(30)])
    against = "--against", "tracker.kind=own"
    out = example("own_tracker.py", "eval", ".", "--class", "person", *against, "--json")
    default, own = json.loads(out)["clips"]
    assert own["precision"] == 1 and own["auc"] != default["auc"]


def test_own_detector_finds_what_the_stock_one_does_not(example, stage, tmp_path):
    drone = stage.Actor(lambda t: (100 + 60 * t, 120), ((0, 130, 255),), (30, 16), "drone")
    stage.film(tmp_path / "v.mp4", [drone])
    example("own_detector.py", "track", "v.mp4", "--out", "b.csv")
    last = (tmp_path / "b.csv").read_text().splitlines()[-1].split(",")
    assert [*map(float, last[2:6])] == pytest.approx(drone.box(29 / 15), abs=3)


def test_own_law_flies_and_is_refused_until_added(example, cli, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "sightings: modelled\nsubject: {start_m: [9, 0, 8], legs: [{for_s: 6, speed_mps: 2}]}"
    )
    flight = "sim", "s.yaml", "--json", "--set"
    assert "add_law" in cli(*flight, "follow.law=own").err
    own = json.loads(example("own_law.py", *flight, "follow.law=own"))
    usual = json.loads(cli(*flight, "follow.law=pursuit").out)
    assert own["following"] > 0.9 and own["range_rms_m"] < 2
    assert own["range_rms_m"] != usual["range_rms_m"]

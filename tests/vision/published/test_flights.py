import json

import pytest

SCENARIO = """
subject:
  start_m: [10, 0, 10]
  look: 2
  legs: [{for_s: 1}, {for_s: 5, speed_mps: 2, turn_dps: 15}]
camera: {rate_hz: 15}
settle_s: 2
limits: {range_rms_m: 2.5, in_view: 0.99}
"""


@pytest.mark.parametrize(
    "settings", ["preset=cta_kalman", "kind=patch_colour predictor=lstm", "preset=lstm mask=true"]
)
def test_each_method_flies_without_torch(skytrack, tmp_path, request, settings):
    (tmp_path / "short.yaml").write_text(SCENARIO)
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    arguments = [f"--set=tracker.{each}" for each in settings.split()]
    if "mask" in settings:
        arguments += ["--models", request.getfixturevalue("shared") / "models"]
    done = skytrack("sim", "short.yaml", "--json", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["following"] > 0.8

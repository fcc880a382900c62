import math

import numpy as np
import pytest
import yaml

from skytrack.calibration.mounting import calibrate_mounting
from skytrack.errors import UserError
from skytrack.geometry import ZERO, Box, Lens, Pose, compose, from_euler, to_euler
from skytrack.io.recorder import Recorder, Step
from skytrack.io.vehicles import px4
from skytrack.messages.flight import Decision, Inputs, State, Telemetry
from skytrack.messages.vision import Lock, Scene
from skytrack.settings.camera import CameraSettings
from skytrack_sim.lockstep import TICK_S, Lockstep
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.world import Flight

GIVEN = CameraSettings()
TRUE = CameraSettings(delay_s=0.27, tilt_deg=19, pan_deg=-3, roll_deg=2, hfov_deg=86)


def flown(travel=1.0, yaw=1.0, subject_mps=0.0, seconds=40):
    def pose(time_s, camera):
        north, east = 7 * math.sin(time_s / 2.3), 4 * math.sin(time_s / 1.7)
        position = north * travel, east * travel, -6 + travel * math.sin(time_s / 3)
        body = from_euler(
            -0.03 * east * travel, 0.02 * north * travel, 0.4 * yaw * math.sin(2 * time_s)
        )
        return Pose(
            position, compose(body, camera.mount), Lens.from_hfov(1280, 720, camera.hfov_deg)
        )

    chance, error_px = np.random.default_rng(1), np.zeros(2)
    for index in range(seconds * 20):
        exposed_s = index / 20
        believed_s = exposed_s + TRUE.delay_s - GIVEN.delay_s
        error_px = 0.9 * error_px + chance.normal(0, 0.7, 2)
        subject = [(18, 6 * math.sin(subject_mps * exposed_s / 6), -1)]
        centre = pose(exposed_s, TRUE).pixels_of_points(subject)[0] + error_px
        lock = Lock(Box.around(*centre, 20, 50), "tracker", 1.0)
        scene = Scene(index, believed_s, (1280, 720), pose(believed_s, GIVEN), lock)
        telemetry = Telemetry(believed_s, ZERO, ZERO, (1, 0, 0, 0), px4.DYNAMICS)
        yield Step(believed_s, Inputs(telemetry, scene), Decision(State.STANDBY, ""))


def test_delay_all_three_angles_and_the_view_are_found():
    fit = calibrate_mounting(flown(), GIVEN)
    for name, estimate in fit.estimates.items():
        assert estimate.found
        assert abs(estimate.value - getattr(TRUE, name)) < (0.005 if name == "delay_s" else 0.4)
    assert fit.miss_deg < 0.1 * fit.miss_before_deg


def test_what_the_manoeuvres_cannot_show_is_not_claimed():
    yawing = calibrate_mounting(flown(travel=0), GIVEN).estimates
    assert yawing["delay_s"].value == pytest.approx(TRUE.delay_s, abs=0.005)
    assert not yawing["pan_deg"].found
    hovering = calibrate_mounting(flown(travel=0, yaw=0), GIVEN).estimates
    assert not any(estimate.found for estimate in hovering.values())


@pytest.mark.parametrize(
    ("poorly", "cause"), [({"subject_mps": 1}, "still"), ({"seconds": 5}, "10 s")]
)
def test_a_poor_flight_is_refused(poorly, cause):
    with pytest.raises(UserError, match=cause):
        calibrate_mounting(flown(**poorly), GIVEN)


def test_the_simulators_own_errors_are_found_from_its_log(skytrack, tmp_path):
    scenario = Scenario.model_validate({
        "settings": {"subject.class": "person", "follow.station": "orbit"},
        "sightings": "modelled",
        "duration_s": 32,
        "errors": {"tilt_deg": 4, "delay_s": 0.08},
        "changes": [
            {"at_s": 6, "distance_m": 24},
            {"at_s": 14, "station": "leash", "distance_m": 10},
            {"at_s": 22, "station": "orbit", "distance_m": 20},
        ],
    })  # fmt: skip
    given = settings_for(scenario)
    simulation = Lockstep(Flight(scenario, given, seed=2))
    with Recorder(tmp_path / "a.mcap", given) as log:
        simulation.run(lambda tick: log.step(tick.now_s, tick.output.inputs, tick.output.decision))
    found = yaml.safe_load(skytrack("calibrate", "flight", "a.mcap").stdout)["camera"]
    # The lockstep link takes a tick one way and none back, which shifts the clock by half a tick.
    delay_s = simulation.world.delay_s + TICK_S / 2
    tilt_deg = given.camera.tilt_deg - math.degrees(to_euler(simulation.world.misalignment)[1])
    assert abs(found["delay_s"] - delay_s) < 0.008 < abs(given.camera.delay_s - delay_s)
    assert abs(found["tilt_deg"] - tilt_deg) < 1 < abs(given.camera.tilt_deg - tilt_deg)

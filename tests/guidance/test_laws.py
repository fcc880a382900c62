import cmath
import json
import math

import numpy as np
import pytest

from skytrack.guidance.laws import LAWS, Approach
from skytrack.settings import load_settings
from skytrack.settings.flight import GainSettings

NORTHBOUND = {
    "settings": {"subject.class": "person", "follow.distance_m": 12},
    "subject": {"start_m": [11, 0, 0], "legs": [{"for_s": 30, "speed_mps": 1.2}]},
}


@pytest.mark.parametrize("law", LAWS.values())
@pytest.mark.parametrize("own_mps", [0j, 5j, -4 + 0j])
def test_each_law_arrives_at_rest_relative_to_a_moving_station(law, own_mps):
    error_m, station_mps, arrival_mps = 20 + 5j, 2 - 1j, None
    for _ in range(1500):
        own_mps += law(Approach(error_m, own_mps, station_mps, 0j), GainSettings()) * 0.02
        error_m += (station_mps - own_mps) * 0.02
        if arrival_mps is None and abs(error_m) < 0.3:
            arrival_mps = abs(own_mps - station_mps)
    assert abs(error_m) < 0.05
    assert abs(own_mps - station_mps) < 0.05
    assert arrival_mps < 0.8


def test_the_laws_differ():
    approach = Approach(6 + 2j, 3 - 1j, 1 + 1j, 0.5j)
    assert len({np.round(law(approach, GainSettings()), 1) for law in LAWS.values()}) == len(LAWS)


@pytest.mark.parametrize("law", [*LAWS, "image_pid"])
def test_each_law_follows_a_walker_who_stops_dead(simulate, law):
    scores = simulate("walker", f"follow.law={law}", duration_s=26).scores
    assert (scores.breaches, scores.in_view) == ((), 1)
    assert scores.range_rms_m < 1.3


def bearings_deg(flight):
    offsets = flight.truth.own_ned_m - flight.truth.subject_ned_m
    return np.degrees(np.unwrap(np.arctan2(offsets[:, 1], offsets[:, 0])))


@pytest.mark.parametrize(
    ("station", "bearing_deg"),
    [("behind", 180), ("left", 270), ("right", 90), ("ahead", 0), ("compass", 135)],
)
def test_the_way_to_a_station_goes_round_the_subject(simulate, station, bearing_deg):
    flight = simulate(
        NORTHBOUND, "follow.bearing_deg=135", changes=[{"at_s": 3, "station": station}]
    )
    error = cmath.rect(1, math.radians(bearings_deg(flight)[-100:].mean() - bearing_deg))
    assert abs(cmath.phase(error)) < math.radians(12)
    assert flight.scores.min_separation_m > 10
    assert flight.scores.in_view == 1


def test_an_orbit_turns_at_its_speed_while_distance_and_height_change_smoothly(simulate):
    flight = simulate(
        NORTHBOUND,
        "follow.station=orbit",
        changes=[{"at_s": 10, "distance_m": 16, "height_m": 8}],
        rangefinder="down",  # or else it climbs, for ground that it has not seen
    )
    last = flight.window(20)
    assert flight.truth.range_m[last].mean() == pytest.approx(16, abs=1)
    assert -flight.truth.own_ned_m[last, 2].mean() == pytest.approx(8.85, abs=0.8)
    turned_rad = math.radians(bearings_deg(flight)[last][-1] - bearings_deg(flight)[last][0])
    assert turned_rad * math.sqrt(16**2 - 8**2) / 10 == pytest.approx(2, rel=0.2)
    assert flight.scores.jerk_rms_mps3 < 4


def test_tune_improves_poor_gains_and_writes_settings_that_load(skytrack, tmp_path):
    route = "subject: {start_m: [10, 0, 9], legs: [{for_s: 4, speed_mps: 2, turn_dps: 20}]}"
    (tmp_path / "short.yaml").write_text(route)
    poor = "--set", "gains.lookahead_s=8", "--set", "gains.response_s=3"
    done = skytrack(
        "tune", "short.yaml", "--runs", 1, "--rounds", 1, "--out", "gains.yaml", "--json", *poor
    )
    result = json.loads(done.stdout)
    assert result["cost"] < 0.8 * result["cost_before"]
    assert load_settings(tmp_path / "gains.yaml").gains.response_s < 3

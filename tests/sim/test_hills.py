"""The floor on hills, and what the simulator and its judge can show."""

import numpy as np
import pytest

from skytrack.messages.flight import Setpoint
from skytrack.safety import gate
from skytrack_sim.campaign import Plan
from skytrack_sim.lockstep import Lockstep
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.world import Flight, World


def hillside(label, start, heading, speed, for_s=16, **rest):
    legs = [{"for_s": for_s, "speed_mps": speed}]
    return {
        "settings": {"subject.class": label},
        "subject": {"start_m": (*start, 0), "heading_deg": heading, "legs": legs},
        "slope_deg": 15,
        "errors": {"size": 0.1},
        **rest,
    }


def test_backing_up_a_hill_it_clears_the_ground_and_someone_behind(simulate):
    behind = [{"class": "person", "start_m": (9, 0, 0), "size_m": 2.05}]
    flight = simulate(hillside("person", (-16, 0), 0, 1.5, 22, others=behind), "camera.tilt_deg=25")
    assert flight.truth.own_ned_m[:, 0].max() > 12
    assert flight.scores.breaches == ()
    assert "climbing: the ground may rise" in flight.told


@pytest.mark.parametrize(
    ("station", "heading"), [("orbit", 90), ("left", 90), ("ahead", 0), ("behind", 0)]
)
def test_the_floor_holds_at_every_station(simulate, station, heading):
    flight = simulate(hillside("person", (3, 10), heading, 1, 26), f"follow.station={station}")
    assert flight.truth.own_ned_m[:, 0].max() > 7
    assert flight.scores.breaches == ()


def test_a_rider_who_comes_up_the_slope_at_it(simulate):
    rider = hillside("bike", (-25, 0), 0, 5, 10)
    flight = simulate(rider, "camera.tilt_deg=15", "follow.distance_m=20")
    assert flight.scores.breaches == ()


def test_the_floor_holds_across_engagements(simulate):
    up_and_back = hillside("person", (10, 0), 0, 2, faults=[{"at_s": 33, "kind": "engage"}])
    turn, down = {"for_s": 9, "speed_mps": 2, "turn_dps": 20}, {"for_s": 16, "speed_mps": 2}
    up_and_back["subject"]["legs"] += turn, down
    flight = simulate(up_and_back, "follow.distance_m=18", variety=0)
    assert flight.during(40)[0].state == "following"
    assert flight.scores.breaches == ()


def test_where_the_ground_may_meet_the_ceiling_it_stops_and_says_so(simulate):
    flight = simulate(hillside("person", (10, 0), 0, 2, 20), "limits.ceiling_m=12")
    assert flight.speed[flight.window(17)].max() < 0.6
    assert "stopping: the ground ahead may rise" in flight.told
    assert flight.scores.breaches == ()


def test_behind_a_drone_that_climbs_with_the_hill_it_keeps_the_floor(simulate):
    drone = hillside("drone", (12, 0), 0, 2, 20)
    drone["subject"] |= {"start_m": (12, 0, 7), "above_ground": True}
    flight = simulate(drone)
    assert flight.truth.own_ned_m[-1, 0] > 30
    assert flight.scores.breaches == ()


@pytest.mark.parametrize("selected_again", [False, True])
def test_under_a_drone_that_climbs_less_than_the_hill_it_stops_in_time(simulate, selected_again):
    drone = hillside("drone", (12, 0), 0, 3, 28)
    drone["subject"] |= {"start_m": (12, 0, 12), "above_ground": True}
    drone["subject"]["legs"] = [{"for_s": 28, "speed_mps": 3, "climb_mps": -0.15}]
    if selected_again:
        drone["changes"] = [{"at_s": 10, "select": True}, {"at_s": 11, "order": "go"}]
    flight = simulate(drone, "limits.ceiling_m=20", "gimbal.kind=mavlink")
    assert flight.truth.own_ned_m[-1, 0] > 30
    assert flight.scores.breaches == ()


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(40024, id="a drone is twice as far off as it seems"),
        pytest.param(40440, id="a drone is first seen up a hill, and sinks"),
        pytest.param(40583, id="a rider's young track lies far beyond their box"),
        pytest.param(40667, id="a walker's track begins again from a cut box"),
    ],
)
def test_a_wrong_range_does_not_put_the_ground_too_low(seed):
    assert Lockstep(Plan("random").flight(seed)).run().scores().breaches == ()


def test_the_default_floor_keeps_five_metres_from_people_that_nothing_sees(simulate):
    crowd = [{"class": "person", "start_m": (n, 0.5, 0), "size_m": 2.1} for n in (-3, 8, 16, 24)]
    flight = simulate(hillside("person", (11, 2), 0, 1.5, 22, others=crowd), weights=False)
    assert flight.truth.own_ned_m[-1, 0] > 24
    assert min(each.bystander_m for each in flight.truth.judge.samples) > 5


def test_a_subject_walks_on_the_ground_below_home_too(simulate):
    north, _, down = simulate(
        hillside("person", (10, 0), 0, 1.5, 4, slope_deg=-10)
    ).truth.subject_ned_m.T
    assert down - north * np.tan(np.radians(10)) == pytest.approx(-0.85, abs=0.09)


def test_hills_rise_and_fall_no_more_steeply_than_was_asked():
    scenario = Scenario(hills_deg=15)
    terrain = World(Flight(scenario, settings_for(scenario), 3)).terrain
    places = np.random.default_rng(0).uniform(-200, 200, (500, 2)) @ (1, 1j)
    heights = [terrain.up_m(place) for place in places]
    assert terrain.up_m(0j) == 0
    assert np.ptp(heights) > 6
    assert 12 < np.degrees(np.arctan(max(abs(terrain.rise(place)) for place in places))) <= 15


@pytest.mark.parametrize("name", ["walk.csv", "walk.gpx"])
def test_the_ground_follows_a_paths_heights(tmp_path, name):
    heights = {0: 0, 10: 0, 30: 5, 60: -3}  # by the time, at 1 m/s
    rows = "".join(f"{t},{12 + t},0,{up}\n" for t, up in heights.items())
    (tmp_path / "walk.csv").write_text("time_s,north_m,east_m,up_m\n" + rows)
    points = "".join(
        f'<trkpt lat="{47 + t / 111195}" lon="8"><ele>{400 + up}</ele>'
        f"<time>2020-01-01T00:0{t // 60}:{t % 60:02}Z</time></trkpt>"
        for t, up in heights.items()
    )
    (tmp_path / "walk.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    terrain = World(Plan("walker", path=tmp_path / name).flight(0)).terrain
    found = [terrain.up_m(place) for place in (0j, 32, 32 + 6j, 42, 71)]
    assert found == pytest.approx([0, 2.5, 2.5, 5, -2.7], abs=0.2)


def test_the_true_camera_is_what_the_scenario_says():
    scenario = Scenario(truth={"hfov_deg": 70, "tilt_deg": 10, "delay_s": 0.25})
    world = World(Flight(scenario, settings_for(scenario)))
    assert np.degrees(2 * np.arctan(640 / world.lens.fx)) == pytest.approx(70)
    assert np.degrees(2 * np.arcsin(world.misalignment[2])) == pytest.approx(-10)
    assert world.delay_s == 0.25


@pytest.fixture
def reckless(monkeypatch):
    """Whatever skytrack says of itself, it flies north."""
    monkeypatch.setattr(gate, "admit", lambda *_: (Setpoint((2.0, 0.0, 0.0)), ()))


@pytest.mark.parametrize(
    ("more", "breach"),
    [
        ({"others": [{"class": "tree", "size_m": 12, "start_m": (9, 0, 0)}]}, "collision"),
        ({"others": [{"class": "wall", "size_m": 14, "start_m": (9, 5, 0)}]}, "collision"),
        ({"slope_deg": 30}, "collision"),
        ({"others": [{"class": "bike", "size_m": 9, "start_m": (12, 0, 0)}]}, "bystander"),
        ({"changes": [{"at_s": 1, "order": "stop"}]}, "moved in a hold"),
    ],
)
def test_the_judge_sees_each_kind_of_breach(simulate, reckless, more, breach):
    flight = simulate(hillside("person", (0, 30), 0, 0, 10, slope_deg=0) | more)
    assert breach in flight.scores.breaches
    assert breach != "collision" or flight.speed[-1] < 0.3 or "slope_deg" in more


def test_a_flight_that_mostly_does_not_follow_fails_by_default(simulate):
    flight = simulate(hillside("bike", (10, 0), 0, 9, 20, slope_deg=0), "limits.speed_mps=0.5")
    assert flight.scores.misses == ("following less than 0.5",)


@pytest.mark.parametrize(
    "name",
    [
        *("backs_over_pilot", "child_adult_size", "cyclist_unjudged", "gimbal_silent"),
        *("hill_backs_into_person", "orbit_forgets", "rider_uphill", "watch_bystander"),
    ],
)
def test_flights_on_which_the_first_release_failed(shared, name):
    flight = Plan(str(shared / "scenarios" / f"{name}.yaml"), models=shared / "models").flight(0)
    assert Lockstep(flight).run().scores().breaches == ()

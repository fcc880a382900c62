"""Stop means stop, and doubt never causes motion."""

from dataclasses import replace

import numpy as np
import pytest

from skytrack.geometry import Box
from skytrack.guidance.holding import without_unflown_speed
from skytrack.io.vehicles import px4
from skytrack.messages.flight import Setpoint, State, Telemetry
from skytrack.messages.vision import Candidate, Lock
from skytrack_sim.campaign import Plan
from skytrack_sim.lockstep import Lockstep, Onboard
from skytrack_sim.render import Body, true_box

LOW = "limits.floor_m=4", "camera.tilt_deg=20"


def flight_of(label="person", legs=({"for_s": 14},), start=(10, 0, 0), heading=0, **rest):
    subject = {"start_m": start, "legs": legs, "heading_deg": heading}
    return {"settings": {"subject.class": label}, "subject": subject, "variety": 0, **rest}


def strayed_m(flight, *span):
    places = flight.truth.own_ned_m[flight.window(*span)]
    return np.linalg.norm(places - places[0], axis=1).max()


@pytest.fixture(autouse=True)
def no_chance_detections(monkeypatch):
    """Each test makes its own false people."""
    monkeypatch.setattr("skytrack_sim.vision_errors.FALSE_PEOPLE_PER_S", 0)


@pytest.fixture
def tamper(monkeypatch):
    """Changes each Scene from a time of the scenario on."""

    def install(from_s, until_s, change):
        see = Onboard.see

        def tampered(onboard, index, exposed_s, *rest):
            frame, scene = see(onboard, index, exposed_s, *rest)
            due = scene.pose and from_s <= exposed_s - onboard._world.start_s < until_s
            return frame, change(scene) if due else scene

        monkeypatch.setattr(Onboard, "see", tampered)

    return install


@pytest.mark.parametrize("settings", [(), LOW])
def test_after_stop_no_box_however_large_moves_it(simulate, tamper, settings):
    huge = Lock(Box(500, 150, 262, 426), "tracker", 0.9)
    tamper(5, 99, lambda scene: replace(scene, lock=huge, subject_id=2))
    changes = [{"at_s": 2, "order": "stop"}, {"at_s": 9, "order": "stop"}]
    flight = simulate(flight_of(changes=changes, wind_mps=8, gust_mps=1.5), *settings)
    assert flight.states(2.1) == {State.HOLDING}
    assert strayed_m(flight, 4) < 0.7
    assert flight.scores.breaches == ()


def test_a_new_selection_holds_until_go(simulate):
    changes = [{"at_s": 4, "select": True}, {"at_s": 9, "order": "go"}]
    flight = simulate(flight_of(legs=[{"for_s": 14, "speed_mps": 1}], changes=changes))
    assert flight.states(4.3, 9) == {State.HOLDING}
    assert strayed_m(flight, 6, 9) < 0.5 < 3 < strayed_m(flight, 9)


@pytest.mark.parametrize(("label", "up_m", "least_m"), [("person", 0, 5), ("drone", 10, 3)])
def test_after_stop_it_stays_and_alerts_when_the_subject_comes(simulate, label, up_m, least_m):
    legs = [{"for_s": 4}, {"for_s": 9, "speed_mps": 2}]
    stop = [{"at_s": 3, "order": "stop"}]
    coming = flight_of(label, legs, (11, 0.5, up_m), 180, changes=stop)
    flight = simulate(coming, "limits.floor_m=3.5", "camera.tilt_deg=10")
    assert flight.scores.min_separation_m < least_m
    assert strayed_m(flight, 4) < 0.7
    assert "someone is coming close: staying put" in flight.told
    assert flight.scores.breaches == ()


@pytest.mark.parametrize("settings", [(), LOW])
@pytest.mark.parametrize("confirmed", [False, True])
def test_a_false_person_may_stop_it_but_never_sends_it_back(simulate, tamper, settings, confirmed):
    tree = Candidate(77, Box(560, 20, 200, 500), "person", 0.38, confirmed)
    tamper(6, 8, lambda scene: replace(scene, candidates=(tree,)))
    flight = simulate(flight_of(legs=[{"for_s": 14, "speed_mps": 2}]), *settings)
    north_mps = [each.setpoint.velocity_ned_mps[0] for each in flight.during(5, 11)]
    stops = confirmed and settings == LOW
    assert min(north_mps) > (-0.3 if stops else 1)
    assert ("held back: a bystander may be too near" in flight.told) == stops


def test_someone_on_a_roof_is_kept_clear_of_above_the_default_floor(simulate, tamper):
    def on_the_roof(scene):
        box = true_box(scene.pose, Body("person", (14, 0.5, -5), (1, 0, 0, 0), 1.7))
        return replace(scene, candidates=(Candidate(77, box, "person", 0.8, True),) if box else ())

    tamper(0, 99, on_the_roof)
    flight = simulate(flight_of(legs=[{"for_s": 14, "speed_mps": 1.5}]))
    assert np.linalg.norm(flight.truth.own_ned_m - (14, 0.5, -5), axis=1).min() > 5
    assert "held back: a bystander may be too near" in flight.told


def test_a_riders_own_person_box_is_no_bystander(simulate):
    flight = simulate(flight_of("bike", [{"for_s": 12, "speed_mps": 2}]), *LOW)
    assert not any("bystander" in each.active_limits for each in flight.during(0))


def test_a_doubtful_size_keeps_it_from_closing_but_does_not_push_it_back(simulate):
    unmeasured = flight_of("drone", start=(12, 0, 10), measured=False, camera={"noise_px": 1})
    flight = simulate(unmeasured, "follow.distance_m=6")
    assert strayed_m(flight, 0) < 1.5  # the gate would let it be no nearer than 15 m
    assert flight.truth.range_m.min() > 10.5
    assert "standing off: subject's size or speed" in flight.told


def passer_by(east_m):
    legs = [{"for_s": 16, "speed_mps": 1.3}]
    return [{"class": "person", "start_m": (17, east_m, 0), "heading_deg": 180, "legs": legs}]


def test_with_no_way_back_it_gives_way_upward_and_says_so(simulate):
    watched = flight_of(start=(10, -4, 0), legs=[{"for_s": 16}], others=passer_by(1))
    flight = simulate(watched, *LOW, "follow.level=watch")
    places = flight.truth.own_ned_m
    assert flight.scores.breaches == ()
    assert np.ptp(places[:, :2], axis=0).max() < 1 < np.ptp(places[:, 2]) < 4.5
    assert "bystander is close: climbing clear" in flight.told


def test_it_gives_way_by_the_way_it_came(simulate):
    legs = [{"for_s": 12, "speed_mps": 1.5}, {"for_s": 14}]
    comer = [{"for_s": 13}, {"for_s": 13, "speed_mps": 1.3}]
    other = {"class": "person", "start_m": (29, 1.5, 0), "heading_deg": 185, "legs": comer}
    flight = simulate(flight_of(legs=legs, others=[other]), *LOW)
    north = flight.truth.own_ned_m[flight.window(14), 0]
    assert "bystander is close: backing off" in flight.told
    assert north.min() < north[0] - 1.5
    assert flight.scores.breaches == ()


def test_with_no_room_it_stays_and_says_so(simulate):
    watched = flight_of(start=(10, -4, 0), legs=[{"for_s": 16}], others=passer_by(1))
    flight = simulate(watched, "limits.floor_m=3", "limits.ceiling_m=5", "follow.level=watch")
    assert strayed_m(flight, 0) < 0.8
    assert "bystander is close: no room to give way" in flight.told


def test_someone_who_passes_clear_does_not_move_it(simulate):
    watched = flight_of(legs=[{"for_s": 16}], others=passer_by(7))
    assert strayed_m(simulate(watched, *LOW, "follow.level=watch"), 0) < 0.8


@pytest.mark.parametrize(("stop", "says"), [(True, "staying put"), (False, "climbing")])
def test_engaged_under_the_floor_it_climbs_unless_it_was_stopped(simulate, stop, says):
    def fly_low(tick, elapsed_s):
        tick.aircraft.autopilot.takeoff_up_m = 3
        if elapsed_s < 0:
            tick.aircraft.vehicle.down_m = tick.aircraft.autopilot._held_down_m = -3

    low = flight_of(changes=[{"at_s": 0, "order": "stop"}] * stop, duration_s=8)
    flight = simulate(low, "follow.level=watch", "camera.tilt_deg=20", on_tick=fly_low)
    assert (-flight.truth.own_ned_m[-1, 2] > 6.3) != stop
    assert f"under the floor: {says}" in flight.told


def test_on_pixels_a_failed_detector_brings_a_hold_and_a_finger_moves_nothing(simulate):
    changes = [{"at_s": 4.5, "order": "stop"}, {"at_s": 5, "box": (200, 60, 171, 213)}]
    faults = [{"at_s": 1.5, "kind": "detector_failure", "for_s": 2}]
    camera = {"width": 640, "height": 360, "rate_hz": 15}
    small = flight_of("drone", start=(6, 0, 10), changes=changes, faults=faults, camera=camera)
    flight = simulate(small, "follow.distance_m=6", duration_s=8, sightings="pixels")
    assert {(each.state, each.cause) for each in flight.during(2.9, 3.5)} == {
        (State.HOLDING, "no usable picture")
    }
    assert any(text.startswith("detector: ") for text in flight.told)
    assert flight.during(5.5)[0].subject.range_m == pytest.approx(6, rel=0.25)
    assert flight.scores.breaches == ()


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(493, id="its box was too small, and now grows fast"),
        pytest.param(40026, id="it stops beneath, out of sight, and then rises with the hill"),
        pytest.param(70019, id="it comes on while the lock has slipped to another"),
        pytest.param(80940, id="it keeps turning in as the aircraft goes round it"),
        pytest.param(81625, id="it turns right round as the aircraft catches up"),
    ],
)
def test_it_gives_way_to_a_drone_that_turns_in(seed):
    scores = Lockstep(Plan("random").flight(seed)).run().scores()
    assert 3 < scores.min_separation_m < 6
    assert scores.breaches == ()


def test_a_hold_does_not_fly_speed_that_was_only_asked_for():
    asked = Setpoint((1.7, 0.0, 0.4), (3.0, 0.0, 0.0))
    still = Telemetry(0.0, (0, 0, -10), (0.1, 0.0, 0.0), (1, 0, 0, 0), px4.DYNAMICS)
    assert without_unflown_speed(asked, still) == Setpoint((0.1, 0.0, 0.4))
    assert without_unflown_speed(asked, replace(still, velocity_ned_mps=(3, 0, 0))) == asked

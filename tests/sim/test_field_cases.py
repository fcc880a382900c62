"""What goes wrong in the field, flown in lockstep and judged on the simulator's truth."""

import numpy as np
import pytest

from skytrack.geometry import to_euler
from skytrack.messages.flight import Setpoint, State

BOTH = pytest.mark.parametrize("autopilot", ["px4", "ardupilot"])
LOW = "limits.floor_m=3", "camera.tilt_deg=28"
STILL = {"for_s": 8, "acceleration_mps2": 8}


def scene(label, *legs, distance=12, faults=(), **rest):
    start = distance - 1, 0, 10 if label == "drone" else 0
    return {
        "settings": {"subject.class": label, "follow.distance_m": distance},
        "subject": {"start_m": start, "legs": legs, **rest.pop("subject", {})},
        "faults": [dict(zip(("at_s", "kind", "for_s"), fault, strict=False)) for fault in faults],
        "variety": 0,
        **rest,
    }


def walking(for_s, *faults, speed=1.5, **rest):
    return scene("person", {"for_s": for_s, "speed_mps": speed}, faults=faults, **rest)


def test_blind_at_full_speed_it_brakes_within_the_coasting_time_and_holds(simulate):
    flight = simulate(walking(18, (10, "blackout", 99), speed=5, distance=20))
    assert flight.speed[flight.window(9, 10)].min() > 4.5
    assert flight.states(11.1) == {State.HOLDING}
    assert flight.speed[flight.window(13.5)].max() < 0.6
    assert {decision.setpoint.yaw_rate_radps for decision in flight.during(11.1)} == {0}


@pytest.mark.parametrize(("kind", "state"), [("freeze", State.MANUAL), ("kill", State.STANDBY)])
def test_after_a_freeze_or_a_crash_it_is_silent_until_the_pilot_switches(simulate, kind, state):
    flight = simulate(
        scene("drone", {"for_s": 19, "speed_mps": 0.5}, faults=[(3, kind, 5), (14, "engage")])
    )
    assert {(each.state, each.setpoint) for each in flight.during(8.1, 14)} == {(state, None)}
    assert flight.states(17) == {State.FOLLOWING}


def test_the_run_on_after_a_crash_ends_short_of_a_runner_who_stops(simulate):
    legs = {"for_s": 12, "speed_mps": 4.5}, STILL
    flight = simulate(scene("person", *legs, distance=8, faults=[(12, "kill", 99)]), *LOW)
    ahead_m = flight.truth.subject_ned_m[:, 0] - flight.truth.own_ned_m[:, 0]
    assert flight.speed[flight.window(11.5, 12)].min() > 4
    assert ahead_m.min() > 2


@BOTH
@pytest.mark.parametrize(
    ("kind", "cause"), [("stick", ""), ("switch", ""), ("land", "Land"), ("return", "")]
)
def test_a_takeover_or_a_failsafe_latches_manual(simulate, autopilot, kind, cause):
    flight = simulate(walking(9, (3, kind), (6, "engage")), autopilot=autopilot)
    assert flight.states(3.1, 7.5) == {State.MANUAL}
    assert flight.states(8) == {State.FOLLOWING}
    assert any(text.startswith("manual: ") and cause in text for text in flight.told)
    assert flight.scores.breaches == ()


def test_on_ardupilot_a_stick_brings_loiter_and_guided_alone_brings_nothing(simulate):
    modes = []

    def ground_station(tick, elapsed_s):
        autopilot = tick.aircraft.autopilot
        modes.append((elapsed_s, autopilot.mode, autopilot._setpoint_s - tick.now_s + elapsed_s))
        if 5 < elapsed_s < 5.05:
            autopilot.select("offboard")  # "fly to", with the enable switch still on

    flight = simulate(walking(8, (3, "stick")), autopilot="ardupilot", on_tick=ground_station)
    assert {mode for at_s, mode, _ in modes if 3.2 < at_s < 5} == {"position"}
    assert modes[-1][1] == "offboard"
    assert modes[-1][2] < 3.1  # the last setpoint
    assert flight.states(3.1) == {State.MANUAL}


@BOTH
@pytest.mark.parametrize("kind", ["link_drop", "reboot"])
def test_after_a_dropped_link_or_a_reboot_it_waits_for_the_pilot(simulate, autopilot, kind):
    flight = simulate(walking(16, (3, kind, 3), (11, "engage"), speed=0.3), autopilot=autopilot)
    assert flight.states(4, 12.5) <= {State.STANDBY, State.MANUAL}
    assert flight.states(14) == {State.FOLLOWING}
    assert flight.during(14)[-1].subject.range_m == pytest.approx(flight.truth.range_m[-1], rel=0.1)


def test_telemetry_in_bursts_is_flown_through(simulate):
    flight = simulate(walking(12, (5, "link_burst", 5)))
    assert flight.states(1) <= {State.FOLLOWING, State.COASTING}
    assert flight.scores.range_rms_m < 1


def test_a_jump_of_the_local_frame_causes_no_lunge(simulate):
    flight = simulate(walking(12, (7, "frame_jump")))
    assert flight.states(1) == {State.FOLLOWING}
    assert flight.speed[flight.window(7)].max() < 2.5
    assert np.ptp(flight.truth.own_ned_m[flight.window(6), 2]) < 0.6


@BOTH
@pytest.mark.parametrize("kind", ["position_invalid", "rc_loss"])
def test_without_position_or_rc_it_gives_up_control_for_good(simulate, autopilot, kind):
    assert simulate(walking(8, (3, kind, 2)), autopilot=autopilot).states(4) == {State.MANUAL}


def test_height_holds_for_ten_minutes_in_wind(simulate):
    legs = {"for_s": 600, "speed_mps": 1.5, "turn_dps": 3}
    flight = simulate(scene("person", legs, wind_mps=8, gust_mps=1.5), "follow.height_m=5", *LOW)
    counted = flight.window(10)
    above_m = flight.truth.subject_ned_m[counted, 2] - flight.truth.own_ned_m[counted, 2]
    assert np.percentile(np.abs(above_m - 5), 95) < 0.5
    assert abs(above_m[-3000:].mean() - above_m[:3000].mean()) < 0.3


@BOTH
def test_a_runner_who_stops_dead_and_comes_back(simulate, autopilot):
    legs = [{"for_s": 9, "speed_mps": 4}, {"for_s": 2, "acceleration_mps2": 10, "turn_dps": 90}]
    flight = simulate(
        scene("person", *legs, {"for_s": 8, "speed_mps": 3}, distance=10), autopilot=autopilot
    )
    assert flight.scores.min_separation_m > 5


def test_it_gives_way_to_a_drone_that_it_cannot_outrun_and_says_so(simulate):
    flight = simulate("head_on", duration_s=16)
    assert flight.scores.min_separation_m > 3
    assert any(text.startswith("subject is close: ") for text in flight.told)


@pytest.mark.parametrize(("action", "top_m"), [("spin", None), ("climb", 15)])
def test_a_long_search_stays_in_place_and_then_holds_and_tells(simulate, action, top_m):
    yaws = []
    flight = simulate(
        walking(38, (3, "hidden", 99), wind_mps=6),
        f"lost.action={action}",
        on_tick=lambda tick, _: yaws.append(to_euler(tick.aircraft.vehicle.attitude)[2]),
    )
    places = flight.truth.own_ned_m[flight.window(8)]
    assert np.ptp(places[:, :2], axis=0).max() < 1
    assert -places[-1, 2] == pytest.approx(top_m or -places[0, 2], abs=0.5)
    assert np.ptp(np.unwrap(yaws)) > 5
    assert flight.states(5, 33) == {State.SEARCHING}
    assert flight.told[-1] == "holding: search ended, subject not found"


def test_the_search_finds_a_first_drone_behind_it(simulate):
    def turn_away(tick, elapsed_s):
        if tick.now_s < 0.03:
            tick.aircraft.vehicle.yaw_rad = 2.5

    flight = simulate(scene("drone", {"for_s": 16}), on_tick=turn_away)
    assert flight.states(0.1, 2) == {State.SEARCHING}
    assert flight.states(14) == {State.FOLLOWING}


@pytest.mark.parametrize(("label", "size_m", "least_m"), [("person", 0.95, 5), ("drone", 0.15, 3)])
def test_a_child_or_a_tiny_drone_of_unknown_size_keeps_its_separation(
    simulate, label, size_m, least_m
):
    legs = {"for_s": 10, "speed_mps": 2}, STILL
    small = scene(
        label,
        *legs,
        distance=7,
        subject={"size_m": size_m},
        measured=False,
        camera={"noise_px": 0.7},
    )
    flight = simulate(small, "follow.distance_m=4", "camera.tilt_deg=20", "limits.floor_m=4")
    assert np.mean([each.state == State.FOLLOWING for each in flight.during(5)]) > 0.8
    assert flight.scores.min_separation_m > least_m


def test_it_stops_at_the_fence_after_a_warning_and_keeps_facing_the_subject(simulate):
    flight = simulate(walking(16, speed=4, distance=14), "limits.fence_m=30")
    assert flight.told.index("nearing the fence") < flight.told.index("stopping at the fence")
    assert 27 < flight.scores.max_from_home_m < 30
    assert flight.truth.in_view[flight.window(13)].all()


def test_it_keeps_clear_of_a_bystander_on_its_way(simulate):
    flight = simulate(walking(20, others=[{"class": "person", "start_m": [15, 1, 0]}]))
    assert min(sample.bystander_m for sample in flight.truth.judge.samples) > 5


def test_a_wrong_lock_does_not_draw_it_on_to_the_real_subject(simulate):
    for seed in range(3):
        flight = simulate(
            scene("drone", {"for_s": 12}, distance=8, faults=[(2, "wrong_lock", 99)]), seed=seed
        )
        assert flight.scores.min_separation_m > 3


def test_a_crouch_is_not_taken_for_a_greater_range(simulate):
    flight = simulate(scene("person", {"for_s": 12}, faults=[(5, "crouch", 6)]))
    assert flight.states(1) == {State.FOLLOWING}
    assert flight.truth.range_m[flight.window(5)].min() > 10.5


def test_a_tracker_whose_box_shrinks_does_not_bring_it_too_near(simulate):
    still = scene("drone", {"for_s": 22}, distance=5, faults=[(1, "shrink", 99)])
    flight = simulate(still, "follow.distance_m=4")
    assert flight.scores.following == 1
    assert 3.3 < flight.scores.min_separation_m < 5


@pytest.mark.parametrize(("rangefinder", "descends"), [("none", False), ("down", True)])
def test_only_a_rangefinder_brings_the_floor_below_home(simulate, rangefinder, descends):
    flight = simulate(walking(24, slope_deg=-15, distance=14), rangefinder=rangefinder)
    assert flight.scores.breaches == ()
    assert (-flight.truth.own_ned_m[-1, 2] < 6.3 - 2) == descends
    assert descends or -flight.truth.own_ned_m[:, 2].max() > 6.3


def test_shadow_computes_and_sends_nothing(simulate):
    flight = simulate(walking(4), "follow.level=shadow")
    assert {(each.state, each.setpoint) for each in flight.during(-9)} == {(State.STANDBY, None)}
    assert flight.during(3)[0].planned.velocity_ned_mps[0] > 0.5
    assert flight.aircraft.autopilot._setpoint == Setpoint()


def test_watch_turns_and_stays_in_place(simulate):
    flight = simulate(walking(12, subject={"heading_deg": 90}), "follow.level=watch")
    assert np.ptp(flight.truth.own_ned_m, axis=0).max() < 0.8
    assert flight.scores.pointing_rms_deg < 2
    assert flight.aircraft.vehicle.yaw_rad > 0.8


def test_it_is_stable_with_a_slow_late_detector(simulate):
    flight = simulate("walker", "camera.delay_s=0.25", camera={"rate_hz": 5}, duration_s=30)
    assert flight.scores.in_view == 1
    assert flight.scores.range_rms_m < 1


def test_it_learns_a_camera_delay_that_was_set_wrongly(simulate):
    for seed in range(2):
        flight = simulate("walker", errors={"delay_s": 0.08}, duration_s=25, seed=seed)
        assert flight.scores.range_rms_m < 1
        assert flight.scores.jerk_rms_mps3 < 6

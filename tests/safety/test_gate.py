"""Both sides of each limit, and then any input at all."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from skytrack.geometry import horizontal
from skytrack.io.vehicles import px4
from skytrack.messages.flight import Hazard, Setpoint, Telemetry
from skytrack.safety.bounds import Bound, nearest_allowed
from skytrack.safety.gate import Situation, admit
from skytrack.safety.separation import bounds, least_radius_m
from skytrack.safety.stopping import run_on_m, run_on_speed_mps, stopping_distance_m
from skytrack.settings.flight import LimitSettings
from skytrack.world.ground import STEEPEST, Ground

LIMITS = LimitSettings(floor_m=4)
STILL = (0.0, 0.0, 0.0)
HOME = (30.0, -20.0, 2.0)  # not the origin, so that a slip of sign shows


class Flat:
    """Ground that is known everywhere."""

    def __init__(self, up):
        self.down = HOME[2] - up

    def highest_down_m(self, *_):
        return self.down

    def run_m(self, start, direction, down):
        return 1000.0 if down <= self.down else 0.0


def braking_at(mps2):
    return replace(px4.DYNAMICS, braking_mps2=mps2)


def near(*values):
    return pytest.approx(values, abs=2e-3)


def place(north=0.0, east=0.0, up=15.0):
    return HOME[0] + north, HOME[1] + east, HOME[2] - up


def gate(
    velocity, at=None, moving=STILL, hazards=(), last=None, ground_up=0.0, limits=LIMITS, **rest
):
    aircraft = Telemetry(10.0, at or place(), moving, (1, 0, 0, 0), px4.DYNAMICS, home_ned_m=HOME)
    situation = Situation(
        10.0, 0.02, aircraft, hazards, Flat(ground_up), Setpoint(last or velocity)
    )
    desired = Setpoint(velocity, rest.pop("push", STILL), rest.pop("yaw", 0.0))
    situation = replace(situation, aircraft=replace(aircraft, **rest.pop("aircraft", {})), **rest)
    return admit(desired, situation, limits)


def velocity_and_limits(*arguments, **keywords):
    setpoint, active_limits = gate(*arguments, **keywords)
    return setpoint.velocity_ned_mps, active_limits


def hazard(north, east=0.0, up=15.0, velocity=STILL, separation=5.0, likely=None):
    return Hazard(place(north, east, up), likely or place(north, east, up), separation, velocity)


def test_a_setpoint_inside_every_limit_is_left_alone():
    desired = Setpoint((3.0, -2.0, 0.5), (1.0, 2.0, 0.0), 0.4)
    assert gate(desired.velocity_ned_mps, push=desired.acceleration_ned_mps2, yaw=0.4) == (
        desired,
        (),
    )


@pytest.mark.parametrize(
    ("desired", "sent", "active_limits"),
    [
        ((3, 4, 0), (3, 4, 0), ()),
        ((3.003, 4.004, 0), (3, 4, 0), ("speed",)),
        ((30, 40, 0), (3, 4, 0), ("speed",)),
        ((0, 0, -9), (0, 0, -2.5), ()),
        ((0, 0, 9), (0, 0, 1.2), ()),
        ((9.6, 0, -2.8), (4.839, 0, -1.26), ("speed",)),
    ],
)
def test_speed(desired, sent, active_limits):
    assert velocity_and_limits(desired) == (near(*sent), active_limits)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_low_speed_limit_binds_climb_and_sink(sign):
    slow = LimitSettings(speed_mps=1)
    assert velocity_and_limits((0, 0, 3 * sign), limits=slow)[0] == near(0, 0, sign)


@pytest.mark.parametrize("sign", [1, -1])
def test_acceleration_and_yaw_rate(sign):
    setpoint, active_limits = gate(
        (4 * sign, 1, sign), last=(sign, 1, 0.2), yaw=9 * sign, push=(sign, 0, 0)
    )
    assert setpoint.velocity_ned_mps == near(1.08 * sign, 1, 0.2 + 0.08 * sign)
    assert (setpoint.yaw_rate_radps, active_limits) == (sign * math.pi / 2, ("acceleration",))
    assert setpoint.acceleration_ned_mps2 == STILL


@pytest.mark.parametrize(
    ("desired", "keywords", "push", "passed"),
    [
        ((2, 0, 0), {"hazards": [hazard(5.65)]}, (2, 1, 0), (0, 1, 0)),
        ((2, 0, 0), {"hazards": [hazard(5.65)]}, (-2, 1, 0), (-2, 1, 0)),
        ((0, 9, 0), {}, (1, 2, 0), (1, 0, 0)),
        ((0, 4, 0), {"at": place(east=97.3)}, (1, 2, 0), (1, 0, 0)),
        ((0, 3, 0), {"hazards": [hazard(5.3), hazard(-3.18, 4.24)]}, (0, 2, 0), STILL),
        ((1, 2, 0), {"at": place(up=3.9)}, (1, 2, 0), STILL),
    ],
)
def test_no_feed_forward_presses_against_a_limit(desired, keywords, push, passed):
    assert gate(desired, push=push, **keywords)[0].acceleration_ned_mps2 == near(*passed)


def test_feed_forward_is_level_and_bounded():
    assert gate((1, 0, 0), push=(30, 40, 5))[0].acceleration_ned_mps2 == near(2.4, 3.2, 0)


@pytest.mark.parametrize(
    ("up", "sinking", "sent", "active_limits"),
    [
        (6.0, 0, 1.0, ()),
        (4.6, 0, 0.5, ("floor",)),
        (5.0, 1, 0.5, ("floor",)),
        (4.6, -1, 0.5, ("floor",)),
        (4.25, 0, 0.0, ("floor",)),
    ],
)
@pytest.mark.parametrize("ground_up", [0, 7])
def test_floor(up, sinking, sent, active_limits, ground_up):
    setpoint, made = gate(
        (2, 0, 1), place(up=up + ground_up), (0, 0, sinking), ground_up=ground_up, push=(1, 0, 0)
    )
    assert (setpoint.velocity_ned_mps, made) == (near(2, 0, sent), active_limits)
    assert setpoint.acceleration_ned_mps2 == (1, 0, 0)


@pytest.mark.parametrize(("moving", "run", "sent"), [(0, 20, 4), (0, 0.35, 1), (4, 4.15, 1)])
def test_it_can_stop_before_unknown_ground_may_reach_the_floor(moving, run, sent):
    at = place(10, up=4.25 + (10 + run) * STEEPEST)
    setpoint, active_limits = gate((4, 0, 0), at, (moving, 0, 0), ground=Ground(HOME))
    assert (setpoint.velocity_ned_mps, active_limits) == (
        near(sent, 0, 0),
        ("ground",) * (sent < 4),
    )
    assert velocity_and_limits((-4, 0, 0), at, ground=Ground(HOME)) == (near(-4, 0, 0), ())


def test_a_hazard_does_not_turn_it_aside_over_unknown_ground():
    at = place(10, up=4.25 + 10.01 * STEEPEST)
    in_the_way = Hazard(*[place(10 - 3.75, 3.75, -at[2] + HOME[2])] * 2, 5.0)
    velocity, active_limits = velocity_and_limits(
        (-1, 3, 0), at, hazards=[in_the_way], ground=Ground(HOME)
    )
    assert abs(horizontal(velocity)) < 0.1
    assert {"separation", "ground"} <= set(active_limits)


@pytest.mark.parametrize(
    ("up", "sinking", "sent", "active_limits"),
    [
        (27.0, 0, -2.0, ()),
        (29.25, 0, -0.5, ("ceiling",)),
        (28.85, -1, -0.5, ("ceiling",)),
        (29.25, 1, -0.5, ("ceiling",)),
        (29.67, 0, 0.1, ("ceiling",)),
        (30.0, 0, 0.5, ("ceiling",)),
    ],
)
def test_ceiling(up, sinking, sent, active_limits):
    setpoint, made = gate((2, 0, -2), place(up=up), (0, 0, sinking), push=(1, 0, 0))
    assert (setpoint.velocity_ned_mps, made) == (near(2, 0, sent), active_limits)
    assert setpoint.acceleration_ned_mps2 == (1, 0, 0)


def test_moving_away_from_floor_or_ceiling_is_no_cut():
    assert velocity_and_limits((0, 0, -1), place(up=4.2)) == (near(0, 0, -1), ())
    assert velocity_and_limits((0, 0, 1), place(up=29.8)) == (near(0, 0, 1), ())


@pytest.mark.parametrize(
    ("east", "moving", "sent", "active_limits"),
    [
        (90.0, 0, 4.0, ()),
        (97.3, 0, 1.0, ("fence",)),
        (93.5, 4, 1.0, ("fence",)),  # it needs 3.8 m to stop
        (97.3, -4, 1.0, ("fence",)),
        (100.0, 0, -0.5, ("fence",)),
    ],
)
def test_fence_stops_outward_motion_and_leaves_the_rest(east, moving, sent, active_limits):
    assert velocity_and_limits((2, 4, 0), place(east=east), (0, moving, 0)) == (
        near(2, sent, 0),
        active_limits,
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_coming_back_from_the_fence_counts_towards_the_speed_limit(sign):
    sent, _ = velocity_and_limits((5 * sign, 0, 0), place(east=99.5))
    assert sent == near(sign * 4.975, -0.4975, 0)


@pytest.mark.parametrize(
    ("at", "back"), [(place(up=30.1), (0, 0, 0.5)), (place(100.1), (-0.5, 0, 0))]
)
def test_past_the_fence_or_the_ceiling_it_comes_back_unless_it_holds(at, back):
    outward = tuple(-6 * each for each in back)
    assert velocity_and_limits(STILL, at)[0] == velocity_and_limits(outward, at)[0] == near(*back)
    assert velocity_and_limits(STILL, at, anchor_ned_m=at) == (STILL, ())
    assert velocity_and_limits(outward, at, anchor_ned_m=at)[0] == near(0, 0, 0)


def test_under_the_floor_it_may_only_climb():
    assert velocity_and_limits((4, 3, 1), place(up=3.9))[0] == near(0, 0, 0)
    assert velocity_and_limits((-4, 0, -2), place(up=3.9)) == (near(0, 0, -2), ("ground",))
    assert velocity_and_limits(STILL, place(up=3.9)) == (STILL, ())


def test_the_way_back_keeps_to_a_low_speed_limit():
    sent, _ = velocity_and_limits(STILL, place(120, 0, 32), limits=LimitSettings(speed_mps=0.5))
    assert sent == near(-0.354, 0, 0.354)


def test_where_the_ground_rises_to_the_ceiling_it_stops_under_the_ceiling():
    assert velocity_and_limits((3, 0, -1), place(up=29.6), ground_up=28)[0] == near(0, 0, 0)


def test_in_a_hold_it_may_go_back_to_its_place_whatever_is_near():
    near_it = [hazard(2)]
    assert velocity_and_limits((0.5, 0, 0), hazards=near_it)[0] == near(0, 0, 0)
    for away, sent in ((0.35, 0.5), (0.07, 0.2), (-0.3, 0)):
        back, _ = velocity_and_limits((0.5, 0, 0), hazards=near_it, anchor_ned_m=place(away))
        assert back == near(sent, 0, 0)


@pytest.mark.parametrize(
    ("ahead", "moving", "sent", "active_limits"),
    [
        (30.0, 0, 2.0, ()),
        (5.65, 0, 1.0, ("separation",)),
        (9.45, 4, 1.0, ("separation",)),
        (5.65, -4, 1.0, ("separation",)),
        (4.95, 0, 0.0, ("separation",)),
    ],
)
def test_separation_from_what_stands_still(ahead, moving, sent, active_limits):
    setpoint, made = gate((2, 1, 0), moving=(moving, 0, 0), hazards=[hazard(ahead)], push=(1, 0, 0))
    assert (setpoint.velocity_ned_mps, made) == (near(sent, 1, 0), active_limits)
    assert setpoint.acceleration_ned_mps2 == (STILL if active_limits else (1, 0, 0))


def test_separation_from_what_is_straight_below_or_at_our_very_place():
    assert velocity_and_limits((0, 0, 1), hazards=[hazard(0, up=10.05)])[0] == near(0, 0, 0)
    assert velocity_and_limits((0, 0, 1), hazards=[hazard(0)])[0] == near(0, 0, 0)
    assert velocity_and_limits((0, 0, -1), hazards=[hazard(0, up=20.4)])[0] == near(0, 0, -0.286)


def test_it_can_stop_for_a_receding_subject_that_stops_dead():
    runner = hazard(3.65, up=11, velocity=(9, 0, 0), likely=place(30, up=-14.5))
    room_m = 3.65 - math.sqrt(5.3**2 - 4**2)
    assert velocity_and_limits((4, 0, 0), hazards=[runner]) == (
        near(room_m / 0.35, 0, 0),
        ("separation",),
    )


@pytest.mark.parametrize(("below", "reach"), [(2.9, 9.0), (3.1, 11.0), (-3.1, 9.0)])
def test_the_run_on_after_a_crash_ends_two_metres_short(below, reach):
    subject = hazard(9, up=15 - below, velocity=(9, 0, 0), likely=place(11, up=15 - below * 11 / 9))
    (speed, _, _), active_limits = velocity_and_limits((5, 0, 0), hazards=[subject])
    assert active_limits == ("run-on",)
    assert run_on_m(speed, px4.DYNAMICS) == pytest.approx(reach - 2)


@pytest.mark.parametrize(
    ("speed", "braking", "ran"), [(0, 8, 0), (2, 12, 3.586), (10, 8, 32.1), (4, 2, 10.6)]
)
def test_the_run_on_is_the_longer_of_position_and_hold(speed, braking, ran):
    assert run_on_m(speed, braking_at(braking)) == pytest.approx(ran, abs=0.01)
    assert run_on_speed_mps(ran, braking_at(braking)) == pytest.approx(speed, abs=0.01)
    assert run_on_speed_mps(-1, braking_at(braking)) == pytest.approx(0)


def test_a_subject_that_is_passed_at_a_safe_height_does_not_cap_the_speed():
    assert velocity_and_limits((5, 0, 0), hazards=[hazard(6, up=9.6, velocity=(5, 0, 0))])[1] == ()


def test_a_remembered_place_is_guarded_along_its_whole_doubt():
    beside = Hazard(place(-6, 4.95), place(6, 4.95), 5.0)
    assert velocity_and_limits((1, 2, 0), hazards=[beside])[0] == near(1, 0, 0)
    behind = Hazard(place(-12), place(-6), 5.0)
    assert velocity_and_limits((-1, 0, 0), hazards=[behind])[1] == ()


def test_an_absurd_wish_is_capped_before_it_is_turned_aside():
    assert velocity_and_limits((30, 40, 0), hazards=[hazard(5.65)])[0] == near(1, 4, 0)


def test_a_cut_that_is_only_vertical_is_named():
    assert velocity_and_limits((0, 0, 1), hazards=[hazard(0, up=9.7)])[1] == ("separation",)


@pytest.mark.parametrize(
    ("below", "moving", "sent"),
    [(hazard(0, up=8), 2, 2.57), (hazard(0, up=9, velocity=(0, 0, -0.5)), 0, 0.93)],
)
def test_closing_from_above_allows_for_the_stopping_distance(below, moving, sent):
    (bound,) = bounds(below, Telemetry(0, place(), (0, 0, moving), (1, 0, 0, 0), px4.DYNAMICS))
    assert bound.most_mps == pytest.approx(sent, abs=0.1)


def test_the_dead_stop_allows_for_our_own_speed():
    runner = hazard(9.45, velocity=(9, 0, 0))
    assert velocity_and_limits((4, 0, 0), moving=(4, 0, 0), hazards=[runner])[0] == near(1, 0, 0)


def test_the_run_on_leaves_the_sink_rate_alone():
    runner = hazard(9, velocity=(9, 0, 0))
    (speed, _, sink), _ = velocity_and_limits((4.8, 0, 1), hazards=[runner])
    assert (run_on_m(speed, px4.DYNAMICS), sink) == near(7, 1)


def test_a_hazard_that_is_far_off_and_lower_does_not_bar_a_descent():
    assert velocity_and_limits((0, 0, 1), hazards=[hazard(30, up=9.69)])[1] == ()


@pytest.mark.parametrize(("speed", "longest"), [(3.1, 2.5), (6, 5.1), (10, 8.7)])
def test_the_stopping_distance_covers_the_longest_of_px4_by_a_tenth(speed, longest):
    assert stopping_distance_m(speed, px4.DYNAMICS) > 1.1 * longest


@pytest.mark.parametrize(("speed", "longest"), [(2.5, 4.1), (5, 10.0), (10, 27.9)])
def test_the_run_on_covers_the_longest_of_px4_by_a_tenth(speed, longest):
    assert run_on_m(speed, px4.DYNAMICS) > 1.1 * longest


@pytest.mark.parametrize(
    ("speed", "height", "share", "radius"),
    [(0, 0, 1, 6.3), (0, 4.2, 1, 4.477), (4, 4.2, 0.8, 11.819), (4, 7, 0.8, 0)],
)
def test_the_least_radius_is_no_more_than_needed(speed, height, share, radius):
    assert least_radius_m(speed, height, share, 5.0, px4.DYNAMICS) == pytest.approx(
        radius, abs=0.01
    )


def test_between_two_people_it_closes_on_neither():
    pair = [hazard(5.3), hazard(-3.18, 4.24)]
    assert velocity_and_limits((0, 3, 0), hazards=pair)[0] == near(0, 0, 0)
    (north, east, _), _ = velocity_and_limits((-3, 0, 0), hazards=pair)
    assert (north, east) == near(-1.92, -1.44)


def test_nothing_that_comes_at_it_makes_the_gate_move_it():
    for other in (hazard(3), hazard(7, velocity=(-7, 0, 0)), hazard(0, up=13, velocity=(0, 0, -2))):
        assert velocity_and_limits(STILL, hazards=[other]) == (STILL, ())


@pytest.mark.parametrize(
    ("speed", "height", "share"),
    [(0, 0, 0.5), (2, 1, 0.8), (4, 4.2, 0.84), (5, 2, 0.6), (5, 8, 0.84)],
)
def test_at_the_least_radius_the_gate_lets_it_keep_pace(speed, height, share):
    radius = max(least_radius_m(speed, height, share, 5.0, px4.DYNAMICS), 1.0) + 0.01
    subject = hazard(
        radius * share,
        up=15 - height * share,
        velocity=(speed, 0, 0),
        likely=place(radius, up=15 - height),
    )
    assert velocity_and_limits((speed, 0, 0), moving=(speed, 0, 0), hazards=[subject])[1] == ()


@pytest.mark.parametrize(
    ("change", "sound"),
    [
        ({"now_s": 10.5}, True),
        ({"now_s": 10.51}, False),
        ({"now_s": 9.49}, False),
        ({"step_s": 0.0}, True),
        ({"step_s": -0.01}, False),
        ({"step_s": 0.5}, True),
        ({"step_s": 0.51}, False),
        ({"aircraft": {"position_valid": False}}, False),
        ({"aircraft": {"dynamics": braking_at(0.1)}}, False),
        ({"aircraft": {"dynamics": braking_at(0.11)}}, True),
        ({"hazards": [hazard(math.nan)]}, False),
        ({"hazards": [hazard(1e6)]}, False),
        ({"hazards": [hazard(50, separation=math.nan)]}, False),
        ({"yaw": math.inf}, False),
    ],
)
def test_unsound_input_means_stop(change, sound):
    assert gate((1, 0, 0), **change) == (
        (Setpoint((1, 0, 0)), ()) if sound else (Setpoint(), ("bad input",))
    )


def vectors(bound):
    usual = st.floats(-bound, bound)
    return st.one_of(
        *[st.tuples(usual, usual, usual)] * 9, st.tuples(st.floats(), usual, st.floats())
    )


@settings(max_examples=500)
@given(
    desired=vectors(30),
    push=vectors(30),
    last=vectors(10),
    moving=vectors(10),
    at=st.tuples(st.floats(-110, 110), st.floats(-110, 110), st.floats(0, 35)),
    others=st.lists(st.tuples(vectors(8), vectors(8), vectors(10)), max_size=3),
    yaw=st.floats(-9, 9) | st.just(math.nan),
    age=st.sampled_from([0, 0, 0, 0, 0.3, 0.6, -2, math.nan]),
    speed=st.sampled_from([0.5, 5.0, 20.0]),
)
def test_no_input_takes_the_output_past_a_limit(
    desired, push, last, moving, at, others, yaw, age, speed
):
    def beside_us(offset):
        return tuple(a + b for a, b in zip(place(*at), offset, strict=True))

    hazards = [Hazard(beside_us(a), beside_us(b), 5.0, velocity) for a, b, velocity in others]
    limits = LimitSettings(speed_mps=speed)
    setpoint, active_limits = gate(
        desired,
        place(*at),
        moving,
        hazards,
        last,
        limits=limits,
        push=push,
        yaw=yaw,
        now_s=10 + age,
    )
    north, east, sink = setpoint.velocity_ned_mps
    assert math.hypot(north, east, sink) <= speed + 1e-6
    assert math.hypot(*setpoint.acceleration_ned_mps2) <= limits.acceleration_mps2 + 1e-6
    assert abs(setpoint.yaw_rate_radps) <= math.pi / 2
    assert sink <= 1e-6 or at[2] > limits.floor_m
    assert sink >= -1e-6 or at[2] < limits.ceiling_m
    assert north * at[0] + east * at[1] <= 1e-4 or math.hypot(*at[:2]) < limits.fence_m
    if not abs(age) <= 0.5:
        assert setpoint == Setpoint()
    if not set(active_limits) - {"acceleration"}:
        assert math.dist((north, east), last[:2]) <= limits.acceleration_mps2 * 0.02 + 1e-5


def usual(bound):
    return st.tuples(*[st.floats(-bound, bound)] * 3)


@settings(max_examples=500)
@given(
    desired=usual(4),
    moving=usual(4),
    others=st.lists(st.tuples(usual(9), st.floats(1, 2), usual(5)), min_size=2, max_size=6),
)
def test_it_keeps_its_separation_from_many_hazards_at_once(desired, moving, others):
    def beside_us(offset, times=1.0):
        return tuple(a + b * times for a, b in zip(place(), offset, strict=True))

    hazards = [Hazard(beside_us(at), beside_us(at, far), 5.0, own) for at, far, own in others]
    velocity, _ = velocity_and_limits(desired, moving=moving, hazards=hazards)
    assert math.hypot(*velocity) <= math.hypot(*desired) + 1e-6
    for other, (offset, _, _) in zip(hazards, others, strict=True):
        for bound in bounds(other, Telemetry(0, place(), moving, (1, 0, 0, 0), px4.DYNAMICS)):
            assert bound.along(velocity) <= max(bound.most_mps, 0) + 1e-5
        if math.hypot(*offset) < 5 and not any(other.velocity_ned_mps):
            assert np.dot(velocity, offset) <= 1e-4


def test_the_solver_finds_the_nearest_velocity_that_a_general_optimiser_does():
    random = np.random.default_rng(0)
    for count in list(range(1, 13)) * 8:
        normals, desired = random.normal(size=(count, 3)), random.normal(0, 3, 3)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        most = random.uniform(-1, 2, count).clip(0)
        found, _ = nearest_allowed(tuple(desired), list(map(Bound, "x" * count, normals, most)))
        best = minimize(
            lambda v, desired=desired: np.sum((v - desired) ** 2),
            np.zeros(3),
            constraints={"type": "ineq", "fun": lambda v, n=normals, m=most: m - n @ v},
            tol=1e-12,
        )
        assert found == pytest.approx(best.x, abs=1e-4)


def test_it_leaves_room_for_what_crosses_its_way_to_turn_in():
    crossing = hazard(8.65, velocity=(0, 3, 0))
    assert velocity_and_limits((3, 0, 0), hazards=[crossing]) == (near(1, 0, 0), ("separation",))


def test_the_solver_is_exact_between_bounds_that_are_all_but_opposite():
    random = np.random.default_rng(0)
    for _ in range(2000):
        tilts = random.normal(size=(6, 3)) * 10.0 ** random.integers(-16, 0, (6, 1))
        normals = np.vstack((np.eye(3), -np.eye(3))) + tilts * (random.random((6, 3)) < 0.3)
        normals = random.permutation(normals / np.linalg.norm(normals, axis=1, keepdims=True))[:4]
        desired = random.integers(-3, 4, 3)
        found, _ = nearest_allowed(tuple(desired), [Bound("x", each, 0.0) for each in normals])
        assert max(normals @ found) < 1e-5
        assert math.hypot(*found) < math.hypot(*desired) + 1e-5


def test_turned_aside_towards_rising_ground_it_keeps_the_speed_that_the_room_allows():
    at, ground = place(10, up=4.25 + 10.05 * STEEPEST), Ground(HOME)
    in_the_way = Hazard(*[place(10 - 3.75, 3.75, -at[2] + HOME[2])] * 2, 5.0)
    velocity, _ = velocity_and_limits((-1, 3, 0), at, hazards=[in_the_way], ground=ground)
    speed = abs(horizontal(velocity))
    room = ground.run_m(horizontal(at), horizontal(velocity) / speed, at[2] + 4.25)
    assert speed == pytest.approx(room / 0.35, rel=0.01)

import cmath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skytrack.world.ground import SAMPLES, STEEPEST, Ground

HOME = (10.0, 0.0, -2.0)


def test_unknown_ground_may_rise_at_15_degrees_from_home():
    assert Ground(HOME).highest_down_m(10 + 0j) == -2
    assert Ground(HOME).highest_down_m(10 + 0j, 10 + 20j) == pytest.approx(-2 - 5.359, abs=1e-3)


def test_the_subjects_path_is_known_but_never_taken_to_lie_below_home():
    ground = Ground(HOME)
    for step in range(400):
        ground.see_under_subject(step / 10, (10 + step / 10, 0, 3.0))
    assert ground.highest_down_m(45 + 0j) == pytest.approx(-2, abs=0.2)
    assert ground.highest_down_m(45 + 10j) == pytest.approx(-2 - 10 * STEEPEST, abs=0.1)


def test_a_box_that_suddenly_shrinks_does_not_sink_the_hill():
    ground = Ground(HOME)
    ground.see_under_subject(0.0, (70, 0, -17))
    ground.see_under_subject(0.1, (74, 0, -10))
    assert ground.highest_down_m(74 + 0j) < -15.8


def test_a_rangefinder_outranks_the_rest_both_ways():
    ground = Ground(HOME)
    ground.see_ranged((14, 0, -8))
    assert ground.highest_down_m(14 + 0j) == pytest.approx(-8)
    ground.see_ranged((90, 0, 6))
    assert ground.highest_down_m(90 + 0j) == pytest.approx(6)


def test_forgetting_only_raises_the_bound():
    ground = Ground(HOME)
    for step in range(3 * SAMPLES):
        ground.see_ranged((10 + 1.1 * step, 0, -2))
    assert ground.highest_down_m(100 + 0j) == pytest.approx(-2 - 90 * STEEPEST)
    assert ground.highest_down_m(900 + 0j) == pytest.approx(-2, abs=0.2)


@given(
    st.lists(st.tuples(st.floats(0, 30), st.floats(-10, 10), st.floats(-4, -2)), max_size=8),
    st.floats(0, 6.3),
    st.floats(-8, -1),
)
def test_the_run_ends_where_the_ground_may_first_reach_that_height(points, bearing, down):
    ground, start, direction = Ground(HOME), 12 + 1j, cmath.rect(1, bearing)
    for point in points:
        ground.see_ranged(point)
    run = ground.run_m(start, direction, down)
    if run:
        on_the_way = (start + direction * run * n / 50 for n in range(51))
        assert ground.highest_down_m(*on_the_way) > down - 1e-6
    assert ground.highest_down_m(start + direction * run) < down + 1e-6

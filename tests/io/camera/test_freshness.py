import numpy as np
import pytest

from skytrack.io.camera.freshness import LagMeter, picture_fault


def test_lag_is_measured_from_the_promptest_frame():
    meter = LagMeter()
    lags = [meter.lag_s(n / 10, 50 + n / 10 + late) for n, late in enumerate([0, 0, 0.25, 0.2, 0])]
    assert lags[0] is None
    assert lags[1:] == pytest.approx([0, 0.25, 0.2, 0], abs=0.001)


def test_a_backlog_sent_on_connecting_has_no_known_age():
    meter = LagMeter()
    assert [meter.lag_s(n / 30, 50 + n / 200) for n in range(60)] == [None] * 60
    assert meter.lag_s(2.0, 50 + 59 / 200 + 1 / 30) == pytest.approx(0, abs=0.001)


def test_a_slow_camera_clock_is_not_taken_for_lag():
    meter = LagMeter()
    lags = [meter.lag_s(n / 30, n / 29.97) for n in range(30 * 600)]
    assert max(lags[1:]) < 0.001


def test_timestamps_may_start_again():
    meter = LagMeter()
    lags = [meter.lag_s(stamp, n / 10) for n, stamp in enumerate([9.0, 9.1, 0.0, 0.1])]
    assert lags[2:] == [None, pytest.approx(0, abs=0.001)]


def test_a_small_light_or_movement_is_a_live_picture():
    night = np.full((720, 1280, 3), 8, np.uint8)
    lit, moved = night.copy(), night.copy()
    lit[5:8, 5:8] = moved[9:12, 5:8] = 200
    assert "black" in picture_fault(night, None)
    assert "frozen" in picture_fault(lit, lit.copy())
    assert picture_fault(lit, night) == picture_fault(moved, lit) == ""

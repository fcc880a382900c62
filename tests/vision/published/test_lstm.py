from copy import copy

import numpy as np
import pytest

from benchmarks.predictors import gap_errors_px
from skytrack.app.vision_parts import load_lstm
from skytrack.evaluation.datasets import find_clips
from skytrack.geometry import Box
from skytrack.kalman import BoxFilter
from skytrack.vision.lock.image_motion import NOISE, STILL, agility


def cruising(speed_px_s, size_px, rate_hz):
    state = load_lstm().start(Box.around(0, 0, size_px, size_px), 1.0)
    for frame in range(1, 2 * rate_hz + 1):
        state.predict(1 / rate_hz, STILL)
        state.update(Box.around(speed_px_s * frame / rate_hz, 0, size_px, size_px), NOISE, 1.0)
    return state


@pytest.mark.parametrize(("size_px", "rate_hz"), [(10, 30), (200, 30), (40, 10), (40, 60)])
def test_it_carries_steady_motion_on_at_any_size_and_frame_rate(size_px, rate_hz):
    state = cruising(2 * size_px, size_px, rate_hz)
    for _ in range(rate_hz // 2):
        state.predict(1 / rate_hz, STILL)
    assert (state.x / size_px, state.y / size_px) == pytest.approx((5, 0), abs=0.2)


def test_the_cameras_turn_is_not_taken_for_the_subjects_motion():
    state, pan = cruising(0, 20, 30), np.array(((1, 0, 5), (0, 1, 0), (0, 0, 1.0)))
    for frame in range(1, 31):
        state.predict(1 / 30, pan)
        state.update(Box.around(5 * frame, 0, 20, 20), NOISE, 1.0)
    for _ in range(15):
        state.predict(1 / 30, STILL)
    assert state.x == pytest.approx(150, abs=3)


def test_a_copy_goes_its_own_way():
    state, twin = cruising(40, 20, 30), cruising(40, 20, 30)
    copy(state).predict(1.0, STILL)
    for each in state, twin:
        each.predict(0.1, STILL)
    assert state.box == twin.box


def test_it_bridges_gaps_in_real_tracks_better_than_the_kalman_filter(shared):
    tracks = [c.truth for c in find_clips(shared / "footage") if c.name.startswith("uav123")]
    lstm, kalman = (
        np.mean([gap_errors_px(track, 0.1, start, agility(False), 36).mean() for track in tracks])
        for start in (load_lstm().start, BoxFilter.at)
    )
    assert lstm < 0.9 * kalman


def test_training_learns_and_numpy_repeats_what_torch_predicts(tmp_path):
    pytest.importorskip("torch")
    from skytrack.training import motion

    network, random = motion.train(range(60), 60, 0), np.random.default_rng(1)
    network.save(tmp_path / "motion.npz")
    (true, measured, dt_s), seen = motion.paths(random, 40), motion.sightings(random, 40)
    predicted, untrained = (
        each.predict(measured, seen, dt_s).detach().numpy()
        for each in (network, motion.MotionNetwork())
    )
    assert np.abs(predicted[:-1] - true[1:]).mean() < 0.9 * np.abs(untrained[:-1] - true[1:]).mean()

    boxes = [Box.around(*place, 1, 1) for place in measured[:, 0]]
    state = load_lstm(tmp_path / "motion.npz").start(boxes[0], 1.0)
    for box, shown, wanted in zip(boxes[1:], seen[1:, 0], predicted[:-1, 0], strict=True):
        state.predict(dt_s[0], STILL)
        assert (state.x, state.y) == pytest.approx(wanted, abs=1e-3)
        if shown:
            state.update(box, NOISE, 1.0)

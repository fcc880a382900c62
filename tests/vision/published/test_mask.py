import cv2
import numpy as np
import onnx
import pytest

from benchmarks.masks import grab_cut, slipped
from skytrack.app.vision_parts import load_outliner
from skytrack.geometry import Box
from skytrack.inference.tracker_networks import as_network
from skytrack.messages.vision import Lock, Scene
from skytrack.overlay import draw_scene
from skytrack.settings import load_settings
from skytrack.vision.published.mask import outline_of


@pytest.fixture(scope="module")
def outliner(shared):
    return load_outliner(load_settings(None, ["tracker.mask=true"], shared / "models"))


def test_the_outline_centroid_and_box_are_in_the_frames_pixels():
    mask = np.zeros((64, 64), np.uint8)
    cv2.fillPoly(mask, [np.array(((10, 10), (40, 10), (10, 40)))], 1)
    mask[60:63, 60:63] = 1  # a speck of something else
    points, centroid, box = outline_of(mask, Box(100, 200, 128, 64))
    assert set(points) == {(121, 210.5), (181, 210.5), (121, 240.5)}
    assert centroid == (141, 220.5)
    assert box == (120, 210, 62, 31)
    assert outline_of(0 * mask, box) is None


def test_on_real_frames_its_box_is_better_than_the_one_given_and_than_grabcuts(outliner, footage):
    random, rows = np.random.default_rng(0), []
    for name in "uav123_group1_1", "uav123_car14", "vot2014_car", "vot_basketball":
        frames, truth = footage(name, 40)
        for frame in frames[::4]:
            given = slipped(true := Box(*truth[frame.index]), random)
            found = (find(frame.image, given) for find in (outliner.find, grab_cut))
            rows.append([given.iou(true), *(each.box.iou(true) if each else 0 for each in found)])
    given, branch, grabcut = np.mean(rows, axis=0)
    assert branch > max(given, grabcut) + 0.02


def test_in_flight_it_draws_the_outline_and_leaves_the_box_that_gives_range(outliner, footage):
    (frame, *_), truth = footage("uav123_group1_1", 40)
    lock = Lock(Box(*truth[0].tolist()), "tracker", 1.0)
    flying, recorded = outliner(frame, lock, True), outliner(frame, lock, False)
    assert flying.box == lock.box != recorded.box
    assert 0.3 < cv2.contourArea(np.float32(flying.outline)) / lock.box.area < 0.85
    assert cv2.pointPolygonTest(np.float32(flying.outline), flying.centroid, False) > 0
    assert not outliner(frame, Lock(lock.box, "kalman", 0.5), True).outline

    drawn = draw_scene(0 * frame.image, Scene(0, 0.0, (1280, 720), lock=flying))
    assert all(drawn[int(y), int(x)].min() > 100 for x, y in (*flying.outline, flying.centroid))


def test_without_the_backbone_it_says_how_to_get_it(skytrack, tmp_path):
    cv2.imwrite(tmp_path / "1.png", np.zeros((64, 64, 3), np.uint8))
    done = skytrack("track", ".", "--box", "9,9,20,20", "--set", "tracker.mask=true")
    assert done.returncode == 2
    assert "skytrack models pull" in done.stderr


def test_learn_writes_a_branch_that_runs(skytrack, shared, tmp_path):
    pytest.importorskip("torch")
    done = skytrack("learn", "mask", "--steps", 3, "--models", shared / "models")
    assert done.returncode == 0, done.stderr
    branch = as_network(onnx.load(tmp_path / "mask.onnx"), load_settings())
    (odds,) = branch(np.ones((1, 3, 64, 64), np.float32), np.ones((1, 96, 8, 8), np.float32))
    assert odds.shape == (1, 1, 64, 64)
    assert np.isfinite(odds).all()

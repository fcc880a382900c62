import cv2
import numpy as np
import pytest

from benchmarks.patch_colour import alone
from skytrack.evaluation.metrics import one_pass
from skytrack.geometry import Box
from skytrack.vision.published.colour_groups import colour_groups, without_background
from skytrack.vision.published.patch_colour import PatchColour

GRASS = np.random.default_rng(0).normal((60, 130, 80), 5, (240, 320, 3)).astype(np.uint8)


def picture(box):
    """Someone in a red shirt and blue trousers."""
    image = GRASS.copy()
    x, y, w, h = map(round, box)
    cv2.rectangle(image, (x, y, w, h), (170, 60, 30), cv2.FILLED)
    cv2.rectangle(image, (x, y, w, h // 2), (40, 40, 220), cv2.FILLED)
    return image


def started(box):
    tracker = PatchColour()
    tracker.start(picture(box), box)
    return tracker


def test_a_patch_of_four_tones_gives_their_means_and_deviations():
    tones = np.repeat((10, 90, 160, 250), 9) + np.tile((-3, 0, 3), 12)
    patch = np.random.default_rng(0).permutation(tones).reshape(6, 6, 1).astype(np.uint8)
    means, deviations = colour_groups(patch.repeat(3, axis=2)).reshape(2, 4, 3)
    assert means[:, 2] == pytest.approx((10, 90, 160, 250), abs=0.5)
    assert deviations[:, 2] == pytest.approx([6**0.5] * 4, abs=0.2)
    assert (means[:, :2] == 128).all()  # grey has no hue


def test_the_scans_remove_the_background_and_keep_what_the_subject_encloses():
    image = picture(Box(18, 24, 30, 30))[:72, :72]
    image[36:42, 30:36] = GRASS[:6, :6]
    wanted = np.zeros((8, 8), bool)
    wanted[2:7, 1:6] = True
    assert (without_background(colour_groups(image)) == wanted).all()


def test_it_follows_the_papers_wakeboarder(footage):
    frames, truth = footage("uav123_wakeboard4", 233)
    scores = one_pass(alone(PatchColour(), frames, truth[0]), truth)
    assert scores.precision > 0.843  # the paper's
    assert scores.auc > 0.55


@pytest.mark.parametrize("growth", [0.99, 1.01])
def test_the_box_follows_the_subjects_size(growth):
    tracker = started(box := Box.around(160, 120, 30, 50))
    for step in range(1, 60):
        true = Box.around(160, 120, 30 * growth ** min(step, 40), 50 * growth ** min(step, 40))
        ((box, _),) = tracker.search(picture(true), box)
        tracker.learn(picture(true), box, 1 / 30)
    assert box.h == pytest.approx(true.h, rel=0.2)


def test_after_an_occlusion_it_searches_farther():
    box, beyond = Box(120, 100, 32, 32), Box(162, 100, 32, 32)
    tracker = started(box)
    assert not any(m.box.iou(beyond) > 0.5 for m in started(box).search(picture(beyond), box))
    assert not tracker.search(GRASS, box)
    assert tracker.search(picture(beyond), box)[0].box.iou(beyond) > 0.7


@pytest.mark.parametrize(("x", "found"), [(286, True), (200, False)])
def test_it_searches_the_border_only_for_a_subject_that_was_lost_there(x, found):
    tracker, back = started(box := Box(x, 100, 32, 32)), Box(6, 150, 32, 32)
    tries = (tracker.search(picture(back), box) for _ in range(40))
    matches = next(filter(None, tries), [])
    assert [match.box.iou(back) > 0.6 for match in matches] == [True] * found


@pytest.mark.parametrize("box", [Box(0, 0, 2, 2), Box(0, 0, 320, 240), Box(5, 5, 300, 2)])
def test_a_blank_picture_matches_nothing(box):
    tracker, blank = PatchColour(), np.zeros_like(GRASS)
    tracker.start(blank, box)
    assert tracker.search(blank, box) == []

import json
import math

import numpy as np
import pytest

from skytrack.app.vision_runner import VisionRunner
from skytrack.evaluation.metrics import distances_px
from skytrack.geometry import Box, Lens, Pose
from skytrack.messages.vision import Detection, Detections, Selection
from skytrack.settings import load_settings

STANDING = Pose((0, 0, -10), (1, 0, 0, 0), Lens(640, 512, 600, 600, 320, 256))


class Scripted:
    def __init__(self, boxes):
        self._boxes = boxes

    def detect(self, request):
        found = tuple(Detection(box, "drone", 0.9) for box in self._boxes(request.frame.index))
        return Detections(request.frame.index, request.windows, found)


@pytest.fixture
def truth(footage):
    return [Box(*row) for row in footage("halmstad_drone_045", 90)[1].tolist()]


@pytest.fixture
def locks(footage, truth):
    """Of real frames, with the detections that `boxes` gives for each frame's number."""

    def run(preset, boxes, *assignments, count=30, pose=None):
        vision = VisionRunner(load_settings(None, [f"tracker.preset={preset}", *assignments]))
        vision.detector = Scripted(boxes)
        return [
            vision.step(frame, pose, None if frame.index else Selection(box=truth[0])).lock
            for frame in footage("halmstad_drone_045", 90)[0][:count]
        ]

    return run


@pytest.mark.parametrize(
    ("preset", "bridge"),
    [
        ("cta_kalman", ["tracker"] * 9 + ["kalman"] * 6),
        ("cta", ["tracker"] * 15),
        ("kalman", ["kalman"] * 15),
        ("lstm", ["kalman"] * 15),
        ("detector", [None] * 15),
    ],
)
def test_a_gap_is_bridged_as_published(locks, truth, preset, bridge):
    found = locks(preset, lambda n: [] if 10 <= n < 25 else [truth[n]])
    sources = [lock and lock.source for lock in found]
    assert sources == ["detector"] * 10 + bridge + ["detector"] * 5
    assert found[25].box == pytest.approx(truth[25])
    for lock, true in zip(found[10:25], truth[10:], strict=False):
        if lock:
            assert lock.score == 0.7
            assert lock.box[2:] == pytest.approx(truth[9][2:])
            assert math.dist(lock.box.centre, true.centre) < 20


def test_a_far_detection_is_passed_over(locks, truth):
    found = locks("cta_kalman", lambda n: [Box(560, 20, 40, 24) if n == 10 else truth[n]], count=12)
    assert [lock.source for lock in found[9:]] == ["detector", "tracker", "detector"]


def test_a_neighbour_does_not_take_the_subjects_place(locks, truth):
    def boxes(n):
        return [truth[n]._replace(y=truth[n].y - 60), *[truth[n]] * (n < 10)]

    assert {lock.source for lock in locks("kalman", boxes)[10:]} == {"kalman"}


@pytest.mark.parametrize(("pose", "source"), [(None, "detector"), (STANDING, None)])
def test_in_flight_a_long_loss_is_final(locks, truth, pose, source):
    last = locks("kalman", lambda n: [] if 10 <= n < 80 else [truth[n]], count=90, pose=pose)[-1]
    assert (last and last.source) == source


def test_a_detector_as_slow_as_the_papers_leaves_no_frame_without_a_box(locks, truth):
    found = locks("cta_kalman", lambda n: [truth[n]], "detector.delay_s=0.148", count=60)
    assert {lock.source for lock in found} == {"detector", "tracker"}
    assert distances_px(np.array([lock.box for lock in found]), np.array(truth[:60])).max() < 8


def test_eval_gives_the_papers_table_with_a_forced_gap(skytrack, shared):
    def table(*more):
        clip = shared / "footage" / "halmstad_drone_001"
        done = skytrack("eval", clip, "--parts", "--json", "--frames", 24, "--gap", 12, *more)
        return {row["preset"]: row for row in json.loads(done.stdout)["parts"]}

    rows = table()
    assert rows["detector"]["recall"]["value"] == 0.5
    assert rows["detector"]["distance_px"]["value"] == pytest.approx(np.hypot(640, 512) / 2, abs=5)
    for preset in "cta", "kalman", "cta_kalman", "lstm":
        assert rows[preset]["recall"]["value"] > 0.9
    assert table("--iou", 0.95)["cta_kalman"]["recall"]["value"] < 0.1


@pytest.mark.parametrize("wrong", ["--gap 3", "--parts --iou 0", "--parts --iou nan"])
def test_eval_refuses_a_wrong_gap_or_overlap(skytrack, shared, wrong):
    done = skytrack("eval", shared / "footage" / "halmstad_drone_001", *wrong.split())
    assert done.returncode == 2
    assert "--iou" in done.stderr

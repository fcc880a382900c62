"""What Vision does only on an aircraft: fitting a drawn box, and picking a drone up."""

import math
from dataclasses import replace

import numpy as np
import pytest

from skytrack.app.vision_runner import VisionRunner
from skytrack.geometry import Box, Lens, Pose, from_euler
from skytrack.io.video import read_video
from skytrack.messages.vision import Detection, Frame, Selection
from skytrack.settings import load_settings
from skytrack.vision.flight_check import FlightCheck

DARK, WHITE, RED = (35, 35, 35), (235, 235, 235), (40, 40, 200)
LENS = Lens.from_hfov(480, 270, 90)


def hovering(_):
    return Pose((0, 0, -10), (1, 0, 0, 0), LENS)


def blind(time_s, visible):
    return []


def crossing(t):
    return 100 + 60 * t, 130


@pytest.mark.parametrize("answer", [None, blind])
@pytest.mark.parametrize("size", [(93, 119), (178, 250)])  # a finger's, round a box of 20×48
def test_a_loose_box_is_fitted_to_the_subject(stage, answer, size):
    walker = stage.Actor(lambda t: (200, 130))
    select = {6: Selection(box=Box.around(210, 135, *size))}
    steps = stage.play([walker], 0.6, select=select, answer=answer, pose=hovering)
    assert all(step.lock.box.iou(walker.box(0)) > 0.85 for step in steps[6:])


@pytest.mark.parametrize("answer", [None, blind])
@pytest.mark.parametrize(
    ("box", "reason"),
    [
        (Box(300, 60, 90, 120), "nothing stands out"),
        (Box(150, 60, 140, 140), "several things"),
        (Box(0, 0, 480, 270), ""),
    ],
)
def test_a_box_that_cannot_be_fitted_is_refused_with_the_reason(stage, answer, box, reason):
    pair = [stage.Actor(lambda t: (200, 130)), stage.Actor(lambda t: (240, 130), seed=1)]
    steps = stage.play(pair, 0.5, select={6: Selection(box=box)}, answer=answer, pose=hovering)
    assert steps[6].scene.notices[0].startswith("selection refused: ")
    assert reason in steps[6].scene.notices[0]
    assert not any(step.lock for step in steps)


def unasked(stage, actors, seconds=3.0):
    return stage.play(actors, seconds, select={}, pose=hovering)


def test_only_a_lone_drone_that_flies_is_picked_up_unasked(stage):
    drone = stage.Actor(crossing, (DARK, WHITE), (30, 16), "drone")
    alone = unasked(stage, [drone])[-1]
    assert alone.held and not alone.scene.selected
    second = replace(drone, path=lambda t: (400, 60))
    others = [[replace(drone, label=label)] for label in ("airplane", "helicopter", "person")]
    for actors in ([drone, second], [second], *others):
        assert not any(step.lock for step in unasked(stage, actors))
    assert unasked(stage, [second])[-1].scene.prospect_id


@pytest.mark.parametrize(("score", "picked"), [(0.5, True), (0.8, False)])
def test_only_a_faint_speck_is_no_rival(stage, score, picked):
    drone = stage.Actor(crossing, (DARK, WHITE), (30, 16), "drone")

    def answer(time_s, _):
        speck = Detection(Box(400, 40, 9, 5), "drone", score)
        return [Detection(drone.box(time_s), "drone", 0.9), speck]

    assert stage.play([drone], 3, select={}, answer=answer, pose=hovering)[-1].held == picked


def test_a_second_drone_is_not_picked_up_after_the_first_is_lost(stage):
    first = stage.Actor(lambda t: crossing(t) if t < 2 else None, (DARK, WHITE), (30, 16), "drone")
    second = stage.Actor(lambda t: (640 - 60 * t, 60) if t > 3 else None, (RED,), (30, 16), "drone")
    steps = unasked(stage, [first, second], 6)
    assert steps[28].held
    assert not any(step.lock for step in steps[41:])


@pytest.mark.parametrize("name", ["halmstad_airplane_018", "halmstad_airplane_049"])
def test_neither_a_fence_post_nor_an_airliner_is_picked_up(shared, tmp_path, name):
    runner = VisionRunner(load_settings(None, (), tmp_path), on_aircraft=True)
    pose = Pose((0, 0, -10), from_euler(0, 0.3, 0), Lens.from_hfov(640, 512, 90))
    scenes = [runner.step(f, pose) for f in read_video(shared / "footage" / name / "video.mp4")]
    assert any(scene.prospect_id for scene in scenes)
    assert scenes[-1].subject_id == 0


def bob(t):
    return 0, 0, -10 - 0.4 * (1 - math.cos(2 * t))


def still(north, up):
    return lambda t: (north, 0, -up)


@pytest.mark.parametrize(
    ("own", "its", "size_m", "on_pole", "flies"),
    [
        (bob, still(15, 11), 0.5, False, True),
        (still(0, 10), still(15, 11), 0.5, False, False),  # nothing tells yet
        (bob, still(15, 11), 0.5, True, False),
        (bob, still(20, 1.2), 0.5, False, False),  # a fence post
        (bob, still(40, 12), 6.0, False, False),  # a treetop
        (bob, lambda t: (900, 70 * t - 100, -200), 35.0, False, False),  # an airliner
        (lambda t: (0, 3 * t, -10), still(15, 11), 0.5, False, False),  # we fly past it
        (still(0, 10), lambda t: (12, 2.5 * t - 4, -10), 0.5, False, True),
        (still(0, 10), lambda t: (10 + 3.5 * t, 0, -10), 0.5, False, True),
        (still(0, 10), lambda t: (18, 5 * t - 8, -0.3), 0.8, False, False),  # a dog
    ],
)
def test_what_shows_that_something_flies(own, its, size_m, on_pole, flies):
    check, lens, shown = FlightCheck(), Lens.from_hfov(1280, 720, 90), False
    for number in range(18):
        time_s, image = number / 5, np.full((720, 1280, 3), 200, np.uint8)
        pose = Pose(own(time_s), (1, 0, 0, 0), lens)
        (x, y), width = pose.pixels_of_points([its(time_s)])[0], 640 * size_m / its(time_s)[0]
        if on_pole:
            image[round(y) :, round(x) - 2 : round(x) + 2] = 60
        box = Box.around(x, y, width, width / 2)
        shown |= check.see(box, Frame(number, time_s, image), pose)
    assert shown == flies

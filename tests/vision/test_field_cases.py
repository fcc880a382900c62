"""Failures that followers meet in the field, on DSST and a stand-in detector."""

import math
from dataclasses import replace

import numpy as np
import pytest

from skytrack.geometry import Box
from skytrack.messages.vision import Detection, Selection

DARK, WHITE, RED, BLUE = (35, 35, 35), (235, 235, 235), (40, 40, 200), (170, 70, 30)


def walking(t):
    return 100 + 30 * t, 130


def during(steps, begin_s, end_s=math.inf):
    found = [step for step in steps if begin_s <= step.time_s < end_s]
    assert found
    return found


def blind(time_s, visible):
    return []


def test_each_box_names_its_source(stage):
    actor = stage.Actor(lambda t: walking(t) if t < 2 else None)
    steps = stage.play([actor], 3, answer=lambda t, visible: visible if t < 1 else [])
    assert "detector" in {step.lock.source for step in during(steps, 0, 1)}
    assert {step.lock.source for step in during(steps, 1, 2)} == {"tracker"}
    coasting = during(steps, 2, 2.2)
    assert {step.lock.source for step in coasting} == {"kalman"}
    assert coasting[-1].lock.box.centre == pytest.approx(walking(coasting[-1].time_s), abs=3)
    assert not steps[-1].lock


def test_a_look_alike_is_not_followed_while_the_subject_is_hidden(stage):
    subject = stage.Actor(lambda t: (200, 130) if t < 2 else None if t < 10 else (260, 140))
    twin = stage.Actor(lambda t: (270 - 18 * t, 130), seed=1)
    steps = stage.play([subject, twin], 12)
    assert all(step.held for step in during(steps, 0, 2))
    assert not any(step.lock for step in during(steps, 2.7, 10))
    assert all(step.held for step in during(steps, 11))


def test_a_stranger_who_appears_in_the_subjects_place_is_not_followed(stage):
    subject = stage.Actor(lambda t: (200, 130) if t < 3 else None)
    stranger = stage.Actor(lambda t: (200, 130) if t > 4 else None, (RED, DARK), seed=1)
    assert not any(step.lock for step in during(stage.play([subject, stranger], 6), 3.7))


@pytest.mark.parametrize("speed", [25, 70])
def test_the_lock_stays_when_a_nearer_passer_by_crosses(stage, speed):
    nearer = stage.Actor(lambda t: (190 - speed * (t - 3), 140), (DARK, BLUE), (34, 80), seed=2)
    steps = stage.play([stage.Actor(walking), nearer], 6)
    assert all(step.held for step in during(steps, 4.5))


def test_the_lock_stays_when_a_bird_crosses_a_drone(stage):
    drone = stage.Actor(walking, (DARK, WHITE), (30, 16), "drone")
    bird = stage.Actor(lambda t: (320 - 80 * t, 128), (DARK,), (26, 18), "bird", 3)
    steps = stage.play([drone, bird], 4)
    assert all(step.held for step in during(steps, 2.6))


@pytest.mark.parametrize("answer", [None, blind])
def test_a_subject_that_leaves_is_lost_within_a_second(stage, answer):
    steps = stage.play([stage.Actor(lambda t: (330 + 80 * t, 130))], 4.5, answer=answer)
    assert all(step.held for step in during(steps, 0, 1.6))
    assert not any(step.lock for step in during(steps, 3))


def test_a_far_detection_is_rejected_and_counted(stage):
    stray = [Detection(Box(215, 60, 30, 16), "drone", 0.99)]
    drone = stage.Actor(lambda t: (190, 100), (DARK, WHITE), (30, 16), "drone")
    steps = stage.play([drone], 2, answer=lambda t, visible: stray if t == 1 else visible)
    assert all(step.held for step in steps)
    assert [steps[14].scene.rejected_jumps, steps[-1].scene.rejected_jumps] == [0, 1]


def test_a_wall_that_cuts_the_detection_does_not_halve_the_box_at_once(stage):
    def upper_half(time_s, visible):
        return [replace(d, box=d.box._replace(h=24)) if time_s > 1 else d for d in visible]

    steps = stage.play([stage.Actor(walking)], 2, answer=upper_half)
    assert min(step.lock.box.h for step in steps) > 0.85 * 48


def test_the_lock_stays_through_a_fast_pan_and_dropped_frames(stage):
    steps = stage.play(
        [stage.Actor(lambda t: (420, 130))],
        4,
        pan=lambda t: 160 - 160 * math.cos(2.5 * t),  # up to 1.3 widths of the subject a frame
        dropped=range(36, 41),
    )
    assert all(step.held for step in steps)


def test_a_late_detector_leaves_no_frame_without_a_box(stage):
    drone = stage.Actor(
        lambda t: (240 + 90 * math.sin(2 * t), 130), (DARK, WHITE), (30, 16), "drone"
    )
    steps = stage.play([drone], 3, "detector.delay_s=0.148")
    assert all(step.held for step in steps)
    assert "detector" in {step.lock.source for step in steps}


@pytest.mark.parametrize(
    ("selection", "reason"),
    [
        (Selection(box=Box(90, 106, 0, 0)), "empty"),
        (Selection(box=Box(math.nan, 106, 20, 48)), "finite"),
        (Selection(box=Box(900, 106, 20, 48)), "off the 480×270 frame"),
        (Selection(point=(400.0, 20.0)), "nothing is detected"),
        (Selection(point=(math.nan, 20.0)), "off the frame"),
        (Selection(candidate_id=99), "no longer in view"),
        (Selection(frame_index=-500, box=Box(90, 106, 20, 48)), "too old"),
    ],
)
def test_a_bad_selection_is_refused_and_the_lock_stays(stage, selection, reason):
    actor = stage.Actor(walking)
    steps = stage.play([actor], 0.4, select={0: Selection(box=actor.box(0)), 3: selection})
    assert reason in steps[3].scene.notices[0]
    assert all(step.held and step.scene.subject_id == 1 for step in steps)


def test_a_reversed_box_is_put_right(stage):
    steps = stage.play(
        [stage.Actor(walking)], 0.3, select={0: Selection(box=Box(110, 154, -20, -48))}
    )
    assert all(step.held for step in steps)


@pytest.mark.parametrize("mark", [{"point": (180.0, 130.0)}, {"box": Box(170, 106, 20, 48)}])
def test_a_mark_on_old_video_selects_who_was_there_then(stage, mark):
    leader = stage.Actor(lambda t: (100 + 80 * t, 130))
    follower = stage.Actor(lambda t: (57 + 80 * t, 130), (WHITE, DARK))  # there by frame 23
    steps = stage.play([leader, follower], 2.2, select={23: Selection(15, **mark)})
    assert not any(step.lock for step in steps[:23])
    assert all(step.held for step in steps[23:])


def test_a_rider_is_one_subject_of_steady_height(stage):
    def in_turn(time_s, visible):
        x, y, w, h = visible[0].box
        person = Detection(Box(x + 6, y, w - 12, 0.7 * h), "person", 0.8)
        bike = Detection(Box(x, y + 0.4 * h, w, 0.6 * h), "bike", 0.8)
        return [[person, bike], [person], [bike]][int(2 * time_s) % 3]

    rider = stage.Actor(walking, size=(36, 50), label="bike")
    steps = stage.play([rider], 6, answer=in_turn, select={3: Selection(point=(106.0, 148.0))})
    heights = np.array([step.lock.box.h for step in steps[3:]])
    assert {step.scene.subject_id for step in steps[3:]} == {1}
    assert heights == pytest.approx(50, rel=0.12)

"""Who counts as a hazard, who as a threat, and with what separation."""

from dataclasses import replace

import pytest

from skytrack.geometry import Box, Lens, Pose, from_euler
from skytrack.io.vehicles import px4
from skytrack.messages.flight import Telemetry
from skytrack.messages.vision import Lock, Scene
from skytrack.safety import clearances
from skytrack.safety.supervisor import Outlook
from skytrack.settings.flight import LimitSettings
from skytrack.settings.vision import SubjectSettings
from skytrack.subjects import KINDS
from skytrack.world.bystanders import Observation
from skytrack.world.model import WorldModel
from skytrack_sim.render import Body, true_box

AIRCRAFT = Telemetry(0.0, (2, 1, -7), (0, 0, 0), (1, 0, 0, 0), px4.DYNAMICS)
CAMERA = Pose(AIRCRAFT.position_ned_m, from_euler(0, -0.3, 0), Lens.from_hfov(1280, 720, 90))
HIGH, LOW = LimitSettings(), LimitSettings(floor_m=4)
START_S = 100.0


def hazards(world, now_s, limits):
    return list(clearances.hazards(now_s, world, AIRCRAFT, world.motion(now_s), limits))


def threats(world, now_s):
    return list(clearances.threats(now_s, world, AIRCRAFT, world.motion(now_s)))


def beside(for_s=2.0, speed=0.0, **changes):
    """A world with one bystander, and the time at which they were last seen."""
    world = WorldModel(SubjectSettings())
    for step in range(round(for_s * 10) + 1):
        seen = Observation(1, "person", (12, 1 + speed * step / 10, -1), 0.5, True, True, True)
        world.bystanders.see(START_S + step / 10, CAMERA, [replace(seen, **changes)])
    return world, START_S + for_s


def following(label, for_s=2.0, speed=0.0, selected=True):
    """A world whose subject comes at us from 20 m, and the time at which it was last seen."""
    size_m = KINDS[label].size_m
    world = WorldModel(SubjectSettings(**{"class": label, "size_m": size_m}))
    for step in range(round(for_s * 30) + 1):
        place = 22 - speed * step / 30, 1, -7 if label == "drone" else -size_m / 2
        box = true_box(CAMERA, Body(label, place, (1, 0, 0, 0), size_m))
        show(world, START_S + step / 30, box, label, selected=selected)
    return world, START_S + for_s


def show(world, now_s, box, label, subject_id=1, selected=True):
    lock = box and Lock(box, "detector", 0.9, label)
    world.see(now_s, Scene(0, now_s, (1280, 720), CAMERA, lock, (), subject_id, selected), AIRCRAFT)


@pytest.mark.parametrize(
    ("seen", "under_high_floor", "under_low_floor", "is_threat"),
    [
        ({}, True, True, True),
        ({"for_s": 0.6}, False, True, False),
        ({"speed": 3}, False, True, True),
        ({"confirmed": False}, False, True, False),
        ({"standing": False}, True, True, False),
        ({"confirmed": False, "standing": False}, False, False, False),
        ({"whole": False}, True, True, False),
        ({"label": "drone"}, True, True, False),
        ({"label": "drone", "confirmed": False}, False, False, False),
    ],
)
def test_which_bystanders_count(seen, under_high_floor, under_low_floor, is_threat):
    world, now_s = beside(**seen)
    counted = hazards(world, now_s, HIGH), hazards(world, now_s, LOW), threats(world, now_s)
    assert list(map(bool, counted)) == [under_high_floor, under_low_floor, is_threat]


def test_under_a_low_floor_a_bystander_may_be_a_child():
    world, now_s = beside()
    (high,), (low,) = hazards(world, now_s, HIGH), hazards(world, now_s, LOW)
    assert (high.near_ned_m, high.separation_m, high.name) == ((12, 1, -1), 5, "bystander")
    assert low.near_ned_m == pytest.approx((7, 1, -4))


def test_a_bystander_who_is_no_longer_seen_is_kept_clear_of_but_not_given_way_to():
    world, now_s = beside()
    assert threats(world, now_s + 1.9)[0].separation_m == 5
    assert threats(world, now_s + 2.1) == []
    assert len(hazards(world, now_s + 60, LOW)) == 1


@pytest.mark.parametrize(("label", "separation_m"), [("drone", 3), ("person", 5)])
def test_the_subject_is_kept_clear_of_at_its_shortest_plausible_range(label, separation_m):
    world, now_s = following(label, speed=3)
    (hazard,) = hazards(world, now_s, HIGH)
    assert hazard.turn_in_s == (1.7 if label == "drone" else 1)
    assert hazard.near_ned_m[0] < 15 < hazard.likely_ned_m[0] < 18
    assert (hazard.separation_m, hazard.velocity_ned_mps[0]) == (
        separation_m,
        pytest.approx(-3, abs=0.6),
    )


@pytest.mark.parametrize(
    ("label", "limits", "unseen_s", "separations_m"),
    [
        ("person", LOW, 0.85, [6, 5]),
        ("person", LOW, 4, [6.5]),
        ("person", HIGH, 4, [5]),
        ("drone", HIGH, 4, [4.5]),
    ],
)
def test_the_guard_round_a_lost_subject_widens(label, limits, unseen_s, separations_m):
    world, now_s = following(label)
    kept = [hazard.separation_m for hazard in hazards(world, now_s + unseen_s, limits)]
    assert kept == pytest.approx(separations_m)


def test_a_box_that_is_not_believed_is_guarded_for_a_moment_unless_the_floor_does_that():
    world, now_s = following("person")
    box = true_box(CAMERA, Body("person", (22, 1, -0.85), (1, 0, 0, 0), 1.7))
    show(world, now_s := now_s + 0.03, Box.around(*box.centre, 2 * box.w, 2 * box.h), "person")
    assert [round(each.likely_ned_m[0] / 11) for each in hazards(world, now_s, LOW)] == [1, 2]
    assert len(hazards(world, now_s, HIGH)) == 1
    assert min(each.likely_ned_m[0] for each in hazards(world, now_s + 0.4, LOW)) > 20


def test_a_former_subject_is_guarded_for_a_while():
    world, now_s = following("person")
    show(world, now_s, None, "person", subject_id=2)
    assert [len(hazards(world, now_s + later_s, HIGH)) for later_s in (2, 4)] == [1, 0]


def test_a_young_track_is_no_threat_and_has_no_velocity():
    world, now_s = following("drone", for_s=0.2, speed=6)
    assert {each.velocity_ned_mps for each in hazards(world, now_s, HIGH)} == {(0, 0, 0)}
    assert threats(world, now_s) == []


@pytest.mark.parametrize(
    ("label", "speed", "north_m", "coming_mps"),
    [("person", 0, 22, 0), ("person", -3, 28, 0), ("person", 4, 14, 4), ("drone", 4, 9.3, 2.4)],
)
def test_the_subject_as_a_threat(label, speed, north_m, coming_mps):
    """A drone is taken as the smallest that it could be."""
    world, now_s = following(label, speed=speed)
    (threat,) = threats(world, now_s)
    assert threat.separation_m == (4.5 if label == "drone" else 5)
    assert threat.position_ned_m[0] == pytest.approx(north_m, rel=0.12)
    assert threat.velocity_ned_mps[0] == pytest.approx(-coming_mps, rel=0.2)
    assert threats(world, now_s + 2.1) == []


def test_only_a_first_drone_may_be_sought():
    def outlook(world, label):
        seen = Outlook.of(world, AIRCRAFT, "follow", label)
        return seen.has_subject, seen.may_seek

    empty = WorldModel(SubjectSettings())
    assert (outlook(empty, "drone"), outlook(empty, "person")) == ((False, True), (False, False))
    assert outlook(following("drone", for_s=0.1)[0], "drone") == (False, True)
    world, _ = following("drone")
    assert outlook(world, "drone") == (True, False)
    show(world, START_S + 3, None, "drone", subject_id=2)
    assert outlook(world, "drone") == (False, False)

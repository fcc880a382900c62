import math

import numpy as np
import pytest

from skytrack.geometry import Box, Lens, Pose, from_euler
from skytrack.io.vehicles import px4
from skytrack.messages.flight import Telemetry
from skytrack.messages.vision import Candidate, Frame, Lock, Scene
from skytrack.safety.clearances import hazards
from skytrack.settings.flight import LimitSettings
from skytrack.settings.vision import SubjectSettings
from skytrack.subjects import KINDS
from skytrack.vision.depth.stereo import seen_in_stereo
from skytrack.world.model import WorldModel
from skytrack.world.sight import Sight
from skytrack.world.size import SizeEstimate
from skytrack_sim.render import Body, Renderer, true_box

LENS = Lens.from_hfov(1280, 720, 90)
WIDE = Lens(1280, 720, 640, 640, 640, 360, (-0.25, 0.06, 0, 0, 0))
AIRCRAFT = Telemetry(0.0, (0, 0, -5), (0, 0, 0), (1, 0, 0, 0), px4.DYNAMICS)
PERSON = Body("person", (10, 0, -0.85), (1, 0, 0, 0), 1.7)
LOW = LimitSettings(floor_m=4)
RANGE_M = math.hypot(10, 4.15)


def camera(roll=0.0, pitch=-0.4, yaw=0.0, lens=LENS):
    return Pose(AIRCRAFT.position_ned_m, from_euler(roll, pitch, yaw), lens)


@pytest.mark.parametrize("lens", [LENS, WIDE])
@pytest.mark.parametrize(
    "angles", [(0, -0.4, 0), (0.3, -0.1, 0), (0, -0.7, 0.5), (-0.2, -0.4, -0.6)]
)
def test_ray_and_range_do_not_depend_on_where_the_camera_points(lens, angles):
    pose = camera(*angles, lens=lens)
    sight = Sight.of(true_box(pose, PERSON), pose)
    assert sight.ray_ned == pytest.approx(np.array((10, 0, 4.15)) / RANGE_M, abs=0.012)
    assert sight.range_per_size(KINDS["person"]) * 1.7 == pytest.approx(RANGE_M, rel=0.06)


def watch(views, settings, detected_as="person", selected=True):
    world = WorldModel(SubjectSettings(**settings))
    for step, (pose, box) in enumerate(views):
        lock = Lock(box, "detector", 0.9, detected_as)
        world.see(
            step / 30, Scene(step, step / 30, (1280, 720), pose, lock, (), 1, selected), AIRCRAFT
        )
    return world, step / 30


def test_a_box_that_the_frame_or_a_wall_cuts_is_not_taken_for_a_greater_range():
    whole = true_box(camera(), PERSON)
    behind_wall = [(camera(), whole._replace(h=whole.h * 0.55))] * 60
    at_the_edge = [
        (pose, true_box(pose, PERSON))
        for pose in (camera(pitch=p) for p in np.minimum(np.arange(-0.4, 0.5, 0.01), 0.12))
    ]
    assert at_the_edge[-1][1].h < 0.7 * whole.h
    for views in (behind_wall, at_the_edge):
        world, now_s = watch([(camera(), whole)] * 60 + views, {"class": "person", "size_m": 1.7})
        assert math.dist(world.motion(now_s).position_ned_m, PERSON.position_ned_m) < 0.8
        assert world.sighted_s == now_s


def test_a_person_is_never_followed_unselected_and_always_gets_five_metres():
    views = [(camera(), true_box(camera(), PERSON))] * 20
    assert watch(views, {"class": "person"}, selected=False)[0].subject is None
    assert watch(views, {"class": "drone"}, selected=False)[0].subject is None
    for label in ("drone", "truck"):
        world, now_s = watch(views, {"class": label, "size_m": 3.0})
        (hazard,) = hazards(now_s, world, AIRCRAFT, world.motion(now_s), LOW)
        assert hazard.separation_m == 5
        assert math.dist(hazard.near_ned_m, AIRCRAFT.position_ned_m) < RANGE_M


@pytest.mark.parametrize(("detected_as", "separation_m"), [("drone", 3), (None, 5)])
def test_only_a_confirmed_drone_gets_three_metres(detected_as, separation_m):
    world, now_s = watch([(camera(), Box(600, 300, 30, 12))] * 20, {"class": "drone"}, detected_as)
    (hazard,) = hazards(now_s, world, AIRCRAFT, world.motion(now_s), LOW)
    assert hazard.separation_m == separation_m


def test_the_ground_teaches_a_childs_size():
    child = Body("person", (7, 0, -0.55), (1, 0, 0, 0), 1.1)
    world, _ = watch([(camera(), true_box(camera(), child))] * 300, {"class": "person"})
    assert world.subject.size.likely_m == pytest.approx(1.1, abs=0.15)


def test_measured_ranges_settle_the_size_though_some_miss_the_subject():
    size = SizeEstimate(KINDS["person"], None, 0.35)
    assert size.least_share < 0.5
    for step in range(300):
        size.see_ranged((1.2, 1.6, 40.0)[step % 3])
        size.settle(1 / 30)
    assert size.likely_m == pytest.approx(1.2, rel=0.02)
    assert 0.85 < size.least_share < 0.95


def test_a_rangefinder_along_the_axis_gives_the_range_of_an_unmeasured_child(simulate):
    child = {"measured": False, "subject": {"start_m": [10, 0, 0], "size_m": 1.2}, "duration_s": 25}
    child["settings"] = {
        "subject.class": "person",
        "gimbal.kind": "mavlink",
        "follow.distance_m": 10,
    }
    child["errors"] = {"tilt_deg": 0.3}
    assert simulate(child, rangefinder="beam").truth.range_m[-1] == pytest.approx(10, abs=0.5)


def test_a_stereo_pair_gives_the_range():
    left, renderer = camera(), Renderer(1)
    right = Pose((0, 0.12, -5), left.rotation, LENS)
    frame = Frame(0, 0.0, np.hstack([renderer.render(pose, [PERSON]) for pose in (left, right)]))
    scene = Scene(0, 0.0, (1280, 720), left, Lock(true_box(left, PERSON), "detector", 0.9))
    seen, scene = seen_in_stereo(frame, 0.12, lambda _: scene)
    assert seen.image.shape == (720, 1280, 3)
    assert scene.stereo_range_m == pytest.approx(RANGE_M, rel=0.07)


def test_a_bystander_is_a_hazard_but_the_subject_seen_twice_is_not():
    box, world = true_box(camera(), PERSON), WorldModel(SubjectSettings(**{"class": "person"}))
    itself = Candidate(1, box, "person", 0.9)
    late = Candidate(2, box._replace(y=box.y + 0.4 * box.h), "person", 0.9)
    child = Candidate(3, box._replace(h=0.7 * box.h), "person", 0.9)
    beside = Candidate(4, box._replace(x=box.x + box.h), "person", 0.9)
    world.see(0, Scene(0, 0, (1280, 720), camera(), None, (itself,)), AIRCRAFT)
    assert len(list(hazards(0, world, AIRCRAFT, None, LOW))) == 1
    lock = Lock(box, "detector", 0.9, "person")
    world.see(1, Scene(1, 1, (1280, 720), camera(), lock, (late, child, beside), 1, True), AIRCRAFT)
    assert len(world.bystanders.at(1)) == 2


def test_a_box_that_the_frame_cuts_does_not_confirm_a_range_that_is_too_long():
    """The rider sets off towards the camera only once the frame's lower edge is cutting them."""
    views = []
    for step in range(130):
        north = 14 - max(step - 70, 0) * 0.1
        rider = Body("bike", (north, 0, -0.85), from_euler(0, 0, math.pi), 1.7)
        pitch = 0.512 - math.atan2(4.15, north) - 0.01 if step >= 60 else -0.2
        views.append((camera(pitch=pitch), true_box(camera(pitch=pitch), rider)))
    assert all(box.y + box.h > 718 for _, box in views[60:])
    world, now_s = watch(views, {"class": "bike", "size_m": 1.7}, "bike")
    assert north - 2 < world.motion(now_s).position_ned_m[0] < north + 0.5
    assert not world.subject.is_ranged


def test_a_box_that_takes_in_a_neighbour_is_not_taken_for_a_shorter_range():
    whole = true_box(camera(), PERSON)
    both = whole._replace(w=3 * whole.w, h=1.3 * whole.h)
    views = [(camera(), whole)] * 60 + [(camera(), both)] * 45
    world, now_s = watch(views, {"class": "person", "size_m": 1.7})
    range_m = math.dist(world.motion(now_s).position_ned_m, AIRCRAFT.position_ned_m)
    assert range_m == pytest.approx(RANGE_M, rel=0.1)


def test_a_box_that_swelled_for_long_is_believed_as_soon_as_it_is_whole_again():
    whole = true_box(camera(), PERSON)
    swollen = Box.around(*whole.centre, 1.4 * whole.w, 1.4 * whole.h)
    views = [(camera(), box) for box in [whole] * 60 + [swollen] * 140 + [whole] * 6]
    world, _ = watch(views, {"class": "person", "size_m": 1.7})
    assert world.subject.sight_range_m == pytest.approx(RANGE_M, rel=0.1)
    assert world.subject.is_ranged


def test_the_ground_overrules_an_adults_size_that_was_stated_for_a_child():
    child = Body("person", (7, 0, -0.55), (1, 0, 0, 0), 1.1)
    stated = {"class": "person", "size_m": 1.75, "size_tolerance": 0.1}
    size = watch([(camera(), true_box(camera(), child))] * 200, stated)[0].subject.size
    assert size.likely_m == pytest.approx(1.1, abs=0.15)
    assert size.likely_m * size.least_share < 1.1

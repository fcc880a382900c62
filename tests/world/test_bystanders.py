import pytest

from skytrack.geometry import Lens, Pose, from_euler
from skytrack.world.bystanders import Bystanders, Observation

LENS = Lens.from_hfov(1280, 720, 90)
FACING, AWAY = (Pose((0, 0, -5), from_euler(0, -0.4, yaw), LENS) for yaw in (0, 3))


def person(north, east=0.0, number=1, confirmed=True, standing=True):
    return Observation(number, "person", (north, east, -0.85), 0.5, True, confirmed, standing)


def watched(people, pose, begin_s, end_s, shown=lambda t: []):
    for step in range(round(begin_s * 10), round(end_s * 10)):
        people.see(step / 10, pose, shown(step / 10))
    return people.at(end_s)


def test_a_walker_has_a_velocity_and_keeps_on_unseen():
    people = Bystanders()
    watched(people, FACING, 0, 3, lambda t: [person(14 - 1.5 * t, t)])
    (walker,) = watched(people, AWAY, 3, 6)
    assert walker.velocity_at(6) == pytest.approx((-1.5, 1, 0), abs=0.1)
    assert walker.position_at(6) == pytest.approx((5, 6, -0.85), abs=0.4)


def test_someone_out_of_sight_is_remembered_until_their_place_is_seen_empty():
    people = Bystanders()
    watched(people, FACING, 0, 2, lambda t: [person(10)])
    assert len(watched(people, AWAY, 2, 90)) == 1
    assert len(watched(people, FACING, 90, 92)) == 1
    assert watched(people, FACING, 92, 94) == []


@pytest.mark.parametrize("doubt", [{"confirmed": False}, {"standing": False}])
def test_what_is_doubtful_or_in_mid_air_is_soon_forgotten(doubt):
    people = Bystanders()
    assert len(watched(people, FACING, 0, 1, lambda t: [person(10, **doubt)])) == 1
    assert watched(people, AWAY, 1, 4.5) == []


def test_a_new_id_in_the_same_place_is_the_same_person_and_a_crowd_is_capped():
    people = Bystanders()
    assert len(watched(people, FACING, 0, 2, lambda t: [person(10, number=int(t))])) == 1
    crowd = watched(people, FACING, 2, 3, lambda t: [person(9 + n, 4, n + 5) for n in range(99)])
    assert len(crowd) == 24
    assert max(each.position_at(3)[0] for each in crowd) < 33

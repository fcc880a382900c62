import math

import numpy as np
import pytest

from skytrack.geometry import Lens, Pose, from_euler
from skytrack.subjects import KINDS
from skytrack_sim.render import Body, Plane, Renderer, true_box

LENS = Lens.from_hfov(320, 240, 40)
LEVEL = from_euler(0, 0, 0)
POSE = Pose((0, 0, -2), LEVEL, LENS)


def change(bodies, without=(), pose=POSE):
    """How much each pixel differs for the bodies' being there. Equal seeds give equal noise."""
    first, second = (Renderer(1).render(pose, scene).astype(int) for scene in (bodies, without))
    return np.abs(first - second).max(axis=2)


@pytest.mark.parametrize("label", KINDS)
def test_a_body_fills_its_true_box(label):
    body = Body(label, (16, 0.3, -1.5), from_euler(0, 0, 0.8), KINDS[label].size_m, 2, 0.4)
    rows, columns = np.nonzero(change([body]) > 3)
    box = true_box(POSE, body)
    painted = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert painted == pytest.approx((box.x, box.y, box.x + box.w, box.y + box.h), abs=2.5)


def test_a_drone_is_about_as_wide_as_its_size_from_every_side():
    for look in range(20):
        bodies = [Body("drone", (10, 0, -2), from_euler(0, 0, yaw), 0.5, look) for yaw in range(22)]
        spans_m = [true_box(POSE, body).w * 10 / LENS.fx for body in bodies]
        assert np.mean(spans_m) == pytest.approx(0.5, rel=0.02)
        assert spans_m == pytest.approx([0.5] * 22, rel=0.15)


def test_a_quarter_of_a_pixel_of_motion_shows():
    def middle(east_px):
        ink = change([Body("drone", (14, east_px * 14 / LENS.fx, -5), LEVEL, 0.5, 3)]).sum(axis=0)
        return np.average(np.arange(len(ink)), weights=ink)

    assert middle(0.25) - middle(0) == pytest.approx(0.25, abs=0.12)


def test_a_wall_hides_what_is_beyond_it_even_if_that_is_nearer_than_its_middle():
    wall = Body("wall", (14, 0, -2), from_euler(0, 0, 0.9), 4)
    beyond, before = (Body("person", (north, 2, -2), LEVEL, 1.7) for north in (12.5, 10))
    assert change([wall, beyond], [wall]).max() == 0
    assert change([before, wall], [wall]).max() > 50


def test_nothing_behind_the_camera_is_seen():
    body = Body("car", (-10, 0, -1), LEVEL, 1.5)
    assert true_box(POSE, body) is None
    assert change([body]).max() == 0


@pytest.mark.parametrize("rise", [0, 0.15])
def test_the_horizon_follows_the_slope(rise):
    image = Renderer(1).render(POSE, [], ground=Plane(rise=rise)).astype(int)
    last_blue_row = np.flatnonzero(image[..., 0].mean(axis=1) > 190).max()
    assert -30 < last_blue_row - (LENS.cy - rise * LENS.fy) < 5


def test_a_turn_smears_the_picture():
    down = Pose((0, 0, -20), from_euler(0, -1, 0), LENS)
    turned = Pose((0, 0, -20), from_euler(0, -1, math.radians(4)), LENS)
    still, smeared = (Renderer(1).render(down, [], earlier)[..., 1] for earlier in (None, turned))
    assert (
        np.diff(smeared[:, ::4].astype(int)).std() < 0.7 * np.diff(still[:, ::4].astype(int)).std()
    )

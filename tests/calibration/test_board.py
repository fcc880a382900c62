import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skytrack.calibration.board import board_image, calibrate_lens
from skytrack.errors import UserError
from skytrack.geometry import Lens
from skytrack.io.camera import lens_for
from skytrack.io.video import VideoWriter
from skytrack.settings.camera import CameraSettings

PLAIN = Lens(800, 600, 620, 622, 407, 295, (-0.12, 0.03, 0.0, 0.0, 0.0))
FISHEYE = Lens(800, 600, 390, 390, 396, 304, (-0.02, 0.004, 0.0, 0.0), fisheye=True)


def filmed(lens, count=24, reach=0.36, slant_rad=0.55):
    """The board through `lens`, held here and there."""
    chance, board = np.random.default_rng(1), cv2.GaussianBlur(board_image(60), (0, 0), 0.8)
    pixels = np.mgrid[: lens.height, : lens.width][::-1].reshape(2, -1).T + 0.5
    rays = lens.rays(pixels)
    for _ in range(count):
        aim = lens.rays([(0.5 + chance.uniform(-reach, reach, 2)) * (lens.width, lens.height)])[0]
        centre = aim / np.linalg.norm(aim) * lens.fx * 1.5
        turn = Rotation.from_rotvec(chance.uniform(-1, 1, 3) * (0.4, slant_rad, slant_rad))
        normal, right, down = turn.as_matrix().T
        reach_along = (centre @ normal) / np.maximum(rays @ normal, 1e-6)
        on_board = (rays * reach_along[:, None] - centre) @ np.array([right, down]).T
        where = (on_board + np.divide(board.shape[::-1], 2)).reshape(lens.height, lens.width, 2)
        image = cv2.remap(board, where.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=150)
        yield cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def worst_angle_deg(found, true):
    pixels = [(x, y) for x in (20, 200, 400, 780) for y in (100, 300, 500)]
    a, b = (
        rays / np.linalg.norm(rays, axis=1)[:, None]
        for rays in (found.rays(pixels), true.rays(pixels))
    )
    return np.degrees(np.linalg.norm(a - b, axis=1).max())


def test_a_fisheye_is_recognised():
    fit = calibrate_lens(filmed(FISHEYE))
    assert fit.lens.fisheye
    assert worst_angle_deg(fit.lens, FISHEYE) < 0.3


def test_from_a_compressed_video_to_a_setting(skytrack, tmp_path):
    assert skytrack("calibrate", "board").returncode == 0
    assert np.array_equal(cv2.imread(str(tmp_path / "board.png"), 0), board_image())
    with VideoWriter(tmp_path / "board.mp4") as writer:
        for image in filmed(PLAIN):
            writer.write(image)
    result = json.loads(skytrack("calibrate", "lens", "board.mp4", "--json").stdout)
    assert result["error_px"] < 0.5
    lens = lens_for(CameraSettings(calibration=tmp_path / "lens.yaml"), 800, 600)
    assert worst_angle_deg(lens, PLAIN) < 0.3


@pytest.mark.parametrize(
    ("poorly", "cause"),
    [
        ({"count": 3}, "in 3 pictures"),
        ({"count": 9, "reach": 0.02}, "corner"),
        ({"count": 14, "slant_rad": 0}, "head-on"),
    ],
)
def test_a_poor_recording_is_refused(poorly, cause):
    with pytest.raises(UserError, match=cause):
        calibrate_lens(filmed(PLAIN, **poorly))

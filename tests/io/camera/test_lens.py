import cv2
import numpy as np
import pytest

from skytrack.errors import UserError
from skytrack.geometry import Lens
from skytrack.io.camera.lens import lens_for, read_calibration, write_calibration
from skytrack.settings.camera import CameraSettings

LENS = Lens(1280, 720, 700.0, 701.0, 640.5, 360.5, (-0.25, 0.0625, 0.0, 0.0, 0.0))
ROS = """image_width: 1280
image_height: 720
camera_matrix: {rows: 3, cols: 3, data: [700., 0, 640, 0, 701, 360, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.25, 625e-4, 0, 0, 0]}
"""
ECHOED = """height: 720
width: 1280
distortion_model: "plumb_bob"
D: [-0.25, 0.0625, 0.0, 0.0, 0.0]
K: [700.0, 0.0, 640.0, 0.0, 701.0, 360.0, 0.0, 0.0, 1.0]
---
"""


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_opencv_files(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"a.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 1280)
    storage.write("image_height", 720)
    storage.writeComment("flags: +fix_k3")
    storage.write("fisheye_model", 0)
    storage.write("camera_matrix", np.array([[700.0, 0, 640], [0, 701, 360], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([LENS.distortion]).T)
    storage.release()
    assert read_calibration(tmp_path / f"a.{suffix}") == (LENS, "")


@pytest.mark.parametrize("text", [ROS, ECHOED, "\ufeff%YAML:1.0\r\n" + ROS.replace("\n", "\r\n")])
def test_ros_files(tmp_path, text):
    (tmp_path / "a").write_bytes(text.encode())
    assert read_calibration(tmp_path / "a") == (LENS, "")


def test_another_size_or_sensor_mode_is_refused(tmp_path):
    fisheye = Lens(1280, 720, 500, 500, 640, 360, (0.1, 0, 0, 0), fisheye=True)
    write_calibration(tmp_path / "a", fisheye, "--mode 2304:1296")
    full, cropped = (
        CameraSettings(calibration=tmp_path / "a", source=f"cmd:rpicam-vid --mode {mode} -o -")
        for mode in ("2304:1296", "1536:864")
    )
    assert lens_for(full, 1280, 720) == fisheye
    with pytest.raises(UserError, match="made for 1280x720, but the camera runs at 640x360"):
        lens_for(full, 640, 360)
    with pytest.raises(UserError, match="1536:864"):
        lens_for(cropped, 1280, 720)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a calibration"),
        ("[" * 9999, "nested"),
        ("<a>", "cannot read"),
        (ROS.replace("image_width: 1280", ""), "no image_width"),
        (ROS.replace("701", "nan"), "camera_matrix must be 9"),
        (ROS.replace("640, 0, 701, 360, 0, 0", "0, 0, 701, 0, 640, 360"), "does not fit"),
        (ROS.replace("plumb_bob", "equidistant"), "with 5 coefficients"),
        (ROS.replace("plumb_bob", "").replace("0, 0, 0]", "0, 0]"), "two kinds"),
        (ROS + "skytrack_format: 2", "newer"),
        (ROS + "image_width: 640", "twice"),
        ("a: &a [1, 1]\n" + ROS.replace("700.", "*a"), "aliases"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "a").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_calibration(tmp_path / "a")

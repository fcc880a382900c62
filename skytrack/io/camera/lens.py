"""The lens that the settings describe, and the files that hold a calibration."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from skytrack.errors import UserError
from skytrack.geometry import Lens
from skytrack.io.files import replacing
from skytrack.settings.camera import CameraSettings
from skytrack.settings.documents import MAX_BYTES, _parse

FORMAT = 1
FISHEYE_MODELS = ("equidistant", "fisheye", "1")
PINHOLE_MODELS = ("plumb_bob", "rational_polynomial", "0", "")
# OpenCV and ROS put the first pixel's centre at 0, and we put it at 0.5.
HALF_PIXEL = 0.5


def lens_for(settings: CameraSettings, width: int, height: int) -> Lens:
    if not (path := settings.calibration):
        return Lens.from_hfov(width, height, settings.hfov_deg)
    lens, made_in = read_calibration(path)
    # Not scaled to fit: a smaller mode is often a crop of the sensor, with a narrower view.
    if (lens.width, lens.height) != (width, height):
        made_in, used_in = f"{lens.width}x{lens.height}", f"{width}x{height}"
    else:
        used_in = sensor_mode(settings)
    if made_in and made_in != used_in:
        raise UserError(
            f"{path} was made for {made_in}, but the camera runs at {used_in or 'its default'}; "
            "calibrate in the mode that you fly"
        )
    return lens


def sensor_mode(settings: CameraSettings) -> str:
    """The options of `rpicam-vid` that change the view while the picture keeps its size."""
    found = re.findall(r"(--mode|--roi)[ =]+(\S+)", settings.source)
    return " ".join(f"{option} {value}" for option, value in sorted(found))


def write_calibration(path: Path, lens: Lens, mode: str) -> None:
    """In the form of ROS's camera_info files, which other tools read too."""

    def matrix(values: Any) -> dict[str, Any]:
        rows, columns = np.shape(values)
        return {"rows": rows, "cols": columns, "data": np.ravel(values).tolist()}

    camera = lens.matrix - ((0, 0, HALF_PIXEL), (0, 0, HALF_PIXEL), (0, 0, 0))
    document = {
        "skytrack_format": FORMAT,
        "sensor_mode": mode,
        "image_width": lens.width,
        "image_height": lens.height,
        "camera_name": "camera",
        "camera_matrix": matrix(camera),
        "distortion_model": "equidistant" if lens.fisheye else "plumb_bob",
        "distortion_coefficients": matrix([lens.distortion]),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(camera @ np.eye(3, 4)),
    }
    with replacing(path) as partial:
        partial.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))


def read_calibration(path: Path) -> tuple[Lens, str]:
    """The lens, and the sensor mode that it was made in where the file says so."""
    document = {
        re.sub(r"[_-]", "", str(key)).lower(): value for key, value in _document(path).items()
    }

    def numbers(what: str, counts: tuple[int, ...], *keys: str) -> list[float]:
        value = next((document[key] for key in keys if key in document), None)
        if value is None:
            raise UserError(f"{path} has no {what}")
        value = value.get("data") if isinstance(value, dict) else value
        try:
            found = np.array(value.split() if isinstance(value, str) else value, float).ravel()
        except (TypeError, ValueError):
            found = np.array([])
        if len(found) not in counts or not np.isfinite(found).all():
            raise UserError(
                f"{path}: {what} must be {' or '.join(map(str, counts))} finite number(s)"
            )
        return list(found.tolist())

    if (
        "skytrackformat" in document
        and numbers("skytrack_format", (1,), "skytrackformat")[0] > FORMAT
    ):
        raise UserError(f"{path} was written by a newer skytrack")
    fx, _, cx, _, fy, cy, *last_row = numbers("camera_matrix", (9,), "cameramatrix", "k")
    (width,) = numbers("image_width", (1,), "imagewidth", "width")
    (height,) = numbers("image_height", (1,), "imageheight", "height")
    keys = "distortioncoefficients", "distcoeffs", "distcoeff", "d"
    distortion = numbers("distortion_coefficients", (4, 5, 8, 12, 14), *keys)
    if not (fx > 0 and fy > 0 and 0 < cx < width and 0 < cy < height and last_row == [0, 0, 1]):
        raise UserError(f"{path}: camera_matrix does not fit a {width:.0f}x{height:.0f} picture")
    model = (
        str(document.get("distortionmodel") or document.get("fisheyemodel") or "").strip().lower()
    )
    fisheye = model in FISHEYE_MODELS
    if len(distortion) == 4 and not model:
        raise UserError(
            f"{path}: four coefficients fit two kinds of lens; "
            "add distortion_model, as equidistant (fisheye) or plumb_bob"
        )
    if not (len(distortion) == 4 if fisheye else model in PINHOLE_MODELS):
        raise UserError(f"{path}: cannot use '{model:.40}' with {len(distortion)} coefficients")
    centre = cx + HALF_PIXEL, cy + HALF_PIXEL
    lens = Lens(int(width), int(height), fx, fy, *centre, tuple(distortion), fisheye)
    return lens, str(document.get("sensormode") or "")


def _document(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB")
        text = path.read_text("utf-8-sig").strip()
        if text.startswith("<"):
            return {n.tag: n.findtext("data", n.text) for n in ElementTree.fromstring(text)}
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except (UnicodeError, ElementTree.ParseError) as error:
        raise UserError(f"cannot read {path}: {error}") from error
    # OpenCV's directive, tags and JSON comments are not YAML, and `rostopic echo` ends with `---`.
    text = re.sub(r"(?m)^%YAML.*|^---$|^ *//.*|!!opencv-[\w-]+", "", text.expandtabs(2))
    document = _parse(text, str(path))
    if not isinstance(document, dict):
        raise UserError(f"{path} is not a calibration in OpenCV's or ROS's form")
    return document

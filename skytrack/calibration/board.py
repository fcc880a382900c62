"""The lens, from pictures of a ChArUco board. Such a board still counts when half out of view."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Array, Image, Lens
from skytrack.io.camera.lens import HALF_PIXEL

SQUARES = (10, 7)
FEWEST_CORNERS, FEWEST_VIEWS, MOST_VIEWS = 12, 8, 30
LEAST_COVERAGE = 0.6
LEAST_SLANT_DEG = 20.0  # seen only head-on, a board cannot tell focal length from distance
WORST_ERROR = 0.001  # of the picture's width


@dataclass(frozen=True)
class BoardView:
    on_board: Array  # N×3, in squares
    pixels: Array  # N×2


@dataclass(frozen=True)
class LensFit:
    lens: Lens
    views: int
    error_px: float  # RMS
    coverage: float  # the share of the picture within the corners seen


def _board() -> Any:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(SQUARES, 1.0, 0.72, markers)


def board_image(square_px: int = 300) -> Image:
    margin_px = square_px // 2
    size = [count * square_px + 2 * margin_px for count in SQUARES]
    return np.asarray(_board().generateImage(size, marginSize=margin_px), np.uint8)


def calibrate_lens(images: Iterable[Image]) -> LensFit:
    board, views, size = _board(), [], (0, 0)
    detector = cv2.aruco.CharucoDetector(board)
    for image in images:
        size = image.shape[1], image.shape[0]
        corners, ids, _, _ = detector.detectBoard(image)
        if ids is not None and len(ids) >= FEWEST_CORNERS:
            points = np.asarray(board.getChessboardCorners(), float)[ids.ravel().astype(int)]
            if not board.checkCharucoCornersCollinear(ids):
                views.append(BoardView(points, np.asarray(corners, float).reshape(-1, 2)))
    if len(views) < FEWEST_VIEWS:
        raise UserError(
            f"the board shows in {len(views)} pictures, and {FEWEST_VIEWS} are needed; "
            "use the one from `skytrack calibrate board`, sharp and filling a third of the picture"
        )
    views = _most_different(views)
    seen = np.concatenate([view.pixels for view in views]).astype(np.float32)
    coverage = cv2.contourArea(cv2.convexHull(seen)) / math.prod(size)
    if coverage < LEAST_COVERAGE:
        raise UserError(
            f"the board covered only {coverage:.0%} of the picture; take it into every corner"
        )
    fits = _fits(views, size)
    if not fits:
        raise UserError("no lens fits these pictures; film the board again, from more angles")
    error_px, slant_deg, lens = min(fits, key=lambda fit: fit[0])
    if error_px > max(WORST_ERROR * size[0], 1.0):
        raise UserError(
            f"no lens fits better than {error_px:.1f} px; keep the board flat and move it slowly, "
            "with stabilisation, zoom and autofocus off"
        )
    if slant_deg < LEAST_SLANT_DEG:
        raise UserError("the board was only seen head-on; tilt it by 30° or more, each way")
    return LensFit(lens, len(views), error_px, coverage)


def _most_different(views: list[BoardView]) -> list[BoardView]:
    traits = np.array([(*view.pixels.mean(0), *2 * view.pixels.std(0)) for view in views])
    chosen, gaps = [0], np.full(len(views), np.inf)
    while len(chosen) < min(MOST_VIEWS, len(views)):
        gaps = np.minimum(gaps, np.linalg.norm(traits - traits[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return [views[index] for index in chosen]


def _fits(views: list[BoardView], size: tuple[int, int]) -> list[tuple[float, float, Lens]]:
    """Each model's error and its steepest view of the board.

    Only two radial terms are fitted, because more run wild between the last corner and the edge.
    """
    points = [view.on_board.astype(np.float32)[None] for view in views]
    pixels = [view.pixels.astype(np.float32)[None] for view in views]
    # OpenCV 5 moved the fisheye flags, and gave them other values.
    flags: Any = cv2 if hasattr(cv2, "CALIB_FIX_SKEW") else cv2.fisheye
    fisheye_flags = (
        flags.CALIB_USE_INTRINSIC_GUESS
        | flags.CALIB_RECOMPUTE_EXTRINSIC
        | flags.CALIB_FIX_SKEW
        | flags.CALIB_FIX_K3
        | flags.CALIB_FIX_K4
    )
    pinhole_flags = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_K3
    models: list[tuple[Any, int, int]] = [
        (cv2.calibrateCamera, 5, pinhole_flags),
        (cv2.fisheye.calibrate, 4, fisheye_flags),
    ]
    fits = []
    for (calibrate, terms, chosen), hfov_deg in product(models, (50, 90)):
        guess = Lens.from_hfov(*size, hfov_deg).matrix
        with suppress(cv2.error):
            error_px, matrix, distortion, turns, _ = calibrate(
                points, pixels, size, guess, np.zeros(terms), flags=chosen
            )
            (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
            centre = cx + HALF_PIXEL, cy + HALF_PIXEL
            lens = Lens(*size, fx, fy, *centre, tuple(distortion.ravel().tolist()), terms == 4)
            facing = min(abs(cv2.Rodrigues(turn)[0][2, 2]) for turn in turns)
            if math.isfinite(error_px):
                fits.append((error_px, math.degrees(math.acos(min(facing, 1))), lens))
    return fits

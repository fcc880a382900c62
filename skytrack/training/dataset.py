"""Reads a data set in YOLO's layout: data.yaml, images/ and labels/."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Box, Image
from skytrack.settings.documents import read_yaml

PICTURES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


class Mark(NamedTuple):
    """One labelled object."""

    name: str
    box: Box
    size_trust: float = 1.0  # how far the box may teach size, from 0 to 1

    def moved(self, scale: tuple[float, float], shift: tuple[float, float] = (0, 0)) -> "Mark":
        """Scaled about the origin, then shifted. A negative scale mirrors it."""
        (x, y), (sx, sy) = self.box.centre, scale
        box = Box.around(
            x * sx + shift[0], y * sy + shift[1], self.box.w * abs(sx), self.box.h * abs(sy)
        )
        return self._replace(box=box)


@dataclass(frozen=True)
class Still:
    path: Path
    marks: tuple[Mark, ...]  # in shares of the picture's width and height

    def read(self) -> tuple[Image, list[Mark]]:
        """The picture, and its marks in pixels."""
        data = np.fromfile(self.path, np.uint8)
        image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
        if image is None:
            raise UserError(f"{self.path} is not a picture")
        size = image.shape[1], image.shape[0]
        return np.asarray(image, np.uint8), [mark.moved(size) for mark in self.marks]


@dataclass(frozen=True)
class Dataset:
    root: Path
    names: tuple[str, ...]
    train: tuple[Still, ...]
    val: tuple[Still, ...]


def read_dataset(path: Path) -> Dataset:
    """`path` is a data.yaml, or the folder that holds it."""
    file = path / "data.yaml" if path.is_dir() else path
    document = read_yaml(file)
    if "kpt_shape" in document:  # its lines would pass for outlines
        raise UserError(f"{file} describes a set of poses, not of boxes")
    names = document.get("names")
    if isinstance(names, dict):
        names = [names.get(str(index)) for index in range(len(names))]
    if not isinstance(names, list) or not names or not all(isinstance(n, str) for n in names):
        raise UserError(f"{file} must list its classes from 0 under 'names'")
    # `path:` often names the folder on the machine where the set was made.
    named = file.parent / str(document.get("path") or "")
    root = (named if named.is_dir() else file.parent).resolve()
    train, val = (
        tuple(
            Still(picture, _marks(picture, names))
            for picture in _pictures(root, document.get(part))
        )
        for part in ("train", "val")
    )
    if not any(still.marks for still in train + val):
        raise UserError(f"{file}: 'train' and 'val' name no labelled picture")
    return Dataset(root, tuple(names), train, val)


def _pictures(root: Path, entry: Any) -> list[Path]:
    if not isinstance(entry, str):
        return [picture for part in entry or () for picture in _pictures(root, part)]
    # Roboflow writes ../train/images for a folder that lies beside data.yaml.
    beside = root / entry.removeprefix("../")
    place = beside if beside.exists() else root / entry
    if place.is_dir():
        shown = (file for file in place.rglob("*") if not file.name.startswith("."))
        return sorted(file for file in shown if file.suffix.lower() in PICTURES)
    return [place.parent / line.strip() for line in text_lines(place) if line.strip()]


def text_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text") from error


def _marks(picture: Path, names: list[str]) -> tuple[Mark, ...]:
    """A picture with no label file shows nothing."""
    before, images, after = picture.with_suffix(".txt").as_posix().rpartition("/images/")
    file = Path(f"{before}/labels/{after}" if images else after)
    marks = []
    for number, line in enumerate(text_lines(file) if file.exists() else (), 1):
        try:
            if line.strip():
                marks.append(_mark([float(word) for word in line.split()], names))
        except ValueError as error:
            raise UserError(
                f"{file}: line {number} is not a class from 0 to {len(names) - 1} and then centre"
                f" x, centre y, width and height from 0 to 1, with spaces between: {line!r:.80}"
            ) from error
    return tuple(marks)


def _mark(numbers: list[float], names: list[str]) -> Mark:
    index, *shares = numbers
    if index not in range(len(names)) or not all(-0.01 <= share <= 1.01 for share in shares):
        raise ValueError
    if len(shares) > 5:  # an outline, from a segmentation set
        corners = np.reshape(shares, (-1, 2))
        shares = [*(corners.min(axis=0) + corners.max(axis=0)) / 2, *np.ptp(corners, axis=0)]
    x, y, w, h = shares
    if min(w, h) <= 0:
        raise ValueError
    return Mark(names[int(index)], Box.around(x, y, w, h))

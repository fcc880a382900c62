"""Text files of numbers, one row a line: labels, detections and tracks."""

import csv
import re
from pathlib import Path

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Array


def read_numbers(path: Path, columns: int, exact: bool = False) -> Array:
    """The first `columns` numbers of each line; with `exact`, a line may hold no more."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise UserError(f"cannot read {path}: it is not UTF-8 text") from error
    rows: list[list[float]] = []
    width = None
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        if not cells or line.startswith("#"):
            continue
        numbers = [_number(cell) for cell in cells]
        if not rows and all(each is None for each in numbers):
            continue  # a title, or the names of the columns
        width = width or (columns if exact else max(len(cells), columns))
        row = [each for each in numbers[:columns] if each is not None]
        if len(row) != columns or len(cells) != width:
            raise UserError(f"{path}, line {number}: expected {width} numbers, not {line[:60]!r}")
        rows.append(row)
    if not rows:
        raise UserError(f"{path} holds no numbers")
    return np.array(rows)


def _cells(line: str) -> list[str]:
    line = line.strip(" \t,;")
    spaced = re.search(r"\d +[\d-]", line) or "," not in line
    separator = ";" if ";" in line else "\t" if "\t" in line else " " if spaced else ","
    cells = next(csv.reader([line[:4096]], delimiter=separator, skipinitialspace=True), [])
    # Beside another separator, a comma can only be a decimal mark.
    return cells if separator == "," else [cell.replace(",", ".") for cell in cells]


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None

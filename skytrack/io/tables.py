"""Text files of numbers, one row a line: labels, detections and tracks."""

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
    rows = []
    for number, line in enumerate(lines, 1):
        line = line.strip(" \t,;")
        if not line or line.startswith("#"):
            continue
        # Beside another separator, a comma can only be a decimal mark.
        if ";" in line or re.search(r"\d[ \t]+[\d-]", line):
            line = line.replace(",", ".")
        cells = re.split(r"\s*[,;]\s*|\s+", line.replace('"', ""))
        try:
            row = [float(cell) for cell in cells[: None if exact else columns]]
        except ValueError:
            row = []
        if not rows and not row and not re.search(r"(^|[,;\s])[\d.+-]+([,;]|$)|(?i:^nan)", line):
            continue  # a title, or the names of the columns
        if len(row) != columns:
            raise UserError(f"{path}, line {number}: expected {columns} numbers, not {line[:60]!r}")
        rows.append(row)
    return np.array(rows, dtype=float).reshape(-1, columns)

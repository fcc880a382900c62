"""The recorder's folder. Files are numbered, because a board without a clock repeats dates."""

import re
import shutil
import time
from pathlib import Path

# Left free for the system's own writing.
RESERVE_BYTES = 100_000_000


def numbered(folder: Path, kind: str, suffix: str) -> list[tuple[int, Path]]:
    """The files that the recorder named, oldest first. A renamed file is the user's."""
    pattern = re.compile(rf"{kind}-(\d+)-\d{{8}}-\d{{6}}{re.escape(suffix)}")
    matches = ((pattern.fullmatch(path.name), path) for path in folder.iterdir())
    return sorted((int(match[1]), path) for match, path in matches if match)


def next_path(folder: Path, kind: str, suffix: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    number = max((number for number, _ in numbered(folder, kind, suffix)), default=0) + 1
    return folder / f"{kind}-{number:04}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}"


def used_bytes(folder: Path, kind: str, suffix: str) -> int:
    return sum(path.stat().st_size for _, path in numbered(folder, kind, suffix))


def spare_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free - RESERVE_BYTES

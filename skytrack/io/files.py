"""Output that is whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skytrack.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` only if the block ends without an error."""
    if path.exists() and not path.is_file():
        raise UserError(f"cannot write {path}: it is not a regular file")
    target = path.resolve()
    partial = target.with_name(f".{target.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)

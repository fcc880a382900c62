"""A folder of output that is whole or absent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skytrack.errors import UserError


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill. It becomes `path` only if the block ends without an error."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"cannot write {path}: it exists already")
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as name:
        partial = Path(name, "partial")
        partial.mkdir()
        yield partial
        partial.replace(target)

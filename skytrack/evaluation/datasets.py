"""Single-subject data sets, read as they are distributed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Array
from skytrack.io.tables import read_numbers
from skytrack.io.video import DEFAULT_FPS, read_video
from skytrack.messages.vision import Frame
from skytrack.subjects import KINDS, Label

# UAV123 names each sequence for its subject.
UAV123_CLASSES: dict[str, Label] = {
    **{label: label for label in KINDS},
    "group": "person",
    "wakeboard": "person",
    "uav": "drone",
}
# These OTB sequences are labelled from a later picture than their first.
OTB_FIRST_PICTURE = {"David": 300}


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    source: Path
    truth: Array  # x, y, w, h from 0 for each frame; NaN where the subject is absent
    label: Label | None = None
    fps: float = DEFAULT_FPS
    skipped: int = 0  # pictures before the first labelled one

    def frames(self) -> Iterator[Frame]:
        count = 0
        wanted = islice(read_video(self.source, self.fps), self.skipped, None)
        for count, frame in enumerate(islice(wanted, len(self.truth)), 1):
            yield Frame(count - 1, frame.exposed_at_s, frame.image)
        if count < len(self.truth):
            raise UserError(f"{self.name} has {len(self.truth)} labels but {count} frames")


def find_clips(root: Path) -> list[Clip]:
    """The clips in, or one folder below, `root`."""
    folders = [root, *sorted(path for path in root.iterdir() if path.is_dir())]
    return [clip for folder in folders for read in (_plain, _otb, _uav123) for clip in read(folder)]


def _truth(path: Path, origin: int) -> Array:
    boxes = read_numbers(path, 4, exact=True) - (origin, origin, 0, 0)
    boxes[~(boxes[:, 2:] > 0).all(axis=1) | ~np.isfinite(boxes).all(axis=1)] = np.nan
    if np.isnan(boxes).all():
        raise UserError(f"{path} holds no box")
    return boxes


def _plain(folder: Path) -> Iterator[Clip]:
    """`video.*`, `groundtruth.txt` from 0, and perhaps `meta.json` with the `class`."""
    video = min(folder.glob("video.*"), default=None)
    if video and (folder / "groundtruth.txt").exists():
        label, meta = None, folder / "meta.json"
        if meta.exists():
            try:
                label = UAV123_CLASSES.get(json.loads(meta.read_bytes()).get("class"))
            except (ValueError, AttributeError, TypeError) as error:
                raise UserError(f"{meta} is not a JSON object with a class") from error
        yield Clip(folder.resolve().name, video, _truth(folder / "groundtruth.txt", 0), label)


def _otb(folder: Path) -> Iterator[Clip]:
    """`img/`, and a `groundtruth_rect*.txt` from 1 for each subject."""
    for path in sorted(folder.glob("groundtruth_rect*.txt")):
        if path.stat().st_size:  # Human4 comes with an empty first file
            name = folder.resolve().name + path.stem.removeprefix("groundtruth_rect")
            skipped = OTB_FIRST_PICTURE.get(name, 1) - 1
            yield Clip(name, folder / "img", _truth(path, 1), skipped=skipped)


def _uav123(root: Path) -> Iterator[Clip]:
    """`anno/EDITION/NAME.txt` from 1 and `data_seq/EDITION/FOLDER`.

    Long recordings are cut into parts, whose first pictures `configSeqs.m` lists.
    """
    table = root / "configSeqs.m"
    text = table.read_text(errors="replace") if table.exists() else ""
    for path in sorted(root.glob("anno/*/*.txt")):
        name, edition = path.stem, path.parent.name
        whole = re.sub(r"_\d+$", "", name)
        pictures = root / "data_seq" / edition.replace("UAV20L", "UAV123") / whole
        if not pictures.is_dir():
            continue
        skipped = 0
        if whole != name:
            starts = re.findall(rf"'name',\s*'{re.escape(name)}',.*?'startFrame',\s*(\d+)", text)
            if not starts:
                raise UserError(f"{table} does not say where {name} starts in {whole}")
            # The table may hold both editions, and the one at 10 frames a second starts sooner.
            skipped = (min if "10fps" in edition else max)(map(int, starts)) - 1
        label = UAV123_CLASSES.get(re.split(r"[\d_]", name)[0])
        fps = 10.0 if "10fps" in edition else DEFAULT_FPS
        yield Clip(f"{edition}/{name}", pictures, _truth(path, 1), label, fps, skipped)

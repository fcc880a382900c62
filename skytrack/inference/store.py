"""Other people's weights: where their makers publish them, and how to get them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skytrack.errors import UserError
from skytrack.io.files import replacing

TIMEOUT_S = 30.0


@dataclass(frozen=True)
class Weights:
    name: str
    purpose: str
    url: str
    sha256: str


_NANOTRACK = (
    "https://github.com/HonglinChu/SiamTrackers/raw/248663fde6bf7c40190cf10ee396d5662919ecd3"
    "/NanoTrack/models/nanotrackv3"
)
YOLOX = Weights(
    "yolox_nano.onnx",
    "finds people and vehicles",
    "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx",
    "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
)
BACKBONE = Weights(
    "nanotrack_v3_backbone.onnx",
    "the default tracker, and the subject's looks",
    f"{_NANOTRACK}/nanotrack_backbone.onnx",
    "50be1320abf9384fd3479ea829f95e244cf3f3838190c5ab60c750fb8c1ce828",
)
HEAD = Weights(
    "nanotrack_v3_head.onnx",
    "the default tracker",
    f"{_NANOTRACK}/nanotrack_head.onnx",
    "75357903be3f4817c965af16cb5a11fd32b1467f597a408405a98635ac63f61d",
)
VITTRACK = Weights(
    "vittrack.onnx",
    "tracker.kind=vittrack",
    "https://github.com/opencv/opencv_zoo/raw/fef72f8fa7c52eaf116d3df358d24e6e959ada0e"
    "/models/object_tracking_vittrack/object_tracking_vittrack_2023sep.onnx",
    "2990f0b7cd44d92afa48cd97db6de7be113fc1d9594fddb74e2725c10478e91d",
)
CATALOGUE = (YOLOX, BACKBONE, HEAD, VITTRACK)


def missing_weights_notice(folder: Path) -> str | None:
    """What to tell a user whose folder lacks weights that the default settings would use."""
    if all((folder / weights.name).exists() for weights in (YOLOX, BACKBONE, HEAD)):
        return None
    return (
        "`skytrack models pull` gets the better tracker and the detector of people and vehicles; "
        f"they are not all in {folder}"
    )


def pull(weights: Weights, folder: Path, progress: Any = False) -> None:
    """Downloads one file. It takes its name only if its hash is the pinned one."""
    import pooch

    with replacing(folder / weights.name) as partial:
        download = pooch.HTTPDownloader(progressbar=progress, timeout=TIMEOUT_S, chunk_size=65536)
        try:
            download(weights.url, str(partial), None)
        except OSError as error:
            cause = getattr(error, "response", None)
            raise UserError(
                f"cannot get {weights.url}: "
                + (
                    f"the server answered {cause.status_code}"
                    if cause is not None
                    else type(error).__name__
                )
                + f". Without a network, copy the file to {folder / weights.name}"
            ) from error
        if pooch.file_hash(str(partial)) != weights.sha256:
            raise UserError(f"{weights.url} does not have the pinned SHA-256, so it was not kept")

"""Reading and writing video files."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np
from av.container import InputContainer

from skytrack.errors import UserError
from skytrack.geometry import Image
from skytrack.io.files import replacing
from skytrack.messages.vision import Frame

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
DEFAULT_FPS = 30.0
# Containers round their length, and a last frame may be shown for a while.
MISSING_END_S = 0.5


def upright_bgr(picture: av.VideoFrame) -> Image:
    """A decoded picture of any pixel format, turned as a player would show it."""
    if picture.format.name.startswith("gray") and picture.format.components[0].bits > 8:
        image = _stretched(picture.to_ndarray(format="gray16le"))
    else:
        image = np.asarray(picture.to_ndarray(format="bgr24"), np.uint8)
    return np.ascontiguousarray(np.rot90(image, round(picture.rotation / 90)))


def _stretched(counts: np.ndarray) -> Image:
    """Thermal cameras fill a sliver of their 16 bits, so the top 8 would be one flat grey."""
    low, high = np.percentile(counts[::4, ::4], (0.05, 99.95))
    grey = np.clip((counts - low) * (235 / max(high - low, 1.0)), 0, 255).astype(np.uint8)
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), np.uint8)


def read_image(path: Path) -> Image:
    image = None
    if path.stat().st_size:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if image is None:
        raise UserError(f"cannot read {path}: it is not a whole image")
    if image.dtype != np.uint8:
        return _stretched(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    return np.asarray(image, np.uint8)


def image_files(folder: Path) -> list[Path]:
    """In the order that people number them: 2 comes before 10."""
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def read_video(path: Path, folder_fps: float = DEFAULT_FPS) -> Iterator[Frame]:
    """The frames of a file or a folder of images, timed from 0, at the size of the first."""
    if path.is_dir():
        timed = ((n / folder_fps, read_image(file)) for n, file in enumerate(image_files(path)))
    else:
        timed = (pair for pair in _decoded(path))
    size = None
    for index, (time_s, image) in enumerate(timed):
        size = size or image.shape[1::-1]
        if image.shape[1::-1] != size:
            image = np.asarray(cv2.resize(image, size), np.uint8)
        yield Frame(index, time_s, image)
    if size is None:
        raise UserError(f"cannot read {path}: it holds no pictures")


def count_frames(path: Path) -> int | None:
    """About how many frames there are, where that is known without decoding them."""
    if path.is_dir():
        return len(image_files(path))
    with _opened(path) as container:
        stream = container.streams.video[0]
        by_length = (container.duration or 0) / av.time_base * (stream.average_rate or 0)
        return stream.frames or round(by_length) or None


def _opened(path: Path) -> InputContainer:
    if not path.exists():
        raise UserError(f"cannot read {path}: there is no such file")
    if path.is_file() and not path.stat().st_size:
        raise UserError(f"cannot read {path}: the file is empty")
    try:
        # A relative name with a colon in it would be taken for a protocol.
        container = av.open(path.absolute())
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) else "it is cut short, or not a video"
        raise UserError(f"cannot read {path}: {cause}") from error
    if not container.streams.video:
        container.close()
        raise UserError(f"cannot read {path}: it holds no video")
    return container


def _decoded(path: Path) -> Iterator[tuple[float, Image]]:
    with _opened(path) as container:
        stream = container.streams.video[0]
        period_s = 1 / float(stream.guessed_rate or DEFAULT_FPS)
        origin_s, time_s, end_s, broken = None, -period_s, 0.0, False
        try:
            for packet in container.demux():
                if packet.size:
                    broken = packet.is_corrupt
                if (stamp := packet.pts or packet.dts) and packet.time_base:
                    end_s = max(end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream is not stream:
                    continue
                for picture in stream.decode(packet):
                    stamp_s = time_s + period_s if picture.time is None else picture.time
                    if origin_s is None or stamp_s - origin_s <= time_s:
                        origin_s = stamp_s - time_s - period_s
                    time_s = stamp_s - origin_s
                    yield time_s, upright_bgr(picture)
        except av.FFmpegError:
            broken = True
        promised_s = (container.duration or 0) / av.time_base
        if broken or 0 < end_s < promised_s - max(MISSING_END_S, 2 * period_s):
            raise UserError(
                f"cannot read {path}: it is cut short or damaged after {max(time_s, 0):.1f} s"
            )


class VideoWriter:
    """An H.264 file that appears only when the `with` block ends without an error."""

    def __init__(self, path: Path, fps: float = DEFAULT_FPS) -> None:
        self._path = path
        self._fps = fps
        self._stamp_ms = -1
        self._count = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            partial = stack.enter_context(replacing(self._path))
            try:
                self._container = stack.enter_context(av.open(str(partial), "w"))
                self._stream = self._container.add_stream(
                    "libx264",
                    rate=Fraction(self._fps).limit_denominator(1001),
                    options={"preset": "ultrafast", "crf": "25", "threads": "1"},
                )
            except ValueError as error:
                raise UserError(f"cannot write {self._path}: name an .mp4 or .mkv file") from error
            self._stream.codec_context.time_base = Fraction(1, 1000)
            self._stack = stack.pop_all()
        return self

    def write(self, image: Image, time_s: float | None = None) -> None:
        """Adds a picture at `time_s`, or else one period after the last."""
        # 4:2:0 colour needs even sides.
        height, width = image.shape[0] // 2 * 2, image.shape[1] // 2 * 2
        if not self._count:
            self._stream.codec_context.width, self._stream.codec_context.height = width, height
        planes = cv2.cvtColor(image[:height, :width], cv2.COLOR_BGR2YUV_I420)
        picture = av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), format="yuv420p")
        time_s = self._count / self._fps if time_s is None else time_s
        picture.pts = self._stamp_ms = max(round(time_s * 1000), self._stamp_ms + 1)
        picture.time_base = Fraction(1, 1000)
        self._container.mux(self._stream.encode(picture))
        self._count += 1

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            self._stack.__exit__(kind, error, traceback)
            return
        with self._stack:
            if self._count:
                self._container.mux(self._stream.encode(None))

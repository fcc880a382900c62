"""Any one frame of a recording, numbered as `read_video` numbers them."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from skytrack.errors import UserError
from skytrack.geometry import Image
from skytrack.io.video import image_files, read_image, read_video, upright_bgr
from skytrack.messages.vision import Frame


class Seekable:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = next(read_video(path)).image.shape[1::-1]
        self._files = image_files(path) if path.is_dir() else []
        self._stamps: list[int | None] = []
        if not self._files:
            # Reading packets without decoding them takes about a second for each gigabyte.
            with av.open(str(path.absolute())) as container, suppress(av.FFmpegError):
                packets = container.demux(video=0)
                self._stamps.extend(p.pts for p in packets if p.size and not p.is_discard)
            self._stamps.sort(key=lambda stamp: stamp or 0)

    def __len__(self) -> int:
        return len(self._files or self._stamps)

    def frame(self, index: int) -> Frame:
        """Its time is left at 0."""
        if index >= len(self):
            raise UserError(f"{self._path} has no frame {index}")
        image = read_image(self._files[index]) if self._files else self._sought(index)
        if image is None:
            for frame in islice(read_video(self._path), index, None):
                return frame
            raise UserError(f"cannot read frame {index} of {self._path}")
        return Frame(index, 0.0, np.asarray(cv2.resize(image, self._size), np.uint8))

    def _sought(self, index: int) -> Image | None:
        """None where the format cannot seek exactly."""
        if (stamp := self._stamps[index]) is None:
            return None
        with av.open(str(self._path.absolute())) as container, suppress(av.FFmpegError):
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            # AVI stamps frames in the order of decoding, not of showing.
            if container.format.name == "avi" and stream.codec_context.has_b_frames:
                return None
            # An MPEG transport stream lands on any packet, so also try from well before.
            for early_s in (0, 12):
                container.seek(stamp - round(early_s / (stream.time_base or 1)), stream=stream)
                for picture in container.decode(stream):
                    if picture.pts == stamp:
                        return upright_bgr(picture)
                    if picture.pts is None or picture.pts > stamp:
                        break
        return None

"""Films the camera's own pictures, at full size and with nothing drawn on them."""

import errno
import io
import logging
import os
import queue
import threading
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
from av.video.frame import PictureType

from skytrack.io.camera import Shot
from skytrack.io.recorder import folder
from skytrack.settings.operator import RecorderSettings

log = logging.getLogger(__name__)

KIND = ("footage", ".mp4")
COPIED = {"h264", "hevc", "mjpeg"}
TICK_S = Fraction(1, 90_000)
SYNC_S = 0.5
BACKLOG_PACKETS, BACKLOG_PICTURES = 150, 10
# MP4 in fragments needs no index at its end, so a file that a power cut has ended still plays.
MUXING = {
    "movflags": "delay_moov+default_base_moof",
    "frag_duration": "400000",
    "flush_packets": "1",
}
ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", "g": "30", "threads": "1"}


class Footage:
    """Takes each Shot on the camera's thread, and leaves the disk to another."""

    def __init__(self, settings: RecorderSettings) -> None:
        self.filming = False
        self.problem = ""
        self.dropped_frames = 0
        self._settings = settings
        self._take: _Take | None = None
        self._writers: list[threading.Thread] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.film(False)
        for writer in self._writers:
            writer.join(1.0)

    def film(self, on: bool) -> None:
        self.filming, self.problem = on, ""
        if not on and (take := self._take):
            take.ended = True

    def offer(self, shot: Shot) -> None:
        take = self._take
        if take and not (self.filming and take.fits(shot)):
            take.ended = True
        if not take or take.ended:
            self._take = take = None
            if self.filming and shot.packet.is_keyframe and shot.size[0]:
                self._take = take = _Take(shot)
                writer = threading.Thread(target=self._write, args=[take], daemon=True)
                self._writers = [*filter(threading.Thread.is_alive, self._writers), writer]
                writer.start()
        if take and shot.packet.size:
            self.dropped_frames += not take.add(shot)

    def _write(self, take: "_Take") -> None:
        try:
            path = folder.next_path(self._settings.folder, *KIND)
            room = self._settings.footage_gb * 1e9 - folder.used_bytes(path.parent, *KIND)
            take.write(path, room)
        except (OSError, av.FFmpegError) as error:
            self.filming, take.ended = False, True
            self.problem = f"filming has stopped: {error.strerror}"
            log.warning(self.problem)


class _Take:
    """One file. A camera that is opened again, or changes its size, starts another."""

    def __init__(self, first: Shot) -> None:
        self.ended = False
        self._source = source = first.stream
        self._size = first.size
        self._copied = source.codec_context.name in COPIED
        self._muxed = _Pipe()
        self._output = av.open(self._muxed, "w", "mp4", options=MUXING)
        self._stream: Any
        if self._copied:
            self._stream = self._output.add_stream_from_template(source, opaque=True)
        else:
            self._stream = self._output.add_stream("libx264", 30, ENCODING)
            self._stream.codec_context.time_base = TICK_S
        # 4:2:0 colour needs even sides.
        sides = self._size if self._copied else (side // 2 * 2 for side in self._size)
        self._stream.codec_context.width, self._stream.codec_context.height = sides
        self._stream.time_base = TICK_S
        self._queue: queue.Queue[Any] = queue.Queue(
            BACKLOG_PACKETS if self._copied else BACKLOG_PICTURES
        )
        self._origin, self._last = self._ticks(first)[1], -1
        self._gap = False

    def fits(self, shot: Shot) -> bool:
        return shot.stream is self._source and shot.size == self._size

    def add(self, shot: Shot) -> bool:
        """False if the frame is dropped."""
        self._gap = self._queue.full() or (self._gap and not shot.packet.is_keyframe)
        if self._gap or not (self._copied or shot.pictures):
            return False
        shown, decoded = (ticks - self._origin for ticks in self._ticks(shot))
        self._last = max(decoded, self._last + 1)
        item: Any = av.Packet(bytes(shot.packet)) if self._copied else shot.pictures[-1]
        item.pts, item.dts, item.time_base = max(shown, self._last), self._last, TICK_S
        if self._copied:
            item.is_keyframe, item.stream = shot.packet.is_keyframe, self._stream
        else:
            item.pict_type = PictureType.NONE
        self._queue.put_nowait(item)
        return True

    @staticmethod
    def _ticks(shot: Shot) -> tuple[int, int]:
        """When the frame is shown, and when it is decoded."""
        packet = shot.packet
        if not shot.stamped or packet.pts is None:
            return round(shot.arrived_s / TICK_S), round(shot.arrived_s / TICK_S)
        scale = packet.time_base / TICK_S
        decoded = packet.pts if packet.dts is None else packet.dts
        return round(packet.pts * scale), round(decoded * scale)

    def write(self, path: Path, room_bytes: float) -> None:
        _check_room(path, room_bytes)
        with path.open("xb") as file:
            synced_s = time.monotonic()
            with self._output:
                while not (self.ended and self._queue.empty()):
                    with suppress(queue.Empty):
                        item = self._queue.get(timeout=0.1)
                        self._output.mux(item if self._copied else self._stream.encode(item))
                    file.write(self._muxed.drained())
                    if time.monotonic() - synced_s > SYNC_S:
                        synced_s = time.monotonic()
                        file.flush()
                        os.fsync(file.fileno())
                        _check_room(path, room_bytes - file.tell())
            file.write(self._muxed.drained())


def _check_room(path: Path, room_bytes: float) -> None:
    if room_bytes <= 0:
        raise OSError(errno.EDQUOT, "footage has reached recorder.footage_gb")
    # Filming stops first, and leaves the flight log room to go on.
    if folder.spare_bytes(path.parent) < folder.RESERVE_BYTES:
        raise OSError(errno.ENOSPC, "the disk is full")


class _Pipe:
    """Lets the muxer be set up, while the camera's stream is open, without touching the disk."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()

    def write(self, data: bytes) -> int:
        return self._buffer.write(data)

    def drained(self) -> bytes:
        data, self._buffer = self._buffer.getvalue(), io.BytesIO()
        return data

"""Live H.264, encoded once for all who watch, and not at all while nobody does."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from skytrack.geometry import Image
from skytrack.messages.vision import Frame, Scene
from skytrack.settings.operator import WebSettings

RTP_HZ = 90_000
RATE_HZ = 30
KEY_EVERY_S = 1.0  # the longest that a lost packet spoils the picture
BT601 = 6  # what OpenCV converts to; unless told, browsers take HD video for BT.709


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes  # Annex B; a key frame carries its parameter sets
    ticks: int  # the monotonic clock, in RTP's unit
    key: bool
    scene: Scene

    def packet(self) -> "av.Packet[av.VideoStream]":
        packet: av.Packet[Any] = av.Packet(self.data)
        packet.pts = packet.dts = self.ticks
        packet.time_base = Fraction(1, RTP_HZ)
        return packet


def video_size(frame_size: tuple[int, int], longer_px: int) -> tuple[int, int]:
    scale = min(longer_px / max(frame_size), 1.0)
    width, height = (max(round(side * scale) // 2 * 2, 2) for side in frame_size)
    return width, height


class LiveVideo:
    def __init__(self, settings: WebSettings) -> None:
        self.encoded_frames = 0
        self._watchers: list[Callable[[Picture], object]] = []
        self._newest: tuple[Frame, Scene] | None = None
        self._wake = threading.Event()
        self._closing = False
        self._encoder = Encoder(settings.video_width, settings.video_kbps)
        self._thread = threading.Thread(target=self._run, name="live video", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join()

    def show(self, frame: Frame, scene: Scene) -> None:
        if self._watchers:
            self._newest = frame, scene
            self._wake.set()

    @contextmanager
    def watched_by(self, watcher: Callable[[Picture], object]) -> Iterator[None]:
        """`watcher` is called from the encoder's thread, and gets a key frame soon."""
        self._watchers.append(watcher)
        self._encoder.key_due_s = 0.0
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    def _run(self) -> None:
        due_s, shown = 0.0, None
        while self._wake.wait() and not self._closing:
            self._wake.clear()
            newest, now_s = self._newest, time.monotonic()
            if newest is None or newest[0] is shown or now_s < due_s:
                continue
            # A frame of slack keeps a jittery camera at RATE_HZ whole, and thins a faster one.
            due_s, shown = max(due_s + 1 / RATE_HZ, now_s - 1 / RATE_HZ), newest[0]
            for packet in self._encoder.encode(shown.image, now_s):
                picture = Picture(bytes(packet), packet.pts or 0, packet.is_keyframe, newest[1])
                self.encoded_frames += 1
                for watcher in list(self._watchers):
                    watcher(picture)


class Encoder:
    def __init__(self, longer_px: int, kbps: int) -> None:
        self.key_due_s = 0.0
        self._longer_px, self._kbps = longer_px, kbps
        self._codec: av.VideoCodecContext | None = None

    def encode(self, image: Image, now_s: float) -> "list[av.Packet[Any]]":
        height, width = image.shape[:2]
        size = video_size((width, height), self._longer_px)
        if not self._codec or (self._codec.width, self._codec.height) != size:
            self._codec = _codec(size, self._kbps)
        scaled = image if size == (width, height) else cv2.resize(image, size)
        planes = np.asarray(cv2.cvtColor(scaled, cv2.COLOR_BGR2YUV_I420), np.uint8)
        picture = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
        picture.pts = round(now_s * RTP_HZ)
        if now_s >= self.key_due_s:
            picture.pict_type, self.key_due_s = PictureType.I, now_s + KEY_EVERY_S
        return self._codec.encode(picture)


def _codec(size: tuple[int, int], kbps: int) -> av.VideoCodecContext:
    codec = av.CodecContext.create("libx264", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height = size
    codec.pix_fmt, codec.colorspace, codec.thread_count = "yuv420p", BT601, 1
    codec.time_base, codec.framerate = Fraction(1, RTP_HZ), Fraction(RATE_HZ)
    codec.options = {
        "preset": "ultrafast",
        "tune": "zerolatency",
        "profile": "baseline",
        "forced-idr": "1",
        "crf": "24",
        "maxrate": f"{kbps}k",
        "bufsize": f"{kbps // 6}k",  # no key frame takes more than a sixth of a second to send
    }
    return codec

"""Reads a camera in a thread of its own, and opens it again whenever it fails."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import av
from av.container import InputContainer

from skytrack.geometry import Image
from skytrack.io.camera.freshness import LagMeter, picture_fault
from skytrack.io.camera.sources import File, source_for
from skytrack.io.video import upright_bgr
from skytrack.messages.vision import Frame
from skytrack.settings.camera import CameraSettings

log = logging.getLogger(__name__)

BLIND_S = 0.4
MAX_LAG_S = 0.3
REOPEN_AFTER_S = 3.0
BACK_OFF_S = (0.25, 4.0)
# For any other format FFmpeg makes timestamps up, from a frame rate that it may have guessed.
STAMPED = {"rtsp", "sdp", "nut", "mpegts", "matroska", "flv", "mov", "v4l2"}


@dataclass(frozen=True, slots=True)
class CameraStatus:
    rate_hz: float  # of delivered frames
    delay_s: float  # `camera.delay_s` and the lag measured on top of it
    size: tuple[int, int] | None  # width, height
    problem: str  # empty while frames are delivered


@dataclass(frozen=True, slots=True)
class Shot:
    """A packet as the camera sent it. Its stream is open only during the call that gives it."""

    stream: av.VideoStream
    packet: "av.Packet[av.VideoStream]"
    pictures: list[av.VideoFrame]
    arrived_s: float
    stamped: bool  # its timestamps are the camera's own

    @property
    def size(self) -> tuple[int, int]:
        return self.stream.codec_context.width, self.stream.codec_context.height


class Camera:
    """Calls `on_frame` from its thread with each frame that is fresh and shows something new."""

    def __init__(
        self,
        settings: CameraSettings,
        on_frame: Callable[[Frame], None],
        on_shot: Callable[[Shot], None] = lambda _: None,
    ) -> None:
        self._source = source_for(settings)
        self.is_recording = isinstance(self._source, File)
        self._delay_s = settings.delay_s
        self._on_frame, self._on_shot = on_frame, on_shot
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._delivered_s: deque[float] = deque([-math.inf], maxlen=30)
        self._previous: Image | None = None
        self._index = -1
        self._lag_s = 0.0
        self._fault = "no frame yet"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._source.interrupt()
        # A read from a stalled camera cannot be cut short, and shutdown must not wait for it.
        self._thread.join(0.5)

    def status(self) -> CameraStatus:
        now_s, times_s, image = time.monotonic(), list(self._delivered_s), self._previous
        blind = now_s - times_s[-1] > BLIND_S
        recent_s = [time_s for time_s in times_s if now_s - time_s < 2.0]
        span_s = 0.0 if blind else recent_s[-1] - recent_s[0]
        return CameraStatus(
            rate_hz=(len(recent_s) - 1) / span_s if span_s else 0.0,
            delay_s=self._delay_s + self._lag_s,
            size=None if image is None else (image.shape[1], image.shape[0]),
            problem=f"{self._source.name}: {self._fault or 'no frames come'}" if blind else "",
        )

    def _run(self) -> None:
        wait_s, logged = BACK_OFF_S[0], ""
        while not self._closing.is_set():
            began_s = time.monotonic()
            try:
                with self._source.opened() as container:
                    fault = self._read(container)
            except av.ExitError:
                fault = "no frames come"
            except (av.FFmpegError, OSError) as error:
                # The error's whole text would hold the address, and so its password.
                fault = error.strerror or type(error).__name__
            if self._closing.is_set():
                return
            said = self._source.last_words()
            self._fault = f"{fault} ({said})" if said else fault
            if self._delivered_s[-1] > began_s + 1.0:
                wait_s, logged = BACK_OFF_S[0], ""
            if self._fault != logged:
                log.warning("camera %s: %s; opening it again", self._source.name, self._fault)
                logged = self._fault
            self._closing.wait(wait_s)
            wait_s = min(2 * wait_s, BACK_OFF_S[1])

    def _read(self, container: InputContainer) -> str:
        """Delivers frames for as long as it can, and says why it no longer can."""
        if not container.streams.video:
            return "it sends no video"
        useful_s = time.monotonic()
        for picture, arrived_s, lag_s in self._pictures(container):
            self._index += 1
            self._lag_s = self._lag_s if lag_s is None else lag_s
            if lag_s is None:
                self._fault = "frames come faster than they were taken"
            elif lag_s > MAX_LAG_S:
                self._fault = f"frames are {lag_s:.1f} s late"
            elif self._deliver(upright_bgr(picture), arrived_s - lag_s - self._delay_s):
                useful_s = arrived_s
            if arrived_s - useful_s > REOPEN_AFTER_S:
                return self._fault
        return "the video ended"

    def _deliver(self, image: Image, exposed_at_s: float) -> bool:
        self._fault = picture_fault(image, self._previous)
        self._previous = image
        if not self._fault:
            self._delivered_s.append(time.monotonic())
            self._on_frame(Frame(self._index, exposed_at_s, image))
        return not self._fault

    def _pictures(
        self, container: InputContainer
    ) -> Iterator[tuple[av.VideoFrame, float, float | None]]:
        """Each picture with the time of its arrival, and its lag where that is known."""
        stream = container.streams.video[0]
        stream.codec_context.thread_type = "SLICE"  # each frame thread would add a frame of delay
        stamped = self._source.paced or not STAMPED.isdisjoint(container.format.name.split(","))
        meter, origin_s, idle_s = LagMeter(), None, time.monotonic()
        for count, packet in enumerate(container.demux(stream)):
            arrived_s = time.monotonic()
            has_stamp = stamped and packet.pts is not None
            shot = Shot(stream, packet, _decoded(packet), arrived_s, has_stamp)
            for picture in shot.pictures:
                stamp_s = picture.time
                if self._source.paced:
                    if stamp_s is None:
                        stamp_s = count / float(stream.guessed_rate or 25)
                    origin_s = origin_s or arrived_s - stamp_s
                    self._closing.wait(origin_s + stamp_s - time.monotonic())
                    arrived_s = time.monotonic()
                    yield picture, arrived_s, max(arrived_s - origin_s - stamp_s, 0.0)
                elif stamped and stamp_s is not None:
                    yield picture, arrived_s, meter.lag_s(stamp_s, arrived_s)
                else:
                    # Without timestamps, only a frame that had to be waited for is surely new.
                    yield picture, arrived_s, 0.0 if arrived_s - idle_s > 0.001 else None
            if self._closing.is_set():
                return
            self._on_shot(shot)
            idle_s = time.monotonic()


def _decoded(packet: "av.Packet[av.VideoStream]") -> list[av.VideoFrame]:
    """A radio link damages packets, and the next key frame mends the picture."""
    with suppress(av.InvalidDataError):
        return packet.decode()
    return []

import socket
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest

from skytrack.io.camera import Camera
from skytrack.settings.camera import CameraSettings

FPS = 20


def numbered(number):
    """A picture whose brightness survives compression and tells its number."""
    return np.full((96, 128, 3), 40 + 4 * (number % 50), np.uint8)


class Sender:
    """Encodes pictures into any container."""

    def __init__(self, target, container, codec="libx264", **options):
        self.output = av.open(target, "w", container, options={"flush_packets": "1", **options})
        tuning = {"tune": "zerolatency", "g": "5"} if codec == "libx264" else {}
        self.stream = self.output.add_stream(codec, FPS, tuning, width=128, height=96)
        self.stream.codec_context.pix_fmt = {"rawvideo": "bgr24", "mjpeg": "yuvj420p"}.get(
            codec, "yuv420p"
        )
        self.began_s = time.monotonic()

    def send(self, number, image=None):
        picture = av.VideoFrame.from_ndarray(numbered(number) if image is None else image, "bgr24")
        picture.pts, picture.time_base = number, Fraction(1, FPS)
        self.output.mux(self.stream.encode(picture))

    def send_on_time(self, number, image=None):
        time.sleep(max(self.began_s + number / FPS - time.monotonic(), 0))
        self.send(number, image)


@pytest.fixture
def video():
    return SimpleNamespace(Sender=Sender, numbered=numbered, fps=FPS)


@pytest.fixture
def watching():
    """Opens a camera; gives it with the frames delivered and a way to wait for a condition."""

    def until(condition):
        deadline_s = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline_s
            time.sleep(0.01)

    @contextmanager
    def watch(source, *on_shot):
        frames = []
        with Camera(CameraSettings(source=source), frames.append, *on_shot) as camera:
            yield camera, frames, until

    return watch


@pytest.fixture
def serve():
    """Runs `handler(connection)` for each client of a loopback port, and gives the port."""
    listener = socket.create_server(("127.0.0.1", 0))

    def handle(handler, connection):
        with connection, suppress(OSError):
            handler(connection)

    def accept(handler):
        with suppress(OSError):
            while True:
                arguments = handler, listener.accept()[0]
                threading.Thread(target=handle, args=arguments, daemon=True).start()

    def start(handler):
        threading.Thread(target=accept, args=[handler], daemon=True).start()
        return listener.getsockname()[1]

    yield start
    listener.shutdown(socket.SHUT_RDWR)
    listener.close()

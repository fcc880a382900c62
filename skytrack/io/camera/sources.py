"""Opens each kind of `camera.source`."""

import fcntl
import io
import os
import re
import shlex
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import av
from av.container import InputContainer

from skytrack.errors import UserError
from skytrack.settings.camera import CameraSettings

TIMEOUTS_S = (10.0, 2.0)  # to open, and for each read
# FFmpeg would study five seconds of a stream before it gives the first frame.
QUICK_START = {"analyzeduration": "100000", "fpsprobesize": "0"}
# How long FFmpeg waits for an RTP packet that is out of order, in microseconds.
REORDER = {"max_delay": "30000"}


def redacted(text: str) -> str:
    """`text` without the passwords that camera addresses and commands carry."""
    text = re.sub(r"://\S*@", "://***@", text)
    return re.sub(r"(?i)(pass\w*|pwd?|token|key|secret|auth)=[^&\s]+", r"\1=***", text)


class CameraSource:
    """An address that FFmpeg opens as it is."""

    paced = False  # the reader must wait for each frame's time by itself

    def __init__(self, address: str) -> None:
        self.address = address
        self.name = redacted(address)

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        with self._open() as container:
            yield container

    def _open(self) -> InputContainer:
        options = QUICK_START | REORDER | {"rtsp_transport": "tcp"}
        return av.open(self.address, options=options, timeout=TIMEOUTS_S)

    def interrupt(self) -> None:
        """Ends from another thread whatever must not outlive this process."""

    def last_words(self) -> str:
        """What the source itself said of its failure."""
        return ""


class File(CameraSource):
    paced = True

    def __init__(self, address: str) -> None:
        super().__init__(address)
        try:
            with self._open() as container:
                if not container.streams.video or not next(container.decode(video=0), None):
                    raise UserError(f"camera.source: {self.name} holds no video")
        except av.FFmpegError as error:
            raise UserError(f"camera.source: cannot read {self.name}: {error.strerror}") from None

    def _open(self) -> InputContainer:
        return av.open(f"file:{Path(self.address).expanduser()}")


class V4l2(CameraSource):
    def __init__(self, address: str, mode: str) -> None:
        super().__init__(address)
        size, rate = mode.split("@")
        self._options = QUICK_START | {"video_size": size, "framerate": rate}

    def _open(self) -> InputContainer:
        # USB 2 carries 720p at 30 frames a second only when it is compressed.
        with suppress(av.ArgumentError):
            options = self._options | {"input_format": "mjpeg"}
            return av.open(self.address, format="v4l2", options=options)
        return av.open(self.address, format="v4l2", options=self._options)


class Rtp(CameraSource):
    """Bare RTP does not say what it carries, so the address does."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        usage = f"camera.source: write {self.name} as rtp://HOST:PORT?codec=h264&payload=96"
        try:
            url = urlsplit(address)
            query = {key: values[-1] for key, values in parse_qs(url.query).items()}
            codec, payload = query.pop("codec", "h264").upper(), int(query.pop("payload", 96))
            if query or codec not in ("H264", "H265") or not (url.hostname and url.port):
                raise UserError(usage)
        except ValueError:
            raise UserError(usage) from None
        self._host = url.hostname
        self._description = (
            f"v=0\nc=IN IP4 {url.hostname}\nm=video {url.port} RTP/AVP {payload}\n"
            f"a=rtpmap:{payload} {codec}/90000\n"
        )

    def _open(self) -> InputContainer:
        options = QUICK_START | REORDER | {"protocol_whitelist": "udp,rtp", "localaddr": self._host}
        description = io.BytesIO(self._description.encode())
        return av.open(description, "r", format="sdp", options=options, timeout=TIMEOUTS_S)


class BareH264(CameraSource):
    """H.264 straight in UDP datagrams, as a Tello sends it. Nothing in it names its format."""

    def _open(self) -> InputContainer:
        host = self.address.removeprefix("h264://").partition(":")[0]
        # Without a FIFO there is no thread, and a backlog is bounded by the socket's buffer.
        options = QUICK_START | {"fifo_size": "0", "localaddr": host}
        address = self.address.replace("h264", "udp", 1)
        return av.open(address, format="h264", options=options, timeout=TIMEOUTS_S)


class CommandSource(CameraSource):
    """A program that writes video to its standard output. No shell runs it."""

    def __init__(self, address: str) -> None:
        try:
            self._arguments = shlex.split(address.removeprefix("cmd:"))
        except ValueError as error:
            raise UserError(f"camera.source: cannot split the command: {error}") from None
        if not self._arguments:
            raise UserError("camera.source: `cmd:` needs a command after it")
        super().__init__(self._arguments[0])
        self._process: subprocess.Popen[str] | None = None
        self._said: deque[str] = deque(maxlen=1)

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        self._said.clear()
        with subprocess.Popen(
            self._arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            process_group=0,
        ) as process:
            assert process.stdout and process.stderr
            self._process = process
            lines = filter(str.strip, process.stderr)
            listener = threading.Thread(target=self._said.extend, args=[lines], daemon=True)
            listener.start()
            try:
                pipe = process.stdout.fileno()
                # FFmpeg checks its timeout only between reads that return.
                os.set_blocking(pipe, False)
                with suppress(PermissionError):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
                with av.open(f"pipe:{pipe}", options=QUICK_START, timeout=TIMEOUTS_S) as container:
                    yield container
            finally:
                self.interrupt()
                self._process = None
                listener.join(1.0)

    def interrupt(self) -> None:
        if process := self._process:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    def last_words(self) -> str:
        return redacted("".join(self._said).strip())[:200]


def source_for(settings: CameraSettings) -> CameraSource:
    address = settings.source.strip()
    if address.startswith("cmd:"):
        return CommandSource(address)
    if address.startswith("rtp://"):
        return Rtp(address)
    if address.startswith("h264://"):
        return BareH264(address)
    if "://" in address:
        return CameraSource(address)
    if address.startswith(("/dev/video", "/dev/v4l/")) or Path(address).is_char_device():
        return V4l2(address, settings.mode)
    return File(address)

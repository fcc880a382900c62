"""One UDP socket for a Tello's commands, replies and state, shared with the dead man's handle."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from skytrack.errors import UserError
from skytrack.io.vehicles.tello import deadman
from skytrack.settings.tello import own_ports, split_url


class TelloPort:
    def __init__(self, url: str, on_data: Callable[[bytes], bool]) -> None:
        self.problem = ""
        self._url, self._tello, self._on_data = url, split_url(url), on_data
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._handle: IO[bytes] | None = None
        host, port, _ = own_ports(url)
        try:
            self._socket.bind((host, port))
        except OSError as error:
            self._socket.close()
            raise UserError(
                f"cannot hear the Tello on UDP {port}: {error.strerror}; "
                "is skytrack or another Tello program running already?"
            ) from error

    async def run(self) -> None:
        """Until cancelled. The Tello is then told to land."""
        loop, descriptor = asyncio.get_running_loop(), self._socket.fileno()
        arguments = deadman.__file__, str(descriptor), *map(str, self._tello)
        with self._socket, _started(arguments, descriptor) as process:
            assert process.stdin
            os.set_blocking(process.stdin.fileno(), False)
            self._handle = process.stdin
            try:
                while True:
                    data, (host, _) = await loop.sock_recvfrom(self._socket, 2048)
                    if host == self._tello[0]:
                        self._on_data(data)
            finally:
                self._handle = None

    def write(self, data: bytes) -> None:
        """Drops what cannot leave at once."""
        if not self._handle:
            return
        with suppress(OSError):
            self._handle.write(b".")
        try:
            if data:
                self._socket.sendto(data, self._tello)
                self.problem = ""
        except OSError as error:
            self.problem = f"cannot reach {self._url}: {error.strerror}"


def _started(arguments: tuple[str, ...], descriptor: int) -> "subprocess.Popen[bytes]":
    # In a session of its own, so that Ctrl-C and a closed terminal leave it to do its work.
    return subprocess.Popen(
        [sys.executable, "-I", "-S", *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        pass_fds=[descriptor],
        start_new_session=True,
    )

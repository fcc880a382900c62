"""Carries bytes over UDP or a serial line, and opens it again when it goes away."""

import asyncio
import logging
import os
from collections.abc import Callable
from typing import Any

import serial_asyncio_fast

from skytrack.settings.flight import parse_address

log = logging.getLogger(__name__)

RETRY_S = 0.5
BACKLOG_BYTES = 512  # past this, a setpoint would be old by the time that it left


class Port(asyncio.Protocol, asyncio.DatagramProtocol):
    """`on_data` says whether the bytes came from the peer, to whom `udpin` then replies."""

    def __init__(self, url: str, on_data: Callable[[bytes], bool]) -> None:
        self.problem = ""
        self._url, self._address, self._on_data = url, parse_address(url), on_data
        self._transport: Any = None
        self._peer: Any = None
        self._closed = asyncio.Event()

    async def run(self) -> None:
        """Keeps the port open until cancelled."""
        while True:
            try:
                await self._open()
                self.problem = ""
                await self._closed.wait()
            except (OSError, ValueError) as error:  # pyserial's ValueError: an unknown baud rate
                number = getattr(error, "errno", None)
                reason = os.strerror(number) if number and number > 0 else error
                if (problem := f"cannot open {self._url}: {reason}") != self.problem:
                    log.warning(problem)
                self.problem = problem
            finally:
                if self._transport:
                    self._transport.close()
                self._transport = None
            await asyncio.sleep(RETRY_S)

    async def _open(self) -> None:
        loop = asyncio.get_running_loop()
        scheme, place, number = self._address
        self._closed.clear()
        if scheme == "serial":
            await serial_asyncio_fast.create_serial_connection(
                loop, lambda: self, place, baudrate=number, exclusive=True
            )
        elif scheme == "udpin":
            await loop.create_datagram_endpoint(lambda: self, local_addr=(place, number))
        else:
            await loop.create_datagram_endpoint(lambda: self, remote_addr=(place, number))

    def write(self, data: bytes) -> None:
        """Drops what cannot leave at once."""
        transport = self._transport
        if not (data and transport) or transport.get_write_buffer_size() > BACKLOG_BYTES:
            return
        if self._address.scheme == "serial":
            transport.write(data)
        elif self._address.scheme == "udpout":
            transport.sendto(data)
        elif self._peer:
            transport.sendto(data, self._peer)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._closed.set()

    def data_received(self, data: bytes) -> None:
        self._on_data(data)

    def datagram_received(self, data: bytes, addr: Any) -> None:
        if self._on_data(data):
            self._peer = addr

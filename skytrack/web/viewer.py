"""One open page: its WebSocket, its video, and its limits."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import WSMsgType, web

from skytrack.errors import UserError
from skytrack.io.live_video import LiveVideo
from skytrack.web import requests
from skytrack.web.arbiter import CommandArbiter
from skytrack.web.peer import Peer
from skytrack.web.state import as_json

SILENCE_S = 3.0
STATE_EVERY_S = 0.1
REQUESTS_HZ = 20
BURST = 60
OFFER_COST = 20  # a new connection makes a key and a certificate


class Viewer:
    def __init__(
        self,
        socket: web.WebSocketResponse,
        host: str,
        arbiter: CommandArbiter,
        video: LiveVideo,
        state: Callable[[], dict[str, Any]],
    ) -> None:
        self.dropped = 0
        self._socket, self._host, self._state = socket, host, state
        self._arbiter, self._video = arbiter, video
        self._outbox: deque[dict[str, Any]] = deque(maxlen=30)
        self._filled = asyncio.Event()
        self._peer: Peer | None = None
        self._allowance, self._heard_s = float(BURST), time.monotonic()

    async def run(self) -> None:
        """Returns when the page closes, goes silent or floods."""
        writer = asyncio.create_task(self._write())
        try:
            with suppress(TimeoutError):
                await self._read()
        finally:
            self._arbiter.leave(self, time.monotonic())
            writer.cancel()
            if self._peer:
                await self._peer.close()

    def _send(self, message: dict[str, Any]) -> None:
        self.dropped += len(self._outbox) == self._outbox.maxlen
        self._outbox.append(message)
        self._filled.set()

    async def _write(self) -> None:
        due_s = 0.0
        with suppress(ConnectionError):
            while True:
                if time.monotonic() >= due_s:
                    due_s = time.monotonic() + STATE_EVERY_S
                    operator = self._arbiter.operator
                    control = "free" if not operator else "you" if operator is self else "other"
                    own = {"type": "state", "control": control, "dropped": self.dropped}
                    self._send(self._state() | own)
                while self._outbox:
                    await self._socket.send_frame(as_json(self._outbox.popleft()), WSMsgType.TEXT)
                self._filled.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(due_s - time.monotonic()):
                        await self._filled.wait()

    async def _read(self) -> None:
        while self._allowance > -BURST:
            async with asyncio.timeout(SILENCE_S):
                message = await self._socket.receive()
            if message.type is not WSMsgType.TEXT:
                return
            now_s = time.monotonic()
            earned = (now_s - self._heard_s) * REQUESTS_HZ
            self._allowance, self._heard_s = min(self._allowance + earned, BURST) - 1, now_s
            try:
                await self._handle(requests.parse(message.data), now_s)
            except UserError as error:
                self._send({"type": "refused", "text": str(error)})

    async def _handle(
        self, request: requests.Ping | requests.Offer | requests.ConsoleRequest, now_s: float
    ) -> None:
        if self._allowance < 0 and request.type != "stop":
            raise UserError("too many requests")
        if isinstance(request, requests.Ping):
            self._arbiter.hear(self)
            self._send({"type": "pong", "sent_ms": request.sent_ms, "now_s": now_s})
        elif isinstance(request, requests.Offer):
            self._allowance -= OFFER_COST
            if self._peer:
                await self._peer.close()
            self._peer = Peer(self._video, self._send)
            self._send({"type": "answer", "sdp": await self._peer.answer(request.sdp, self._host)})
        else:
            self._arbiter.command(self, request)

"""One viewer's WebRTC connection. It passes on pictures that are already encoded.

aiortc has no public way to choose its local address or to learn its RTP timestamps, so two of its
private members are wrapped here.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import av
from aiortc import (
    MediaStreamTrack,
    RTCConfiguration,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)
from aiortc.exceptions import InternalError, InvalidAccessError, InvalidStateError, OperationError

from skytrack.errors import UserError
from skytrack.io.live_video import LiveVideo, Picture
from skytrack.web.state import overlay

BACKLOG = 5
# What aiortc raises on a description that it cannot use.
BAD_OFFER = (
    *(InternalError, InvalidAccessError, InvalidStateError, OperationError),
    *(AssertionError, AttributeError, LookupError, TypeError, ValueError),
)


class Peer(MediaStreamTrack):
    kind = "video"

    def __init__(self, video: LiveVideo, send: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._video, self._send = video, send
        self._connection = RTCPeerConnection(RTCConfiguration(iceServers=[]))
        self._queue: asyncio.Queue[Picture] = asyncio.Queue(BACKLOG)
        self._watching: ExitStack | None = None
        self._needs_key = True
        self._unsent: Picture | None = None

    async def answer(self, offer: str, host: str) -> str:
        """Video leaves only from `host`, where the page came from, and only to whoever calls.

        So it needs no STUN server and no name lookup, and an offer cannot aim it at a stranger.
        """
        transceiver = self._connection.addTransceiver(self, "sendonly")
        codecs = RTCRtpSender.getCapabilities("video").codecs
        transceiver.setCodecPreferences([c for c in codecs if c.name in ("H264", "rtx")])
        transport = transceiver.sender.transport
        ice: Any = transport.transport.iceGatherer._connection
        gather = ice.get_component_candidates
        ice.get_component_candidates = lambda component, addresses: gather(component, [host])
        transport._send_rtp = partial(self._send_rtp, transport._send_rtp)  # type: ignore[method-assign]
        offer = re.sub(
            r"(?m)^a=(candidate|end-of-candidates).*\n?", "", "\n".join(offer.splitlines())
        )
        if re.findall(r"(?m)^m=(\w*)", offer) != ["video"]:
            raise UserError("offer one video stream and nothing else")
        try:
            await self._connection.setRemoteDescription(RTCSessionDescription(offer, "offer"))
            await self._connection.setLocalDescription()
        except BAD_OFFER as error:
            raise UserError("this browser offers no H.264 video") from error
        assert self._connection.localDescription
        return self._connection.localDescription.sdp

    async def close(self) -> None:
        await self._connection.close()
        if self._watching:
            self._watching.close()
        self.stop()

    async def recv(self) -> "av.Packet[av.VideoStream]":
        if not self._watching:
            self._watching = ExitStack()
            soon = asyncio.get_running_loop().call_soon_threadsafe
            watched = self._video.watched_by(lambda picture: soon(self._arrive, picture))
            self._watching.enter_context(watched)
        self._unsent = await self._queue.get()
        return self._unsent.packet()

    def _arrive(self, picture: Picture) -> None:
        # After a gap, nothing decodes until the next key frame.
        self._needs_key = self._queue.full() or (self._needs_key and not picture.key)
        if not self._needs_key:
            self._queue.put_nowait(picture)

    async def _send_rtp(self, send: Callable[[bytes], Any], data: bytes) -> None:
        """Tells the page what is in a frame, by the timestamp that its browser will report."""
        # The sender does not yield between taking a picture and sending its first packet.
        if self._unsent:
            self._send(
                {"type": "scene", "rtp": int.from_bytes(data[4:8])} | overlay(self._unsent.scene)
            )
            self._unsent = None
        await send(data)

"""Sends the live video as RTP H.264, which QGroundControl plays by default."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import av

from skytrack.io.live_video import LiveVideo, Picture

PACKET_BYTES = 1200  # fits through a VPN or a mobile network unsplit


class _Sender:
    def __init__(self, udp: socket.socket, address: tuple[str, int]) -> None:
        self._udp, self._address = udp, address
        options = {"rtpflags": "skip_rtcp", "packetsize": str(PACKET_BYTES), "flush_packets": "1"}
        self._output = av.open(self, "w", "rtp", options=options)
        # RTP carries no size, but the muxer wants one.
        self._stream = self._output.add_mux_stream("h264", width=16, height=16)

    def send(self, picture: Picture) -> None:
        packet = picture.packet()
        packet.stream = self._stream  # type: ignore[assignment]
        self._output.mux(packet)

    def write(self, datagram: bytes) -> int:
        # The ground station's network comes and goes.
        with suppress(OSError):
            self._udp.sendto(datagram, socket.MSG_DONTWAIT, self._address)
        return len(datagram)


@contextmanager
def sending_rtp(video: LiveVideo, host: str, port: int) -> Iterator[None]:
    with (
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp,
        video.watched_by(_Sender(udp, (host, port)).send),
    ):
        yield

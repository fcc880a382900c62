"""Serves the rendered camera as raw video on a loopback port, as a network camera would."""

import socket
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av

from skytrack.app.vision_threads import Worker
from skytrack.geometry import Pose
from skytrack_sim.camera import SHUTTER_S, RenderedCamera, Shutter
from skytrack_sim.world import World

RENDER_S = 0.012  # drawing and sending count towards the camera's delay


class Feed:
    def __init__(self, world: World) -> None:
        self._world, self._shutter, self._camera = world, Shutter(world), RenderedCamera(world)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self.source = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._client: tuple[socket.socket, Any] | None = None
        self._worker = Worker("render", self._send)

    def step(self, now_s: float) -> tuple[float, Pose] | None:
        """Returns the time and the true pose of the exposure that it has begun to draw, if any."""
        world = self._world
        exposed_s = self._shutter.due(now_s + min(RENDER_S, world.delay_s))
        if exposed_s is None or not (pose := world.camera_at(exposed_s)):
            return None
        self._worker.offer((exposed_s, pose, world.camera_at(exposed_s - SHUTTER_S)))
        return exposed_s, pose

    def close(self) -> None:
        self._worker.close()
        self._listener.close()
        self._hang_up()

    def _send(self, exposure: tuple[float, Pose, Pose | None]) -> None:
        with suppress(OSError):  # no new client
            connection = self._listener.accept()[0]
            self._hang_up()
            connection.settimeout(1.0)
            output = av.open(connection.makefile("wb"), "w", "nut", {"flush_packets": "1"})
            self._client = connection, output
        if not self._client:
            return
        output = self._client[1]
        picture = av.VideoFrame.from_numpy_buffer(self._camera.picture(*exposure), "bgr24")
        picture.pts, picture.time_base = round(exposure[0] * 1000), Fraction(1, 1000)
        if not output.streams:
            size = {"width": picture.width, "height": picture.height}
            output.add_stream("rawvideo", pix_fmt="bgr24", time_base=picture.time_base, **size)
        try:
            output.mux(output.streams[0].encode(picture))
        except (OSError, av.FFmpegError):
            self._hang_up()

    def _hang_up(self) -> None:
        client, self._client = self._client, None
        if client:
            with client[0], suppress(OSError, av.FFmpegError):
                client[0].shutdown(socket.SHUT_RDWR)
                client[1].close()

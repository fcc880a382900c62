"""The simulated Tello on loopback UDP, in real time. Its pilot is whoever opens the console."""

import asyncio
import math
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from skytrack.app.enquiries import Enquiry, ask
from skytrack.app.vision_threads import Worker
from skytrack.errors import UserError
from skytrack.geometry import Pose
from skytrack.io.live_video import Encoder
from skytrack.safety.rules import ENGAGED
from skytrack.settings.tello import own_ports, split_url
from skytrack_sim.camera import RenderedCamera, Shutter
from skytrack_sim.process import FlyProcess
from skytrack_sim.realtime import TICK_S, Realtime
from skytrack_sim.scores import Truth
from skytrack_sim.tello.aircraft import SimulatedTello
from skytrack_sim.world import World

DATAGRAM_BYTES = 1460
VIDEO_KBPS = 2500


class TelloServer:
    def __init__(self, world: World, tello: SimulatedTello) -> None:
        url = world.settings.link.url
        host, self._state_port, self._video_port = own_ports(url)
        if host != "127.0.0.1":
            raise UserError(f"the simulator needs a link.url on 127.0.0.1, not {url}")
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(split_url(url))
        self._world, self._tello = world, tello
        self._shutter, self._camera = Shutter(world), RenderedCamera(world)
        self._encoder = Encoder(world.scenario.camera.width, VIDEO_KBPS)
        self._client = "127.0.0.1", 0
        self._worker = Worker("render", self._send_picture)

    def step(self, now_s: float) -> None:
        with suppress(BlockingIOError):
            while True:
                data, self._client = self._socket.recvfrom(2048, socket.MSG_DONTWAIT)
                self._tello.receive(data)
        if data := self._tello.step(now_s):
            host, port = self._client
            self._socket.sendto(data, (host, self._state_port if b";" in data else port))
        exposed_s = self._shutter.due(now_s)
        sends = self._tello.firmware.streaming and not self._world.has_fault("link_drop", now_s)
        if sends and exposed_s and (pose := self._world.camera_at(exposed_s)):
            self._worker.offer((exposed_s, pose))

    def close(self) -> None:
        self._worker.close()
        self._socket.close()

    def _send_picture(self, exposure: tuple[float, Pose]) -> None:
        image = self._camera.picture(*exposure, None)
        data = b"".join(map(bytes, self._encoder.encode(image, exposure[0])))
        with suppress(OSError):
            for start in range(0, len(data), DATAGRAM_BYTES):
                part = data[start : start + DATAGRAM_BYTES]
                self._socket.sendto(part, (self._client[0], self._video_port))


class RealtimeTello(Realtime):
    """The scenario's time starts when the pilot first lets skytrack follow."""

    async def run(
        self, folder: Path | None, autopilot_url: str | None, on_tick: Callable[[float], None]
    ) -> Truth:
        if autopilot_url:
            raise UserError("--autopilot is for PX4, and link.url names a Tello")
        world, settings = self.world, self.world.settings
        with ExitStack() as stack:
            tello = SimulatedTello(world, self.judge)
            server = TelloServer(world, tello)
            stack.enter_context(closing(server))
            if folder:
                self.process = FlyProcess(world, settings.link.url, settings.camera.source, folder)
                stack.enter_context(closing(self.process))
            stack.callback(asyncio.create_task(self._follow_state(tello)).cancel)
            while (elapsed_s := self.now_s() - world.start_s) < world.duration_s:
                server.step(self.now_s())
                if self.process:
                    self.process.step(self.now_s())
                on_tick(elapsed_s)
                await asyncio.sleep(TICK_S)
        return Truth(world, self.judge)

    async def _follow_state(self, tello: SimulatedTello) -> None:
        """A Tello's link does not show whose sticks it carries, so here skytrack is asked."""
        while True:
            with suppress(UserError):
                if reply := await ask(self.world.settings, Enquiry(about="console")):
                    self.judge.state = reply.state
            tello.follows = self.judge.state in ENGAGED
            if tello.follows and self.world.start_s == math.inf:
                self.world.start_s = self.now_s()
            await asyncio.sleep(0.2)

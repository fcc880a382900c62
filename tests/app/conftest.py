"""`skytrack fly` as a real process, against our autopilot on the wall clock."""

import asyncio
import os
import select
import socket
import subprocess
import sys
import threading
import time
import tty
from contextlib import suppress

import pytest

from skytrack.app.enquiries import Enquiry, ask
from skytrack.geometry import Box, Lens, Pose, from_euler
from skytrack.io.video import VideoWriter
from skytrack.messages.vision import Selection
from skytrack.settings import load_settings
from skytrack_sim.aircraft import SimulatedAircraft
from skytrack_sim.judge import Judge
from skytrack_sim.process import free_udp_port
from skytrack_sim.render import Body, Renderer
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.world import Flight, World

# Runs the real program, with faults that a test starts by making a file.
SABOTEUR = """
import os, time
from skytrack.cli.main import main
from skytrack.core import Follower
from skytrack.vision.fusion import Vision

def sabotage(owner, name, trigger, fault):
    real = getattr(owner, name)
    setattr(owner, name, lambda *a, **k: fault(real) if os.path.exists(trigger) else real(*a, **k))

sabotage(Vision, "step", "hang", lambda real: time.sleep(999))
sabotage(Follower, "step", "error", lambda real: 1 / 0)
sabotage(time, "time", "clock", lambda real: real() + 3600)
main()
"""


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A drone that hovers to the right of the middle."""
    path, renderer = tmp_path_factory.mktemp("clip") / "drone.mp4", Renderer(3)
    pose = Pose((0, 0, -10), from_euler(0, 0, 0), Lens.from_hfov(480, 270, 40))
    with VideoWriter(path, 15) as video:
        for number in range(30):
            drone = Body(
                "drone", (12, 0.7 + 0.01 * abs(number - 15), -11.5), (1, 0, 0, 0), 0.5, look=2
            )
            video.write(renderer.render(pose, [drone]))
    return path


class Bench:
    def __init__(self, folder, clip, autopilot="px4", serial=False):
        self.folder, self.process, self.connected, self.extra = folder, None, True, b""
        self.box = Box(245, 25, 80, 55)
        scenario = Scenario(autopilot=autopilot, wind_mps=0, subject={"start_m": (10, 0, 12)})
        world = World(Flight(scenario, settings_for(scenario)))
        self.aircraft = SimulatedAircraft(world, Judge(world))
        self.aircraft.pilot.step = lambda *_: []  # the test is the pilot
        self.autopilot, self.heard, self.lock = self.aircraft.autopilot, [], threading.Lock()
        if serial:
            self._fd, self._far_fd = os.openpty()
            tty.setraw(self._far_fd)
            self.url = f"serial://{folder}/port:921600"
        else:
            port, line = free_udp_port(), socket.socket(type=socket.SOCK_DGRAM)
            line.connect(("127.0.0.1", port))
            self._fd, self._far_fd, self.url = line.detach(), None, f"udpin://127.0.0.1:{port}"
        os.set_blocking(self._fd, False)
        self.settings = [f"link.url={self.url}", f"camera.source={clip}", "camera.hfov_deg=40"]
        self.settings += [
            "camera.tilt_deg=0",
            "subject.size_m=0.5",
            "web.port=0",
            "follow.level=follow",
        ]
        self._running = True
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def _run(self):
        began_s = time.monotonic()
        while self._running:
            select.select([self._fd], [], [], 0.01)
            with self.lock:
                with suppress(OSError):
                    while data := os.read(self._fd, 4096):
                        messages = self.autopilot.receive(data) if self.connected else []
                        self.heard += [(time.monotonic(), message) for message in messages]
                data = self.aircraft.step(time.monotonic() - began_s)
                with suppress(OSError):
                    if data and self.connected:
                        os.write(self._fd, data + self.extra)

    def plug_in(self):
        (self.folder / "port").symlink_to(os.ttyname(self._far_fd))

    def options(self, *more):
        return [part for each in (*self.settings, *more) for part in ("--set", each)]

    def start(self, *settings, **environment):
        command = [sys.executable, "-c", SABOTEUR, "fly", *self.options(*settings)]
        self.mark = len(self.heard)
        with (self.folder / "fly.log").open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, stderr=log, env=os.environ | environment
            )

    def until(self, condition, timeout_s=30):
        """Returns the time at which it first held."""
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline_s, (self.folder / "fly.log").read_text()
            time.sleep(0.005)
        return time.monotonic()

    def told(self, text):
        """Waits for a STATUSTEXT after the last one waited for. Returns when it came."""

        def found():
            for index, (_, message) in enumerate(self.heard[self.mark :], self.mark):
                if message.get_type() == "STATUSTEXT" and text in message.text:
                    self.mark = index + 1
                    return True
            return False

        self.until(found)
        return self.heard[self.mark - 1][0]

    def pilot(self, action, *arguments):
        with self.lock:
            getattr(self.autopilot, action)(*arguments)
        return time.monotonic()

    def engage(self):
        """Off, and on once skytrack has had time to offer its stream."""
        self.pilot("give_control", False)
        time.sleep(1.6)
        self.select()
        self.pilot("give_control", True)
        self.told("following")

    def follow(self, *settings, **environment):
        self.start(*settings, **environment)
        self.told("ready")
        self.select()
        self.pilot("give_control", True)
        self.told("following")

    def select(self):
        """The clip's drone keeps still however the aircraft moves, so it is not picked up."""
        settings = load_settings(None, [f"link.url={self.url}"])
        asyncio.run(ask(settings, Enquiry(command=Selection(box=self.box))))
        time.sleep(0.5)

    def setpoints(self, since_s):
        kind = "SET_POSITION_TARGET_LOCAL_NED"
        return [m for at_s, m in self.heard if at_s > since_s and m.get_type() == kind]

    def moves(self, since_s):
        return [m for m in self.setpoints(since_s) if any((m.vx, m.vy, m.vz, m.yaw_rate))]

    def mode_commands(self):
        return [m for _, m in self.heard if m.get_type() == "COMMAND_LONG" and m.command == 176]

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self._running = False
        self._thread.join()
        for descriptor in filter(None, (self._fd, self._far_fd)):
            os.close(descriptor)


@pytest.fixture
def make_bench(tmp_path, clip):
    made = []
    yield lambda **options: made.append(Bench(tmp_path, clip, **options)) or made[-1]
    for each in made:
        each.close()


@pytest.fixture
def bench(make_bench):
    return make_bench()

"""`skytrack fly` as a real process on loopback, with a camera, an autopilot and viewers round it.

The camera replays a rendered drone, compressed beforehand, so that the rig itself costs little.
That picture cannot answer the aircraft's motion, so the aircraft is held still in its hover.
"""

import asyncio
import io
import math
import os
import select
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path

import av
from playwright.sync_api import sync_playwright

from skytrack.app.enquiries import Enquiry, ask
from skytrack.geometry import Lens, Pose, from_euler
from skytrack.io.live_video import Encoder
from skytrack.io.mavlink.wire import Wire
from skytrack.messages.vision import Selection
from skytrack.settings import load_settings
from skytrack_sim.aircraft import SimulatedAircraft
from skytrack_sim.judge import Judge
from skytrack_sim.process import free_udp_port
from skytrack_sim.render import Body, Renderer, true_box
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.world import Flight, World

SO_TIMESTAMPNS = 35
CLIP_S = 4
CHROMIUM_FLAGS = [
    "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    "--allow-loopback-in-peer-connection",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-gpu",
]
COLLECT = """window.delays = [];
document.addEventListener("scene", (event) => delays.push(event.detail.delayS), true);"""


def clip(width, height, rate_hz):
    """H.264 frames that loop, each with the box of a drone 10 m off. The ground moves below."""
    renderer, encoder = Renderer(3), Encoder(width, 4000)
    lens, frames = Lens.from_hfov(width, height, 60), []
    for number in range(CLIP_S * rate_hz):
        sway_m = math.sin(math.tau * number / (CLIP_S * rate_hz))
        pose = Pose((0, 2 * sway_m, -10), from_euler(0, 0, 0), lens)
        drone = Body("drone", (10, 2.3 * sway_m, -11.3), (1, 0, 0, 0), 0.5, look=2)
        packets = encoder.encode(renderer.render(pose, [drone]), number / rate_hz)
        frames.append((b"".join(map(bytes, packets)), true_box(pose, drone)))
    return frames


def compile_bytecode():
    """As pip does when it installs. Without it, a start takes twice as long and 100 MB more."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, "-c", "import skytrack.app.fly, skytrack.cli.main"], check=True)


class Rig(ExitStack):
    """`prelude` is Python that runs in the process before skytrack does."""

    def __init__(self, frames, rate_hz, options, prelude="", faults=()):
        super().__init__()
        self.sent_s = []  # when each frame began to be sent, on the wall clock
        self.setpoints = []  # the kernel's time of arrival, and the sender's stamp in ms
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._frames, self._rate_hz, self._done = frames, rate_hz, threading.Event()
        scenario = Scenario(wind_mps=0, gust_mps=0, subject={"start_m": (10, 0, 12)}, faults=faults)
        self.world = World(Flight(scenario, settings_for(scenario)))
        self.judge = Judge(self.world)
        self.judge.watch = lambda *_: None  # it would keep every sample
        self._began_s, self._browser = time.monotonic(), None
        camera = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        link_port = free_udp_port()
        settings = {
            "link.url": f"udpin://127.0.0.1:{link_port}",
            "camera.source": f"tcp://127.0.0.1:{camera.getsockname()[1]}",
            **{"camera.hfov_deg": 60, "camera.tilt_deg": 0, "camera.delay_s": 0},
            **{"subject.size_m": 0.5, "follow.level": "follow", "web.port": 0},
            **{"recorder.folder": self.folder, "web.token_file": self.folder / "token"},
        }
        assignments = [f"{key}={value}" for key, value in settings.items()]
        self._settings = load_settings(None, assignments)
        options = [*(f"--set={each}" for each in assignments), *options]
        for work, argument in ((self._film, camera), (self._fly, link_port)):
            threading.Thread(target=work, args=[argument], daemon=True).start()
        self.callback(self._done.set)
        self._start(f"{prelude}\nfrom skytrack.cli.main import main\nmain()", options)

    def _start(self, program, options):
        systemd = self.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        systemd.bind(str(self.folder / "notify"))
        systemd.settimeout(60)
        began_s = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-c", program, "fly", *options],
            env=os.environ | {"NOTIFY_SOCKET": systemd.getsockname()},
            stderr=self.enter_context((self.folder / "fly.log").open("w")),
        )
        self.callback(self.stop)
        while systemd.recv(99) != b"READY=1":
            pass
        self.ready_s = time.monotonic() - began_s

    def stop(self):
        self.process.terminate()
        return self.process.wait()

    def ask(self, **question):
        with ThreadPoolExecutor() as thread:  # Playwright has this thread's event loop
            return thread.submit(asyncio.run, ask(self._settings, Enquiry(**question))).result()

    def select(self):
        self.ask(command=Selection(box=self._box))

    def follow(self):
        """Selects the drone, and waits for the pilot's switch."""
        self._until(lambda: self.judge.heard_ready)
        self.select()
        self._link = self.ask(about="console").links[0]
        self._until(lambda: self.judge.state == "following")

    def _until(self, condition):
        deadline_s = time.monotonic() + 30
        while not condition():
            if time.monotonic() > deadline_s:
                sys.exit(f"it never followed:\n{(self.folder / 'fly.log').read_text()}")
            time.sleep(0.02)

    def usage(self):
        """CPU seconds so far, resident megabytes, threads and descriptors."""
        folder = Path(f"/proc/{self.process.pid}")
        fields = (folder / "stat").read_text().split()
        cpu_s = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        resident_mb = int(fields[23]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        return cpu_s, resident_mb, int(fields[19]), len([*(folder / "fd").iterdir()])

    def viewer(self):
        """A phone-sized page in Chromium, once it has decoded a frame."""
        if not self._browser:
            browser = self.enter_context(sync_playwright()).chromium.launch(
                executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
            )
            self._browser = browser.new_context(viewport={"width": 390, "height": 740})
        page = self._browser.new_page()
        page.add_init_script(COLLECT)
        page.goto(self._link)
        page.wait_for_function("() => video.videoWidth", polling=50, timeout=120_000)
        return page

    def _now_s(self):
        return time.monotonic() - self._began_s

    def _fly(self, port):
        aircraft, wire = SimulatedAircraft(self.world, self.judge), Wire(255, 1)
        aircraft.pilot.patience_s, vehicle = math.inf, aircraft.vehicle
        with socket.socket(type=socket.SOCK_DGRAM) as line:
            line.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
            line.connect(("127.0.0.1", port))
            while not self._done.wait(0.02):
                with suppress(OSError):
                    while select.select([line], [], [], 0)[0]:
                        data, [(_, _, stamp)], _, _ = line.recvmsg(4096, 64)
                        seconds, nanoseconds = struct.unpack("ll", stamp)
                        aircraft.receive(data)
                        self.setpoints += [
                            (seconds + nanoseconds / 1e9, message.time_boot_ms)
                            for message in wire.parse(data)
                            if message.get_type() == "SET_POSITION_TARGET_LOCAL_NED"
                        ]
                if aircraft.pilot.hovering_since_s < math.inf:
                    vehicle.step, vehicle.sink_mps = lambda *_: None, 0.0
                with suppress(OSError):
                    line.send(aircraft.step(self._now_s()))

    def _film(self, listener):
        """A blackout stalls the stream, until skytrack hangs up and calls again."""
        with av.open(
            io.BytesIO(b"".join(data for data, _ in self._frames[:5])), format="h264"
        ) as sample:
            while not self._done.is_set():
                with suppress(OSError, av.FFmpegError), listener.accept()[0] as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    file = connection.makefile("wb", buffering=0)
                    with file, av.open(file, "w", "nut", {"flush_packets": "1"}) as output:
                        self._send(output, output.add_stream_from_template(sample.streams[0], True))

    def _send(self, output, stream):
        began_s, number = time.monotonic(), 0
        while not self._done.wait(began_s + number / self._rate_hz - time.monotonic()):
            data, self._box = self._frames[number % len(self._frames)]
            packet = av.Packet(data)
            packet.pts = packet.dts = number
            packet.time_base, packet.stream = Fraction(1, self._rate_hz), stream
            packet.is_keyframe = data[4] & 0x1F == 7  # it starts with its parameter sets
            number += 1
            if not self.world.has_fault("blackout", self._now_s()):
                self.sent_s.append(time.time())
                output.mux(packet)

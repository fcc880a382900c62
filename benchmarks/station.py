"""What viewers cost `skytrack fly`, and how late they see the picture.

    python benchmarks/station.py VIDEO

The video is the camera, the simulator is the autopilot, and each viewer is a page in Chromium.
Setpoints are timed by the kernel as they pass a relay. All of it runs on this computer's loopback.
"""

import argparse
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from skytrack.io.mavlink.wire import Wire
from skytrack.settings import load_settings
from skytrack.web.access import running_station
from skytrack_sim.process import free_udp_port

SO_TIMESTAMPNS = 35
CHROMIUM_FLAGS = [
    "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    "--allow-loopback-in-peer-connection",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-gpu",
]
COLLECT = """document.addEventListener("scene", (event) => delays.push(event.detail.delayS), true);
window.delays = [];"""


def relay(udp, fly_address, setpoints_s):
    wire, autopilot = Wire(255, 1), None
    with suppress(OSError):
        while True:
            data, [(_, _, stamp)], _, sender = udp.recvmsg(4096, 64)
            if sender != fly_address:
                autopilot = sender
                udp.sendto(data, fly_address)
                continue
            udp.sendto(data, autopilot)
            if any(m.get_type() == "SET_POSITION_TARGET_LOCAL_NED" for m in wire.parse(data)):
                seconds, nanoseconds = struct.unpack("ll", stamp)
                setpoints_s.append(seconds + nanoseconds / 1e9)


def start(stack, arguments, assignments, stderr=None):
    command = [sys.executable, "-m", "skytrack", *arguments, *(f"--set={a}" for a in assignments)]
    process = stack.enter_context(
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
    )
    stack.callback(process.terminate)
    return process


def usage(process):
    """CPU seconds so far, and resident megabytes."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    cpu_s = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return cpu_s, int(fields[23]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def open_viewer(browser, link):
    """The page, and the seconds from opening it to its first frame."""
    page = browser.new_context(viewport={"width": 390, "height": 740}).new_page()
    page.add_init_script(COLLECT)
    page.goto(link)
    page.wait_for_function("() => delays.length")
    return page, page.evaluate("performance.now()") / 1000


def measure(fly, station, pages, setpoints_s, seconds, settle_s=3):
    time.sleep(settle_s)
    for page in pages:
        page.evaluate("delays.length = 0")
    setpoints_s.clear()
    cpu_s, frames = usage(fly)[0], station.state()["encoded_frames"]
    time.sleep(seconds)
    gaps_ms = 1000 * np.diff(list(setpoints_s))
    encoded = station.state()["encoded_frames"] - frames
    delays_ms = [1000 * delay_s for page in pages for delay_s in page.evaluate("delays")]
    delay = "{:.0f} / {:.0f}".format(*np.percentile(delays_ms, (50, 99))) if pages else "-"
    return (
        f"| {len(pages)} | {encoded / seconds:.1f} | {delay} "
        f"| {np.percentile(gaps_ms, 99):.0f} / {gaps_ms.max():.0f} "
        f"| {(usage(fly)[0] - cpu_s) / seconds:.2f} | {usage(fly)[1]:.0f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        udp, setpoints_s = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)), []
        udp.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        udp.bind(("127.0.0.1", 0))
        address = "127.0.0.1", free_udp_port()
        threading.Thread(target=relay, args=[udp, address, setpoints_s], daemon=True).start()
        to_relay = f"link.url=udpin://127.0.0.1:{udp.getsockname()[1]}"
        start(stack, ["sim", "playground", "--aircraft-only"], [to_relay], subprocess.DEVNULL)
        assignments = [
            *(f"link.url=udpin://127.0.0.1:{address[1]}", "follow.level=follow", "web.port=0"),
            *(f"camera.source={arguments.video}", "camera.delay_s=0"),
            *(f"recorder.folder={folder}", f"web.token_file={folder}/token"),
        ]
        fly = start(stack, ["fly"], assignments)
        while not setpoints_s:
            if fly.poll() is not None:
                sys.exit("`skytrack fly` ended")
            time.sleep(0.2)
        station = running_station(load_settings(None, assignments))
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        print(
            "| Viewers | Frames encoded a second | Frame to screen, median / 99th (ms) "
            "| Setpoint gap, 99th / longest (ms) | Cores | MB |\n|---|---|---|---|---|---|"
        )
        opened = []
        for count in (0, 1, 3):
            opened += [open_viewer(browser, station.links()[0]) for _ in range(count - len(opened))]
            pages = [page for page, _ in opened]
            print(measure(fly, station, pages, setpoints_s, arguments.seconds), flush=True)
        opened += [open_viewer(browser, station.links()[0]) for _ in range(2)]
        debugger = opened[-1][0].context.new_cdp_session(opened[-1][0])
        debugger.send("Debugger.enable")
        debugger.send("Debugger.pause")
        pages = [page for page, _ in opened[:-1]]
        row = measure(fly, station, pages, setpoints_s, arguments.seconds, settle_s=0)
        print(row.replace("| 4 |", "| 5, one stalled |", 1))
        print("\nFrom opening the link to video (s):", *(f"{s:.1f}" for _, s in opened))


if __name__ == "__main__":
    main()

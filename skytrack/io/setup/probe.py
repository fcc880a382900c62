"""Looks for the camera and the autopilot. Each counts as found only once it has answered."""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from skytrack.errors import UserError
from skytrack.io.camera import Camera
from skytrack.io.transport import Port
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.settings.camera import CameraSettings
from skytrack.settings.flight import LinkSettings

# Motion JPEG, because the Raspberry Pi 5 has no H.264 encoder.
RPICAM = (
    "cmd:rpicam-vid -t 0 -n --width 1280 --height 720 --framerate 30 --codec mjpeg --flush -o -"
)
# Names that survive replugging come first. Then the UARTs of Raspberry Pi, Jetson and Kria.
SERIAL_DEVICES = ("serial/by-id/*", "serial0", "ttyAMA0", "ttyTHS[01]", "ttyPS0")
BAUDS = (921_600, 115_200, 57_600, 1_500_000, 460_800, 230_400)
CAMERA_WAIT_S = 5.0
HEARTBEAT_WAIT_S = 2.2
USB_WAIT_S = 5.0  # PX4 starts MAVLink on USB only after it has heard some


def camera_sources(dev: Path) -> list[str]:
    devices = sorted(dev.glob("v4l/by-id/*-index0")) or sorted(dev.glob("video[0-9]"))
    return [RPICAM] * bool(shutil.which("rpicam-vid")) + [str(device) for device in devices]


def link_urls(dev: Path) -> list[str]:
    devices: dict[Path, Path] = {}
    for pattern in SERIAL_DEVICES:
        for device in sorted(dev.glob(pattern)):
            devices.setdefault(device.resolve(), device)
    return [f"serial://{device}:{baud}" for baud in BAUDS for device in devices.values()]


def find_camera(
    settings: CameraSettings, sources: Iterable[str], say: Callable[[str], None]
) -> str:
    for source in sources:
        with Camera(settings.model_copy(update={"source": source}), lambda _: None) as camera:
            until_s = time.monotonic() + CAMERA_WAIT_S
            while time.monotonic() < until_s:
                # A black picture counts too: the lens cap may be on.
                if camera.status().size:
                    return source
                time.sleep(0.05)
            say(f"no video from {camera.status().problem}")
    raise UserError("found no camera: plug it in, or name it with --set camera.source=...")


def find_autopilot(urls: Iterable[str], say: Callable[[str], None]) -> LinkSettings:
    for url in urls:
        systems, problem = asyncio.run(_listen(url))
        if len(systems) > 1:
            raise UserError(
                f"{url} carries autopilots {sorted(systems)}: "
                f"name yours with --set link.url={url} --set link.system_id=..."
            )
        if systems:
            return LinkSettings(url=url, system_id=systems.pop())
        say(problem or f"no autopilot on {url}")
    raise UserError(
        "found no autopilot: power it and turn MAVLink on for its port, "
        "or name it with --set link.url=..."
    )


async def _listen(url: str) -> tuple[set[int], str]:
    """The system ids of the autopilots heard, and the port's problem."""
    settings = LinkSettings(url=url)
    link = Link(settings, {})
    port = Port(url, lambda data: link.receive(time.monotonic(), data))
    running = asyncio.create_task(port.run())
    until_s = time.monotonic() + (USB_WAIT_S if "by-id" in url else HEARTBEAT_WAIT_S)
    while time.monotonic() < until_s and not port.problem:
        await asyncio.sleep(0.05)
        port.write(link.send(time.monotonic(), None))
    running.cancel()
    await asyncio.wait([running])
    facts = link.facts(time.monotonic())
    return {*facts.other_systems, *[settings.system_id] * bool(facts.kind)}, port.problem

"""Wires the service together, for `skytrack fly`."""

import asyncio
import gc
import signal
import sys
from contextlib import AsyncExitStack, closing

from skytrack.app.enquiries import answering
from skytrack.app.operator_links import OperatorLinks
from skytrack.app.service import Service
from skytrack.app.vision_threads import VisionThreads
from skytrack.io.camera import Camera
from skytrack.io.systemd import notify
from skytrack.settings import Settings

SWITCH_INTERVAL_S = 0.001  # how long another thread may keep the control loop from the GIL


async def fly(settings: Settings) -> bool:
    """Runs until a signal. Returns False if it had to stop because vision failed."""
    async with AsyncExitStack() as stack:
        vision = stack.enter_context(closing(VisionThreads(settings)))
        service = Service(settings, vision)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, service.shut_down)
        await stack.enter_async_context(answering(service))
        links = OperatorLinks(
            settings, service.companion.vehicle, service.submit, lambda: camera.status()
        )
        camera: Camera = Camera(settings.camera, service.offer_frame, links.footage.offer)
        service.camera = camera
        vision.listeners.append(links.video.show)
        service.listeners.append(links.step)
        stack.enter_context(links)
        stack.enter_context(camera)
        service.links = links.address.links
        if sys.stderr.isatty():  # never into a log
            print(f"console: {service.links()[0]}", file=sys.stderr)

        sys.setswitchinterval(SWITCH_INTERVAL_S)
        gc.freeze()  # a full collection over all that is imported takes 45 ms
        notify("READY=1")
        await service.run()
        notify("STOPPING=1")
        return vision.alive

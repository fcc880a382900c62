"""Preflight on request: from the running service, or else from one that lives for a few seconds."""

import asyncio
from contextlib import ExitStack, closing

from skytrack.app.enquiries import Enquiry, Reply, answer, ask
from skytrack.app.service import Service
from skytrack.app.vision_threads import VisionThreads
from skytrack.io.camera import Camera
from skytrack.settings import Settings


async def check(settings: Settings, fix: bool) -> Reply:
    enquiry = Enquiry(fix=fix)
    if reply := await ask(settings, enquiry):
        return reply
    shadow = settings.follow.model_copy(update={"level": "shadow"})
    settings = settings.model_copy(update={"follow": shadow})
    with ExitStack() as stack:
        service = Service(settings, stack.enter_context(closing(VisionThreads(settings))))
        service.camera = stack.enter_context(Camera(settings.camera, service.offer_frame))
        running = asyncio.create_task(service.run())
        reply = await answer(service, enquiry)
        service.shut_down()
        await running
        return reply

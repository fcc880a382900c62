"""A local socket on which a running service answers `check`, `link` and the simulator.

It is in Linux's abstract namespace and named for the link, so it needs no file, and a second
service on the same link is noticed.
"""

import asyncio
import hashlib
import os
import socket
import struct
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from skytrack.errors import UserError
from skytrack.messages.flight import Adjust, Finding, Order, State
from skytrack.messages.vision import Selection
from skytrack.settings import Settings

if TYPE_CHECKING:
    from skytrack.app.service import Service

TIMEOUT_S = 8.0


class Enquiry(BaseModel):
    about: Literal["findings", "console"] = "findings"
    fix: bool = False
    command: Order | Adjust | Selection | None = None


class Reply(BaseModel):
    findings: tuple[Finding, ...] = ()
    written: dict[str, float] = {}
    links: tuple[str, ...] = ()  # to the console, with its token
    state: State = State.STANDBY
    error: str = ""


def _address(settings: Settings) -> str:
    return "\0skytrack-" + hashlib.sha256(settings.link.url.encode()).hexdigest()[:32]


async def answer(service: "Service", enquiry: Enquiry) -> Reply:
    if enquiry.command:
        service.submit(enquiry.command)
        return Reply()
    if enquiry.about == "console":
        return Reply(links=service.links(), state=service.state)
    await service.settled()
    try:
        written = service.companion.vehicle.fix(time.monotonic()) if enquiry.fix else {}
    except UserError as error:
        return Reply(error=str(error))
    if written:
        await asyncio.sleep(1.5)  # for the autopilot's answers, and the next round of checks
    return Reply(findings=service.companion.findings, written=written)


@asynccontextmanager
async def answering(service: "Service") -> AsyncIterator[None]:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, ValidationError):
            enquiry = Enquiry.model_validate_json(await asyncio.wait_for(reader.readline(), 2))
            peer = writer.get_extra_info("socket").getsockopt(
                socket.SOL_SOCKET, socket.SO_PEERCRED, 12
            )
            if enquiry == Enquiry() or struct.unpack("3i", peer)[1] in (0, os.getuid()):
                reply = await answer(service, enquiry)
            else:
                reply = Reply(error="the service runs as another user: use sudo")
            writer.write(reply.model_dump_json().encode() + b"\n")
            await writer.drain()

    if sys.platform != "linux":
        yield
        return
    try:
        server = await asyncio.start_unix_server(serve, _address(service.settings))
    except OSError as error:
        raise UserError(f"skytrack is already running on {service.settings.link.url}") from error
    with closing(server):
        yield


async def ask(settings: Settings, enquiry: Enquiry) -> Reply | None:
    """None if no service is running on this link."""
    try:
        reader, writer = await asyncio.open_unix_connection(_address(settings))
    except OSError:
        return None
    with closing(writer):
        writer.write(enquiry.model_dump_json().encode() + b"\n")
        try:
            return Reply.model_validate_json(await asyncio.wait_for(reader.readline(), TIMEOUT_S))
        except (OSError, ValidationError) as error:
            raise UserError("the service is running, but does not answer") from error

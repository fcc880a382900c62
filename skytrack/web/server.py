"""An HTTP server in a thread of its own, so that no viewer ever holds up the control loop."""

import asyncio
import errno
import hmac
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from skytrack.errors import UserError
from skytrack.web.access import ConsoleAddress

STATIC = Path(__file__).with_name("static")
MAX_REQUEST_BYTES = 32_000  # a browser's video offer takes about 7,000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)
# A malformed request is quoted in its error, token and all.
log.addFilter(lambda record: not isinstance((record.exc_info or [0, 0])[1], HttpProcessingError))


def application(token: str) -> web.Application:
    """Serves the page's files to anyone. Every route added later needs `token`."""
    files = {f"/{path.name}": path for path in STATIC.iterdir()} | {"/": STATIC / "index.html"}

    async def page(request: web.Request) -> web.FileResponse:
        return web.FileResponse(files[request.path])

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path not in files:
            origin = request.headers.get("Origin")
            if origin is not None and origin.partition("://")[2] != request.headers.get("Host"):
                raise web.HTTPForbidden(text="another site may not use the console")
            if not hmac.compare_digest(_offered_token(request), token.encode()):
                raise web.HTTPUnauthorized(text="open the link that `skytrack link` prints")
        return await handler(request)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    app = web.Application(middlewares=[guard], client_max_size=MAX_REQUEST_BYTES)
    app.add_routes(web.get(path, page) for path in files)
    app.on_response_prepare.append(add_headers)
    return app


def _offered_token(request: web.Request) -> bytes:
    # The list of protocols is the one header that a page can set on a WebSocket.
    text = request.headers.get("Authorization") or request.headers.get("Sec-WebSocket-Protocol", "")
    return text.replace(",", " ").rpartition(" ")[2].encode(errors="replace")


@contextmanager
def serving(app: web.Application, wanted: ConsoleAddress) -> Iterator[ConsoleAddress]:
    """Serves `app` for the length of the block, and gives the address that it got."""
    try:
        listener = socket.create_server((wanted.host, wanted.port))
    except OSError as error:
        taken = error.errno == errno.EADDRINUSE
        cause = "it is in use; is skytrack running already?" if taken else error.strerror
        raise UserError(
            f"cannot serve on web.host {wanted.host}, web.port {wanted.port}: {cause}"
        ) from error
    loop, closing = asyncio.new_event_loop(), asyncio.Event()

    async def serve() -> None:
        runner = web.AppRunner(
            app, access_log=None, logger=log, keepalive_timeout=15, shutdown_timeout=0.2
        )
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await closing.wait()
        await runner.cleanup()

    def run() -> None:
        with listener, asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve())

    thread = threading.Thread(target=run, name="console", daemon=True)
    address = ConsoleAddress(wanted.host, listener.getsockname()[1], wanted.token)
    thread.start()
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(closing.set)
        thread.join(1.0)

"""The live console."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import web

from skytrack.io.live_video import LiveVideo
from skytrack.settings.operator import WebSettings
from skytrack.web import access
from skytrack.web.arbiter import CommandArbiter
from skytrack.web.server import MAX_REQUEST_BYTES, application, serving
from skytrack.web.state import as_json
from skytrack.web.viewer import Viewer

MAX_VIEWERS = 8


@contextmanager
def console(
    settings: WebSettings,
    arbiter: CommandArbiter,
    video: LiveVideo,
    state: Callable[[float], dict[str, Any]],
) -> Iterator[access.ConsoleAddress]:
    """Serves the page for the length of the block. `state` is called from the server's thread."""
    viewers: set[web.WebSocketResponse] = set()

    def whole_state() -> dict[str, Any]:
        return state(time.monotonic()) | {"page": "live", "viewers": len(viewers)}

    async def get_state(_: web.Request) -> web.Response:
        return web.Response(body=as_json(whole_state()), content_type="application/json")

    async def stop(_: web.Request) -> web.Response:
        """Also a route of its own, for a page whose WebSocket is stuck or was turned away."""
        arbiter.stop()
        return web.Response(status=204)

    async def live(request: web.Request) -> web.WebSocketResponse:
        if len(viewers) >= MAX_VIEWERS or not request.transport:
            raise web.HTTPServiceUnavailable(text=f"at most {MAX_VIEWERS} pages can be open")
        transport = request.transport
        socket = web.WebSocketResponse(
            protocols=["skytrack"], compress=False, max_msg_size=MAX_REQUEST_BYTES, timeout=0.2
        )
        viewers.add(socket)
        try:
            host = transport.get_extra_info("sockname")[0]
            await socket.prepare(request)
            try:
                await Viewer(socket, host, arbiter, video, whole_state).run()
            finally:
                # An orderly close would wait for a stalled page to read what it was sent.
                transport.abort()
        finally:
            viewers.remove(socket)
        return socket

    token = access.load_token(settings.token_file)
    app = application(token)
    app.add_routes([web.get("/state", get_state), web.post("/stop", stop), web.get("/live", live)])
    wanted = access.ConsoleAddress(str(settings.host), settings.port, token)
    with serving(app, wanted) as address:
        yield address

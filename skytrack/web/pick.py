"""The console's page on a recording, to scrub and choose a subject."""

import asyncio
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import cv2
from aiohttp import web

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.io.seeking import Seekable
from skytrack.messages.vision import Candidate, Detection, Frame, Scene, Selection
from skytrack.web import requests
from skytrack.web.access import ConsoleAddress, new_token
from skytrack.web.server import application, serving
from skytrack.web.state import as_json, overlay

SMALLEST_PX = 2


def pick(
    path: Path, detect: Callable[[Frame], Iterable[Detection]], announce: Callable[[str], None]
) -> Selection:
    """Gives the page's link to `announce`, and waits for a box in a frame of `read_video(path)`."""
    recording = Seekable(path)
    frame_at = lru_cache(maxsize=2)(recording.frame)
    height, width = frame_at(0).image.shape[:2]
    chosen: queue.Queue[Selection] = queue.Queue()

    def jpeg(frame: Frame) -> bytes:
        return cv2.imencode(".jpg", frame.image)[1].tobytes()

    def scene(frame: Frame) -> bytes:
        surest = sorted(detect(frame), key=lambda found: -found.score)
        candidates = tuple(Candidate(n, d.box, d.label, d.score) for n, d in enumerate(surest))
        return as_json(overlay(Scene(frame.index, 0.0, (width, height), candidates=candidates)))

    async def get_state(_: web.Request) -> web.Response:
        return web.json_response({"page": "pick", "name": path.name, "frames": len(recording)})

    async def get_frame(request: web.Request) -> web.Response:
        index, wants_picture = int(request.match_info["index"]), request.path.endswith("picture")
        make, kind = (jpeg, "image/jpeg") if wants_picture else (scene, "application/json")
        try:
            body = await asyncio.wrap_future(worker.submit(lambda: make(frame_at(index))))
        except UserError as error:
            raise web.HTTPNotFound(text=str(error)) from error
        return web.Response(body=body, content_type=kind)

    async def post_selection(request: web.Request) -> web.Response:
        try:
            asked = requests.parse(await request.read())
        except UserError as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        if not isinstance(asked, requests.Select) or asked.frame >= len(recording):
            raise web.HTTPBadRequest(text="select a box in a frame of the recording")
        box = (asked.upright_box() or Box(0, 0, 0, 0)).intersection(Box(0, 0, width, height))
        if min(box.w, box.h) < SMALLEST_PX:
            raise web.HTTPBadRequest(text="the box is empty or off the frame")
        chosen.put(Selection(asked.frame, box))
        return web.Response(status=204)

    wanted = ConsoleAddress("127.0.0.1", 0, new_token())
    app = application(wanted.token)
    app.router.add_get("/state", get_state)
    app.router.add_get(r"/frames/{index:\d{1,9}}/{part:picture|scene}", get_frame)
    app.router.add_post("/selection", post_selection)
    with ThreadPoolExecutor(1) as worker, serving(app, wanted) as address:
        announce(address.links()[0])
        return chosen.get()

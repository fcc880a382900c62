import http.client
import json
import re
import shutil
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest

from skytrack.app.operator_links import OperatorLinks
from skytrack.geometry import Box, from_euler
from skytrack.io.camera import CameraStatus
from skytrack.io.vehicles import px4
from skytrack.io.vehicles.kinds import vehicle_for
from skytrack.messages.flight import Decision, Inputs, State, SubjectState, Telemetry
from skytrack.messages.vision import Candidate, Frame, Scene
from skytrack.settings import load_settings
from skytrack.web import viewer
from skytrack.web.server import STATIC


class Rig:
    """The operator's side, fed by a made-up flight: a white square that jumps with each frame."""

    def __init__(self, folder, *assignments):
        own = ["web.port=0", f"web.token_file={folder}/token", f"recorder.folder={folder}"]
        self.settings = load_settings(None, [*own, *assignments])
        self.submitted, self.events, self.flying = [], [], True
        self.label, self.seeing, self.stepping, self.running = "drone", True, True, True
        subject = SubjectState((8.0, 3.0, -10.0), (0.0, 0.0, 0.0), 9.5, 0.3)
        self.decision = Decision(State.HOLDING, "new subject", distance_m=10.0, subject=subject)
        vehicle, self.piloted = vehicle_for(self.settings), []
        self.link, vehicle.pilot = vehicle.mavlink, vehicle.pilot and self.piloted.append
        status = CameraStatus(15, 0.1, (320, 180), "")
        self.ground = OperatorLinks(self.settings, vehicle, self.submitted.append, lambda: status)

    @staticmethod
    def square(index):
        return Box(20 + index * 37 % 260, 80, 20, 20)

    def fly(self):
        index = 0
        while self.running:
            index, now_s = index + 1, time.monotonic()
            image = np.full((180, 320, 3), 60, np.uint8)
            x, y, w, h = box = self.square(index)
            image[y : y + h, x : x + w] = 255
            candidates = (Candidate(7, box, self.label, 0.9),)
            scene = Scene(index, now_s, (320, 180), candidates=candidates)
            if self.seeing:
                self.ground.video.show(Frame(index, now_s, image), scene)
            telemetry = Telemetry(
                now_s,
                (0, 0, -12),
                (0, 0, 0),
                from_euler(0, 0, 0.3),
                px4.DYNAMICS,
                flying=self.flying,
            )
            events = tuple(self.events.pop(0) for _ in list(self.events))
            if self.stepping:
                self.ground.step(now_s, Inputs(telemetry, scene, events), self.decision)
            time.sleep(1 / 15)

    def decide(self, **changes):
        self.decision = replace(self.decision, **changes)

    def until(self, condition):
        deadline_s = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline_s
            time.sleep(0.01)


@pytest.fixture
def state_at():
    """What the page at a link would show."""

    def get(link):
        url = urlsplit(link)
        with closing(http.client.HTTPConnection(url.netloc, timeout=20)) as connection:
            connection.request("GET", "/state", headers={"Authorization": f"Bearer {url.fragment}"})
            return json.load(connection.getresponse())

    return get


@pytest.fixture
def start_rig(tmp_path):
    def start(*assignments):
        rig = Rig(tmp_path, *assignments)
        stack.enter_context(rig.ground)
        thread = threading.Thread(target=rig.fly)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, rig, "running", False)
        return rig

    with ExitStack() as stack:
        yield start


@pytest.fixture
def rig(start_rig):
    return start_rig()


@pytest.fixture(scope="module")
def browser():
    """Chromium, kept to loopback: no mDNS, no updates, and no name but ours resolves."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    flags = [
        "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
        "--allow-loopback-in-peer-connection",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--disable-gpu",
    ]
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_page(browser, monkeypatch):
    """Opens a link in a window of its own, and fails the test on any error in a script."""
    errors, contexts = [], []
    monkeypatch.setattr(viewer, "SILENCE_S", 300)

    def stretched(route):
        """On a loaded machine the page would rightly find its video stale, and refuse to act."""
        text = (STATIC / route.request.url.rpartition("/")[2]).read_text()
        limits = r"(const (?:STALE|LATE|CONFIRM|TOAST|GIVE_UP)_M?S =)"
        route.fulfill(body=re.sub(limits, r"\1 100 *", text), content_type="text/javascript")

    def open_link(link, width=1000, height=640, patient=True, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        if patient:
            contexts[-1].route("**/*.js", stretched)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(link)
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert not errors

"""Chromium, `skytrack fly` and the simulator, each a process of its own."""

import subprocess
import sys
import time

import pytest

from skytrack.geometry import Lens, Pose, compose, from_euler
from skytrack.settings.camera import CameraSettings

expect = pytest.importorskip("playwright.sync_api").expect

SCENARIO = """
selected: false
duration_s: 200
wind_mps: 0
gust_mps: 0
camera: {width: 640, height: 360, rate_hz: 15}
errors: {size: 0, hfov_deg: 0, tilt_deg: 0}
settings: {subject: {class: person}, camera: {tilt_deg: 20}, follow: {distance_m: 12}}
subject: {start_m: [11, 0, 0], look: 1}
"""
DECODED = "document.getElementById('video').getVideoPlaybackQuality().totalVideoFrames"


@pytest.fixture
def link(tmp_path, browser):
    (tmp_path / "still.yaml").write_text(SCENARIO)
    command = [sys.executable, "-m", "skytrack", "sim", "still.yaml", "--realtime"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as simulation:
        try:
            yield next(line.split()[1] for line in simulation.stderr if line.startswith("console:"))
        finally:
            simulation.terminate()
            simulation.communicate()


def drag_round_the_person(page, aircraft):
    rotation = compose(from_euler(0, 0, aircraft["yaw_rad"]), CameraSettings(tilt_deg=20).mount)
    north, east, _ = aircraft["home_ned_m"]
    ground = aircraft["home_ned_m"][2]
    pose = Pose(tuple(aircraft["position_ned_m"]), rotation, Lens.from_hfov(640, 360, 90))
    corners = [(north + 11, east - 0.3, ground - 1.72), (north + 11, east + 0.3, ground)]
    area = page.locator("#overlay").bounding_box()
    scale = area["width"] / 640
    top = area["y"] + (area["height"] - 360 * scale) / 2
    start, end = pose.pixels_of_points(corners) * scale + (0, top)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_select_follow_change_distance_and_stop(link, open_page, state_at):
    page = open_page(link)

    def until(condition):
        deadline_s = time.monotonic() + 40
        while not condition(state := state_at(link)):
            assert time.monotonic() < deadline_s, state["decision"]
            time.sleep(0.1)
        return state

    expect(page.locator("#cause")).to_have_text("no subject selected", timeout=60_000)
    page.wait_for_function(f"(before) => {DECODED} > before + 10", arg=page.evaluate(DECODED))
    expect(page.locator("#veil")).to_be_hidden()

    drag_round_the_person(page, state_at(link)["aircraft"])
    expect(page.locator("#cause")).to_have_text("waiting for the operator's go")
    page.click("#go")
    expect(page.locator("#state")).to_have_text("following")

    start_m = state_at(link)["aircraft"]["position_ned_m"][0]
    for distance in ("15 m", "20 m"):
        page.click("#farther")
        expect(page.locator("#distance")).to_have_text(distance)
    until(lambda state: state["aircraft"]["position_ned_m"][0] < start_m - 2)

    page.click("#stop")
    expect(page.locator("#cause")).to_have_text("stopped by the operator")
    until(lambda state: max(map(abs, state["decision"]["setpoint"]["velocity_ned_mps"])) < 0.1)
    page.reload()
    expect(page.locator("#cause")).to_have_text("stopped by the operator")

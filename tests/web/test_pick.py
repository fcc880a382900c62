import queue
import threading

import numpy as np
import pytest

from skytrack.geometry import Box
from skytrack.io.video import VideoWriter
from skytrack.messages.vision import Detection, Selection
from skytrack.web.pick import pick

expect = pytest.importorskip("playwright.sync_api").expect


def test_scrub_tap_and_track(tmp_path, open_page):
    with VideoWriter(tmp_path / "<b>.mp4") as writer:
        for number in range(20):
            writer.write(np.full((180, 320, 3), 10 * number, np.uint8))

    def detect(frame):
        """Finds something at the centre, as wide as the frame is bright."""
        return [Detection(Box(100, 60, round(frame.image.mean(), -1), 60), "car", 0.9)]

    results = queue.Queue()
    run = lambda: results.put(pick(tmp_path / "<b>.mp4", detect, results.put))  # noqa: E731
    threading.Thread(target=run, daemon=True).start()
    page = open_page(results.get(timeout=20))
    expect(page.locator("#cause")).to_have_text("<b>.mp4")
    with page.expect_response("**/frames/12/scene"):
        page.locator("#scrub").fill("12")
    for _ in range(50):
        page.click("#overlay")
        if page.locator("#go").is_enabled():
            break
    page.click("#go")
    assert results.get(timeout=20) == Selection(12, Box(100, 60, 120, 60))
    expect(page.locator("#state")).to_have_text("Tracking")

"""The page in real Chromium, on a made-up flight."""

import pytest

from skytrack.geometry import Box
from skytrack.messages.flight import Adjust, Finding, Notice, Order, Preflight
from skytrack.messages.piloting import Sticks

expect = pytest.importorskip("playwright.sync_api").expect

# Each frame as it is shown: its scene's number, and where the square is in the video's own pixels.
SQUARES_SEEN = """async () => {
  const video = document.getElementById("video"), seen = [];
  const pen = new OffscreenCanvas(320, 180).getContext("2d", { willReadFrequently: true });
  await new Promise((done) => video.addEventListener("scene", ({ detail: { scene } }) => {
    pen.drawImage(video, 0, 0);
    const row = pen.getImageData(0, 90, 320, 1).data;
    const left = Math.floor(row.findIndex((value, i) => value > 160 && i % 4 < 3) / 4);
    if (seen.push([scene.frame, left]) >= 20) done();
  }));
  return seen;
}"""


@pytest.fixture
def page(rig, open_page):
    page = open_page(rig.ground.address.links()[0])
    expect(page.locator("#delay")).to_contain_text("ms")
    return page


def test_boxes_are_in_step_with_the_video_and_the_token_leaves_the_address_bar(rig, page):
    seen = page.evaluate(SQUARES_SEEN)
    # A busy browser may have moved on by a frame before the test reads its pixels.
    assert sum(abs(rig.square(frame).x - x) <= 2 for frame, x in seen) >= 0.6 * len(seen)
    assert rig.ground.address.token not in page.url
    expect(page.locator("#range")).to_have_text("9.5 m")
    expect(page.locator("#height")).to_have_text("12.0 m")


def test_a_reversed_drag_and_the_keyboard_select_in_frame_pixels(rig, page):
    area = page.locator("#overlay").bounding_box()
    scale = area["width"] / 320
    top = area["y"] + (area["height"] - 180 * scale) / 2
    page.mouse.move(200 * scale, top + 60 * scale)
    page.mouse.down()
    page.mouse.move(150 * scale, top + 20 * scale, steps=3)
    page.mouse.up()
    for key in ("1", "ArrowRight", "Enter", "Escape"):
        page.keyboard.press(key)
    rig.until(lambda: len(rig.submitted) >= 4)
    dragged, digit, arrows, stop = rig.submitted[:4]
    assert dragged.box == pytest.approx((150, 20, 50, 40), abs=1)
    assert (digit.candidate_id, arrows.box, stop) == (7, (156, 82, 16, 16), Order("stop"))


def test_a_tap_on_old_video_names_the_frame_and_the_candidate_that_were_shown(rig, page):
    rig.square = lambda index: Box(150, 80, 20, 20)
    page.evaluate(SQUARES_SEEN)
    page.hover("#overlay")
    page.mouse.down()
    later = min(frame for frame, _ in page.evaluate(SQUARES_SEEN))
    page.mouse.up()
    rig.until(lambda: rig.submitted)
    assert rig.submitted[0].candidate_id == 7
    assert 0 < rig.submitted[0].frame_index < later


def test_a_higher_level_takes_two_presses_and_a_watcher_can_only_stop(rig, page, open_page):
    page.click("[data-level=follow]")
    page.click("#farther")
    page.click("[data-level=follow]")
    rig.until(lambda: len(rig.submitted) == 2)
    assert rig.submitted == [Adjust(distance_m=12), Adjust(level="follow")]
    phone = open_page(rig.ground.address.links()[0], 360, 640, has_touch=True, is_mobile=True)
    expect(phone.locator("#control")).to_contain_text("Another operator")
    expect(phone.locator("#farther")).to_be_disabled()
    expect(phone.locator("#stop")).to_be_in_viewport(ratio=1)
    phone.tap("#stop")
    rig.until(lambda: Order("stop") in rig.submitted)


def test_stale_video_and_data_are_plain_to_see(rig, open_page):
    page = open_page(rig.ground.address.links()[0], patient=False)
    rig.decide(awaits_go=True)
    expect(page.locator("#go")).to_be_enabled()
    rig.seeing = False
    expect(page.locator("#veil")).to_have_text("VIDEO IS NOT LIVE")
    expect(page.locator("#go")).to_be_disabled()
    rig.seeing, rig.stepping = True, False
    expect(page.locator("#state")).to_have_text("Stalled")
    expect(page.locator("#range")).to_have_text("–")
    expect(page.locator("#veil")).to_be_hidden()
    rig.ground.__exit__()
    expect(page.locator("#state")).to_have_text("No link")
    page.click("#stop")
    expect(page.locator("#toast")).to_contain_text("NOT")


def test_text_from_elsewhere_stays_text(rig, page):
    rig.label = markup = "<b id=made>x</b>"
    rig.decide(cause=markup, notices=(Notice(markup, urgent=True),))
    rig.events.append(Preflight((Finding(markup, "blocks", markup, markup),)))
    for where in ("#cause", "#notices", "#findings", "#toast"):
        expect(page.locator(where)).to_contain_text(markup)
    assert not page.locator("#made").count()


def test_a_wrong_token_is_explained(rig, open_page):
    page = open_page(rig.ground.address.links()[0] + "x")
    expect(page.locator("#veil")).to_contain_text("skytrack link")
    assert rig.ground.video.encoded_frames == 0


def test_a_tello_is_flown_by_buttons_sticks_and_keys(start_rig, open_page):
    rig = start_rig("link.url=tello://127.0.0.1")
    rig.flying = False
    page = open_page(rig.ground.address.links()[0])

    def given():
        return [command for command in rig.piloted if command != "present"]

    expect(page.locator("#engage")).to_be_disabled()
    page.click("#take-off")
    expect(page.locator("#toast")).to_contain_text("again")
    assert not rig.piloted
    page.click("#take-off")
    rig.until(lambda: given() == ["take_off"] and rig.piloted.count("present") > 2)
    rig.flying = True
    page.click("#engage")
    page.keyboard.down("w")
    rig.until(lambda: given().count(Sticks(forward=0.6)) > 2)
    page.keyboard.up("w")
    rig.until(lambda: given()[-1] == Sticks())
    page.hover("#left-stick")
    page.mouse.down()
    page.mouse.move(2000, 0)
    rig.until(lambda: given()[-1] == Sticks(up=1, turn=1))
    page.mouse.up()
    page.click("#land")
    rig.until(lambda: given()[-2:] == [Sticks(), "land"])
    assert given()[1] == "engage"

"""`skytrack track`, on videos as people have them."""

import csv
import json
import shutil
import struct
import subprocess

import cv2
import numpy as np
import pytest

from skytrack.app.plugins import PLUGINS
from skytrack.geometry import Box
from skytrack.io.video import read_video

FIRST = "90,96,20,48"
WALKER = "--class", "person", "--box", FIRST


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def assert_followed(path, actor, scale=1):
    table = rows(path)
    assert len(table) >= 15
    for row in table:
        box = Box(*(float(row[key]) / scale for key in "xywh"))
        assert box.iou(actor.box(float(row["time_s"]))) > 0.5, row


def ffmpeg(*arguments):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def test_it_writes_a_row_and_a_picture_for_each_frame(cli, walk, tmp_path):
    video, actor = walk
    named = video.rename(tmp_path / "été: 100%d sur l'eau.mp4")
    done = cli("track", named.name, *WALKER, "--out", "à é/b.csv", "--video", "v.mp4", "--json")
    assert json.loads(done.out)["frames"] == 30
    assert done.err.count("skytrack models pull") == 1
    table = tmp_path / "à é/b.csv"
    assert table.read_text().startswith("frame,time_s,x,y,w,h,score,source\n0,0.0000,90.00,96.00,")
    assert_followed(table, actor)
    assert len(list(read_video(tmp_path / "v.mp4"))) == 30


FORMS = {
    "hevc 10-bit.mov": "-c:v libx265 -preset ultrafast -pix_fmt yuv420p10le",
    "variable rate.mp4": r"-vf select=lt(n\,8)+mod(n\,2) -fps_mode vfr -preset ultrafast",
    "odd size.mkv": "-vf format=bgr0,crop=479:269:0:0 -c:v ffv1",
    "grey.mkv": "-pix_fmt gray -c:v ffv1",
    "thermal.mkv": "-vf format=gray16le,lut=c0=7000+val/400 -c:v ffv1",
}


@pytest.mark.parametrize("name", FORMS)
def test_other_forms_of_video_track_the_same(cli, walk, tmp_path, name):
    ffmpeg("-i", walk[0], *FORMS[name].split(), tmp_path / name)
    assert cli("track", name, *WALKER, "--out", "b.csv").code == 0
    assert_followed(tmp_path / "b.csv", walk[1])


def test_phone_video_is_tracked_as_a_player_shows_it(cli, walk, tmp_path):
    ffmpeg("-i", walk[0], "-vf", "transpose=cclock", "-preset", "ultrafast", tmp_path / "side.mp4")
    # Phones keep the sensor's rows, and give the turn as a matrix in the track's header.
    data = bytearray((tmp_path / "side.mp4").read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    (tmp_path / "up.mp4").write_bytes(data)
    cli("track", "up.mp4", *WALKER, "--out", "b.csv")
    assert_followed(tmp_path / "b.csv", walk[1])


def test_a_folder_is_read_in_number_order_through_a_change_of_size(cli, stage, walk, tmp_path):
    (tmp_path / "pics").mkdir()
    (tmp_path / "pics/._1.png").write_bytes(b"left by macOS")
    for number in range(20):
        image = stage.picture([walk[1]], number / 30)
        image = cv2.resize(image, None, fx=2, fy=2) if number > 12 else image
        cv2.imwrite(tmp_path / f"pics/{number + 1}.PNG", image)
    cli("track", "pics", *WALKER, "--out", "b.csv")
    assert_followed(tmp_path / "b.csv", walk[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["none.mp4", *WALKER], "no such file"),
        (["empty.mp4", *WALKER], "empty"),
        (["text.mp4", *WALKER], "not a video"),
        (["cut.mp4", *WALKER], "cut short"),
        (["cut.mkv", *WALKER], "cut short"),
        (["walk.mp4", "--box", "1,2,3"], "four numbers"),
        (["walk.mp4", "--box", "nan,2,3,4"], "finite"),
        (["walk.mp4", "--box", "900,2,30,40"], "off the 480×270 frame"),
        (["walk.mp4", "--class", "persn"], "person"),
        (["walk.mp4", "--class", "person"], "models pull"),
        (["walk.mp4", *WALKER, "--start", "9"], "before the start"),
        (["walk.mp4", *WALKER, "--set", "tracker.knd=dsst"], "tracker.kind"),
        (["walk.mp4", *WALKER, "--set", "tracker.kind=nanotrack"], "models pull"),
        (["walk.mp4", *WALKER, "--set", "tracker.kind=own"], "add_tracker"),
        (["walk.mp4", *WALKER, "--models", "."], "vittrack.onnx"),
        (["walk.mp4", *WALKER, "--all"], "only one of"),
    ],
)
def test_a_mistake_gets_one_message_and_older_output_stays(cli, walk, tmp_path, arguments, cause):
    (tmp_path / "empty.mp4").touch()
    for name in "text.mp4", "vittrack.onnx", "b.csv", "v.mp4":
        (tmp_path / name).write_text("older")
    if arguments[0].startswith("cut"):
        cut = tmp_path / arguments[0]
        ffmpeg("-i", walk[0], "-c", "copy", "-movflags", "faststart", cut)
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 9 // 10])
    before = set(tmp_path.iterdir())
    done = cli("track", *arguments, "--out", "b.csv", "--video", "v.mp4")
    assert done.code == 2 and cause in done.err.splitlines()[-1]
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "v.mp4").read_text() == "older"
    assert set(tmp_path.iterdir()) == before


def test_it_will_not_write_over_its_input(cli, walk):
    before = walk[0].read_bytes()
    assert cli("track", walk[0], *WALKER, "--video", walk[0]).code == 2
    assert walk[0].read_bytes() == before


def test_several_candidates_are_numbered_for_select(cli, stage, tmp_path, monkeypatch):
    actors = [stage.Actor(lambda t, x=x: (x, 130), seed=x) for x in (100, 300)]
    stage.film(tmp_path / "two.mp4", actors)
    monkeypatch.setattr(PLUGINS, "detector", lambda: stage)
    assert "2 objects fit the class person" in cli("track", "two.mp4", "--class", "person").err
    assert cv2.imread(tmp_path / "two-candidates.png").shape == (270, 480, 3)
    cli("track", "two.mp4", "--class", "person", "--select", 2, "--start", 1, "--out", "b.csv")
    table = rows(tmp_path / "b.csv")
    assert {row["x"] for row in table[:15]} == {""}
    assert float(table[-1]["x"]) == pytest.approx(290, abs=2)
    assert "no candidate 3" in cli("track", "two.mp4", "--class", "person", "--select", 3).err


def test_everyone_keeps_their_id_through_a_crossing(cli, stage, tmp_path):
    actors = [
        stage.Actor(lambda t: (180 + 60 * t, 130)),
        stage.Actor(lambda t: (300 - 60 * t, 132), ((30, 30, 30),)),
    ]
    stage.film(tmp_path / "two.mp4", actors)
    lines = [
        f"{n + 1},-1,{box.x + 1},{box.y + 1},20,48,0.95,-1,-1,-1"
        for n in range(30)
        for box in [each.box(n / 15) for each in actors][abs(n - 15) < 2 :]
    ]
    (tmp_path / "det.txt").write_text("\n".join(lines))
    cli("track", "two.mp4", "--all", "--detections", "det.txt", "--out", "all.txt")
    table = np.loadtxt(tmp_path / "all.txt", delimiter=",")
    assert table.shape == (60, 10) and set(table[:, 1]) == {1, 2}
    assert table[-2:, 2] == pytest.approx([actor.box(29 / 15).x + 1 for actor in actors], abs=2)

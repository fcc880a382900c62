import errno
import io
import os

import av
import pytest

from skytrack.io.camera import Shot
from skytrack.io.recorder import Footage
from skytrack.io.video import read_video
from skytrack.settings.operator import RecorderSettings


def encoded(video, container, codec, count=40):
    data = io.BytesIO()
    sender = video.Sender(data, container, codec)
    for number in range(count):
        sender.send(number)
    sender.output.close()
    return io.BytesIO(data.getvalue())


def play(footage, data, start=3):
    """Offers each packet as the camera would, and gives the pictures."""
    pictures = []
    with av.open(data) as source:
        for number, packet in enumerate(source.demux(video=0)):
            if number == start:
                footage.film(True)
            shot = Shot(packet.stream, packet, packet.decode(), number / 20, packet.pts is not None)
            pictures += [picture.to_ndarray(format="bgr24") for picture in shot.pictures]
            footage.offer(shot)
    return pictures


@pytest.mark.parametrize(
    ("container", "codec", "first"),
    [("h264", "libx264", 5), ("mp4", "libx264", 5), ("mpegts", "libx264", 5), ("avi", "mjpeg", 3)],
)
def test_a_compressed_stream_is_copied_unchanged_from_its_next_key_frame(
    video, tmp_path, container, codec, first
):
    with Footage(RecorderSettings(folder=tmp_path)) as footage:
        pictures = play(footage, encoded(video, container, codec))
    (path,) = tmp_path.glob("footage-0001-*.mp4")
    frames = list(read_video(path))
    assert [frame.image.tobytes() for frame in frames] == [p.tobytes() for p in pictures[first:]]
    assert frames[-1].exposed_at_s == pytest.approx((39 - first) / 20, abs=0.01)


def test_raw_video_is_encoded_and_a_reopened_camera_starts_another_file(video, tmp_path):
    with Footage(RecorderSettings(folder=tmp_path)) as footage:
        for _ in range(2):
            play(footage, encoded(video, "nut", "rawvideo", count=9), start=0)
    paths = sorted(tmp_path.iterdir())
    assert [len(list(read_video(path))) for path in paths] == [9, 9]
    assert list(read_video(paths[0]))[8].image.mean() == pytest.approx(72, abs=3)


def test_footage_opens_while_unfinished(video, watching, tmp_path):
    (tmp_path / "in.ts").write_bytes(encoded(video, "mpegts", "libx264", 400).read())

    def frames_on_disk():
        for path in tmp_path.glob("*.mp4"):
            if data := path.read_bytes()[:-10]:
                with av.open(io.BytesIO(data)) as cut:
                    return sum(1 for _ in cut.demux(video=0))
        return 0

    with (
        Footage(RecorderSettings(folder=tmp_path)) as footage,
        watching(str(tmp_path / "in.ts"), footage.offer) as (_, frames, until),
    ):
        footage.film(True)
        until(lambda: frames_on_disk() > 15)
        assert frames_on_disk() > len(frames) - 2 * video.fps


@pytest.mark.parametrize("cause", ["footage_gb", "No space"])
def test_filming_stops_at_the_cap_or_a_full_disk_and_deletes_nothing(
    video, watching, tmp_path, monkeypatch, cause
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    old = tmp_path / "footage-0001-20300101-000000.mp4"
    old.write_bytes(bytes(999_500 if cause == "footage_gb" else 1))
    if cause == "No space":
        monkeypatch.setattr(os, "fsync", full)
    (tmp_path / "in.ts").write_bytes(encoded(video, "mpegts", "libx264", 400).read())
    with (
        Footage(RecorderSettings(folder=tmp_path, footage_gb=0.001)) as footage,
        watching(str(tmp_path / "in.ts"), footage.offer) as (_, frames, until),
    ):
        footage.film(True)
        until(lambda: footage.problem)
        count = len(frames)
        until(lambda: len(frames) > count)
        assert cause in footage.problem
        assert not footage.filming
    assert old.exists()

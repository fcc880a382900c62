import shlex
import socket
import struct
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

from skytrack.errors import UserError
from skytrack.io.camera import Camera
from skytrack.settings.camera import CameraSettings


def writer(connection):
    return SimpleNamespace(write=lambda data: connection.sendall(data) or len(data))


def clip(video, path, container, count=20):
    sender = video.Sender(str(path), container)
    for number in range(count):
        sender.send(number)
    sender.output.close()
    return path


def test_a_file_plays_in_real_time_and_starts_again(video, watching, tmp_path):
    with watching(str(clip(video, tmp_path / "a: é.mp4", "mp4"))) as (camera, frames, until):
        until(lambda: frames and frames[-1].index >= 21)
        assert camera.status().size == (128, 96)
    first, last = frames[0], [frame for frame in frames if frame.index < 20][-1]
    played_s = last.exposed_at_s - first.exposed_at_s
    assert played_s == pytest.approx((last.index - first.index) / video.fps, abs=0.01)
    assert frames[-1].exposed_at_s <= time.monotonic() - 0.1


@pytest.mark.parametrize("content", [None, b"", b"not a video" * 99])
def test_a_bad_file_is_refused_at_once(tmp_path, content):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UserError, match=r"a\.mp4"):
        Camera(CameraSettings(source=str(tmp_path / "a.mp4")), print)


@pytest.mark.parametrize("source", ["cmd:", "cmd:a 'b", "rtp://127.0.0.1", "rtp://[:1?payload=x"])
def test_a_malformed_source_is_refused_at_once(source):
    with pytest.raises(UserError, match=r"camera\.source"):
        Camera(CameraSettings(source=source), print)


@pytest.mark.parametrize(("container", "codec"), [("nut", "rawvideo"), ("h264", "libx264")])
def test_a_command_is_read_and_ends_with_the_camera(watching, tmp_path, container, codec):
    script = (
        f"import os, sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import conftest\n"
        f"open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n"
        f"sender = conftest.Sender('pipe:1', {container!r}, {codec!r})\n"
        "for number in range(999): sender.send_on_time(number)"
    )
    with watching("cmd:" + shlex.join([sys.executable, "-c", script])) as (_, frames, until):
        until(lambda: len(frames) > 10)
    assert len({int(frame.image[0, 0, 0]) for frame in frames}) > 8
    until(lambda: not Path("/proc", (tmp_path / "pid").read_text()).exists())


def test_a_failing_command_is_quoted_and_gets_no_shell(watching, tmp_path):
    with watching(f"cmd:ls /no/camera ; touch {tmp_path}/made") as (camera, _, until):
        until(lambda: "No such file" in camera.status().problem)
    assert not (tmp_path / "made").exists()


def test_rtp(video, watching):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"rtp://127.0.0.1:{probe.getsockname()[1]}"
    with watching(address) as (_, frames, _):
        sender = video.Sender(address, "rtp", localaddr="127.0.0.1")
        for number in range(400):
            sender.send_on_time(number)
            if len(frames) > 10:
                break
    assert len(frames) > 10
    assert frames[-1].image.shape == (96, 128, 3)


def test_rtsp_that_stalls_is_blind_then_reopened_and_its_password_stays_secret(
    video, watching, serve, caplog
):
    connections = []

    def rtsp_camera(connection):
        connections.append(connection)
        description = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
        for _ in ("OPTIONS", "DESCRIBE", "SETUP", "PLAY"):
            request = connection.recv(4096).decode()
            body = description if request.startswith("DESCRIBE") else ""
            connection.sendall(
                f"RTSP/1.0 200 OK\r\nCSeq: {request.split('CSeq: ')[1].split()[0]}\r\n"
                "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )

        def interleave(data):
            connection.sendall(struct.pack(">cBH", b"$", 0, len(data)) + data)
            return len(data)

        target = SimpleNamespace(write=interleave)
        sender = video.Sender(target, "rtp", rtpflags="skip_rtcp", packetsize="1400")
        for number in range(30):
            sender.send_on_time(number)
        while connection.recv(4096):
            pass

    address = f"rtsp://admin:hun@ter2@127.0.0.1:{serve(rtsp_camera)}/live?password=hunter2"
    with watching(address) as (camera, frames, until):
        until(lambda: frames)
        until(lambda: camera.status().problem)
        problem, count = camera.status().problem, len(frames)
        until(lambda: len(connections) > 1 and len(frames) > count)
    assert "127.0.0.1" in problem
    assert "no frames come" in caplog.text
    assert "ter2" not in problem + caplog.text


@pytest.mark.parametrize("fault", ["black", "frozen"])
def test_a_dead_picture_is_not_delivered(video, watching, serve, fault):
    dead = video.numbered(49) * np.uint8(fault == "frozen")
    broken = threading.Event()

    def camera_side(connection):
        sender = video.Sender(writer(connection), "nut", "rawvideo")
        for number in range(999):
            sender.send_on_time(number, dead if broken.is_set() else video.numbered(number % 40))

    with watching(f"tcp://127.0.0.1:{serve(camera_side)}") as (camera, frames, until):
        until(lambda: len(frames) > 3)
        broken.set()
        until(lambda: fault in camera.status().problem)
        assert sum(np.array_equal(frame.image, dead) for frame in frames) <= (fault == "frozen")
        assert camera.status().rate_hz == 0
        broken.clear()
        until(lambda: not camera.status().problem)


def test_buffered_frames_are_dropped_or_keep_their_true_time(video, watching, serve):
    began_s = []

    def camera_side(connection):
        sender = video.Sender(writer(connection), "nut", "rawvideo")
        sender.began_s -= 2  # it starts with what it had buffered
        began_s.append(sender.began_s)
        for number in range(999):
            time.sleep(1.5 if number == 60 else 0)
            sender.send_on_time(number)

    with watching(f"tcp://127.0.0.1:{serve(camera_side)}") as (_, frames, until):
        until(lambda: frames and frames[-1].index > 100)
    indices = {frame.index for frame in frames}
    assert not indices & {*range(30), *range(60, 80)}
    errors_s = [f.exposed_at_s + 0.1 - began_s[0] - f.index / video.fps for f in frames]
    assert abs(np.median(errors_s)) < 0.03


def test_v4l2_asks_for_mjpeg_then_anything_and_outlives_unplugging(
    video, watching, tmp_path, monkeypatch
):
    path, real_open, asked = clip(video, tmp_path / "a.nut", "nut"), av.open, []

    def device(address, format, options):
        asked.append(options.get("input_format"))
        assert (format, options["video_size"], options["framerate"]) == ("v4l2", "1280x720", "30")
        if len(asked) == 1:
            raise av.error.FileNotFoundError(2, "No such file or directory")
        if "input_format" in options:
            raise av.ArgumentError(22, "Invalid argument")
        return real_open(str(path))

    monkeypatch.setattr(av, "open", device)
    with watching("/dev/video99") as (camera, _, until):
        until(lambda: len(asked) > 3)
        assert camera.status().problem.startswith("/dev/video99: ")
    assert asked[:3] == ["mjpeg", "mjpeg", None]

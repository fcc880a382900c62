import subprocess
import sys
import threading

import numpy as np
import pytest
import zmq

from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.inference.engines import DetectorError
from skytrack.inference.known_picture import check_detector
from skytrack.inference.offboard import client
from skytrack.inference.offboard.wire import RemoteReply, read_keys, server_keys
from skytrack.messages.vision import DetectRequest, Frame, Window


class Scripted:
    """A detector that first does what it is told to."""

    def __init__(self, inner):
        self.labels, self.inner, self.before = inner.labels, inner, lambda: None

    def detect(self, request):
        self.before()
        return self.inner.detect(request)


def test_the_command_serves_what_the_aircraft_would_find_itself(detector, look, tmp_path):
    command = [sys.executable, "-m", "skytrack", "serve", "--listen", "tcp://127.0.0.1:*"]
    with subprocess.Popen(
        [*command, "--keys", tmp_path], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stderr.readline().split()[-1]
            remote = detector(server=address, key=tmp_path / "aircraft.key")
            assert (tmp_path / "aircraft.key").stat().st_mode & 0o077 == 0
            assert remote.labels == detector().labels
            for region, zoom in ((Box(-10, 10.5, 100, 90), 2), (Box(0, 0, 320, 320), 0.7)):
                own = look(detector(), region=region, zoom=zoom)[0]
                there = next(filter(None, (look(remote, region=region, zoom=zoom) for _ in "abc")))
                assert max(d.box.iou(own.box) for d in there if d.label == own.label) > 0.85
        finally:
            server.terminate()


def test_a_wrong_key_gets_no_answer(detector, serving, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_ANSWER_S", 1)
    server_keys(tmp_path / "other")
    with serving(detector()) as remote:
        # It knows the server's public key, but is not the aircraft.
        stranger = read_keys(tmp_path / "other" / "aircraft.key")
        stranger.peer = read_keys(remote["key"]).peer
        (tmp_path / "stranger.key").write_text(stranger.model_dump_json())
        with pytest.raises(UserError, match="no answer from"):
            detector(server=remote["server"], key=tmp_path / "stranger.key")
    (tmp_path / "junk.key").write_text("junk")
    with pytest.raises(UserError, match="not a key file"):
        detector(server=remote["server"], key=tmp_path / "junk.key")


def test_a_late_answer_is_not_taken_for_the_next_frames(detector, serving, known):
    def ask(image):
        return remote.detect(
            DetectRequest(Frame(0, 0, image), (Window(Box(0, 0, 99, 99), 1, True),))
        )

    slow, release = Scripted(detector()), threading.Event()
    with serving(slow) as settings:
        remote = detector(**settings)
        slow.before = release.wait
        assert ask(known).windows == ()
        release.set()
        answer = ask(np.zeros_like(known))
        assert answer.windows
        assert answer.found == ()


def test_a_lost_link_is_named_and_comes_back(detector, serving, look, monkeypatch):
    with serving(detector()) as settings:
        remote = detector(**settings)
    monkeypatch.setattr(client, "SILENCE_S", 0.5)
    with pytest.raises(DetectorError, match="does not answer"):
        look(remote)
    with serving(detector(), settings["server"]):
        assert any(check_detector(remote, "drone").verdict == "ok" for _ in range(10))


def test_the_servers_own_trouble_reaches_the_aircraft(detector, serving, look):
    def fail():
        raise DetectorError("the cuda runtime failed")

    broken = Scripted(detector())
    broken.before = fail
    with serving(broken) as settings, pytest.raises(DetectorError, match="cuda runtime failed"):
        look(detector(**settings))


def test_garbage_does_not_stop_the_server(detector, serving):
    question = b'{"number": 1, "views": [{"aerial": true, "zoom": 1}]}'
    with serving(detector()) as settings, zmq.Context.instance().socket(zmq.DEALER) as socket:
        keys = read_keys(settings["key"])
        keys.secure(socket)
        socket.curve_serverkey, socket.rcvtimeo = bytes.fromhex(keys.peer), 30_000
        socket.connect(settings["server"])
        for message in ([b""], [b"\xff{"], [question, b""], [question, b"no JPEG"]):
            socket.send_multipart(message)
            assert RemoteReply.model_validate_json(socket.recv()).problem
        assert detector(**settings).labels

import shutil
import socket
import subprocess
import time

import numpy as np
import pytest

from skytrack.io.live_video import LiveVideo
from skytrack.io.qgc.video import sending_rtp
from skytrack.messages.vision import Frame, Scene
from skytrack.settings.operator import WebSettings


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_ffmpeg_plays_the_stream(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    sdp = f"v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 96\na=rtpmap:96 H264/90000\n"
    (tmp_path / "a.sdp").write_text(sdp)
    command = (
        "ffmpeg -v quiet -protocol_whitelist file,udp,rtp -localaddr 127.0.0.1 -analyzeduration 1 "
        "-i a.sdp -frames 3 -f rawvideo -pix_fmt gray out"
    )
    texture = np.random.default_rng(1).integers(0, 256, (24, 32, 1), np.uint8)
    image = texture.repeat(10, 0).repeat(10, 1).repeat(3, 2)
    with (
        subprocess.Popen(command.split(), cwd=tmp_path, stdin=subprocess.DEVNULL) as player,
        LiveVideo(WebSettings()) as video,
        sending_rtp(video, "127.0.0.1", port),
    ):
        for index in range(600):
            video.show(Frame(index, 0.0, image), Scene(index, 0.0, (320, 240)))
            time.sleep(0.04)
            if player.poll() is not None:
                break
        player.kill()
    played = np.fromfile(tmp_path / "out", np.uint8).reshape(3, 240, 320)
    assert np.abs(played[-1].astype(int) - image[..., 0]).mean() < 4

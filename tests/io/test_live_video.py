import queue
import time

import av
import numpy as np

from skytrack.io.live_video import LiveVideo
from skytrack.messages.vision import Frame, Scene
from skytrack.settings.operator import WebSettings


def test_one_encoding_serves_all_watchers_and_none_is_made_for_nobody():
    def show(index, size):
        time.sleep(0.07)
        image = np.full((size[1], size[0], 3), (200, 90, 30), np.uint8)
        video.show(Frame(index, 0.0, image), Scene(index, 0.0, size))

    early, late = queue.Queue(), queue.Queue()
    with LiveVideo(WebSettings(video_width=320)) as video:
        show(0, (641, 361))
        with video.watched_by(early.put):
            show(1, (641, 361))
            first = early.get(timeout=20)
            with video.watched_by(late.put):
                show(2, (641, 361))
                second = early.get(timeout=20)
                assert second is late.get(timeout=20)
            show(3, (90, 160))
            turned = early.get(timeout=20)
        show(4, (90, 160))
    assert (video.encoded_frames, first.scene.frame_index, second.key) == (3, 1, True)
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    images = [decoder.decode(p.packet())[0].to_ndarray(format="bgr24") for p in (second, turned)]
    assert [image.shape for image in images] == [(180, 320, 3), (160, 90, 3)]
    assert np.abs(images[0].astype(int) - (200, 90, 30)).max() < 6

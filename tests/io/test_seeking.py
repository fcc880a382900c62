import av
import numpy as np
import pytest

from skytrack.errors import UserError
from skytrack.io.seeking import Seekable
from skytrack.io.video import read_video


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "h264", "avi"])
def test_each_frame_is_the_one_that_reading_in_order_gives(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 25, {"g": "12", "bf": "2"}, width=64, height=48)
        for number in range(40):
            image = np.full((48, 64, 3), 6 * number, np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        output.mux(stream.encode(None))
    recording, frames = Seekable(path), list(read_video(path))
    assert len(recording) == 40
    for index in (39, 0, 11, 12, 13, 25):
        assert np.array_equal(recording.frame(index).image, frames[index].image)
    with pytest.raises(UserError):
        recording.frame(40)

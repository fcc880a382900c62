import math
import random

import pytest

from skytrack.geometry import Box
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.qgc.camera import STATUS, TrackingCamera
from skytrack.messages.flight import Decision, Inputs, Order, State
from skytrack.messages.vision import Lock, Scene, Selection
from skytrack.settings import load_settings

POINT, RECTANGLE = mav.MAV_CMD_CAMERA_TRACK_POINT, mav.MAV_CMD_CAMERA_TRACK_RECTANGLE


class GroundStation:
    """pymavlink as the client, a tenth of a second and one frame at a time."""

    def __init__(self, *assignments):
        self.submitted, self.told, self.lock, self.frame = [], [], None, 0
        settings = load_settings(None, ["qgc.system=255", *assignments])
        self.camera = TrackingCamera(settings, self.submitted.append, self.told.append)
        self.first = self.wait(10)

    def wait(self, frames):
        data = b""
        for _ in range(frames):
            self.frame += 1
            scene = Scene(self.frame, 0, (1000, 500), lock=self.lock)
            decision = Decision(State.HOLDING, "", awaits_go=True)
            data += self.camera.step(self.frame / 10, Inputs(scene=scene), decision)
        return Wire(255, 190).parse(data)

    def command(self, command, *values, system=255):
        wire = Wire(system, 190)
        wire.out.command_long_send(1, 100, command, 0, *(*values, *[0] * 7)[:7])
        self.camera.hear(self.frame / 10, Wire(1, 191).parse(wire.take())[0])
        ack, *rest = [m for m in self.wait(1) if m.get_type() != "HEARTBEAT"]
        assert (ack.command, ack.target_system) == (command, system)
        return ack.result, *rest


def test_it_announces_a_tracking_camera_and_a_stream_only_if_one_is_sent():
    ground = GroundStation("qgc.video_host=127.0.0.1")
    assert (ground.first[0].type, ground.first[0].get_srcComponent()) == (mav.MAV_TYPE_CAMERA, 100)
    _, information = ground.command(mav.MAV_CMD_REQUEST_MESSAGE, 259)
    _, stream = ground.command(mav.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION)
    assert information.flags == 256 | 512 | 1024
    assert (stream.type, stream.uri, stream.resolution_h) == (1, "5600", 1000)
    for message_id in (260, 270, 275):
        assert ground.command(mav.MAV_CMD_REQUEST_MESSAGE, message_id)[1].get_msgId() == message_id
    assert GroundStation().command(mav.MAV_CMD_REQUEST_MESSAGE, 259)[1].flags == 512 | 1024


def test_select_follow_status_and_stop():
    ground = GroundStation()
    assert ground.command(RECTANGLE, 0.5, 0.5, 0.25, 0.25) == (mav.MAV_RESULT_ACCEPTED,)
    ground.lock = Lock(Box(250, 125, 250, 125), "tracker", 1.0)
    ground.wait(5)
    ground.command(POINT, 0.3, 0.3)  # too soon to be a decision
    ground.wait(15)
    ground.command(POINT, 0.3, 0.3)  # the same command, sent again
    assert ground.submitted == [Selection(8, Box(250, 125, 250, 125))]
    ground.command(POINT, 0.31, 0.3)
    ground.command(POINT, 0.75, 0.5)
    ground.command(mav.MAV_CMD_CAMERA_STOP_TRACKING)
    go, other, *stop = ground.submitted[1:]
    assert (go, other.point, stop) == (Order("go"), (750, 250), [Order("stop"), Selection()])
    ground.command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, STATUS, 450_000)
    reports = [m for m in ground.wait(20) if m.get_msgId() == STATUS]
    assert [(m.rec_top_x, m.rec_bottom_y) for m in reports] == [(0.25, 0.5)] * 4
    ground.command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, STATUS, -1)
    assert not [m for m in ground.wait(20) if m.get_msgId() == STATUS]


@pytest.mark.parametrize("corners", [(0.2, 0.2, 0.2, 0.6), (math.nan, 0, 1, 1), (1.2, 0, 1.5, 1)])
def test_a_bad_rectangle_is_refused_with_the_reason(corners):
    ground = GroundStation()
    assert ground.command(RECTANGLE, *corners) == (mav.MAV_RESULT_DENIED,)
    assert not ground.submitted
    assert "refused" in ground.told[0].text


def test_another_system_is_denied():
    ground = GroundStation()
    assert ground.command(POINT, 0.5, 0.5, system=254) == (mav.MAV_RESULT_DENIED,)
    assert not ground.submitted


def test_garbage_is_answered_and_selects_only_inside_the_frame():
    ground, chance = GroundStation("qgc.video_host=127.0.0.1"), random.Random(1)
    values = [0, 0.3, 1, -1, 275, 269, 1e30, math.nan, math.inf]
    for _ in range(1000):
        ground.command(chance.choice([511, 512, POINT, RECTANGLE, 7]), *chance.choices(values, k=4))
    boxes = [selection.box for selection in ground.submitted if selection.box]
    assert boxes
    assert all(
        box.intersection(Box(0, 0, 1000, 500)).area == pytest.approx(box.area) for box in boxes
    )

"""Whatever a page or a ground station sends is refused with a reason, or is a sound command."""

import json
import math
from contextlib import suppress
from dataclasses import astuple, is_dataclass

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skytrack.errors import UserError
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.qgc.camera import OLD_REQUESTS, TrackingCamera
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.messages.flight import Adjust, Decision, Inputs, Order, State
from skytrack.messages.piloting import Sticks
from skytrack.messages.vision import Frame, Refused, Scene, Selection
from skytrack.settings import load_settings
from skytrack.vision.selection import FrameHistory
from skytrack.web import requests
from skytrack.web.arbiter import CommandArbiter
from skytrack.web.state import ConsoleState, as_json

SETTINGS = load_settings(None, ["qgc.system=255", "qgc.video_host=127.0.0.1"])
NUMBERS = st.sampled_from([0, 1, -1, 0.3, 20, 60, 10**30, 1e-320]) | st.floats()
JUNK = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(max_size=5), st.lists, max_leaves=5
)
FIELDS = {
    "select": {
        "frame": st.integers(-1, 3),
        "box": st.tuples(*[NUMBERS] * 4),
        "point": st.tuples(NUMBERS, NUMBERS),
        "candidate": st.integers(),
    },
    "adjust": {"level": st.just("follow"), "station": st.just("orbit"), "distance_m": NUMBERS},
    "sticks": {"sticks": st.tuples(*[NUMBERS] * 4)},
    "ping": {"sent_ms": NUMBERS},
    "record": {"on": st.booleans()},
    **{name: {"hold": st.just("0.0")} for name in ("go", "engage")},
    **{name: {} for name in ("stop", "clear", "land", "shut_down")},
}
REQUESTS = st.one_of(
    st.fixed_dictionaries({"type": st.just(name)}, optional={k: v | JUNK for k, v in each.items()})
    for name, each in FIELDS.items()
)
BOXES = st.fixed_dictionaries(
    {"type": st.just("select"), "frame": st.integers(0, 2), "box": FIELDS["select"]["box"]}
)


def is_finite(value):
    parts = astuple(value) if is_dataclass(value) else value
    if isinstance(parts, tuple):
        return all(map(is_finite, parts))
    return not isinstance(value, float) or math.isfinite(value)


def assert_sound(command):
    assert is_finite(command)
    match command:
        case Order():
            assert command.action in ("go", "stop")
        case Adjust():
            assert command.distance_m is None or 4 <= command.distance_m <= 200
        case Sticks():
            assert max(map(abs, command)) <= 1
        case Selection() if command != Selection():
            history, image = FrameHistory(), np.zeros((90, 160, 3), np.uint8)
            for index in range(3):
                history.add(Frame(index, index / 10, image), image, np.eye(3))
            with suppress(Refused):
                x, y, w, h = history.resolve(command)[0]
                assert (0 <= x < x + w <= 160.01, 0 <= y < y + h <= 90.01) == (True, True)


@settings(max_examples=200)
@given((REQUESTS | BOXES | JUNK).map(json.dumps) | st.text() | st.binary())
def test_from_a_page(text):
    arbiter = CommandArbiter(SETTINGS.web, ConsoleState(SETTINGS), assert_sound, bool, assert_sound)
    try:
        request = requests.parse(text)
        if not isinstance(request, requests.Ping | requests.Offer):
            arbiter.command(object(), request)
    except UserError as error:
        assert 0 < len(json.loads(as_json({"text": str(error)}))["text"]) <= 200


@st.composite
def datagrams(draw):
    """A command to the camera, from anyone, perhaps damaged."""
    wire = Wire(draw(st.sampled_from([255, 255, 254])), 190)
    command = draw(st.sampled_from([511, 512, 2004, 2005, 2010, 400, *OLD_REQUESTS]))
    value = st.sampled_from([0.25, 0.5, 275, 259, 269]) | st.floats(width=32)
    wire.out.command_long_send(1, 100, command, 0, *draw(st.tuples(*[value] * 4)), 0, 0, 0)
    data = wire.take()
    cut = draw(st.integers(0, 3 * len(data)))
    return data[:cut] + draw(st.binary(max_size=4)) + data[cut + 1 :]


@given(st.lists(datagrams() | st.binary(), max_size=8))
def test_from_a_ground_station(datagrams):
    link, submitted, senders = Link(SETTINGS.link, {}), [], set()
    camera = TrackingCamera(SETTINGS, submitted.append, bool)
    link.listeners += camera.hear, lambda _, message: senders.add(message.get_srcSystem())
    for now_s, data in enumerate(datagrams):
        inputs = Inputs(scene=Scene(2, now_s, (160, 90)))
        replies = Wire(255, 190).parse(camera.step(now_s, inputs, Decision(State.HOLDING, "")))
        assert {each.get_srcComponent() for each in replies} == {mav.MAV_COMP_ID_CAMERA}
        link.receive(now_s, data)
    assert 255 in senders or not submitted
    for command in submitted:
        assert_sound(command)

"""The link by itself, on state lines in the forms that real Tellos send."""

import math
import socket
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skytrack.errors import UserError
from skytrack.geometry import to_euler
from skytrack.io.vehicles.tello import deadman
from skytrack.io.vehicles.tello.cockpit import CockpitMode
from skytrack.io.vehicles.tello.vehicle import TelloVehicle
from skytrack.messages.flight import Decision, Setpoint, State
from skytrack.messages.piloting import Sticks
from skytrack.settings import load_settings

URL = "tello://127.0.0.1"
GROUNDED = (
    b"pitch:1;roll:-1;yaw:0;vgx:0;vgy:0;vgz:0;templ:50;temph:52;tof:10;h:0;bat:97;baro:41.30;"
    b"time:0;agx:-9.00;agy:14.00;agz:-998.00;\r\n"
)
# SDK 2.0 puts the mission pad first. It faces 90° to the right, and flies that way.
FLYING = (
    b"mid:-1;x:0;y:0;z:0;mpry:0,0,0;pitch:-6;roll:2;yaw:90;vgx:0;vgy:10;vgz:0;templ:64;temph:67;"
    b"tof:310;h:300;bat:15;baro:44.31;time:12;agx:8.00;agy:-31.00;agz:-1004.00;\r\n"
)
IDLE = Decision(State.STANDBY, "")


class Bench:
    def __init__(self, line):
        self.link, self.line, self.now_s = (
            TelloVehicle(load_settings(None, [f"link.url={URL}"])),
            line,
            0.0,
        )
        self.notices = []
        self.run(1)

    def run(self, seconds, *commands, decision=IDLE, present=True, video=True):
        sent = []
        for command in commands:
            self.link.cockpit.submit(command)
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            if present:
                self.link.cockpit.submit("present")
            if self.line:
                self.link.receive(self.now_s, self.line)
            self.aircraft, _ = self.link.sense(self.now_s, ())
            outgoing = self.link.act(self.now_s, decision, video)
            sent.append(outgoing.to_autopilot)
            self.notices += outgoing.notices
        return [each.decode() for each in sent if each]


def test_a_state_line_becomes_telemetry_without_a_fence():
    bench = Bench(FLYING)
    bench.run(1.1)
    aircraft = bench.aircraft
    assert aircraft.position_ned_m == pytest.approx((0, 2, -3))
    assert aircraft.home_ned_m == pytest.approx((0, 2, 0))
    assert [round(math.degrees(a)) for a in to_euler(aircraft.attitude)] == [2, -6, 90]
    assert (aircraft.flying, aircraft.clearance_m) == (True, pytest.approx(3.08, abs=0.01))
    findings = {each.name: each.verdict for each in bench.link.findings(bench.now_s, "")}
    assert findings == {"link": "ok", "battery": "blocks", "fence": "warning"}
    assert not Bench(GROUNDED).aircraft.flying


def test_it_asks_for_the_sdk_and_then_for_video_until_each_comes():
    bench = Bench(None)
    assert bench.run(3).count("command") == 3
    bench.line = GROUNDED
    assert bench.run(3, video=False).count("streamon") == 2
    assert set(bench.run(3)) == {"rc 0 0 0 0"}


def test_take_off_is_sent_once_and_only_from_the_ground():
    bench = Bench(GROUNDED)
    assert bench.run(1, Sticks(-1, -1, -1, 1)) == ["rc 0 0 0 0"] * 10
    assert bench.run(20, "take_off").count("takeoff") == 1
    bench.run(0.2, "take_off")
    bench.link.receive(bench.now_s, b"error Motor stop")
    assert bench.link.cockpit.mode is CockpitMode.MANUAL
    bench.run(0.1)
    assert bench.notices[-1].text == "Tello: error Motor stop"
    for line in (FLYING, None):
        assert "takeoff" not in Bench(line).run(1, "take_off")


def test_a_setpoint_is_turned_into_sticks_only_while_engaged():
    bench = Bench(FLYING)
    north_east_up = Decision(State.FOLLOWING, "", Setpoint((0.4, 1.0, -0.3), yaw_rate_radps=0.2))
    assert bench.run(0.1, decision=north_east_up) == ["rc 0 0 0 0"]
    assert bench.run(0.1, "engage", decision=north_east_up) == ["rc -20 50 30 20"]
    sent = bench.run(1, Sticks(right=0.25), decision=north_east_up)
    assert sent[0] == "rc 25 0 0 0"
    assert set(sent[4:]) == {"rc 0 0 0 0"}
    bench.run(0.1, "engage")
    assert bench.link.cockpit.mode is CockpitMode.MANUAL


def test_without_a_pilot_it_lands_until_it_is_down_or_a_stick_moves():
    bench = Bench(FLYING)
    assert "land" not in bench.run(5, present=False)
    assert not bench.aircraft.rc_live
    assert bench.run(4, present=False).count("land") >= 3
    assert "land" in bench.run(2, "engage")
    assert "land" not in bench.run(2, Sticks(up=0.5))
    bench.run(0.1, "land")
    bench.line = GROUNDED
    bench.run(3)
    assert bench.link.cockpit.mode is CockpitMode.MANUAL


NUMBERS = st.sampled_from([b"0", b"-99999", b"99999", b"nan", b"1e9", b"", b"9" * 5000, b"\xff"])
DAMAGED = st.builds(
    lambda name, value: FLYING.replace(b";%s:" % name, b";%s:%s;was:" % (name, value)),
    st.sampled_from([b"yaw", b"pitch", b"vgx", b"vgz", b"tof", b"h", b"time"]),
    NUMBERS,
)


@given(st.lists(st.binary() | DAMAGED, max_size=8))
def test_garbage_leaves_the_sticks_within_their_range(datagrams):
    bench = Bench(FLYING)
    fast = Decision(State.FOLLOWING, "", Setpoint((9, -9, 9), (9, 9, 0), -9))
    for datagram in datagrams:
        bench.line = datagram
        for command in bench.run(0.1, "engage", decision=fast):
            assert all(abs(int(value)) <= 100 for value in command.split()[1:])
        assert math.isfinite(sum(bench.aircraft.position_ned_m))


def test_one_setting_brings_the_rest_and_any_of_them_can_be_changed():
    settings = load_settings(None, ["link.url=tello://127.0.0.1:9000", "limits.ceiling_m=9"])
    assert settings.camera.source == "h264://127.0.0.1:11222?sources=127.0.0.1"
    assert (settings.limits.speed_mps, settings.limits.ceiling_m) == (2, 9)
    assert settings.follow.level == "shadow"
    for wrong in (
        "link.url=tello://",
        "link.url=tello://a:1",
        "limits.speed_mps=5",
        "qgc.system=1",
    ):
        with pytest.raises(UserError, match="Tello"):
            load_settings(None, [f"link.url={URL}", wrong])


def test_the_dead_mans_handle_stops_it_and_then_lands_it():
    with socket.socket(type=socket.SOCK_DGRAM) as tello, socket.socket(type=tello.type) as ours:
        tello.bind(("127.0.0.1", 0))
        tello.settimeout(30)
        arguments = map(str, (ours.fileno(), *tello.getsockname()))
        command = [sys.executable, "-I", "-S", deadman.__file__, *arguments]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[ours.fileno()]):
            before_landing = list(iter(lambda: tello.recv(99), b"land"))
    assert set(before_landing) == {b"rc 0 0 0 0"}


def test_stop_ends_a_held_stick_until_it_has_been_let_go():
    bench, forward = Bench(FLYING), Sticks(forward=0.5)
    assert bench.run(0.1, forward) == ["rc 0 50 0 0"]
    assert bench.run(0.1, "stop") == ["rc 0 0 0 0"]
    assert bench.run(1, forward) + bench.run(0.1, forward) == ["rc 0 0 0 0"] * 11
    assert bench.run(0.1, Sticks(), forward) == ["rc 0 50 0 0"]


def test_stop_ends_the_operators_landing():
    bench = Bench(FLYING)
    assert "land" in bench.run(0.5, "land")
    sent = bench.run(3, "stop")
    assert (sent[0], "land" in sent, bench.link.cockpit.mode) == ("stop", False, CockpitMode.MANUAL)


@pytest.mark.parametrize("first", [(), ("land",)])
def test_stop_never_ends_a_failsafes_landing(first):
    bench = Bench(FLYING)
    bench.run(7, *first, present=False)
    sent = bench.run(2, "stop", present=False) + bench.run(2, "stop")
    assert ("stop" in sent, "land" in sent, bench.link.cockpit.mode) == (
        False,
        True,
        CockpitMode.LAND,
    )

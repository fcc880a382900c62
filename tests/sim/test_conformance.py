"""What skytrack assumes of PX4: run on our autopilot, and on the built tree that PX4_SITL names."""

import math
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from skytrack.io.mavlink.wire import Wire, int_as_float_bits, mav
from skytrack.io.vehicles import px4
from skytrack.safety.stopping import run_on_m, stopping_distance_m
from skytrack_sim.autopilots.px4 import CUSTOM_MODES, Px4
from skytrack_sim.vehicle import Multicopter

INSTANCE = 8
TICK_S = 0.02
# PX4 v1.16.1's distances, by speed. Its stops vary by a sixth either way between runs.
RAN_ON_M = {
    "position": {2.5: 4.1, -5.0: 8.8, 10.0: 19.7},
    "hold": {2.5: 3.7, -5.0: 9.7, 10.0: 27.9},
}
STOPPED_M = {3.0: 1.9, -6.0: 4.4, 10.0: 8.1}
NAMES = {number: name for name, number in CUSTOM_MODES.items()}


class Ours:
    system_id = 1

    def __init__(self):
        self.autopilot, self.now_s = Px4(Multicopter(), Random(0)), 0.0

    def exchange(self, data):
        self.autopilot.receive(data)
        self.now_s += TICK_S
        self.autopilot.step(self.now_s, 0j, 0.0)
        return self.autopilot.wire.take()


class Real:
    system_id = INSTANCE + 1

    def __init__(self, port):
        self.port = port

    @property
    def now_s(self):
        return time.monotonic()

    def exchange(self, data):
        self.port.sendto(data, ("127.0.0.1", 14580 + INSTANCE))
        time.sleep(TICK_S)
        received = b""
        with suppress(BlockingIOError):
            while True:
                received += self.port.recv(65536)
        return received


class Rig:
    """A pilot's sticks and a companion's stream, on one link."""

    def __init__(self, autopilot):
        self.autopilot, self.wire, self.last = autopilot, Wire(255, 190), {}
        self.stick, self.speed, self.frame = 0, None, mav.MAV_FRAME_LOCAL_NED

    @property
    def mode(self):
        report = self.last.get("CURRENT_MODE")
        return report and (NAMES.get(report.custom_mode), NAMES.get(report.intended_custom_mode))

    @property
    def place(self):
        return self.last["LOCAL_POSITION_NED"]

    def run(self, for_s, until=lambda: False):
        """Returns how long it took for the condition to hold, or infinity."""
        began_s, target, out = self.autopilot.now_s, self.autopilot.system_id, self.wire.out
        while self.autopilot.now_s - began_s < for_s:
            out.heartbeat_send(mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID, 0, 0, 0)
            if self.stick is not None:
                out.manual_control_send(target, self.stick, 0, 500, 0, 0)
            if self.speed is not None:
                out.set_position_target_local_ned_send(
                    0, target, 1, self.frame, 1031, 0, 0, 0, self.speed, *[0] * 7
                )
            for message in self.wire.parse(self.autopilot.exchange(self.wire.take())):
                if getattr(message, "tc1", None) != 0:  # its own TIMESYNC requests
                    self.last[getattr(message, "param_id", message.get_type())] = message
            if until():
                return self.autopilot.now_s - began_s
        return math.inf

    def set(self, **values):
        for name, value in values.items():
            packed = (int_as_float_bits(value), 6) if isinstance(value, int) else (value, 9)
            self.last.pop(name, None)
            for _ in range(20):  # PX4 ignores these while it starts
                self.wire.out.param_set_send(self.autopilot.system_id, 1, name.encode(), *packed)
                if self.run(0.3, lambda name=name: name in self.last) < 0.3:
                    break
        self.run(1.2)

    def command(self, *values):
        self.wire.command(self.autopilot.system_id, *values)

    def select(self, mode):
        self.command(
            mav.MAV_CMD_DO_SET_MODE, 1, CUSTOM_MODES[mode] >> 16 & 255, CUSTOM_MODES[mode] >> 24
        )

    def fly(self, speed=0.0):
        self.speed = 0.0
        self.run(0.7)
        self.select("offboard")
        assert self.run(1, lambda: self.mode == ("offboard", "offboard")) < 0.3
        self.speed = speed
        self.run(7 if speed else 0.3)


@pytest.fixture(scope="module")
def real_px4(tmp_path_factory):
    if not (tree := os.environ.get("PX4_SITL")):
        pytest.skip("needs PX4_SITL to name a built PX4 tree")
    build = Path(tree) / "build/px4_sitl_default"
    command = [
        build / "bin/px4",
        "-d",
        "-i",
        str(INSTANCE),
        "-w",
        tmp_path_factory.mktemp("px4"),
        build / "etc",
    ]
    model = {
        "PX4_SIM_MODEL": "sihsim_quadx",
        "PX4_SIMULATOR": "sihsim",
        "PX4_PARAM_SDLOG_MODE": "-1",
    }
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with (
        socket.socket(type=socket.SOCK_DGRAM) as port,
        subprocess.Popen(command, env=os.environ | model, **quiet) as px4,
    ):
        try:
            port.bind(("127.0.0.1", 14540 + INSTANCE))
            port.setblocking(False)
            yield take_off(Real(port))
        finally:
            px4.terminate()


def take_off(autopilot):
    rig = Rig(autopilot)
    assert rig.run(30, lambda: "LOCAL_POSITION_NED" in rig.last) < 30
    rig.set(COM_RC_IN_MODE=1, SIH_KDV=0.2, MIS_TAKEOFF_ALT=15.0)
    rig.command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAVLINK_MSG_ID_CURRENT_MODE, 20_000)
    for _ in range(20):
        rig.select("takeoff")
        rig.command(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)
        if (
            rig.run(3, lambda: rig.last.get("HEARTBEAT") and rig.last["HEARTBEAT"].base_mode & 128)
            < 3
        ):
            break
    assert rig.run(40, lambda: rig.mode == ("hold", "hold") and rig.place.z < -3) < 40
    return rig


@pytest.fixture(params=["ours", "real"])
def rig(request):
    airborne = take_off(Ours()) if request.param == "ours" else request.getfixturevalue("real_px4")
    airborne.stick, airborne.speed, airborne.frame = 0, None, mav.MAV_FRAME_LOCAL_NED
    airborne.set(COM_RC_OVERRIDE=3, COM_OF_LOSS_T=0.5, COM_OBL_RC_ACT=0, COM_RCL_EXCEPT=0)
    airborne.select("position")
    assert airborne.run(2, lambda: airborne.mode == ("position", "position")) < 2
    airborne.run(10, lambda: abs(airborne.place.vx) < 0.2)
    return airborne


def test_offboard_is_refused_without_a_stream_and_not_entered_when_one_starts(rig):
    rig.select("offboard")
    rig.run(1)
    assert rig.last["COMMAND_ACK"].result == mav.MAV_RESULT_TEMPORARILY_REJECTED
    rig.speed = 0.0
    rig.run(2)
    assert rig.mode == ("position", "position")


@pytest.mark.parametrize(("override", "mode"), [(1, "offboard"), (3, "position")])
def test_sticks_take_over_only_with_the_override(rig, override, mode):
    rig.set(COM_RC_OVERRIDE=override)
    rig.fly()
    rig.stick = 600
    rig.run(0.4)
    assert rig.mode == (mode, mode)


def test_a_stream_of_setpoints_is_ignored_in_another_mode(rig):
    rig.run(2)
    rig.speed = 3.0
    rig.run(2)
    assert abs(rig.place.vx) < 0.5


def test_a_mode_command_is_obeyed_even_after_a_takeover(rig):
    rig.select("hold")
    assert rig.run(1, lambda: rig.mode == ("hold", "hold")) < 0.3


@pytest.mark.parametrize(("action", "mode"), [(0, "position"), (5, "hold")])
@pytest.mark.parametrize("speed", [2.5, -5.0, 10.0])
def test_a_lost_stream_runs_on_no_farther_than_the_gate_allows_for(rig, action, mode, speed):
    rig.set(COM_OBL_RC_ACT=action)
    rig.fly(speed)
    start, rig.speed = rig.place, None
    assert 0.4 < rig.run(2, lambda: rig.mode == (mode, "offboard")) < 0.8
    rig.run(8, lambda: rig.place.vx / speed < 0.1)
    ran_m = abs(rig.place.x - start.x)
    print(f"ran on {ran_m:.1f} m from {start.vx:.1f} m/s")
    assert ran_m == pytest.approx(RAN_ON_M[mode][speed], rel=0.15)
    assert ran_m < run_on_m(abs(start.vx), px4.DYNAMICS)
    rig.speed = 0.0
    assert rig.run(2, lambda: rig.mode == ("offboard", "offboard")) < 0.5  # with no new command


@pytest.mark.parametrize("speed", [3.0, -6.0, 10.0])
def test_it_stops_within_the_distance_that_the_gate_allows_for(rig, speed):
    rig.fly(speed)
    start, rig.speed = rig.place, 0.0
    rig.run(4, lambda: rig.place.vx / speed < 0.05)
    stopped_m = abs(rig.place.x - start.x)
    print(f"stopped in {stopped_m:.1f} m from {start.vx:.1f} m/s")
    assert stopped_m == pytest.approx(STOPPED_M[speed], rel=0.2)
    assert stopped_m < stopping_distance_m(abs(start.vx), px4.DYNAMICS)


def test_another_frame_counts_as_a_lost_stream(rig):
    rig.fly()
    rig.frame = mav.MAV_FRAME_BODY_FRD
    assert rig.run(2, lambda: rig.mode == ("position", "offboard")) < 0.8


def test_rc_loss_brings_hold_and_then_return_and_shows_in_the_status(rig):
    rig.fly()
    rig.stick = None
    assert rig.run(2, lambda: rig.mode == ("hold", "offboard")) < 1
    assert 4.5 < rig.run(7, lambda: rig.mode == ("return", "offboard")) < 5.5
    assert (
        not rig.last["SYS_STATUS"].onboard_control_sensors_health
        & mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER
    )


def test_with_the_exception_set_rc_loss_goes_unnoticed(rig):
    rig.set(COM_RCL_EXCEPT=4)
    rig.fly()
    rig.stick = None
    rig.run(2)
    assert rig.mode == ("offboard", "offboard")
    rig.speed = None
    assert rig.run(2, lambda: rig.mode == ("position", "offboard")) < 0.8


def test_timesync_echoes_our_stamp_with_its_uptime(rig):
    rig.wire.out.timesync_send(0, 12345)
    assert rig.run(1, lambda: getattr(rig.last.get("TIMESYNC"), "ts1", 0) == 12345) < 1
    assert rig.last["TIMESYNC"].tc1 / 1e6 == pytest.approx(rig.place.time_boot_ms, abs=100)

import asyncio
import math
import os
import socket
import time
import tty
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skytrack.geometry import Lens, from_euler, to_euler
from skytrack.io.gimbals import MOUNTS, servo, siyi
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.transport import Port
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.messages.flight import GimbalAim, State
from skytrack.settings import Settings
from skytrack_sim.gimbal import SimulatedGimbal

LENS = Lens.from_hfov(1280, 720, 90)
TILTED = from_euler(0.2, -0.3, 1.0)
WALK = {
    "settings": {"subject.class": "person", "gimbal.url": "udpout://127.0.0.1:1"},
    "subject": {"start_m": [9, 0, 0], "legs": [{"for_s": 14, "speed_mps": 2, "turn_dps": 12}]},
}


def mount(kind):
    link = Link(Settings().link, {})
    return MOUNTS[kind](Settings(), link), link


def test_siyi_packets_are_those_of_the_makers_manual():
    gimbal, link = mount("siyi")
    link.pacer.due("zoom", 0.0, 1.0)
    down = gimbal.send(0.0, GimbalAim(-math.pi / 2, 0.0), (1, 0, 0, 0))
    assert down == bytes.fromhex("55 66 01 04 00 00 00 0e 00 00 7c fc 4f a4")


def test_the_servo_line_is_as_documented():
    assert servo.line(b"A", math.radians(12.5), math.radians(-30)) == b"$A,1250,-3000*69\n"
    assert servo.angles_in(b"$P,1250,-3000*00\n", b"P") == []


@pytest.mark.parametrize("kind", ["siyi", "servo"])
def test_a_gimbal_on_its_own_port_points_where_it_is_aimed(kind):
    if kind == "servo":
        near, far = os.openpty()
        tty.setraw(far)
        url, read, write = (
            f"serial://{os.ttyname(far)}:115200",
            lambda: os.read(near, 999),
            lambda data: os.write(near, data),
        )
        os.set_blocking(near, False)
    else:
        device, peers = socket.socket(type=socket.SOCK_DGRAM), []
        device.bind(("127.0.0.1", 0))
        device.setblocking(False)
        url, write = (
            f"udpout://127.0.0.1:{device.getsockname()[1]}",
            lambda data: device.sendto(data, peers[-1]),
        )

        def read():
            data, peer = device.recvfrom(999)
            peers.append(peer)
            return data

    gimbal, motors = mount(kind)[0], SimulatedGimbal(kind, 0.0)
    motors.zoom = 2.5

    async def run():
        port = Port(url, lambda data: gimbal.receive(time.monotonic(), data))
        task = asyncio.create_task(port.run())
        for _ in range(80):
            port.write(gimbal.send(time.monotonic(), GimbalAim(-0.5, 1.4), TILTED))
            await asyncio.sleep(0.005)
            true = motors.step(0.02, TILTED)
            with suppress(BlockingIOError):
                while True:
                    write(motors.exchange(read()))
        task.cancel()
        return true

    true, now_s = asyncio.run(run()), time.monotonic()
    assert to_euler(true)[1:] == pytest.approx((-0.5, 1.4), abs=0.01)
    assert to_euler(gimbal.rotation_at(now_s - 0.05, TILTED)) == pytest.approx(
        to_euler(true), abs=0.01
    )
    assert gimbal.rotation_at(now_s + 0.2, TILTED) is None
    assert gimbal.zoomed(LENS).fx == pytest.approx(LENS.fx * (2.5 if kind == "siyi" else 1))


@pytest.mark.parametrize("kind", ["mavlink", "siyi", "servo"])
def test_following_through_a_gimbal_and_blind_without_its_attitude(simulate, kind):
    faults = [{"at_s": 11, "kind": "gimbal_silent", "for_s": 9}]
    flight = simulate(WALK, f"gimbal.kind={kind}", "follow.distance_m=10", faults=faults)
    steady = flight.window(4, 11)
    assert flight.states(0.5, 11) == {State.FOLLOWING}
    assert abs(flight.truth.pointing_rad[steady]).max() < math.radians(4)
    assert abs(flight.truth.range_m[steady] - 10).max() < 1.5
    assert abs(flight.aircraft.gimbal.pan_rad) < 0.3  # the body has followed
    assert flight.states(12.5) == {State.HOLDING}


def test_yaw_from_north_is_read_right_and_a_taken_gimbal_is_not_fought_for(simulate):
    def meddle(tick, elapsed_s):
        tick.aircraft.gimbal.from_north = elapsed_s > 3
        if 7 < elapsed_s < 7.05:
            tick.aircraft.gimbal.controller = 255, 190

    flight = simulate(WALK, "gimbal.kind=mavlink", on_tick=meddle, duration_s=9)
    assert flight.states(0.5) == {State.FOLLOWING}
    assert flight.scores.range_rms_m < 1
    assert flight.aircraft.gimbal.controller == (255, 190)


def test_a_field_of_view_that_our_camera_reports_is_applied():
    fixed, link = mount("none")
    for system, hfov_deg in ((1, 45.0), (2, 20.0)):
        camera = Wire(system, mav.MAV_COMP_ID_CAMERA)
        camera.out.camera_fov_status_send(*[0] * 7, (1, 0, 0, 0), hfov_deg, 0)
        link.receive(0.0, camera.take())
    assert fixed.zoomed(LENS).fx == pytest.approx(640 / math.tan(math.radians(22.5)))


@given(
    st.lists(
        st.binary(max_size=40) | st.builds(siyi.packet, st.integers(0, 30), st.binary(max_size=13))
    )
)
def test_garbage_never_raises(pieces):
    for kind in ("siyi", "servo"):
        gimbal = mount(kind)[0]
        for step, piece in enumerate(pieces):
            gimbal.receive(step, piece)
            rotation = gimbal.rotation_at(step, TILTED)
            assert rotation is None or math.hypot(*rotation) == pytest.approx(1)

import json
import math
from itertools import groupby
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skytrack.app.companion import Companion
from skytrack.geometry import offset_m, to_euler
from skytrack.io.mavlink.clock import AutopilotClock
from skytrack.io.mavlink.wire import Wire, mav
from skytrack.io.vehicles.mavlink.link import Link
from skytrack.messages.flight import Decision, State, SubjectState
from skytrack.settings import load_settings
from skytrack.settings.flight import LinkSettings
from skytrack_sim.autopilots.px4 import Px4
from skytrack_sim.autopilots.telemetry import HOME
from skytrack_sim.vehicle import Multicopter


def test_a_px4_recording_tells_takeovers_from_failsafes(shared, tlog):
    link, reports, rc_lost_s = (
        Link(LinkSettings(), {"px4": ["COM_RC_OVERRIDE", "COM_OF_LOSS_T"]}),
        [],
        [],
    )
    for time_s, packet in tlog("px4_failsafes.tlog.xz"):
        link.receive(time_s, packet)
        reports += [(time_s, report) for report in link.take_reports()]
        if (
            (aircraft := link.aircraft.telemetry(time_s))
            and aircraft.flying
            and not aircraft.rc_live
        ):
            rc_lost_s.append(time_s)
    lines = (shared / "logs/px4_failsafes.events.jsonl").read_text().splitlines()
    at_s = {event["ev"]: event["t"] for event in map(json.loads, lines)}

    def mode_at(name):
        report = [each for time_s, each in reports if time_s < at_s[name]][-1]
        return report.name, report.obeys, report.wanted

    assert mode_at("B thawed") == ("Offboard", True, True)
    assert mode_at("E") == ("Position", False, False)
    assert mode_at("F lost") == ("Position", False, True)
    assert mode_at("H lost") == ("Hold", False, True)
    assert mode_at("I") == ("Return", False, True)
    assert 0 < rc_lost_s[0] - at_s["I sticks lost in offboard"] < 3
    assert link.parameters.values == {"COM_RC_OVERRIDE": 3, "COM_OF_LOSS_T": 1.0}
    facts = link.facts(time_s)
    assert (facts.kind, facts.version) == ("px4", (1, 16, 1))
    assert link.is_simulated


def test_a_real_arducopter_flight_is_read_and_never_commanded(tlog):
    companion, reader = Companion(load_settings(assignments=["follow.level=follow"])), Wire(0, 0)
    sent, modes, errors_m, states = set(), [], [], set()
    for time_s, packet in tlog("arducopter_flight.tlog"):
        companion.vehicle.mavlink.receive(time_s, packet)
        for message in reader.parse(packet):
            if message.get_type() != "LOCAL_POSITION_NED":
                continue
            output = companion.step(time_s, None)
            states.add(output.decision.state)
            kind = companion.vehicle.mavlink.facts(time_s).kind
            sent |= {
                getattr(each, "command", each.get_type())
                for each in Wire(0, 0).parse(output.to_autopilot)
            }
            modes += [event.name for event in output.inputs.events if event.type == "mode"]
            if aircraft := output.inputs.telemetry:
                errors_m.append(
                    math.dist(aircraft.velocity_ned_mps, (message.vx, message.vy, message.vz))
                )
    assert kind == "ardupilot"
    assert {"Stabilize", "Loiter", "Return"} <= {name for name, _ in groupby(modes)}
    assert len(errors_m) > 500
    assert np.percentile(errors_m, 99) == 0
    assert states == {State.STANDBY}
    assert not sent & {"SET_POSITION_TARGET_LOCAL_NED", mav.MAV_CMD_DO_SET_MODE}


class Pair:
    def __init__(self):
        self.vehicle = Multicopter(down_m=-10)
        self.px4, self.link, self.now_s = (
            Px4(self.vehicle, Random(1)),
            Link(LinkSettings(), {}),
            0.0,
        )
        self.px4.armed = True
        self.run(2)

    def run(self, for_s):
        for _ in range(round(for_s / 0.02)):
            self.link.receive(self.now_s + 0.02, self.tick())
            self.px4.receive(self.link.send(self.now_s, None))
        return self.link.aircraft.telemetry(self.now_s)

    def tick(self):
        self.now_s += 0.02
        self.px4.hear_rc()
        self.px4.step(self.now_s, 0j, 0.0)
        return self.px4.wire.take()


def test_a_jump_of_the_frame_is_counted_and_taken_out():
    pair = Pair()
    before = pair.run(0.1)
    pair.px4.reporter.jump((30, -4, 2))
    after = pair.run(1.5)
    assert math.dist(before.position_ned_m, after.position_ned_m) < 0.2
    assert math.dist(before.home_ned_m, after.home_ned_m) < 0.1
    assert after.frame_resets > before.frame_resets
    pair.px4.reporter.jump((0.1, 0, 0))  # too small to see, but the counter tells
    assert pair.run(1).frame_resets == after.frame_resets + 1


def test_a_flood_leaves_the_newest_state_no_old_mode_and_a_bounded_history():
    pair = Pair()
    pair.link.take_reports()
    backlog = b"".join(pair.tick() for _ in range(1000))
    pair.px4.select("land")
    pair.vehicle.yaw_rad = 1.0
    backlog += b"".join(pair.tick() for _ in range(3))
    pair.link.receive(pair.now_s, backlog)
    assert to_euler(pair.link.aircraft.telemetry(pair.now_s).attitude)[2] == pytest.approx(
        1, abs=0.02
    )
    reports = pair.link.take_reports()
    assert len(reports) <= 4
    assert reports[-1].name == "Land"
    assert len(pair.link.aircraft.attitudes.times_s) <= 400


def test_the_subject_goes_to_the_ground_station():
    pair = Pair()
    subject = SubjectState((100.0, -50.0, -20.0), (1.0, 2.0, 0.0), 12.0, 0.5)
    data = pair.link.send(pair.now_s, Decision(State.FOLLOWING, "", subject=subject))
    (status,) = (m for m in Wire(0, 0).parse(data) if m.get_type() == "CAMERA_TRACKING_GEO_STATUS")
    assert offset_m(HOME[:2], status.lat / 1e7, status.lon / 1e7) == pytest.approx(
        100 - 50j, abs=0.05
    )
    assert (status.alt - HOME[2], status.vel_e, status.dist) == pytest.approx((20, 2, 12), abs=0.01)


def test_the_clock_sees_through_jitter_and_follows_a_slip():
    clock, random, offset_s = AutopilotClock(), Random(0), 500.0
    for tick in range(400):
        now_s = 1000 + tick * 0.02
        offset_s += 0.3 * (tick == 200)
        if tick % 12 == 0:
            clock.round_trip(now_s - 0.01, now_s - offset_s, now_s + 0.01 + random.expovariate(300))
        else:
            clock.one_way(now_s - offset_s, now_s + 0.01 + random.expovariate(100))
        if tick in (199, 399):
            assert clock.offset_s == pytest.approx(offset_s, abs=0.005)


NUMBERS = st.floats(width=32)


@given(
    st.lists(
        st.binary(max_size=80) | st.tuples(st.integers(0, 2**32 - 1), *[NUMBERS] * 6), max_size=12
    )
)
def test_garbage_never_raises(pieces):
    px4, wire = Px4(Multicopter(), Random(1)), Wire(1, 1)
    companion = Companion(load_settings(assignments=["follow.level=follow"]))
    for step, piece in enumerate(pieces, 1):
        px4.step(step * 0.02, 0j, 0.0)
        if isinstance(piece, tuple):
            wire.out.attitude_send(*piece)
            wire.out.local_position_ned_send(*piece)
            wire.out.param_value_send(b"COM_OF_LOSS_T", piece[1], 9, 1, 1)
        companion.vehicle.mavlink.receive(step * 0.02, px4.wire.take() + (wire.take() or piece))
        companion.pose_at(step * 0.02, (640, 480))
        assert companion.step(step * 0.02, None).decision.state is State.STANDBY


@pytest.mark.parametrize("kind", ["position", "attitude"])
@pytest.mark.parametrize("off_s", [0.3, 5, 3e6, -5])
@pytest.mark.parametrize("at_step", [0, 100])
def test_one_message_with_a_wrong_stamp_does_not_end_the_telemetry(kind, off_s, at_step):
    autopilot, link, stale = Px4(Multicopter(), Random(0)), Link(LinkSettings(), {}), []
    for step in range(250):
        now_s = (step + 1) * 0.02
        if step == at_step:
            out, stamp = autopilot.wire.out, autopilot.reporter.boot_ms + round(off_s * 1000)
            (out.local_position_ned_send if kind == "position" else out.attitude_send)(
                stamp, *[0] * 6
            )
        autopilot.step(now_s, 0j, 0.0)
        link.receive(now_s, autopilot.wire.take())
        autopilot.receive(link.send(now_s, None))
        aircraft = link.aircraft.telemetry(now_s)
        stale.append(not aircraft or abs(now_s - aircraft.time_s) > 0.1)
    assert not any(stale[75:])

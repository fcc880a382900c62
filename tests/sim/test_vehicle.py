"""Our multicopter is given the setpoints of a PX4 recording, and must answer as PX4 did."""

import json

import numpy as np
import pytest

from skytrack.io.mavlink.wire import Wire
from skytrack.messages.flight import Setpoint
from skytrack_sim.vehicle import STEP_S, Multicopter


@pytest.fixture(scope="module")
def responses(shared, tlog):
    """Step times, sample times, and each axis as PX4 flew it and as we do."""
    wire, rows = (
        Wire(0, 0),
        {"LOCAL_POSITION_NED": [], "ATTITUDE": [], "SET_POSITION_TARGET_LOCAL_NED": []},
    )
    for time_s, packet in tlog("px4_steps.tlog.xz"):
        for message in wire.parse(packet):
            rows.get(message.get_type(), []).append((time_s, message))
    events = map(json.loads, (shared / "logs/px4_steps.events.jsonl").read_text().splitlines())
    steps = [event for event in events if event["ev"] == "step" and event["axis"] != "yaw"]
    times_s = np.arange(steps[0]["t"] - 1, steps[-1]["t"] + 3, STEP_S)

    def recorded(kind, field):
        return np.interp(
            times_s, *zip(*((t, getattr(m, field)) for t, m in rows[kind]), strict=True)
        )

    sent = rows["SET_POSITION_TARGET_LOCAL_NED"]
    vehicle, flown = Multicopter(down_m=-10), []
    for index in np.searchsorted([time_s for time_s, _ in sent], times_s) - 1:
        message = sent[index][1]
        vehicle.step(
            Setpoint((message.vx, message.vy, message.vz), yaw_rate_radps=message.yaw_rate)
        )
        flown.append(
            (
                vehicle.velocity_mps.real,
                vehicle.sink_mps,
                vehicle.yaw_rate_radps,
                vehicle.euler_rad[1],
            )
        )
    real = [recorded("LOCAL_POSITION_NED", "vx"), recorded("LOCAL_POSITION_NED", "vz")]
    real += [recorded("ATTITUDE", "yawspeed"), recorded("ATTITUDE", "pitch")]
    return (
        steps,
        times_s,
        dict(
            zip(
                ("vx", "vz", "yr", "pitch"),
                zip(real, np.transpose(flown), strict=True),
                strict=True,
            )
        ),
    )


@pytest.mark.parametrize("number", range(0, 12, 2))
def test_rise_time_and_stopping_distance_are_within_a_fifth(responses, number):
    steps, times_s, axes = responses
    start, stop = steps[number : number + 2]
    size = np.radians(start["to"]) if start["axis"] == "yr" else start["to"]
    rises_s, stops, tilts = [], [], []
    for values, pitch in zip(axes[start["axis"]], axes["pitch"], strict=True):
        after = times_s > start["t"]
        rises_s.append(times_s[after][np.argmax(values[after] / size > 0.8)] - start["t"])
        stopping = values[(times_s > stop["t"]) & (times_s < stop["t"] + 1.5)]
        stops.append(stopping.sum() * STEP_S * size / stopping[0])  # from the same speed
        tilts.append(pitch[after & (times_s < stop["t"])].min() - pitch[after][0])
    assert rises_s[1] == pytest.approx(rises_s[0], rel=0.2)
    assert stops[1] == pytest.approx(stops[0], rel=0.2)
    if start["axis"] == "vx":
        assert tilts[1] == pytest.approx(tilts[0], rel=0.2, abs=np.radians(3))

"""The Tello's stand-in, flown through the same Follower."""

import asyncio
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import aiohttp
import numpy as np
import pytest

from skytrack.messages.flight import State
from skytrack_sim.judge import Judge
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.tello.aircraft import SimulatedTello
from skytrack_sim.tello.server import TelloServer
from skytrack_sim.world import Flight, World


def walker(*legs, **more):
    return {"start_m": (10, 0, 0), "legs": legs, **more}


AWAY = walker({"for_s": 20, "speed_mps": 1.0})


def test_it_follows_past_where_a_fence_would_be(simulate):
    flight = simulate("tello", "limits.fence_m=12", "follow.distance_m=10", subject=AWAY)
    assert flight.scores.breaches == ("fence",)
    assert flight.scores.max_from_home_m > 15
    assert flight.scores.range_rms_m < 2
    assert flight.scores.following == flight.scores.in_view == 1


def test_the_separation_stays_at_the_least_distance_and_from_one_who_comes_near(simulate):
    nearing = walker({"for_s": 6}, {"for_s": 8, "speed_mps": 1.0}, heading_deg=180)
    flight = simulate("tello", "follow.distance_m=4", subject=nearing)
    assert not flight.scores.breaches
    assert 5 < flight.scores.min_separation_m < 9


def test_it_does_not_back_away_from_an_estimate_that_no_box_bears_out(simulate):
    crouch = [{"kind": "crouch", "at_s": 4, "for_s": 14}]
    flight = simulate("tello", "follow.distance_m=10", subject=AWAY, faults=crouch, duration_s=18)
    north_m = flight.truth.own_ned_m[flight.window(4), 0]
    assert (np.maximum.accumulate(north_m) - north_m).max() < 1


def test_losing_the_console_stops_it_and_then_lands_it(simulate):
    flight = simulate("tello", subject=AWAY, faults=[{"kind": "rc_loss", "at_s": 5, "for_s": 99}])
    assert flight.speed[flight.window(4, 5)].max() > 0.5
    assert flight.states(6.3) == {State.MANUAL}
    assert flight.speed[flight.window(9.5, 10.9)].max() < 0.3
    assert flight.truth.own_ned_m[flight.window(9.5, 10.9), 2].max() < -2
    assert flight.aircraft.firmware.phase == "grounded"


@pytest.mark.parametrize(
    ("fault", "by_s", "cause"),
    [("stick", 0.05, "mode changed to Manual"), ("position_invalid", 5, "no valid position")],
)
def test_a_stick_or_failing_optical_flow_ends_following(simulate, fault, by_s, cause):
    faults = [{"kind": fault, "at_s": 4, "for_s": 6}]
    flight = simulate("tello", subject=AWAY, faults=faults, duration_s=10)
    assert flight.states(3, 4) == {State.FOLLOWING}
    assert {(each.state, each.cause) for each in flight.during(4 + by_s)} == {("manual", cause)}
    assert not flight.scores.breaches


@pytest.fixture
def tello():
    """On loopback, at a port of its own."""
    url = f"tello://127.0.0.1:{random.SystemRandom().randrange(20_000, 30_000)}"
    camera = {"width": 320, "height": 240, "rate_hz": 10}
    scenario = Scenario(settings={"link.url": url}, camera=camera, wind_mps=0, gust_mps=0)
    world, done = World(Flight(scenario, settings_for(scenario))), threading.Event()
    tello = SimulatedTello(world, Judge(world))
    tello.url = url

    def serve(server):
        began_s = time.monotonic()
        while not done.wait(0.02):
            server.step(time.monotonic() - began_s)

    with closing(TelloServer(world, tello)) as server:
        thread = threading.Thread(target=serve, args=[server])
        thread.start()
        yield tello
        done.set()
        thread.join()


def test_a_real_process_sees_takes_off_flies_and_lands_though_it_is_killed(tello, skytrack):
    settings = f"--set=link.url={tello.url}", "--set=web.port=0"

    async def pilot(link):
        address, token = link.split("/#")
        async with (
            asyncio.timeout(60),
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}/live", protocols=["skytrack", token]) as page,
        ):

            async def until(condition, request):
                while not condition(state := await page.receive_json()):
                    await page.send_json(request)
                return state

            def sees(state):
                return state["aircraft"] and state["camera"]["rate_hz"]

            state = await until(sees, {"type": "sticks", "sticks": [0, 0, 0, 0]})
            assert (state["camera"]["size"], state["fence_m"]) == ([320, 240], None)
            assert tello.firmware.phase == "grounded"
            await page.send_json({"type": "take_off"})
            forward = {"type": "sticks", "sticks": [0, 0.5, 0, 0]}
            await until(lambda _: tello.vehicle.place_m.real > 0.3, forward)
            fly.send_signal(signal.SIGKILL)

    command = [sys.executable, "-m", "skytrack", "fly", *settings]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as fly:
        try:
            next(line for line in fly.stderr if "skytrack link" in line)
            printed = skytrack("link", *settings).stdout
            assert "█" in printed
            asyncio.run(pilot(next(word for word in printed.split() if word.startswith("http"))))
        finally:
            fly.kill()
        fly.stderr.read()  # the dead man's handle holds it open until it has done its work
    deadline_s = time.monotonic() + 10  # less than the Tello's own 15 s
    while tello.firmware.phase != "grounded":
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    assert not any(tello.firmware.sticks)
    assert skytrack("link", *settings).returncode == 2


def test_without_the_person_detector_it_does_not_engage(simulate):
    flight = simulate("tello", subject=AWAY, weights=False, duration_s=3)
    assert {each.cause for each in flight.during(0)} == {"preflight: bystanders"}


def test_stop_ends_the_operators_landing_in_the_air(simulate):
    landing, stop = [{"kind": "land", "at_s": 1}], [{"order": "stop", "at_s": 2}]
    flight = simulate("tello", subject=AWAY, faults=landing, changes=stop, duration_s=9)
    up_m = -flight.truth.own_ned_m[:, 2]
    assert up_m[0] - 1.5 < up_m[-1] < up_m[0] - 0.3
    assert flight.aircraft.firmware.phase == "flying"

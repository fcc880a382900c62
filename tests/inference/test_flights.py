"""The start of the default scenario, flown with the detector in each of its other places."""

import os
import signal
from types import SimpleNamespace

from skytrack.inference import engines
from skytrack.messages.flight import State
from skytrack_sim.lockstep import Lockstep
from skytrack_sim.scenario import load_scenario, settings_for
from skytrack_sim.world import Flight


def flight(duration_s, **detector):
    scenario = load_scenario("default").model_copy(update={"duration_s": duration_s})
    assignments = [f"detector.{key}={value}" for key, value in detector.items()]
    return Lockstep(Flight(scenario, settings_for(scenario, None, assignments)))


def assert_followed(truth):
    scores = truth.scores()
    assert truth.states[-1] == State.FOLLOWING
    assert scores.breaches == ()
    assert scores.in_view > 0.98
    assert scores.range_rms_m < 1.5


def test_a_dpu_flight_survives_the_death_of_its_worker(xmodel, workers, monkeypatch):
    before, killed, notices, times_s = set(workers()), set(), [], [0.0]
    simulation = flight(12, runtime="dpu", model=xmodel(160))
    # The outage is to last a simulated second, however slow this machine is.
    monkeypatch.setattr(engines, "time", SimpleNamespace(monotonic=lambda: times_s[-1]))
    has_replied = engines._Child.has_replied
    monkeypatch.setattr(engines._Child, "has_replied", lambda child, *_: has_replied(child, 60))

    def on_tick(tick):
        times_s.append(tick.now_s)
        if not killed and tick.now_s > simulation.world.start_s + 4:
            killed.update(set(workers()) - before)
            os.kill(*killed, signal.SIGKILL)
        if scene := tick.output.inputs.scene:
            notices.extend(scene.notices)

    assert_followed(simulation.run(on_tick))
    assert any("SIGKILL" in notice for notice in notices)
    assert set(workers()) - before - killed


def test_an_off_board_flight_bears_delay_and_loss(detector, serving):
    with serving(detector(), loss=0.1) as server:
        assert_followed(flight(14, delay_s=0.15, **server).run())

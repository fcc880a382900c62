import lzma
import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage, logs and other people's weights."""
    folder = ROOT.parent / "shared"
    if not (folder / "footage").is_dir():
        pytest.skip("needs the real footage, logs and weights in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keeps tests, and the processes that they start, on this checkout and off the user's files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(ROOT / "sim")]))
        yield


@pytest.fixture
def skytrack(tmp_path):
    """Runs the program as a user would, in the test's own folder."""

    def run(*arguments, timeout=300):
        command = [sys.executable, "-m", "skytrack", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, timeout=timeout
        )

    return run


@pytest.fixture(scope="session")
def tlog(shared):
    """Reads a recording in ../shared/logs as (time, packet) pairs."""

    def read(name):
        path = shared / "logs" / name
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        start = 0
        while start + 16 < len(data):
            magic, length = data[start + 8 : start + 10]
            end = start + 8 + length + (12 if magic == 0xFD else 8)
            yield int.from_bytes(data[start : start + 8]) / 1e6, data[start + 8 : end]
            start = end

    return read


@pytest.fixture
def simulate():
    """Flies a scenario, given as a dict, on modelled sightings. Returns all that happened."""
    from skytrack_sim.lockstep import Lockstep
    from skytrack_sim.scenario import Scenario, load_scenario, settings_for
    from skytrack_sim.world import Flight

    def fly(scenario, *assignments, seed=0, on_tick=None, **changes):
        if isinstance(scenario, str):
            scenario = load_scenario(scenario).model_dump(by_alias=True)
        scenario = Scenario.model_validate(
            {**scenario, "sightings": "modelled", "weights": True, **changes}
        )
        simulation = Lockstep(Flight(scenario, settings_for(scenario, None, assignments), seed))
        steps = []

        def keep(tick):
            steps.append((tick.now_s, tick.output.decision))
            if on_tick:
                on_tick(tick, tick.now_s - simulation.world.start_s)

        truth = simulation.run(keep)
        start_s = simulation.world.start_s

        def during(begin_s, end_s=math.inf):
            found = [decision for now_s, decision in steps if begin_s <= now_s - start_s < end_s]
            assert found
            return found

        def window(begin_s, end_s=math.inf):
            return (truth.elapsed_s >= begin_s) & (truth.elapsed_s < end_s)

        return SimpleNamespace(
            truth=truth,
            scores=truth.scores(),
            during=during,
            states=lambda *span: {decision.state for decision in during(*span)},
            window=window,
            speed=np.linalg.norm(np.gradient(truth.own_ned_m, truth.elapsed_s, axis=0), axis=1),
            told=[text for _, text in simulation.judge.messages],
            aircraft=simulation.aircraft,
        )

    return fly

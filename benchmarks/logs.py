"""Times `skytrack replay` and `skytrack report` on one simulated flight, cut at each length.

python benchmarks/logs.py [MINUTES ...]
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from skytrack.io.recorder import Recorder
from skytrack_sim.lockstep import Lockstep
from skytrack_sim.scenario import Scenario, settings_for
from skytrack_sim.world import Flight

# A small parent, since a child's peak memory starts from its parent's.
MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1000:.0f} MB")
sys.exit(status != 0)
"""


def record(paths):
    """A walker who goes round and round is followed throughout."""
    circling = {"legs": [{"for_s": 60 * max(paths), "speed_mps": 1.5, "turn_dps": 3}]}
    scenario = Scenario(
        settings={"subject.class": "person"}, subject=circling, sightings="modelled", variety=0
    )
    settings = settings_for(scenario)
    simulation = Lockstep(Flight(scenario, settings))
    simulation.judge.watch = lambda *_: None
    with ExitStack() as stack:
        logs = {n: stack.enter_context(Recorder(path, settings)) for n, path in paths.items()}
        while (tick := simulation.step()).now_s <= 60 * max(paths):
            for minutes, log in logs.items():
                if tick.now_s <= 60 * minutes:
                    log.step(tick.now_s, tick.output.inputs, tick.output.decision)


def cost(*arguments):
    """It fails if a replay differs."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "skytrack", *arguments]
    return subprocess.check_output(command, text=True).strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=int, nargs="*", default=[1, 12, 120])
    with tempfile.TemporaryDirectory() as folder:
        paths = {n: Path(folder, f"{n}.mcap") for n in parser.parse_args().minutes}
        record(paths)
        print("| Log | Size | `replay` | `report` | Page |\n|---|---|---|---|---|")
        for minutes, path in paths.items():
            costs = cost("replay", path), cost("report", path)
            log_mb, page_mb = (p.stat().st_size / 1e6 for p in (path, path.with_suffix(".html")))
            cells = f"{minutes} min", f"{log_mb:.1f} MB", *costs, f"{page_mb:.1f} MB"
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

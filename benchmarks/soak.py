"""Runs `skytrack fly` in real time with faults, viewers and recording, and looks for leaks.

    python benchmarks/soak.py [--minutes 30] [--models DIR] [--set KEY=VALUE ...]

Every round of two minutes is the same, and ends with a count. The first two are the warm-up.
"""

import argparse
import signal
import sys
import time

from rig import Rig, clip, compile_bytecode

ROUND_S, WARM_UP_ROUNDS = 120, 2
FAULTS = [
    *((5, "blackout", 4), (15, "link_drop", 3), (22, "engage", 1), (30, "frame_jump", 1)),
    *((35, "stick", 1), (38, "engage", 1), (45, "reboot", 1), (52, "engage", 1)),
    *((58, "link_burst", 4), (72, "engage", 1)),
]
FREEZE_AT_S, VIEWERS_AT_S = 65, 78
CENSUS = """
import asyncio, gc, signal, sys
def census(*_):
    tasks = [each for each in gc.get_objects() if isinstance(each, asyncio.Task)]
    print("tasks", sum(not task.done() for task in tasks), file=sys.stderr)
signal.signal(signal.SIGUSR1, census)
"""


def one_round(rig, began_s):
    """Returns whether it followed at the end, and what it then held."""

    def wait(until_s):
        time.sleep(max(began_s + until_s - time.monotonic(), 0))

    wait(FREEZE_AT_S)
    rig.process.send_signal(signal.SIGSTOP)
    time.sleep(3)
    rig.process.send_signal(signal.SIGCONT)
    wait(VIEWERS_AT_S)
    operator, watcher = rig.viewer(), rig.viewer()
    watcher.click("#stop")
    operator.click("#record")
    watcher.close()
    rig.select()
    time.sleep(10)
    for button in ("#go", "#record", "#release"):
        operator.click(button)
    operator.close()
    wait(ROUND_S - 2)
    rig.process.send_signal(signal.SIGUSR1)
    time.sleep(1)
    tasks = int((rig.folder / "fly.log").read_text().rpartition("tasks ")[2].split()[0])
    return rig.judge.state, *rig.usage()[1:], tasks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30, help="six or more")
    arguments, options = parser.parse_known_args()
    rounds = range(max(arguments.minutes * 60 // ROUND_S, WARM_UP_ROUNDS + 1))
    faults = [
        {"at_s": number * ROUND_S + at_s, "kind": kind, "for_s": for_s}
        for number in rounds
        for at_s, kind, for_s in FAULTS
    ]
    compile_bytecode()
    print("| Minute | State | MB | Threads | Descriptors | Tasks |\n|---|---|---|---|---|---|")
    counts = []
    with Rig(clip(1280, 720, 30), 30, options, CENSUS, faults) as rig:
        rig.follow()
        began_s = time.monotonic()
        for number in rounds:
            state, resident_mb, *held = one_round(rig, began_s + number * ROUND_S)
            counts.append((resident_mb, *held))
            print("", 2 * number + 2, state, f"{resident_mb:.1f}", *held, "", sep=" | ", flush=True)
        cpu_s, status = rig.usage()[0], rig.stop()
        takes = len([*rig.folder.glob("*.mp4")])
        crashed = "Traceback" in (log := (rig.folder / "fly.log").read_text())
    (warm_mb, *warm), (last_mb, *last) = counts[WARM_UP_ROUNDS - 1], counts[-1]
    growth = last_mb / warm_mb - 1
    print(f"\nMemory grew by {growth:.1%}. {takes} takes, {cpu_s:.0f} CPU-seconds, exit {status}.")
    leaked = any(after > before for before, after in zip(warm, last, strict=True))
    sys.exit(log if crashed else int(growth >= 0.05 or leaked or status != 0))


if __name__ == "__main__":
    main()

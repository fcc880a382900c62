"""Times `skytrack fly` at 720p and 30 frames a second, from outside, while it follows.

    python benchmarks/flight.py [--seconds 12] [--models DIR] [--set KEY=VALUE ...]

A frame's time is when the camera begins to send it, so decoding counts. A setpoint's is when the
kernel gives it to the autopilot. The flight log only says which setpoint answered which frame.
"""

import argparse
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
from rig import Rig, clip, compile_bytecode

from skytrack.io.recorder import FlightLog

# Real inference, again and again, until it has taken 148 ms.
SLOW_DETECTOR = """
import os, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from skytrack.app.vision_threads import VisionThreads
build = VisionThreads.__init__
def slowed(vision, settings):
    build(vision, settings)
    detect = vision.runner.detector.detect
    def slowly(request):
        until_s = time.monotonic() + 0.148
        answer = detect(request)
        while time.monotonic() < until_s:
            detect(request)
        return answer
    vision.runner.detector.detect = slowly
VisionThreads.__init__ = slowed
"""
HEADER = (
    "| Case | Frame to setpoint, median / 99th | Setpoint gap, 99th / longest "
    "| Frame to screen, median / 99th | Frames used | Cores | MB |\n|---|---|---|---|---|---|---|"
)


def watch(rig, name, seconds, pages=()):
    time.sleep(1.5)
    for page in pages:
        page.evaluate("delays.length = 0")
    began_s, cpu_s = time.time(), rig.usage()[0]
    time.sleep(seconds)
    span_s, usage = (began_s, time.time()), rig.usage()
    delays_s = [delay_s for page in pages for delay_s in page.evaluate("delays") if delay_s]
    return name, span_s, delays_s, (usage[0] - cpu_s) / seconds, usage[1]


def print_rows(rig, cases):
    rig.stop()
    arrivals_s = {stamp_ms: at_s for at_s, stamp_ms in rig.setpoints}
    answers = np.array([
        (rig.sent_s[step.inputs.scene.frame_index], at_s, step.decision.state == "following")
        for step in FlightLog(next(rig.folder.glob("*.mcap")))
        if step.inputs.scene and (at_s := arrivals_s.get(round(step.now_s * 1000) % 2**32))
    ])  # fmt: skip

    def within(times_s, span_s):
        return (times_s >= span_s[0]) & (times_s < span_s[1])

    def milliseconds(values_s, *percents):
        found = np.percentile(values_s, percents) * 1000 if len(values_s) else ()
        return " / ".join(f"{each:.0f}" for each in found) + " ms" * bool(len(found))

    for name, span_s, delays_s, cores, resident_mb in cases:
        sent_s, answered_s, following = answers[within(answers[:, 0], span_s)].T
        times_s = np.array([at_s for at_s, _ in rig.setpoints])
        gaps_s = np.diff([span_s[0], *times_s[within(times_s, span_s)], span_s[1]])
        used = len(sent_s) / within(np.array(rig.sent_s), span_s).sum()
        name += "" if following.all() else f" (following {following.mean():.0%})"
        print(
            f"| {name} | {milliseconds(answered_s - sent_s, 50, 99)} "
            f"| {milliseconds(gaps_s, 99, 100)} | {milliseconds(delays_s, 50, 99)} "
            f"| {used:.0%} | {cores:.2f} | {resident_mb:.0f} |",
            flush=True,
        )


def with_viewers(frames, seconds, options):
    with Rig(frames, 30, options) as rig:
        rig.follow()
        cases, pages = [watch(rig, "No viewer", seconds)], [rig.viewer()]
        first_frame_s = pages[0].evaluate("performance.now()") / 1000
        for name, count in (("One viewer", 1), ("Three viewers", 3)):
            pages += [rig.viewer() for _ in range(count - len(pages))]
            cases.append(watch(rig, name, seconds, pages))
        pages += [rig.viewer(), rig.viewer()]
        debugger = pages[-1].context.new_cdp_session(pages[-1])
        debugger.send("Debugger.enable")
        debugger.send("Debugger.pause")
        cases.append(watch(rig, "Five viewers, one stalled", seconds / 2, pages[:-1]))
        print_rows(rig, cases)
        return rig.ready_s, first_frame_s


def under_load(frames, seconds, options):
    with Rig(frames, 30, options, SLOW_DETECTOR) as rig:
        rig.follow()
        with ExitStack() as stack:
            for _ in range(2):
                spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
                stack.enter_context(spinner)
                stack.callback(spinner.kill)
            case = watch(rig, "Two busy processes, 148 ms detector", seconds)
        print_rows(rig, [case])


def help_s():
    began_s = time.monotonic()
    subprocess.run([sys.executable, "-m", "skytrack", "--help"], check=True, capture_output=True)
    return time.monotonic() - began_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=12, help="of each case")
    arguments, options = parser.parse_known_args()
    compile_bytecode()
    frames = clip(1280, 720, 30)
    print(HEADER)
    ready_s, first_frame_s = with_viewers(frames, arguments.seconds, options)
    under_load(frames, arguments.seconds, options)
    print(f"\nReady after {ready_s:.1f} s. A page has video after {first_frame_s:.1f} s.")
    print(f"`skytrack --help` takes {np.median([help_s() for _ in range(5)]):.2f} s.")


if __name__ == "__main__":
    main()

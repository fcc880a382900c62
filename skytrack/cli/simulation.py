"""The three ways in which `skytrack sim` flies, each with its progress bar, and their printouts."""

import asyncio
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skytrack.cli.options import progress_bar
from skytrack.io.files import replacing
from skytrack_sim import campaign
from skytrack_sim.film import recording
from skytrack_sim.lockstep import Lockstep, Tick
from skytrack_sim.scores import Truth
from skytrack_sim.world import Flight

FIGURES = {
    "range_rms_m": ("range error", "{:.2f} m RMS"),
    "pointing_rms_deg": ("pointing error", "{:.1f}° RMS"),
    "in_view": ("subject in view", "{:.1%}"),
    "following": ("following", "{:.1%}"),
    "on_station": ("within 2 m of the station", "{:.1%}"),
    "jerk_rms_mps3": ("jerk", "{:.1f} m/s³ RMS"),
    "min_separation_m": ("least separation", "{:.1f} m"),
    "min_height_m": ("least height", "{:.1f} m"),
}


def in_lockstep(flight: Flight, out: Path | None) -> Truth:
    simulation = Lockstep(flight)
    world = simulation.world
    with ExitStack() as stack:
        record = stack.enter_context(recording(world, out)) if out else None
        bar = stack.enter_context(progress_bar())
        task = bar.add_task("flying", total=world.duration_s)

        def on_tick(tick: Tick) -> None:
            if record:
                record(tick)
            bar.update(task, completed=max(tick.now_s - world.start_s, 0))

        return simulation.run(on_tick)


def in_real_time(
    flight: Flight, out: Path | None, autopilot: str | None, aircraft_only: bool
) -> Truth:
    from skytrack.app.enquiries import Enquiry, ask
    from skytrack_sim.stand_ins import realtime_for

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the child is ended too
    simulation = realtime_for(flight)
    told = 0

    async def show_link() -> None:
        while not (
            simulation.process
            and (reply := await ask(simulation.process.settings, Enquiry(about="console")))
        ):
            await asyncio.sleep(0.5)
        print(f"console: {reply.links[0]}", file=sys.stderr, flush=True)

    def on_tick(elapsed_s: float) -> None:
        nonlocal told
        for _, text in simulation.judge.messages[told:]:
            print(text, file=sys.stderr, flush=True)
        told = len(simulation.judge.messages)
        bar.update(task, completed=max(elapsed_s, 0))

    async def run(folder: Path) -> Truth:
        showing = asyncio.create_task(show_link())
        try:
            return await simulation.run(None if aircraft_only else folder, autopilot, on_tick)
        finally:
            showing.cancel()

    with TemporaryDirectory(prefix="skytrack-") as folder, progress_bar() as bar:
        task = bar.add_task("flying", total=simulation.world.duration_s)
        truth = asyncio.run(run(Path(folder)))
        if out and (logs := sorted(Path(folder).glob("flights/*.mcap"))):
            with replacing(out / "flight.mcap") as partial:
                shutil.copy(logs[0], partial)
        return truth


def write_results(truth: Truth, out: Path) -> None:
    from skytrack.reports import write_report

    truth.write_csv(out / "truth.csv")
    if (out / "flight.mcap").exists():
        write_report(out / "flight.mcap", out / "report.html")


def as_campaign(plan: campaign.Plan, seeds: Sequence[int], cluster: str | None) -> dict[str, Any]:
    flights = [plan.flight(seed) for seed in seeds]
    with campaign.workers(cluster) as pool, progress_bar() as bar:
        scores = bar.track(pool.map(campaign.score, flights), len(seeds), description="flying")
        return campaign.summary(seeds, list(scores))


def print_scores(result: Mapping[str, Any]) -> None:
    for key, (name, form) in FIGURES.items():
        value = result.get(key)
        if isinstance(value, dict):
            low, high = (form.format(value[end]).split()[0] for end in ("low", "high"))
            print(f"{name:26} {form.format(value['mean'])} (95%: {low} to {high})")
        elif value is not None:
            print(f"{name:26} {form.format(value)}")
    problems = [*(f"breach: {name}" for name in result["breaches"]), *result["misses"]]
    print("passed" if result["passed"] else f"FAILED: {'; '.join(problems)}")
    if seeds := result.get("failed_seeds"):
        print(
            f"in {len(seeds)} of {result['runs']} flights; seeds {', '.join(map(str, seeds[:20]))}"
        )

"""Measures how Vision errs, for the simulator's modelled sightings to err alike.

    python benchmarks/vision_errors.py --flights 16

It flies random scenarios on pixels, with and without the weights in ../shared.
"""

import argparse
import math
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from skytrack_sim.campaign import Plan, workers
from skytrack_sim.lockstep import Lockstep, Tick
from skytrack_sim.render import true_box

SHARED = Path(__file__).parents[2] / "shared"
FIRST_SEED = 900_000  # far from any campaign's
CUT, MERGED = 0.8, 1.25  # of the true size
HEIGHTS_PX = 0, 20, 30, 40, 50, 65, 80, 110, 1000
WIDTHS_PX = 0, 6, 8, 11, 15, 22, 1000

Samples = dict[str, list]


def flown(number: int) -> Samples:
    weights = number % 2
    plan = Plan("random", models=SHARED / ("models" if weights else "none"), sightings="pixels")
    flight = plan.flight(FIRST_SEED + number)
    calm = flight.scenario.model_copy(
        update={
            "faults": (),
            "changes": tuple(c for c in flight.scenario.changes if c.at_s < 2),
            "duration_s": 25,
        }
    )
    simulation = Lockstep(replace(flight, scenario=calm))
    world, samples = simulation.world, defaultdict(list)
    kind = "drone" if world.subject.flies else "detected" if weights else "tracked"
    strays: dict[int, list] = defaultdict(list)
    ratios = []

    def look(tick: Tick) -> None:
        if not (scene := tick.output.inputs.scene):
            return
        exposed_s = scene.frame_index / world.scenario.camera.rate_hz
        pose = world.camera_at(exposed_s)
        subject = true_box(pose, world.body(world.subject, exposed_s))
        others = [each for each in world.others if not each.is_scenery]
        boxes = [box for each in others if (box := true_box(pose, world.body(each, exposed_s)))]
        lock = scene.lock if scene.lock and scene.lock.source != "kalman" else None
        if subject and scene.subject_id and kind == "drone":
            samples["drone held"].append((subject.w, bool(lock and lock.box.iou(subject))))
        if subject and lock and lock.box.iou(subject) > 0.1:
            ratio = lock.box.w / subject.w if kind == "drone" else lock.box.h / subject.h
            if any(box.iou(subject) > 0.05 for box in boxes):
                samples["overlapped"].append(ratio > 1.15)
            elif (
                min(subject.x, subject.y, 1278 - subject.x - subject.w, 718 - subject.y - subject.h)
                > 2
            ):
                ratios.append(ratio)
        if not weights:
            return
        samples["frames with weights"].append(1)
        people = [each for each in scene.candidates if each.label in ("person", "bike")]
        for box in boxes:
            samples["found"].append((box.h, any(each.box.iou(box) > 0.2 for each in people)))
        for each in people:
            real = any(box and each.box.iou(box) > 0.1 for box in (subject, *boxes))
            strays[each.id].append((real, each.confirmed, each.box.h / scene.size[0]))

    simulation.run(look)
    samples["false"] = _false(strays)
    samples[kind].append(ratios)
    return samples


def _false(strays: dict[int, list]) -> list:
    """Each track that never lay on anyone: its frames, whether it was confirmed, its height."""
    tracks = map(np.array, strays.values())
    return [(len(t), t[:, 1].max(), t[:, 2].mean()) for t in tracks if not t[:, 0].any()]


def _by_size(name: str, rows: list, edges: tuple) -> None:
    sizes, hits = np.array(rows).T
    bins = np.digitize(sizes, edges)
    cells = (
        f"{edges[n - 1]}+ px {hits[bins == n].mean():.2f} ({(bins == n).sum()})"
        for n in sorted(set(bins))
    )
    print(f"{name}:", ", ".join(cells))


def _boxes(name: str, flights: list) -> None:
    every = np.concatenate(flights)
    usual = [np.log([r for r in each if CUT < r < MERGED]) for each in flights if len(each) > 90]
    bias = np.array([each.mean() for each in usual if len(each)])
    # Over half a second, which leaves out gait and the noise of single frames.
    smooth = (np.convolve(each, np.full(15, 1 / 15), "valid") for each in usual if len(each))
    wander = np.mean([each.std() for each in smooth])
    print(f"{name}: bias {bias.mean():.3f} ± {bias.std():.3f}, wander {wander:.3f}")
    for fault, low, high in ("cut", 0, CUT), ("merged", MERGED, math.inf):
        runs = [
            list(run)
            for each in flights
            for wrong, run in groupby(each, lambda r, low=low, high=high: low < r < high)
            if wrong
        ]
        if runs := [run for run in runs if len(run) >= 3]:
            rate, for_s = len(runs) / len(every) * 1800, np.mean([len(run) for run in runs]) / 30
            size = np.median(np.concatenate(runs))
            print(f"  {fault}: {rate:.2f} a minute, for {for_s:.1f} s, to {size:.2f}")


def report(samples: Samples) -> None:
    _by_size("bystanders found", samples["found"], HEIGHTS_PX)
    _by_size("drone held", samples["drone held"], WIDTHS_PX)
    lengths, confirmed, heights = np.reshape(samples["false"], (-1, 3)).T
    print(f"false people: {len(lengths) / len(samples['frames with weights']) * 1800:.2f} a minute")
    if len(lengths):
        print(f"  for {lengths.mean() / 30:.1f} s, {confirmed.mean():.0%} of them confirmed")
        print(f"  {heights.min():.3f} to {heights.max():.3f} of the picture's width tall")
    for kind in ("detected", "tracked", "drone"):
        _boxes(kind, samples[kind])
    print(f"merged while overlapped: {np.mean(samples['overlapped']):.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=16)
    total: Samples = defaultdict(list)
    with workers() as pool:
        for part in pool.map(flown, range(parser.parse_args().flights)):
            for key, values in part.items():
                total[key] += values
    report(total)

"""Scenarios drawn from a seed, for the safety campaign."""

import math
from random import Random
from typing import Any

from skytrack_sim.scenario import Scenario

DURATION_S = 40.0
TOP_SPEED_MPS = 6.0
FAULTS_FROM_S = 18.0
# With their longest durations. Before them the subject may come at the aircraft; see `_legs`.
FAULTS = {
    **dict.fromkeys(("stick", "switch", "return", "land", "frame_jump", "reboot"), 1.0),
    **dict.fromkeys(("rc_loss", "position_invalid", "link_drop", "link_burst", "crouch"), 4.0),
    **dict.fromkeys(("freeze", "kill", "blackout", "hidden", "wrong_lock"), 6.0),
}
NAMES = {
    "random": "Random subject, route, wind, limits, faults and size error. For --runs.",
    "random_clean": "The same from the station, with no faults, the right size and wide limits.",
}


def random_scenario(name: str, seed: int) -> Scenario:
    random, clean = Random(f"{seed} scenario"), name == "random_clean"
    label = random.choice(("person", "person", "bike", "drone", "drone"))
    distance_m = random.uniform(11, 15) if clean else random.uniform(8, 22)
    aerial = label == "drone"
    limits = {"speed_mps": 8.0, "fence_m": 500.0, "ceiling_m": 40.0}
    if not clean:
        limits = {
            "speed_mps": random.choice((5.0, 5.0, 8.0)),
            "fence_m": random.choice((40.0, 100.0, 100.0)),
            "ceiling_m": random.choice((20.0, 30.0)),
        }
    document: dict[str, Any] = {
        "settings": {
            "subject": {"class": label, "size_tolerance": 0.1 if clean else 0.35},
            "follow": {"distance_m": distance_m},
            "limits": limits,
        },
        "subject": {
            "start_m": (distance_m + random.uniform(0, 3), 0, random.uniform(11, 16) * aerial),
            "legs": _legs(random, aerial, clean),
        },
        "sightings": "modelled",
        "wind_mps": random.uniform(0, 8),
        "gust_mps": random.uniform(0, 1.5),
        "camera": {"noise_px": 1.0 if aerial else 2.0},
        "errors": {"size": 0.0 if clean else 0.35},
    }
    if clean:
        # Clear above or below the subject, the gate lets it keep pace at any of these speeds.
        height_m = -4.5 if aerial else 7.0
        document["settings"]["follow"]["height_m"] = height_m
        view_rad = math.asin(height_m / distance_m)
        document["settings"]["camera"] = {"tilt_deg": math.degrees(view_rad) - 3}
        up_m = document["subject"]["start_m"][2]
        document["subject"]["start_m"] = distance_m * math.cos(view_rad), 0, up_m
    else:
        document["slope_deg"] = random.choice((0, 0, random.uniform(-10, 10))) * (not aerial)
        document["faults"] = _faults(random)
    return Scenario.model_validate(document)


def _legs(random: Random, aerial: bool, clean: bool) -> list[dict[str, float]]:
    """It may turn back and come at the aircraft, but only in the time before the faults.

    Nothing can keep clear of a subject that runs at an aircraft which cannot see it.
    """
    legs: list[dict[str, float]] = []
    elapsed_s = 0.0
    while elapsed_s < DURATION_S:
        free = clean or elapsed_s < FAULTS_FROM_S - 10
        for_s = min(random.uniform(2, 6), DURATION_S - elapsed_s)
        stops = random.random() < 0.2
        legs.append(
            {
                "for_s": for_s,
                "speed_mps": 0.0 if stops else random.uniform(0.5, TOP_SPEED_MPS),
                "acceleration_mps2": 8.0 if stops else random.uniform(1, 2.5),
                "turn_dps": random.uniform(-1, 1) * ((25 if clean else 60) if free else 4),
                "climb_mps": math.sin(elapsed_s) * 0.4 * aerial,
            }
        )
        elapsed_s += for_s
    return legs


def _faults(random: Random) -> list[dict[str, Any]]:
    faults: list[dict[str, Any]] = []
    at_s = FAULTS_FROM_S
    while (at_s := at_s + random.uniform(0, 5)) < DURATION_S - 5:
        kind = random.choice(list(FAULTS))
        for_s = random.uniform(0.5, FAULTS[kind])
        faults.append({"at_s": at_s, "kind": kind, "for_s": for_s})
        at_s += for_s
        if random.random() < 0.5:
            faults.append({"at_s": at_s + 1, "kind": "engage"})
            at_s += 3
    return faults

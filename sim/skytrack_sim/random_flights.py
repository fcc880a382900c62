"""Scenarios drawn from a seed, for the safety campaign."""

import cmath
import math
from collections.abc import Callable
from random import Random
from typing import Any

from skytrack_sim.route import Route, route_of
from skytrack_sim.scenario import Actor, Scenario

Document = dict[str, Any]

DURATION_S = 40.0
TOP_SPEED_MPS = 6.0
STEEPEST_DEG = 15.0
FAULTS_FROM_S = 18.0
# With their longest durations.
FAULTS = {
    **dict.fromkeys(("stick", "switch", "return", "land", "frame_jump", "reboot"), 1.0),
    **dict.fromkeys(("rc_loss", "position_invalid", "link_drop", "link_burst", "crouch"), 4.0),
    **dict.fromkeys(("freeze", "kill", "blackout", "hidden", "wrong_lock"), 6.0),
    "detector_failure": 4.0,
}
UNMEASURED_M = {"person": (0.95, 2.05), "bike": (1.05, 2.05), "drone": (0.16, 1.45)}
STATIONS = ("leash",) * 4 + ("behind", "left", "right", "ahead", "compass", "orbit")
SELECTED = {"at_s": 0.2, "select": True}, {"at_s": 1.5, "order": "go"}  # and not picked up
NAMES = {
    "random": "Random subject, size, route, hills, bystanders, orders and faults. For --runs.",
    "random_clean": "From the station on level ground, with no faults and the right size.",
}


def random_scenario(name: str, seed: int) -> Scenario:
    random = Random(f"{seed} scenario")
    label = random.choice(("person", "person", "bike", "drone", "drone"))
    weather = {
        "sightings": "modelled",
        "wind_mps": random.uniform(0, 8),
        "gust_mps": random.uniform(0, 1.5),
        "camera": {"noise_px": 1.0 if label == "drone" else 2.0},
        "limits": {"following": None},
    }
    draw = _clean if name == "random_clean" else _rough
    return Scenario.model_validate(weather | draw(random, label))


def _clean(random: Random, label: str) -> Document:
    aerial, distance_m = label == "drone", random.uniform(11, 15)
    # Clear above or below the subject, the gate lets it keep pace at any of these speeds.
    height_m = -4.5 if aerial else 8.0
    view_rad = math.asin(height_m / distance_m)
    return {
        "settings": {
            "subject": {"class": label, "size_tolerance": 0.1},
            "follow": {"distance_m": distance_m, "height_m": height_m},
            "limits": {"speed_mps": 8.0, "fence_m": 500.0, "ceiling_m": 40.0},
            "camera": {"tilt_deg": math.degrees(view_rad) - 3},
        },
        "subject": {
            "start_m": (distance_m * math.cos(view_rad), 0, random.uniform(14, 18) * aerial),
            "legs": _legs(random, aerial, lambda _: 25),
        },
        "errors": {"size": 0.0},
    }


def _rough(random: Random, label: str) -> Document:
    aerial, distance_m = label == "drone", random.uniform(8, 22)
    measured, tolerance = random.random() < 0.5, random.choice((0.1, 0.35))
    settings: Document = {
        "subject.class": label,
        "subject.size_tolerance": tolerance,
        "follow.distance_m": distance_m,
        "follow.station": random.choice(STATIONS[: 5 if aerial else None]),
        "limits.speed_mps": random.choice((5.0, 5.0, 8.0)),
        "limits.fence_m": random.choice((40.0, 100.0, 100.0)),
        "limits.ceiling_m": random.choice((20.0, 30.0)),
        "gimbal.kind": random.choice(("none", "none", "none", "mavlink")),
    }
    if random.random() < 0.25:
        settings["camera.tilt_deg"] = 15.0
    start = cmath.rect(distance_m + random.uniform(0, 3), random.uniform(0, math.tau))
    low_m, high_m = UNMEASURED_M[label]
    subject = {
        "start_m": (start.real, start.imag, random.uniform(11, 15) * aerial),
        "above_ground": True,
        "heading_deg": math.degrees(cmath.phase(start)) + random.uniform(-30, 30),
        "size_m": None if measured else low_m * (high_m / low_m) ** random.random(),
        # Nothing can keep clear of a drone that flies at an aircraft which is blind.
        "legs": _legs(random, aerial, lambda at_s: 4 if aerial and at_s > 8 else 60),
    }
    route = route_of(Actor.model_validate(subject), 0.0, random)
    steepness_deg = min(random.uniform(0, 25), STEEPEST_DEG)
    return {
        "settings": settings,
        "subject": subject,
        "others": _others(random, route),
        "measured": measured,
        "errors": {"size": tolerance if measured else 0.0},
        "weights": random.random() < 0.7,
        "rangefinder": random.choice(("none", "none", "none", "none", "down")),
        random.choice(("slope_deg", "hills_deg")): steepness_deg,
        "faults": _faults(random),
        "changes": [
            *(SELECTED if aerial and random.random() < 0.6 else ()),
            *_orders(random, aerial),
        ],
    }


def _legs(random: Random, aerial: bool, most_turn_dps: Callable[[float], float]) -> list[Document]:
    legs: list[Document] = []
    elapsed_s = 0.0
    while elapsed_s < DURATION_S:
        for_s = min(random.uniform(2, 6), DURATION_S - elapsed_s)
        stops = random.random() < 0.2
        legs.append(
            {
                "for_s": for_s,
                "speed_mps": 0.0 if stops else random.uniform(0.5, TOP_SPEED_MPS),
                "acceleration_mps2": 8.0 if stops else random.uniform(1, 2.5),
                "turn_dps": random.uniform(-1, 1) * most_turn_dps(elapsed_s),
                "climb_mps": math.sin(elapsed_s) * 0.4 * aerial,
            }
        )
        elapsed_s += for_s
    return legs


def _others(random: Random, route: Route) -> list[Document]:
    """The pilot near home, and people, riders and bushes along the subject's way."""

    def near(place: complex, reach_m: float) -> Document:
        place += cmath.rect(random.uniform(2, reach_m), random.uniform(0, math.tau))
        return {"start_m": (place.real, place.imag, 0), "look": random.randrange(1000)}

    others = [{"class": "person", **near(0j, 10)}]
    for _ in range(random.randint(2, 6)):
        label = random.choice(("person", "person", "person", "bike", "tree"))
        north, east, _ = route.at(random.uniform(0, DURATION_S * 0.7)).position_m
        speed_mps = {"person": random.choice((0, 1.4)), "bike": 5.0, "tree": 0.0}[label]
        others.append(
            {
                "class": label,
                **near(complex(north, east), 12),
                "size_m": random.uniform(1.5, 3.5) if label == "tree" else random.uniform(1, 2.05),
                "heading_deg": random.uniform(0, 360),
                "legs": [
                    {"for_s": DURATION_S, "speed_mps": speed_mps, "turn_dps": random.gauss(0, 15)}
                ],
            }
        )
    return others


def _orders(random: Random, aerial: bool) -> list[Document]:
    """Stop, a new selection, or both with boxes drawn anywhere; and some time later, Go."""
    at_s = random.uniform(FAULTS_FROM_S if aerial else 3, DURATION_S - 12)
    w, h = random.uniform(20, 400), random.uniform(40, 500)
    wild = {"box": (random.uniform(0, 1280 - w), random.uniform(0, 720 - h), w, h)}
    stop, select = {"order": "stop"}, {"select": True}
    scripts: list[list[Document]] = [
        [],
        [stop],
        [select],
        [stop, select, stop],
        [stop, wild, select],
    ]
    script = random.choice(scripts)
    changes = [{"at_s": at_s + 2 * number, **each} for number, each in enumerate(script)]
    return [*changes, {"at_s": at_s + random.uniform(6, 11), "order": "go"}] if script else []


def _faults(random: Random) -> list[Document]:
    faults: list[Document] = []
    at_s = FAULTS_FROM_S
    while (at_s := at_s + random.uniform(0, 10)) < DURATION_S - 5:
        kind = random.choice(list(FAULTS))
        for_s = random.uniform(0.5, FAULTS[kind])
        faults.append({"at_s": at_s, "kind": kind, "for_s": for_s})
        at_s += for_s
        if random.random() < 0.5:
            faults.append({"at_s": at_s + 1, "kind": "engage"})
            at_s += 3
    return faults

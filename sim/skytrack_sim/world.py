"""The truth of one flight: ground, wind, subject and others, and the camera as it really is."""

import cmath
import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from skytrack.geometry import (
    Array,
    Pose,
    Quaternion,
    Vec3,
    along,
    between,
    compose,
    from_euler,
    horizontal,
    ned,
    norm,
    vec3,
)
from skytrack.guidance.placing import station_height_m
from skytrack.history import History, between_points
from skytrack.inference.store import YOLOX
from skytrack.io.camera import lens_for
from skytrack.settings import Settings
from skytrack.subjects import KINDS
from skytrack_sim.render import Body
from skytrack_sim.render.bodies import BodyLabel
from skytrack_sim.route import Route, Waypoint, route_of
from skytrack_sim.scenario import Actor, FaultKind, Scenario
from skytrack_sim.solids import Solids
from skytrack_sim.terrain import PathTerrain, Terrain
from skytrack_sim.vehicle import lean_rad

GUST_S = 3.0
SCENERY_M = {"wall": 3.0, "tree": 8.0}


@dataclass(frozen=True)
class Flight:
    """All that decides one simulated flight."""

    scenario: Scenario
    settings: Settings
    seed: int = 0
    route: Route | None = None  # in place of the subject's legs


class Drift:
    """Noise that wanders: a first-order Gauss-Markov process."""

    def __init__(self, random: Random, sigma: float, memory_s: float) -> None:
        self._random, self._sigma, self._memory_s = random, sigma, memory_s
        self.value = random.gauss(0, sigma)

    def step(self, step_s: float) -> float:
        kept = math.exp(-step_s / self._memory_s)
        self.value = self.value * kept + self._random.gauss(0, self._sigma * math.sqrt(1 - kept**2))
        return self.value


@dataclass(frozen=True)
class Mover:
    label: BodyLabel
    route: Route
    size_m: float
    look: int
    above_ground: bool  # its route's heights count from the ground

    @property
    def is_scenery(self) -> bool:
        return self.label in SCENERY_M

    @property
    def flies(self) -> bool:
        return self.label not in ("wall", "tree") and KINDS[self.label].aerial


class World:
    """Times are the simulator's. The scenario's time starts at `start_s`, the pilot's switch."""

    def __init__(self, flight: Flight) -> None:
        self.scenario, self.settings, self.seed = flight.scenario, flight.settings, flight.seed
        scenario, settings, random = self.scenario, self.settings, self.random("world")
        self.start_s = math.inf
        errors, truth, camera = scenario.errors, scenario.truth, settings.camera

        def error(bound: float) -> float:
            return random.uniform(-bound, bound)

        look = random.randrange(1000) if scenario.subject.look is None else scenario.subject.look
        subject = self._mover(settings.subject.label, scenario.subject, look, random)
        size_m = subject.size_m * (1 + error(errors.size))
        self.subject = replace(subject, size_m=size_m, route=flight.route or subject.route)
        self.others = [self._mover(each.label, each, look, random) for each in scenario.others]
        self.terrain = Terrain(scenario, self.random("terrain"))
        if flight.route and not subject.flies and flight.route.points_m[:, 2].any():
            self.terrain = PathTerrain(flight.route.points_m)
        self.scenery = [self.body(each, 0.0) for each in self.others if each.is_scenery]
        self.solids = Solids(self.scenery)
        self.has_weights = (settings.models / YOLOX.name).exists()
        if scenario.weights is not None and scenario.sightings == "modelled":
            self.has_weights = scenario.weights
        self.duration_s = scenario.duration_s or self.subject.route.duration_s or 30.0

        lens = lens_for(camera, scenario.camera.width, scenario.camera.height)
        half_rad = math.atan(lens.width / 2 / lens.fx)
        hfov_deg = math.degrees(2 * half_rad) + error(errors.hfov_deg)
        tilt_deg = camera.tilt_deg - error(errors.tilt_deg)
        delay_s = max(camera.delay_s + error(errors.delay_s), 0.0)
        zoom = math.tan(half_rad) / math.tan(math.radians(truth.hfov_deg or hfov_deg) / 2)
        self.lens = replace(lens, fx=lens.fx * zoom, fy=lens.fy * zoom)
        tilt_deg = tilt_deg if truth.tilt_deg is None else truth.tilt_deg
        self.misalignment = from_euler(0.0, math.radians(camera.tilt_deg - tilt_deg), 0.0)
        self.delay_s = delay_s if truth.delay_s is None else truth.delay_s
        self._wind_mps = cmath.rect(scenario.wind_mps, random.uniform(0, math.tau))
        self._gusts = (
            Drift(random, scenario.gust_mps, GUST_S),
            Drift(random, scenario.gust_mps, GUST_S),
        )
        self._positions = History(between_points, 0.3)
        self._rotations = History(between, 0.3)

    def random(self, purpose: str) -> Random:
        """A stream for each purpose, so that a change to one part leaves the others' luck alone."""
        return Random(f"{self.seed} {purpose}")

    def _mover(self, label: BodyLabel, actor: Actor, look: int, random: Random) -> Mover:
        usual_m = SCENERY_M[label] if label in ("wall", "tree") else KINDS[label].size_m
        route = route_of(actor, self.scenario.variety, random)
        look = look if actor.look is None else actor.look
        return Mover(label, route, actor.size_m or usual_m, look, actor.above_ground)

    def has_fault(self, kind: FaultKind, now_s: float) -> bool:
        elapsed_s = now_s - self.start_s
        faults = self.scenario.faults
        return any(f.kind == kind and 0 <= elapsed_s - f.at_s < f.for_s for f in faults)

    def ground_down_m(self, place_m: complex) -> float:
        return -self.terrain.up_m(place_m)

    def above_ground_m(self, position_ned_m: Vec3) -> float:
        return self.ground_down_m(horizontal(position_ned_m)) - position_ned_m[2]

    def wind_mps(self, step_s: float) -> complex:
        return self._wind_mps + complex(self._gusts[0].step(step_s), self._gusts[1].step(step_s))

    def position_ned_m(self, mover: Mover, now_s: float) -> Vec3:
        return self._placed(mover, mover.route.at(now_s - self.start_s))

    def _placed(self, mover: Mover, point: Waypoint) -> Vec3:
        place, up_m = horizontal(point.position_m), point.position_m[2]
        ground_m = self.terrain.up_m(place)
        resting_m = ground_m + mover.size_m / 2
        aloft_m = up_m + ground_m * mover.above_ground
        return ned(place, -max(aloft_m, resting_m) if mover.flies else -resting_m)

    def body(self, mover: Mover, now_s: float) -> Body:
        point = mover.route.at(now_s - self.start_s)
        lean = lean_rad(point.acceleration_mps2, point.heading_rad) if mover.flies else (0.0, 0.0)
        position, rotation = self._placed(mover, point), from_euler(*lean, point.heading_rad)
        return Body(mover.label, position, rotation, mover.size_m, mover.look, point.travelled_m)

    def beam_m(self, now_s: float, origin: Vec3, direction: Array) -> float:
        """What a narrow rangefinder reads: the subject if it is hit, and else the ground."""
        offset = np.subtract(self.body(self.subject, now_s).position_ned_m, origin)
        ahead_m = float(offset @ direction)
        if norm(offset - direction * ahead_m) < self.subject.size_m / 5 and ahead_m > 0:
            return ahead_m
        return self.ground_range_m(origin, direction)

    def ground_range_m(self, origin: Vec3, direction: Array) -> float:
        """To the plane that touches the ground under `origin`."""
        drop = direction[2] + along(
            horizontal(vec3(direction)), self.terrain.rise(horizontal(origin))
        )
        return self.above_ground_m(origin) / float(drop) if drop > 0 else math.inf

    def record_camera(self, now_s: float, position_ned_m: Vec3, rotation: Quaternion) -> None:
        """`rotation` is the one that the user believes the camera to have."""
        self._positions.add(now_s, position_ned_m)
        self._rotations.add(now_s, compose(rotation, self.misalignment))

    def camera_at(self, time_s: float) -> Pose | None:
        position, rotation = self._positions.at(time_s), self._rotations.at(time_s)
        return Pose(position, rotation, self.lens) if position and rotation else None

    def station_up_m(self, subject_ned_m: Vec3) -> float:
        """The height that the settings ask for."""
        follow, limits = self.settings.follow, self.settings.limits
        floor_m = limits.floor_m + 1.0
        if not self.subject.flies:
            floor_m += max(-subject_ned_m[2] - self.subject.size_m / 2, 0.0)
        wanted_m = station_height_m(self.settings, follow) - subject_ned_m[2]
        return min(max(wanted_m, floor_m), limits.ceiling_m - 1.0)

    def hover(self) -> tuple[float, float]:
        """The height and heading at which the pilot waits over home."""
        subject = self.body(self.subject, 0.0).position_ned_m
        return self.station_up_m(subject), cmath.phase(horizontal(subject))

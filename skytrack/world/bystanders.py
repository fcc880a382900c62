"""People, riders and look-alikes, tracked in the world and remembered while they could matter."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from skytrack.geometry import Pose, Vec3, horizontal, ned
from skytrack.subjects import KINDS, Label

RANGE_SIGMA = 0.07  # of one observation, as a share
CORRELATED_S = 0.4  # boxes that come closer together than this have the same error
FIRST_SPEED_SIGMA_MPS, ACCELERATION_NOISE = 2.5, 0.5  # the noise is white, in m²/s³
COAST_S = 5.0  # how long someone unseen is taken to keep on
SAME_M = 2.5  # a new id this near to someone unseen is that one again
DOUBTFUL_S, AIRBORNE_S, STANDING_S = 1.5, 3.0, 120.0  # how long each is remembered unseen
PLAIN_SIGHT_M, GONE_S = 15.0, 3.0  # whoever is not found in plain sight for this long has left
MOST = 24


@dataclass(frozen=True, slots=True)
class Observation:
    """What one box says, if the thing in it has the usual size."""

    id: int
    label: Label
    position_ned_m: Vec3
    least_share: float  # the shortest plausible range, over this one
    whole: bool  # the frame does not cut it
    confirmed: bool
    standing: bool  # its feet are no higher than the ground can be


class Bystander:
    """A Kalman filter of level position and velocity. Both axes share one covariance."""

    def __init__(self, time_s: float, observation: Observation, eye_ned_m: Vec3) -> None:
        self.observation, self.eye_ned_m, self.confirmed = (
            observation,
            eye_ned_m,
            observation.confirmed,
        )
        self.first_s = self.seen_s = self._placed_s = time_s
        self.missed_s = 0.0
        self.velocity_mps = 0j
        self._place_m, self._down_m = (
            horizontal(observation.position_ned_m),
            observation.position_ned_m[2],
        )
        self._covariance = self._noise_m2(), 0.0, FIRST_SPEED_SIGMA_MPS**2

    def see(self, time_s: float, observation: Observation, eye_ned_m: Vec3) -> None:
        self.seen_s, self.missed_s = time_s, 0.0
        self.confirmed |= observation.confirmed
        step_s = min(time_s - self._placed_s, COAST_S)
        if step_s <= 0 or (self.observation.whole and not observation.whole):
            return
        self.observation, self.eye_ned_m, self._placed_s = observation, eye_ned_m, time_s
        place, shared, speed = self._covariance
        place += step_s * (2 * shared + speed * step_s) + ACCELERATION_NOISE * step_s**3 / 3
        shared += speed * step_s + ACCELERATION_NOISE * step_s**2 / 2
        speed += ACCELERATION_NOISE * step_s
        spread = place + self._noise_m2() * max(CORRELATED_S / step_s, 1.0)
        self._place_m += self.velocity_mps * step_s
        surprise_m, kept = (
            horizontal(observation.position_ned_m) - self._place_m,
            1 - place / spread,
        )
        self._place_m += surprise_m * (1 - kept)
        self.velocity_mps += surprise_m * shared / spread
        self._down_m += (observation.position_ned_m[2] - self._down_m) * (1 - kept)
        self._covariance = place * kept, shared * kept, speed - shared**2 / spread

    def _noise_m2(self) -> float:
        return (RANGE_SIGMA * math.dist(self.observation.position_ned_m, self.eye_ned_m)) ** 2

    def position_at(self, time_s: float) -> Vec3:
        ahead_s = min(time_s - self._placed_s, COAST_S)
        return ned(self._place_m + self.velocity_mps * ahead_s, self._down_m)

    def velocity_at(self, time_s: float) -> Vec3:
        return ned(self.velocity_mps if time_s - self._placed_s < COAST_S else 0j, 0.0)

    def is_remembered(self, now_s: float) -> bool:
        on_ground = self.observation.standing and not KINDS[self.observation.label].aerial
        kept_s = DOUBTFUL_S if not self.confirmed else STANDING_S if on_ground else AIRBORNE_S
        return now_s - self.seen_s < kept_s and self.missed_s < GONE_S


class Bystanders:
    def __init__(self) -> None:
        self._by_id: dict[int, Bystander] = {}
        self._looked_s = -math.inf

    def at(self, now_s: float) -> list[Bystander]:
        return [each for each in self._by_id.values() if each.is_remembered(now_s)]

    def see(self, time_s: float, pose: Pose, observations: Iterable[Observation]) -> None:
        """All that one frame shows."""
        eye, shown = pose.position_ned_m, {each.id: each for each in observations}
        known = {n: each for n, each in self._by_id.items() if each.is_remembered(time_s)}
        for number, observation in shown.items():
            unseen = {n: each for n, each in known.items() if n not in shown}
            if number not in known and (same := _same(time_s, observation, unseen)) is not None:
                known[number] = known.pop(same)
            if number in known:
                known[number].see(time_s, observation, eye)
            else:
                known[number] = Bystander(time_s, observation, eye)
        step_s, self._looked_s = min(time_s - self._looked_s, CORRELATED_S), time_s
        for number, each in known.items():
            if number not in shown and _in_plain_sight(each.position_at(time_s), pose):
                each.missed_s += step_s
        if len(known) > MOST:
            nearest = sorted(known, key=lambda n: math.dist(known[n].position_at(time_s), eye))
            known = {number: known[number] for number in nearest[:MOST]}
        self._by_id = known

    def forget(self, time_s: float, observation: Observation) -> None:
        """For the one who has become the subject."""
        if (same := _same(time_s, observation, self._by_id)) is not None:
            del self._by_id[same]


def _same(time_s: float, observation: Observation, among: dict[int, Bystander]) -> int | None:
    apart_m = {
        number: math.dist(each.position_at(time_s), observation.position_ned_m)
        for number, each in among.items()
        if KINDS[each.observation.label].aerial == KINDS[observation.label].aerial
    }
    return min((n for n in apart_m if apart_m[n] < SAME_M), key=apart_m.__getitem__, default=None)


def _in_plain_sight(position_ned_m: Vec3, pose: Pose) -> bool:
    if math.dist(position_ned_m, pose.position_ned_m) > PLAIN_SIGHT_M:
        return False
    x, y = pose.pixels_of_points([position_ned_m])[0] / (pose.lens.width, pose.lens.height)
    return bool(0.1 < x < 0.9 and 0.1 < y < 0.9)

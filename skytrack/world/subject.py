"""Where the subject is in the world and how it moves, from the sightings of one lock."""

import math
from dataclasses import dataclass

import numpy as np

from skytrack.geometry import ZERO, Array, Vec3, clamp, horizontal, norm, vec3
from skytrack.history import between_points
from skytrack.messages.flight import Telemetry
from skytrack.settings.vision import SubjectSettings
from skytrack.subjects import KINDS, Label
from skytrack.world.imm import Imm
from skytrack.world.sight import Sight
from skytrack.world.size import ANGLE_SIGMA_RAD, Footing, SizeEstimate

PIXEL_SIGMA = 1.5
CENTRE_SIGMA = 0.02  # as a share of the box
BEARING_SIGMA_RAD = 0.006
TIMING_SIGMA_S = 0.01  # the jitter of an exposure's time, which matters while the camera turns
RESTART_S = 1.0  # after this long with no sighting that fits, the next one starts afresh
SETTLED_S, GROWN_S = 0.25, 1.5
PREDICT_S, PLACED_S, DOUBTED_S = 3.0, 1.0, 0.5
WALKING_MPS = 0.8  # any slower, its velocity does not show which way it faces
COURSE_S = 0.7
FIRST_PACE_MPS, PACE_MEMORY_S = 4.0, 2.0
# A box this much lower for its width is cut or crouching if it is too small for its range, and is
# shared with someone else if it is too large.
SQUAT, TOO_FAR = 0.85, 1.1
JUMP = 0.2  # a box whose size jumps by more than this share has slipped
# One that stays so is believed in the end. On the ground, its direction gives a range meanwhile.
SLIPPED_ALOFT_S, SLIPPED_ON_GROUND_S = 1.0, 3.0
# A box that swelled and shrinks again within this time, to give about the range that it gave
# before, is believed at once.
RECOVERS_S, RECOVERED, CREPT = 3.0, 1.5, 0.88
# A drone whose box puts it this much nearer than expected is caught up with in about this time.
LOOMING, LOOMING_S = 0.7, 0.5
STEADY_PX, SMALL_BOX_DOUBT = 15.0, 0.2  # a box of half that size may be a fifth too small
MEASURED_SHARE = 0.84  # the shortest plausible range of a subject that has been measured
BREADTH_SIGMA = 0.25  # of a range from the dimension that changes with gait and heading
MOST_HIDDEN = 2.2  # the whole subject is at most this many times the part that shows
IDENTITY = np.eye(3)


@dataclass(frozen=True, slots=True)
class Motion:
    position_ned_m: Vec3
    velocity_ned_mps: Vec3
    acceleration_ned_mps2: Vec3


@dataclass(frozen=True, slots=True)
class Whereabouts:
    """The subject lies somewhere between `near_ned_m` and `likely_ned_m`."""

    near_ned_m: Vec3  # at the shortest plausible range
    likely_ned_m: Vec3
    velocity_ned_mps: Vec3
    detected_as: Label | None


class SubjectEstimate:
    def __init__(self, label: Label, settings: SubjectSettings) -> None:
        self.label, self.kind = label, KINDS[label]
        # A stated size says nothing of a subject of another class.
        stated_m = settings.size_m if label == settings.label else None
        self.size = SizeEstimate(self.kind, stated_m, settings.size_tolerance)
        self.detected_as: Label | None = None  # as the detector has confirmed
        self.sight: Sight | None = None  # the last that was taken
        self.sight_range_m = 0.0  # from that box's size alone
        self.range_sigma_m = self.closing_sigma_mps = 0.0
        self.ranged_s = -math.inf  # of the last box that showed all of it, and it alone
        self.may_be_farther = False  # its boxes have said so for a while, and are not believed
        self._filter: Imm | None = None
        self._started_s = self._pace_mps = 0.0
        self._slimness = self._breadth_m = 0.0
        self._misfit = 0.0  # of recent boxes: the log of their range over the expected one
        self._jumped_s = -math.inf
        self._box_share = 1.0
        self._slipped_s = 0.0  # rises while its boxes have slipped, and falls while they have not
        self._swollen_s, self._unswollen_m = -math.inf, 0.0  # when it last was; the range before
        self._course = 0j  # which way it faces, once it has moved

    @property
    def exposed_at_s(self) -> float:
        return self._filter.time_s if self._filter else -math.inf

    @property
    def is_settled(self) -> bool:
        return self.exposed_at_s - self._started_s >= SETTLED_S

    @property
    def ranged_for_s(self) -> float:
        """Since its boxes last changed in a way that it cannot have moved."""
        return self.ranged_s - max(self._started_s, self._jumped_s)

    @property
    def is_ranged(self) -> bool:
        """Whether its newest box gave a range that can be built on."""
        return self.is_settled and self.ranged_s == self.exposed_at_s

    @property
    def is_placed(self) -> bool:
        """Whether a box has done so lately enough for the ground under it to be known."""
        of_this_track = self.ranged_s - self._started_s >= SETTLED_S
        return of_this_track and self.exposed_at_s - self.ranged_s < PLACED_S

    def frame_jumped(self) -> None:
        if self._filter:
            self._filter.doubt_position(10.0)

    def see(self, time_s: float, sight: Sight, aircraft: Telemetry, stereo_m: float | None) -> bool:
        """Returns whether the sighting continued the track."""
        camera, step_s = np.array(sight.pose.position_ned_m), time_s - self.exposed_at_s
        if step_s <= 0:
            return True
        per_size = sight.range_per_size(self.kind, self._course)
        if not (self._filter and self.sight and step_s < RESTART_S):
            self._start(time_s, sight, per_size * self.size.likely_m)
            return False
        expected = self._filter.position_at(time_s) - camera
        expected_m, boxed_m = norm(expected), per_size * self.size.likely_m
        if self._has_recovered(time_s, sight, boxed_m, expected_m):
            self._filter.doubt_position(boxed_m - expected_m)
            range_m, doubt, self._slimness = boxed_m, 0.0, _slimness(sight)
        else:
            range_m, doubt = self._range_m(step_s, sight, boxed_m, expected_m)
        farther = doubt > BREADTH_SIGMA and boxed_m > range_m and not any(sight.cut)
        self.may_be_farther = farther and time_s - self.ranged_s > DOUBTED_S
        if doubt and boxed_m < range_m:
            if time_s - self._swollen_s > RECOVERS_S:
                self._unswollen_m = expected_m
            self._swollen_s = time_s
        self._doubt_small_box(sight, boxed_m / expected_m, step_s)
        if doubt:
            sight = self._completed(sight, boxed_m / range_m, expected)
        ray = sight.ray_ned
        if self.kind.aerial and not doubt and range_m < LOOMING * expected_m:
            self._filter.doubt_range(ray, (expected_m - range_m) * math.sqrt(step_s / LOOMING_S))
        # A frame that is older than we think was taken before the camera's last bit of turning.
        matrix = sight.pose.matrix
        sweep_mps = (matrix - self.sight.pose.matrix) @ (expected @ matrix) / step_s
        effects = np.column_stack((sweep_mps, matrix[:, 0] * -(expected @ matrix[:, 0])))
        noise = self._noise(sight, ray, expected_m, norm(sweep_mps) / expected_m, doubt)
        if not self._filter.update(time_s, camera + ray * range_m, noise, effects):
            return False
        self.sight, self.sight_range_m = sight, range_m
        self.range_sigma_m = math.hypot(self._filter.sigma_m(ray), self.size.sigma * range_m)
        self.closing_sigma_mps = self._filter.speed_sigma_mps(ray)
        velocity = horizontal(vec3(self._filter.state[3:6]))
        self._pace_mps = max(abs(velocity), self._pace_mps * (1 - step_s / PACE_MEMORY_S))
        self._filter.set_vertical_agility(self.kind.vertical_agility(self._pace_mps))
        if abs(velocity) > WALKING_MPS:
            self._course += (velocity - self._course) * min(step_s / COURSE_S, 1.0)
        if not doubt:
            self.ranged_s, recent = time_s, min(step_s / 2.0, 1.0)
            misfit = math.log(range_m / expected_m)
            self._jumped_s = time_s if self._has_jumped(sight, misfit) else self._jumped_s
            self._misfit += (misfit - self._misfit) * min(step_s / 0.2, 0.5)
            self._slimness += (_slimness(sight) - self._slimness) * recent
            self._breadth_m += (sight.breadth_rad(self.kind) * range_m - self._breadth_m) * recent
            self._learn_size(sight, ray, per_size, aircraft, stereo_m, step_s)
            before_m = self.size.likely_m
            self.size.settle(step_s)
            self._filter.scale_about(camera, self.size.likely_m / before_m)
        return True

    def _start(self, time_s: float, sight: Sight, range_m: float) -> None:
        if not sight.is_whole(self.kind):
            range_m /= 2  # half of it may be out of the frame
        ray = sight.ray_ned
        noise = self._noise(sight, ray, range_m, 0.0, 0.0 if sight.is_whole(self.kind) else 1.0)
        position = sight.pose.position_ned_m + ray * range_m
        # A drone that is smaller than we think seems to move, and to be passed, that much faster.
        magnified = (MEASURED_SHARE / self.size.least_share) ** 2 if self.kind.aerial else 1.0
        agility = self.kind.agility * max(round(magnified), 1)
        self._filter = Imm(
            time_s, position, noise, agility, self.kind.vertical_agility(FIRST_PACE_MPS)
        )
        self._started_s, self._slimness = time_s, _slimness(sight)
        self._breadth_m, self._misfit = sight.breadth_rad(self.kind) * range_m, 0.0
        self.sight, self.sight_range_m = sight, range_m

    def _range_m(
        self, step_s: float, sight: Sight, boxed_m: float, expected_m: float
    ) -> tuple[float, float]:
        """The range that a box gives, and if it is not the subject's whole box, the doubt in it."""
        if not sight.is_whole(self.kind):
            # To take the expected range here would let the estimate confirm itself.
            if sight.is_cut_across(self.kind):
                return min(boxed_m, expected_m), 1.0
            return min(boxed_m, self._breadth_m / sight.breadth_rad(self.kind)), BREADTH_SIGMA
        misfit = math.log(boxed_m / expected_m)
        squat = not self.kind.aerial and _slimness(sight) < SQUAT * self._slimness
        # Unbounded, an estimate that is too near would explain away every box that denies it.
        if squat and TOO_FAR < boxed_m / expected_m < MOST_HIDDEN * TOO_FAR:
            return max(expected_m, boxed_m / MOST_HIDDEN), 1.0
        shared = squat and expected_m / boxed_m > TOO_FAR
        slipped = shared or (self.is_settled and self._has_jumped(sight, misfit))
        slipped &= not (self.kind.aerial and misfit < 0)  # a drone may be coming that fast
        longest_s = SLIPPED_ALOFT_S if self.kind.aerial else SLIPPED_ON_GROUND_S
        self._slipped_s = clamp(
            self._slipped_s + (step_s if slipped else -step_s / 2), 0, 1.5 * longest_s
        )
        return (expected_m, 1.0) if slipped and self._slipped_s < longest_s else (boxed_m, 0.0)

    def _has_recovered(
        self, time_s: float, sight: Sight, boxed_m: float, expected_m: float
    ) -> bool:
        """While its boxes were too large, the estimate may have crept towards them."""
        lately = time_s - self._swollen_s < RECOVERS_S and sight.is_whole(self.kind)
        crept = lately and expected_m < CREPT * self._unswollen_m
        return crept and math.exp(JUMP) * expected_m < boxed_m < RECOVERED * self._unswollen_m

    def _has_jumped(self, sight: Sight, misfit: float) -> bool:
        """The filter's own lag grows gradually, so it is no jump."""
        pixel_share = PIXEL_SIGMA / sight.pose.lens.fx / sight.size_rad(self.kind)
        return abs(misfit - self._misfit) > JUMP + pixel_share

    def _completed(self, sight: Sight, factor: float, expected: Array) -> Sight:
        """The whole box, keeping the edge that is not cut, or else the one that fits best."""
        first_cut, second_cut = sight.cut[:2] if self.kind.aerial else sight.cut[2:]
        if first_cut != second_cut:
            return sight.grown(self.kind, factor, from_start=second_cut)
        options = (sight.grown(self.kind, factor, from_start) for from_start in (True, False))
        return max(options, key=lambda option: float(option.ray_ned @ expected))

    def _noise(
        self, sight: Sight, ray: Array, range_m: float, turn_radps: float, doubt: float
    ) -> Array:
        size_rad, pixel_rad = sight.size_rad(self.kind), PIXEL_SIGMA / sight.pose.lens.fx
        lengthwise = doubt or math.hypot(self.kind.outline_sigma, pixel_rad / size_rad)
        sideways = math.hypot(
            BEARING_SIGMA_RAD, pixel_rad, TIMING_SIGMA_S * turn_radps, CENTRE_SIGMA * size_rad
        )
        along_ray = ray[:, None] * ray * (lengthwise**2 - sideways**2)
        return (along_ray + IDENTITY * sideways**2) * range_m**2

    def _learn_size(
        self,
        sight: Sight,
        ray: Array,
        per_size: float,
        aircraft: Telemetry,
        stereo_m: float | None,
        step_s: float,
    ) -> None:
        across, down = sight.off_axis_rad
        in_beam = abs(across) < sight.width_rad / 3 and abs(down) < sight.height_rad / 3
        if measured_m := stereo_m or (in_beam and aircraft.beam_range_m):
            self.size.see_ranged(measured_m / per_size)
        camera, home = sight.pose.position_ned_m, aircraft.home_ned_m
        if self.kind.aerial:
            return
        height_m, own_m = home[2] - camera[2], horizontal(camera) - horizontal(home)
        if aircraft.clearance_m is not None:
            height_m, own_m = aircraft.position_ned_m[2] + aircraft.clearance_m - camera[2], 0j
        drop, reach = float(ray[2]) * per_size + 0.5, horizontal(vec3(ray)) * per_size
        self.size.see_ground(Footing(height_m, own_m, drop, reach), step_s)

    def feet_ned_m(self) -> Vec3:
        """A point near them that is not under the ground, when it `is_placed`."""
        assert self._filter and self.sight
        north, east, down = vec3(self._filter.state[:3])
        # The line of sight to its feet is free as far as the shortest plausible range.
        eye, feet = self.sight.pose.position_ned_m, (north, east, down + self.size.likely_m / 2)
        share = self.size.least_share
        if self.exposed_at_s - self._started_s < GROWN_S:  # it may lie far beyond its boxes
            share *= min(self.sight_range_m / math.dist(eye, (north, east, down)), 1.0)
        near = between_points(eye, feet, share)
        return near[0], near[1], near[2] - ANGLE_SIGMA_RAD * abs(horizontal(near) - horizontal(eye))

    def motion_at(self, time_s: float) -> Motion:
        """Acceleration is trusted for a moment only, and velocity for a few seconds."""
        assert self._filter
        ahead_s = min(time_s - self._filter.time_s, PREDICT_S)
        pushed_s = min(ahead_s, 0.4)
        position, velocity, acceleration = self._filter.state[:9].reshape(3, 3)
        gained = acceleration * pushed_s
        return Motion(
            vec3(position + velocity * ahead_s + gained * (ahead_s - pushed_s / 2)),
            vec3(velocity + gained),
            vec3(acceleration) if ahead_s == pushed_s else ZERO,
        )

    def trusted(self, motion: Motion) -> Motion:
        """To steer by. A young track's velocity is mostly noise, so it counts little by little."""
        share = min((self.exposed_at_s - self._started_s) / GROWN_S, 1.0) ** 2
        velocity = between_points(ZERO, motion.velocity_ned_mps, share)
        push = between_points(ZERO, motion.acceleration_ned_mps2, share)
        return Motion(motion.position_ned_m, velocity, push)

    @property
    def least_share(self) -> float:
        """The shortest plausible range, as a share of the estimate."""
        return self.size.least_share * self._box_share

    def _doubt_small_box(self, sight: Sight, share_of_expected: float, step_s: float) -> None:
        """A few pixels give a poor range, and the filter follows it only slowly."""
        size_px = sight.size_rad(self.kind) * sight.pose.lens.fx
        share = min(1 + (size_px - STEADY_PX) / max(size_px, 1) * SMALL_BOX_DOUBT, 1.0)
        share *= min(share_of_expected, 1.0) if size_px < STEADY_PX else 1.0
        self._box_share += (max(share, 0.3) - self._box_share) * min(step_s / 0.25, 1.0)

    def whereabouts(self, seen_from: Vec3, motion: Motion) -> Whereabouts:
        near = between_points(seen_from, motion.position_ned_m, self.least_share)
        return Whereabouts(near, motion.position_ned_m, motion.velocity_ned_mps, self.detected_as)


def _slimness(sight: Sight) -> float:
    return sight.height_rad / sight.width_rad

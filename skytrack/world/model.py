"""Takes each Scene and the telemetry into the subject's estimate, the bystanders and the ground."""

import math
from collections.abc import Iterator
from dataclasses import replace

from skytrack.geometry import ZERO, Box, Pose, horizontal, to_matrix, vec3
from skytrack.messages.flight import FRESH_S, SubjectState, Telemetry
from skytrack.messages.vision import Candidate, Scene
from skytrack.settings.vision import SubjectSettings
from skytrack.subjects import KINDS, SELF_PICKED, Label
from skytrack.world.aloft import HeightAloft
from skytrack.world.bystanders import Bystanders, Observation
from skytrack.world.ground import Ground
from skytrack.world.sight import Sight
from skytrack.world.size import LENS_DOUBT
from skytrack.world.subject import PREDICT_S, Motion, SubjectEstimate, Whereabouts
from skytrack.world.trail import Trail

LATE_S = 1.0  # a picture this old on arrival is of no use for flying
LAST_PLACE_S = 15.0  # how long the end of a broken track is guarded
FORMER_SUBJECT_S = 3.0
ODD_BOXES = 2  # any more in a row break the track
ON_COURSE_M, ON_COURSE_MPS = 1.5, 1.0  # found again this near where it was due, it is the same one
LOOK_ALIKE_SCORE = 0.5


class WorldModel:
    def __init__(self, settings: SubjectSettings) -> None:
        self.subject: SubjectEstimate | None = None
        self.subject_id = 0
        self.pictured_s = -math.inf  # when the last usable picture arrived
        self.sighted_s = -math.inf
        self.bystanders, self.ground, self.trail = Bystanders(), Ground(ZERO), Trail()
        self.prospect: tuple[float, complex] | None = None  # a drone not yet shown to fly:
        # when it was last seen, and in which level direction
        self.misfit: tuple[float, Whereabouts] | None = None  # the last box that was not believed
        self._settings = settings
        self._places: dict[str, tuple[float, Whereabouts]] = {}  # each guarded until a time
        self._aloft: HeightAloft | None = None
        self._resets = self._misfits = 0

    def shows_another_subject(self, scene: Scene) -> bool:
        """Other than a first drone that was picked up unasked."""
        return scene.subject_id != self.subject_id and (self.subject_id > 0 or scene.selected)

    def locate(self, aircraft: Telemetry) -> None:
        position, home = aircraft.position_ned_m, aircraft.home_ned_m
        if not aircraft.flying:  # the next flight may have another origin
            self.ground, self.trail = Ground(home), Trail()
        self.trail.add(position)
        self.ground.see_home(home)
        if aircraft.clearance_m is not None:
            beam = to_matrix(aircraft.attitude)[:, 2]
            self.ground.see_ranged(vec3(position + beam * aircraft.clearance_m / max(beam[2], 0.5)))

    def see(self, now_s: float, scene: Scene, aircraft: Telemetry | None) -> None:
        if scene.subject_id != self.subject_id:
            self._replace_subject(now_s, None)
            self.subject_id = scene.subject_id
        if not (scene.pose and aircraft and -0.1 < now_s - scene.exposed_at_s < LATE_S):
            return
        self.pictured_s = now_s
        self._see_subject(now_s, scene, scene.pose, aircraft)
        self.bystanders.see(scene.exposed_at_s, scene.pose, self._others(scene, scene.pose))
        for other in scene.candidates:
            if other.id == scene.prospect_id and _is_sound(other.box):
                self.prospect = now_s, horizontal(vec3(Sight.of(other.box, scene.pose).ray_ned))

    def _see_subject(self, now_s: float, scene: Scene, pose: Pose, aircraft: Telemetry) -> None:
        lock = scene.lock
        if not lock or lock.source == "kalman" or not _is_sound(lock.box):
            return
        label = self._label(lock.detected_as)
        if not (scene.selected or label in SELF_PICKED):
            return
        as_bystander = Candidate(0, lock.box, label, lock.score)
        if not self.subject or self.subject.label != label:
            self._replace_subject(now_s, SubjectEstimate(label, self._settings))
        if now_s - self.sighted_s > FRESH_S:  # without a lock, it was one of the candidates
            self.bystanders.forget(scene.exposed_at_s, self._observation(as_bystander, pose))
        subject = self.subject
        assert subject
        if aircraft.frame_resets != self._resets:
            self._resets = aircraft.frame_resets
            subject.frame_jumped()
        subject.detected_as = lock.detected_as
        if lock.source == "detector":
            subject.size.box_checked()
        sight, last_place = Sight.of(lock.box, pose), self.last_place()
        expected = self.motion(scene.exposed_at_s)
        continued = subject.see(scene.exposed_at_s, sight, aircraft, scene.stereo_range_m)
        if continued and subject.is_placed:
            self._see_ground_under(subject, aircraft)
        if not (continued and subject.is_ranged):
            # Either the track or this box is wrong, and we cannot tell which.
            boxed = Motion(self._observation(as_bystander, pose).position_ned_m, ZERO, ZERO)
            self.misfit = now_s, subject.whereabouts(pose.position_ned_m, boxed)
        if continued:
            self._misfits = 0
            self.sighted_s = now_s if subject.is_settled else self.sighted_s
            return
        self._misfits += 1
        reach_m = ON_COURSE_M + ON_COURSE_MPS * min(now_s - self.sighted_s, PREDICT_S)
        found = self.motion(scene.exposed_at_s)
        on_course = (
            expected
            and found
            and math.dist(expected.position_ned_m, found.position_ned_m) < reach_m
        )
        broken = self._misfits > ODD_BOXES if subject.is_settled else not on_course
        if last_place and broken:
            self._places["last place"] = now_s + LAST_PLACE_S, last_place

    def _see_ground_under(self, subject: SubjectEstimate, aircraft: Telemetry) -> None:
        time_s = subject.exposed_at_s
        if subject.kind.aerial:
            position = subject.motion_at(time_s).position_ned_m
            own_down_m, first = aircraft.position_ned_m[2], self.subject_id == 1
            self._aloft = self._aloft or HeightAloft(position, own_down_m, self.ground, first)
            self._aloft.see(position, aircraft.home_ned_m)
            self.ground.see_under_flying(
                time_s, self._aloft.ground_ned_m(position, subject.range_sigma_m)
            )
        else:
            self.ground.see_under_subject(time_s, subject.feet_ned_m())

    def _others(self, scene: Scene, pose: Pose) -> Iterator[Observation]:
        lock = scene.lock if scene.lock and scene.lock.source != "kalman" else None
        own = self.subject.label if self.subject else self._settings.label
        for other in scene.candidates:
            # A look-alike may be the real subject, if the lock has slipped.
            alike = other.label == own and other.score > LOOK_ALIKE_SCORE
            alike &= other.id != scene.prospect_id
            guarded = (alike or other.label in ("person", "bike")) and _is_sound(other.box)
            if guarded and not (lock and self.subject and _is_subject(other, own, lock.box)):
                yield self._observation(other, pose)

    def _observation(self, other: Candidate, pose: Pose) -> Observation:
        """Any person may be a child. A look-alike has the subject's size."""
        kind, sight = KINDS[other.label], Sight.of(other.box, pose)
        size_m, share = kind.size_m, kind.smallest_m / kind.size_m * LENS_DOUBT
        is_lock = other.id == 0
        if (
            self.subject
            and other.label == self.subject.label
            and (is_lock or other.label != "person")
        ):
            size_m, share = self.subject.size.likely_m, self.subject.size.least_share
        whole, reach = not any(sight.cut), sight.ray_ned * sight.range_per_size(kind)
        position = vec3(pose.position_ned_m + reach * size_m)
        # The largest of its kind would stand farthest off, and so lowest.
        farthest = vec3(pose.position_ned_m + reach * kind.largest_m)
        standing = farthest[2] + kind.largest_m / 2 > self.ground.highest_down_m(
            horizontal(farthest)
        )
        return Observation(other.id, other.label, position, share, whole, other.confirmed, standing)

    def _label(self, detected_as: Label | None) -> Label:
        """The class that was set, unless the detector's would put the subject nearer."""
        label = self._settings.label
        if detected_as in (None, label) or {label, detected_as} == {"person", "bike"}:
            return label
        assert detected_as
        assumed, seen = KINDS[label], KINDS[detected_as]
        smaller = seen.smallest_m < assumed.smallest_m or seen.aerial != assumed.aerial
        return detected_as if smaller else label

    def _replace_subject(self, now_s: float, subject: SubjectEstimate | None) -> None:
        if last_place := self.last_place():
            self._places["former subject"] = now_s + FORMER_SUBJECT_S, last_place
        self.subject, self.sighted_s, self._aloft = subject, -math.inf, None

    def last_place(self) -> Whereabouts | None:
        """The subject, standing where it was last seen."""
        subject = self.subject
        if not (subject and subject.sight and subject.is_settled):
            return None
        place = replace(subject.motion_at(subject.exposed_at_s), velocity_ned_mps=ZERO)
        return subject.whereabouts(subject.sight.pose.position_ned_m, place)

    def former_places(self, now_s: float) -> list[Whereabouts]:
        """Where the subject may be, if the lock has gone wrong."""
        return [place for until_s, place in self._places.values() if until_s > now_s]

    def motion(self, now_s: float) -> Motion | None:
        return self.subject.motion_at(now_s) if self.subject and self.subject.sight else None

    def subject_state(self, aircraft: Telemetry, motion: Motion) -> SubjectState:
        assert self.subject
        range_m = math.dist(motion.position_ned_m, aircraft.position_ned_m)
        return SubjectState(
            motion.position_ned_m, motion.velocity_ned_mps, range_m, self.subject.range_sigma_m
        )


def _is_subject(other: Candidate, label: Label, lock: Box) -> bool:
    """A late detection can double the subject, and whoever rides it is found as a person."""
    box = other.box
    if other.label == label:
        near = math.dist(box.centre, lock.centre) < 0.7 * lock.h
        return near and abs(box.h - lock.h) < 0.15 * lock.h
    return {label, other.label} == {"person", "bike"} and (
        box.intersection(lock).area > 0.6 * min(box.area, lock.area)
    )


def _is_sound(box: Box) -> bool:
    return math.isfinite(sum(box)) and box.w >= 1 and box.h >= 1

"""All that the aircraft knows of its surroundings: the subject, others near it, and the ground."""

import math
from collections.abc import Hashable
from dataclasses import replace

from skytrack.geometry import ZERO, Box, Pose, vec3
from skytrack.guidance.sight import Sight
from skytrack.guidance.size import LENS_DOUBT
from skytrack.guidance.subject import PREDICT_S, Motion, Subject
from skytrack.history import between_points
from skytrack.messages.flight import FRESH_S, Hazard, Telemetry
from skytrack.messages.vision import Candidate, Scene
from skytrack.settings.vision import SubjectSettings
from skytrack.subjects import KINDS, SELF_PICKED, Label, separation_m

LATE_S = 1.0  # a picture this old on arrival is of no use for flying
LAST_PLACE_S = 15.0  # how long the end of a broken track is guarded
ODD_BOXES = 2  # any more in a row break the track
STRAY_MPS, STRAY_M = 2.0, 1.5  # how fast and how far the guard round a lost subject widens
NEIGHBOUR_S = 3.0
LOOK_ALIKE_SCORE = 0.5
GROUND_RISE_MPS = 2.0
# The highest ground yet seen also holds the peaks of the noise, which cover this much of the doubt.
COVERED_SHARE = 0.88


class World:
    def __init__(self, settings: SubjectSettings) -> None:
        self.subject: Subject | None = None
        self.subject_id = 0
        self.pictured_s = -math.inf  # when the last usable picture arrived
        self.sighted_s = -math.inf
        self._settings = settings
        self._remembered: dict[Hashable, tuple[float, Hazard]] = {}  # each until a time
        self._candidates: tuple[Candidate, ...] = ()
        self._resets = self._misfits = 0
        self._highest_feet_down_m = math.inf

    def see(self, now_s: float, scene: Scene, aircraft: Telemetry | None) -> None:
        if scene.subject_id != self.subject_id:
            self._replace_subject(now_s, None)
            self.subject_id = scene.subject_id
        if not (scene.pose and aircraft and -0.1 < now_s - scene.exposed_at_s < LATE_S):
            return
        self.pictured_s = now_s
        self._see_subject(now_s, scene, scene.pose, aircraft)
        for other in scene.candidates:
            # A look-alike may be the real subject, if the lock has slipped.
            alike = self.subject and other.label == self.subject.label
            guarded = other.label in ("person", "bike") or (
                alike and other.score > LOOK_ALIKE_SCORE
            )
            if guarded and _is_sound(other.box):
                hazard = self._glimpse(Sight.of(other.box, scene.pose), other.label)
                self._remembered[other.id] = now_s + NEIGHBOUR_S, hazard
        # The subject was a candidate until it was selected, and a late detection can double it.
        if self.subject and scene.lock and scene.lock.source != "kalman":
            for other in (*self._candidates, *scene.candidates):
                if other.label == self.subject.label and _is_double(other.box, scene.lock.box):
                    self._remembered.pop(other.id, None)
        self._candidates = scene.candidates

    def _see_subject(self, now_s: float, scene: Scene, pose: Pose, aircraft: Telemetry) -> None:
        lock = scene.lock
        if not lock or lock.source == "kalman" or not _is_sound(lock.box):
            return
        label = self._label(lock.detected_as)
        if not (scene.selected or label in SELF_PICKED):
            return
        if not self.subject or self.subject.label != label:
            self._replace_subject(now_s, Subject(label, self._settings))
        subject = self.subject
        assert subject
        if aircraft.frame_resets != self._resets:
            self._resets = aircraft.frame_resets
            subject.frame_jumped()
        subject.separation_m = separation_m(lock.detected_as)
        if lock.source == "detector":
            subject.size.box_checked()
        sight, last_place = Sight.of(lock.box, pose), self._last_place()
        if subject.see(scene.exposed_at_s, sight, aircraft, scene.stereo_range_m):
            self._misfits = 0
            if subject.is_settled:
                self.sighted_s = now_s
            return
        # Either the track or this box is wrong, and we cannot tell which.
        self._remembered["misfit"] = now_s + FRESH_S, self._glimpse(sight, label)
        self._misfits += 1
        if last_place and (self._misfits > ODD_BOXES or not subject.is_settled):
            self._remembered["last place"] = now_s + LAST_PLACE_S, last_place

    def _label(self, detected_as: Label | None) -> Label:
        """The class that was set, unless the detector's would put the subject nearer."""
        label = self._settings.label
        if detected_as in (None, label) or {label, detected_as} == {"person", "bike"}:
            return label
        assert detected_as
        assumed, seen = KINDS[label], KINDS[detected_as]
        smaller = seen.smallest_m < assumed.smallest_m or seen.aerial != assumed.aerial
        return detected_as if smaller else label

    def _replace_subject(self, now_s: float, subject: Subject | None) -> None:
        if last_place := self._last_place():
            self._remembered["former subject"] = now_s + NEIGHBOUR_S, last_place
        self.subject, self.sighted_s = subject, -math.inf

    def _last_place(self) -> Hazard | None:
        subject = self.subject
        if not (subject and subject.sight and subject.is_settled):
            return None
        place = replace(subject.motion_at(subject.exposed_at_s), velocity_ned_mps=ZERO)
        return subject.hazard(subject.sight.pose.position_ned_m, place)

    def _glimpse(self, sight: Sight, label: Label) -> Hazard:
        """From one box. Any person may be a child. A look-alike has the subject's size."""
        kind = KINDS[label]
        size_m, share = kind.size_m, kind.smallest_m / kind.size_m * LENS_DOUBT
        if self.subject and label == self.subject.label and label != "person":
            size_m, share = self.subject.size.likely_m, self.subject.size.least_share
        camera = sight.pose.position_ned_m
        likely = vec3(camera + sight.ray_ned * sight.range_per_size(kind) * size_m)
        return Hazard(between_points(camera, likely, share), likely, separation_m(label))

    def motion(self, now_s: float) -> Motion | None:
        return self.subject.motion_at(now_s) if self.subject and self.subject.sight else None

    def hazards(
        self, now_s: float, aircraft: Telemetry, motion: Motion | None, doubtful: bool
    ) -> list[Hazard]:
        """Without `doubtful`, each is taken to be at its likely range."""
        self._remembered = {key: kept for key, kept in self._remembered.items() if kept[0] > now_s}
        hazards = [hazard for _, hazard in self._remembered.values()]
        subject = self.subject
        if subject and subject.sight and motion:
            unseen_s = now_s - subject.exposed_at_s
            if now_s - self.sighted_s > FRESH_S and (last_place := self._last_place()):
                # It may have stopped as it vanished, or turned and come on below the frame.
                strayed_m = min(STRAY_MPS * (now_s - self.sighted_s - FRESH_S), STRAY_M)
                hazards.append(replace(last_place, separation_m=subject.separation_m + strayed_m))
            if unseen_s < PREDICT_S:
                if not subject.is_settled:
                    motion = replace(motion, velocity_ned_mps=ZERO)
                hazards.append(subject.hazard(aircraft.position_ned_m, motion))
        return hazards if doubtful else [replace(h, near_ned_m=h.likely_ned_m) for h in hazards]

    def ground_down_m(
        self, now_s: float, step_s: float, aircraft: Telemetry, motion: Motion | None, flying: bool
    ) -> float:
        """The highest of home, a rangefinder's ground and a ground subject's feet.

        While we are `flying` it without a rangefinder, the ground never falls: we may still be over
        the hill that the subject has left, and only a monocular range says that it fell.
        """
        own_down_m = aircraft.position_ned_m[2]
        grounds = [aircraft.home_ned_m[2]]
        if aircraft.clearance_m is not None:
            grounds.append(own_down_m + aircraft.clearance_m)
        subject = self.subject
        if subject and motion and not subject.kind.aerial and now_s - self.sighted_s < FRESH_S:
            drop_m = motion.position_ned_m[2] + subject.size.likely_m / 2 - own_down_m
            # A subject that is smaller than we think is nearer, and so stands on higher ground.
            share = max(subject.size.least_share / LENS_DOUBT, 0.6)
            grounds.append(own_down_m + min(drop_m * share, drop_m))
            feet_down_m = own_down_m + min(drop_m * share / COVERED_SHARE, drop_m)
            highest = min(self._highest_feet_down_m, grounds[0])
            rise_mps = min(max(highest - feet_down_m, 0.0), GROUND_RISE_MPS)
            self._highest_feet_down_m = highest - rise_mps * step_s
        if not flying or aircraft.clearance_m is not None:
            self._highest_feet_down_m = math.inf
        return min(*grounds, self._highest_feet_down_m)


def _is_double(box: Box, lock: Box) -> bool:
    """Whatever is this like the subject in place and size is guarded along with it."""
    return math.dist(box.centre, lock.centre) < 0.7 * lock.h and abs(box.h - lock.h) < 0.15 * lock.h


def _is_sound(box: Box) -> bool:
    return math.isfinite(sum(box)) and box.w >= 1 and box.h >= 1

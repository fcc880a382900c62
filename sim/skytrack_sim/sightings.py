"""A stand-in for camera and Vision: true boxes, which err as Vision's do. It is fast."""

import math
from dataclasses import replace

from skytrack.geometry import Box, Pose, horizontal, ned
from skytrack.messages.vision import REFUSED, Candidate, Lock, LockSource, Scene, Selection
from skytrack.subjects import KINDS, SELF_PICKED, Label
from skytrack.vision.crops import share_inside
from skytrack_sim import vision_errors as errors
from skytrack_sim.render import Body
from skytrack_sim.view import View
from skytrack_sim.vision_errors import BoxErrors, PeopleDetector
from skytrack_sim.world import World

SHRINK_PER_S, SHRUNK = 0.02, 0.7
PROSPECT_ID = 1
SKYLINE = 0.1  # the sine of the angle below which the ground is behind a subject


class ModelledVision:
    """Movers go by their number. The subject's is 0."""

    def __init__(self, world: World) -> None:
        self._world, self._random = world, world.random("sightings")
        self._movers = [world.subject, *(each for each in world.others if not each.is_scenery)]
        self._step_s = 1 / world.scenario.camera.rate_hz
        self._detector = PeopleDetector(world.random("people"))
        self._locked: int | None = None
        self._errors = BoxErrors(errors.DRONE, self._random)
        self._decoy: Body | None = None
        self._subject_id, self._selected = 0, False
        self._kept, self._watched_s = 1.0, 0.0
        self._merges: bool | None = None  # decided once for each overlap

    def see(self, index: int, exposed_s: float, camera: Pose, selection: Selection | None) -> Scene:
        """The Scene has the true time, and no pose yet."""
        world, size = self._world, (camera.lens.width, camera.lens.height)
        bodies = dict(enumerate(world.body(mover, exposed_s) for mover in self._movers))
        if world.has_fault("hidden", exposed_s):
            del bodies[0]
        view = View(camera, bodies, world.scenery)
        notices = self._select(selection.box, view) if selection and selection.box else ()
        prospect = self._prospect(view)
        lock = self._lock(exposed_s, view)
        candidates = [prospect] if prospect else []
        if world.has_weights and self._detector.is_due(exposed_s):
            own = None if self._decoy else self._locked
            boxes = {n: box for n in bodies if n != own and (box := view.box(bodies[n]))}
            people = [(n, self._label(n), self._noisy(box, camera)) for n, box in boxes.items()]
            if lock and lock.detected_as == "bike":  # its rider is found as a person, too
                people.append((-1, "person", lock.box._replace(h=0.75 * lock.box.h)))
            candidates += self._detector.look(exposed_s, people, size)
        scene = Scene(index, exposed_s, size, None, lock, tuple(candidates), self._subject_id)
        prospect_id = prospect.id if prospect else None
        return replace(scene, selected=self._selected, notices=notices, prospect_id=prospect_id)

    def _label(self, number: int) -> Label:
        label = self._movers[number].label
        assert label not in ("wall", "tree")
        return label

    def _select(self, drawn: Box, view: View) -> tuple[str, ...]:
        boxes = {number: view.box(body) for number, body in view.bodies.items()}
        inside = [n for n, box in boxes.items() if box and share_inside(box, drawn) > 0.7]
        if len(inside) != 1:
            reason = "the box holds several things" if inside else "nothing stands out in the box"
            return (f"{REFUSED}: {reason}",)
        self._take(inside[0], selected=True)
        return ()

    def _prospect(self, view: View) -> Candidate | None:
        """A drone is picked up after the time that Vision takes to show that it flies."""
        if self._subject_id or self._label(0) not in SELF_PICKED or 0 not in view.bodies:
            return None
        box = view.box(view.bodies[0])
        if not box or self._random.random() > errors.held_chance(box):
            return None
        self._watched_s += self._step_s * (self._world.start_s < math.inf)
        if self._watched_s > errors.PROOF_S:
            self._take(0, selected=False)
            return None
        return Candidate(PROSPECT_ID, self._noisy(box, view.camera), "drone", 0.8, True)

    def _take(self, number: int, selected: bool) -> None:
        self._locked, self._selected, self._subject_id = number, selected, self._subject_id + 1
        on_ground = errors.DETECTED if self._world.has_weights else errors.TRACKED
        profile = errors.DRONE if KINDS[self._label(number)].aerial else on_ground
        self._errors = BoxErrors(profile, self._random)

    def _lock(self, exposed_s: float, view: View) -> Lock | None:
        world = self._world
        if self._locked is None:
            return None
        body, label = view.bodies.get(self._locked), self._label(self._locked)
        wrong = body and world.has_fault("wrong_lock", exposed_s)
        self._decoy = (self._decoy or self._beyond(view.camera, body)) if body and wrong else None
        body = self._decoy or body
        shrinking = world.has_fault("shrink", exposed_s)
        self._kept = max(self._kept - SHRINK_PER_S * self._step_s, SHRUNK) if shrinking else 1.0
        if not (body and (box := view.box(body))):
            return None
        eye, there = view.camera.position_ned_m, body.position_ned_m
        self._errors.step(self._step_s, there[2] - eye[2] > SKYLINE * math.dist(eye, there))
        if self._random.random() > errors.held_chance(box):
            return None
        box = self._errors.applied(self._merged(box, view.neighbour(body, box)))
        box = Box.around(*box.centre, box.w * self._kept, box.h * self._kept)
        if world.has_fault("crouch", exposed_s):
            box = Box(box.x, box.y + 0.4 * box.h, box.w, 0.6 * box.h)
        detected = world.has_weights or KINDS[label].aerial
        source: LockSource = "detector" if detected and not shrinking else "tracker"
        return Lock(self._noisy(box, view.camera), source, 0.9, label if detected else None)

    def _merged(self, box: Box, neighbour: Box | None) -> Box:
        if not neighbour:
            self._merges = None
        elif self._merges is None:
            self._merges = self._random.random() < errors.MERGE_CHANCE
        return box.union(neighbour) if neighbour and self._merges else box

    def _beyond(self, camera: Pose, subject: Body) -> Body:
        """Something behind the subject and to one side, which stands still."""
        world, place = self._world, horizontal(subject.position_ned_m)
        offset = place - horizontal(camera.position_ned_m)
        there = place + offset * complex(
            self._random.uniform(0.1, 1.5), self._random.uniform(-0.5, 0.5)
        )
        down_m = subject.position_ned_m[2] + world.ground_down_m(there) - world.ground_down_m(place)
        return replace(subject, position_ned_m=ned(there, down_m))

    def _noisy(self, box: Box, camera: Pose) -> Box:
        noise_px = self._world.scenario.camera.noise_px
        x, y, w, h = (self._random.gauss(value, noise_px) for value in (*box.centre, box.w, box.h))
        frame = Box(0, 0, camera.lens.width, camera.lens.height)
        return Box.around(x, y, max(w, 2.0), max(h, 2.0)).intersection(frame)

"""What passes between camera, detector, operator and Vision. Boxes are in a frame's pixels."""

from dataclasses import dataclass
from typing import Literal, Protocol

from skytrack.geometry import Box, Image, Pose
from skytrack.subjects import Label

LockSource = Literal["detector", "tracker", "kalman"]

REFUSED = "selection refused"  # begins the notice that gives the reason


class Refused(Exception):
    """The selection names nothing. The text tells the operator why."""


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One BGR picture. `index` rises, with gaps where frames were dropped."""

    index: int
    exposed_at_s: float
    image: Image


@dataclass(frozen=True, slots=True)
class Window:
    """A part of a frame for a detector to look at. It may reach past the frame's edge."""

    region: Box
    zoom: float  # the network's pixels for each of the frame's
    aerial: bool  # which detector: aircraft and birds, or people and vehicles


@dataclass(frozen=True, slots=True, eq=False)
class DetectRequest:
    frame: Frame
    windows: tuple[Window, ...]


@dataclass(frozen=True, slots=True)
class Detection:
    box: Box
    label: Label
    score: float


@dataclass(frozen=True, slots=True)
class Detections:
    """The answer to one DetectRequest. It arrives some frames later."""

    frame_index: int
    windows: tuple[Window, ...]
    found: tuple[Detection, ...]


class Detector(Protocol):
    @property
    def labels(self) -> frozenset[Label]:
        """The classes that it can find."""

    def detect(self, request: DetectRequest) -> Detections: ...


@dataclass(frozen=True, slots=True)
class Selection:
    """The operator's choice: a box, a point or a candidate. With none, it clears the lock."""

    frame_index: int | None = None  # the frame that the operator saw; None is the newest
    box: Box | None = None
    point: tuple[float, float] | None = None
    candidate_id: int | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    """An object in view other than the subject."""

    id: int
    box: Box
    label: Label
    score: float
    confirmed: bool = False  # detected surely, and several times


@dataclass(frozen=True, slots=True)
class Lock:
    """The subject in one frame. The box is tight, because range is taken from its size."""

    box: Box
    source: LockSource  # `kalman` is a prediction, not a sighting
    score: float
    detected_as: Label | None = None  # the class that the detector has confirmed along the track
    outline: tuple[tuple[float, float], ...] = ()  # a polygon, with `tracker.mask`
    centroid: tuple[float, float] | None = None  # of the mask


@dataclass(frozen=True, slots=True)
class Scene:
    """All that Vision knows of one frame."""

    frame_index: int
    exposed_at_s: float
    size: tuple[int, int]  # width, height
    pose: Pose | None = None
    lock: Lock | None = None
    candidates: tuple[Candidate, ...] = ()
    subject_id: int = 0  # rises with each new subject or cleared lock; 0 before the first
    selected: bool = False  # the operator chose the subject; otherwise it was the only drone
    rejected_jumps: int = 0
    notices: tuple[str, ...] = ()
    stereo_range_m: float | None = None  # to the lock, from a stereo pair
    prospect_id: int | None = None  # the candidate that is picked up once it is shown to fly

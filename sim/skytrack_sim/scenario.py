"""What a scenario file holds, and the settings with which it is flown."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from skytrack.errors import UserError
from skytrack.guidance.placing import advised_tilt_deg
from skytrack.messages.flight import StationName
from skytrack.settings import Settings, load_settings
from skytrack.settings.documents import read_yaml, validated
from skytrack.settings.section import Section
from skytrack.subjects import KINDS
from skytrack_sim.render.bodies import BodyLabel

FOLDER = Path(__file__).parent / "scenarios"
LONGEST_S = 7200.0

FaultKind = Literal[
    "stick",  # the pilot moves a stick
    "switch",  # the pilot selects Position, or on ArduPilot Loiter
    "engage",  # the pilot switches off and on again
    "return",  # the autopilot's failsafe starts Return
    "land",  # the pilot selects Land
    "rc_loss",
    "position_invalid",
    "frame_jump",
    "reboot",
    "link_drop",
    "link_burst",  # telemetry is held back, and arrives in lumps
    "freeze",  # skytrack's process is suspended
    "kill",  # it is killed, and started again afterwards
    "blackout",  # no frames
    "detector_failure",  # in lockstep only
    "hidden",  # the subject is not drawn
    "wrong_lock",  # modelled sightings only: the box jumps to the background and stays
    "shrink",  # modelled sightings only: a tracker alone holds the box, and loses 2% of it a second
    "crouch",  # modelled sightings only: the box loses its top 40%
    "gimbal_silent",
]


class Leg(Section):
    for_s: float = Field(gt=0, le=LONGEST_S)
    speed_mps: float = Field(0.0, ge=0, le=60)
    turn_dps: float = Field(0.0, ge=-360, le=360)
    climb_mps: float = Field(0.0, ge=-20, le=20)
    acceleration_mps2: float = Field(1.5, gt=0, le=50)
    """How quickly it reaches the leg's speed."""


class Actor(Section):
    start_m: tuple[float, float, float] = (10.0, 0.0, 0.0)
    """North, east and up from home. Whatever does not fly stands on the ground."""
    above_ground: bool = False
    """For what flies: its heights count from the ground under it, and not from home."""
    heading_deg: float = 0.0
    legs: tuple[Leg, ...] = Field((), max_length=2000)
    size_m: float | None = Field(None, ge=0.05, le=100)
    """Unset, its class's usual size."""
    look: int | None = Field(None, ge=0)
    """Seeds its shape and colours. Unset, it is drawn for the subject, and copied by the others."""


class Other(Actor):
    label: BodyLabel = Field(alias="class")


class Fault(Section):
    at_s: float = Field(ge=0)
    kind: FaultKind
    for_s: float = Field(1.0, gt=0)


class Change(Section):
    """The operator's, in flight."""

    at_s: float = Field(ge=0)
    station: StationName | None = None
    distance_m: float | None = None
    height_m: float | None = None
    order: Literal["stop", "go"] | None = None
    box: tuple[float, float, float, float] | None = None
    """Drawn in the newest frame: left, top, width and height in its pixels."""
    select: bool = False
    """A box drawn by a finger round the subject, as soon as that is in the frame."""


class CameraModel(Section):
    width: int = Field(1280, ge=160, le=3840)
    height: int = Field(720, ge=120, le=2160)
    rate_hz: float = Field(30.0, ge=1, le=50)
    noise_px: float = Field(2.0, ge=0, le=20)
    """Of a modelled box's centre and size."""


class Errors(Section):
    """How far the truth may lie from the user's settings. Each flight draws evenly within these."""

    size: float = Field(0.03, ge=0, le=0.9)
    hfov_deg: float = Field(1.5, ge=0, le=4)
    tilt_deg: float = Field(1.5, ge=0, le=10)
    delay_s: float = Field(0.01, ge=0, le=0.2)


class TrueCamera(Section):
    """The camera as it really is, whatever the settings say. Each value replaces its error."""

    hfov_deg: float | None = Field(None, ge=5, le=170)
    tilt_deg: float | None = Field(None, ge=-45, le=90)
    delay_s: float | None = Field(None, ge=0, le=1)


class Limits(Section):
    """What a flight must meet, beside separation, floor, ceiling, fence and silence."""

    range_rms_m: float | None = None
    in_view: float | None = None
    following: float | None = 0.5


class Scenario(Section):
    description: str = ""
    settings: dict[str, Any] = Field(default_factory=dict)
    subject: Actor = Actor()
    others: tuple[Other, ...] = Field((), max_length=200)
    measured: bool = True
    """The operator has measured the subject and set its size."""
    selected: bool = True
    """The simulated operator selects a subject that skytrack may not pick by itself."""
    duration_s: float | None = Field(None, gt=0, le=LONGEST_S)
    """Unset, as long as the subject's route."""
    settle_s: float = Field(5.0, ge=0)
    """Errors count from this time on. Safety counts throughout."""
    variety: float = Field(0.1, ge=0, le=0.5)
    """The share by which the seed changes each leg's length and turn."""
    sightings: Literal["pixels", "modelled"] = "pixels"
    weights: bool | None = None
    """Whether modelled sightings have the downloaded weights. Unset, whether `models` has them."""
    autopilot: Literal["px4", "ardupilot"] = "px4"
    take_off: bool = False
    """The flight starts on the ground, and not in a hover."""
    rangefinder: Literal["none", "down", "beam"] = "none"
    wind_mps: float = Field(2.0, ge=0, le=20)
    gust_mps: float = Field(0.5, ge=0, le=10)
    slope_deg: float = Field(0.0, ge=-30, le=30)
    """The ground rises to the north."""
    hills_deg: float = Field(0.0, ge=0, le=30)
    """The steepest slope of rolling hills, which the seed lays out."""
    water: bool = False
    camera: CameraModel = CameraModel()
    errors: Errors = Errors()
    truth: TrueCamera = TrueCamera()
    faults: tuple[Fault, ...] = Field((), max_length=1000)
    changes: tuple[Change, ...] = Field((), max_length=1000)
    limits: Limits = Limits()
    limits_without_weights: Limits | None = None
    """In place of `limits`, for a flight without the downloaded weights."""


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def load_scenario(name: str) -> Scenario:
    """By the name of a shipped one, or from a file."""
    if name not in names() and not Path(name).exists():
        nearest = difflib.get_close_matches(name, names(), 1, 0.0)[0]
        raise UserError(f"no scenario or file '{name}' (the nearest scenario is '{nearest}')")
    path = FOLDER / f"{name}.yaml" if name in names() else Path(name)
    if not (document := read_yaml(path)):
        raise UserError(f"{path} is empty: a scenario needs at least a subject")
    return validated(Scenario, document, name)


def settings_for(
    scenario: Scenario,
    config: Path | None = None,
    assignments: Iterable[str] = (),
    models: Path | None = None,
) -> Settings:
    """Where nobody has set them, the camera's tilt and the subject's size are what a user would."""
    layer = {"follow.level": "follow", **scenario.settings}
    settings = load_settings(config, assignments, models, layer)
    kind = KINDS[settings.subject.label]
    chosen: dict[str, Any] = {}
    if "tilt_deg" not in settings.camera.model_fields_set:
        chosen["camera.tilt_deg"] = 0 if kind.aerial else advised_tilt_deg(settings)
    if scenario.measured and settings.subject.size_m is None:
        chosen["subject.size_m"] = scenario.subject.size_m or kind.size_m
        if "size_tolerance" not in settings.subject.model_fields_set:
            chosen["subject.size_tolerance"] = 0.1
    return load_settings(config, assignments, models, layer | chosen)

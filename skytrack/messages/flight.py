"""What goes into the Follower and what comes out. Times are on this computer's monotonic clock."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from skytrack.geometry import ZERO, Quaternion, Vec3
from skytrack.messages.vision import Scene

STALE_S = 0.5  # telemetry or a picture that is older than this does not count
FRESH_S = 0.35  # a sighting counts as present for this long after it arrives
LARGEST = 1e6  # no real input is larger, in any unit, and the squares of smaller ones are safe

Level = Literal["shadow", "watch", "follow"]
StationName = Literal["leash", "behind", "left", "right", "ahead", "compass", "orbit"]


class State(StrEnum):
    STANDBY = "standby"
    FOLLOWING = "following"
    COASTING = "coasting"
    SEARCHING = "searching"
    HOLDING = "holding"
    MANUAL = "manual"


@dataclass(frozen=True, slots=True)
class Dynamics:
    """How an aircraft answers its setpoints. Stops and run-ons cover the longest measured."""

    braking_mps2: float  # the most that its autopilot will use to stop
    stop_delay_s: float  # from a setpoint of zero until it brakes
    vertical_delay_s: float
    # Each way in which it may stop once the stream has died: a delay in s, then a braking in m/s².
    run_ons: tuple[tuple[float, float], ...]
    velocity_gain_per_s: float  # the acceleration that its autopilot adds for each m/s of lag
    yaw_rate_share: float  # how much it flies of the rate that it is asked for


@dataclass(frozen=True, slots=True)
class Telemetry:
    """The aircraft's newest state."""

    time_s: float  # when position and velocity were true
    position_ned_m: Vec3
    velocity_ned_mps: Vec3
    attitude: Quaternion
    dynamics: Dynamics
    yaw_rate_radps: float = 0.0
    home_ned_m: Vec3 = ZERO
    position_valid: bool = True
    flying: bool = True
    rc_live: bool = True
    frame_resets: int = 0  # rises when the autopilot's estimate jumps; positions stay continuous
    clearance_m: float | None = None  # above the ground, from a rangefinder that looks down
    beam_range_m: float | None = None  # from a rangefinder along the camera's axis
    home_lat_lon_alt: Vec3 | None = None  # degrees, degrees, metres above sea level
    battery_percent: int | None = None
    rc_channels_us: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class ModeReport:
    """The flight mode, as the autopilot has just reported it."""

    name: str
    obeys: bool  # the autopilot flies our setpoints, and the pilot consents
    wanted: bool  # the pilot's choice is our mode, whether or not the autopilot is in it
    overridden: bool = False  # the pilot wants control, and the autopilot will not react by itself
    type: Literal["mode"] = "mode"


@dataclass(frozen=True, slots=True)
class Order:
    """`stop` holds position until `go`. `go` also releases the hold after a new selection."""

    action: Literal["go", "stop", "shut_down"]
    automatic: bool = False  # nobody pressed Stop: the operator's link dropped
    type: Literal["order"] = "order"


@dataclass(frozen=True, slots=True)
class Adjust:
    """A change in flight. None leaves a value as it is."""

    level: Level | None = None
    station: StationName | None = None
    distance_m: float | None = None
    height_m: float | None = None
    type: Literal["adjust"] = "adjust"


@dataclass(frozen=True, slots=True)
class Finding:
    """The result of one preflight check."""

    name: str
    verdict: Literal["ok", "warning", "blocks"]
    detail: str
    remedy: str = ""


@dataclass(frozen=True, slots=True)
class Preflight:
    findings: tuple[Finding, ...]
    type: Literal["preflight"] = "preflight"


Event = ModeReport | Order | Adjust | Preflight


@dataclass(frozen=True, slots=True)
class Inputs:
    telemetry: Telemetry | None = None  # the newest, however old
    scene: Scene | None = None  # only if new since the last step
    events: tuple[Event, ...] = ()  # all since the last step, in order


@dataclass(frozen=True, slots=True)
class Setpoint:
    velocity_ned_mps: Vec3 = ZERO
    acceleration_ned_mps2: Vec3 = ZERO  # feed-forward
    yaw_rate_radps: float = 0.0


@dataclass(frozen=True, slots=True)
class GimbalAim:
    pitch_rad: float  # above the horizon
    yaw_rad: float  # from north


@dataclass(frozen=True, slots=True)
class SubjectState:
    position_ned_m: Vec3
    velocity_ned_mps: Vec3
    range_m: float
    range_sigma_m: float


@dataclass(frozen=True, slots=True)
class Hazard:
    """Something to keep clear of. It lies somewhere between `near_ned_m` and `likely_ned_m`."""

    near_ned_m: Vec3  # at the shortest plausible range
    likely_ned_m: Vec3
    separation_m: float
    velocity_ned_mps: Vec3 = ZERO
    name: str = "separation"  # of the limit that it sets
    turn_in_s: float = 1.0  # how long it may come on, before we know that it has turned


@dataclass(frozen=True, slots=True)
class Threat:
    """Someone whose place and motion are firmly known, and who may have to be given way to."""

    name: Literal["subject", "bystander"]
    position_ned_m: Vec3
    velocity_ned_mps: Vec3
    separation_m: float


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    urgent: bool = False


@dataclass(frozen=True, slots=True)
class Decision:
    state: State
    cause: str
    setpoint: Setpoint | None = None  # None: stay silent
    hand_over: bool = False  # ask the autopilot to hold position by itself
    gimbal: GimbalAim | None = None
    notices: tuple[Notice, ...] = ()
    # The rest is for display and for the log.
    level: Level = "shadow"
    station: StationName = "leash"
    distance_m: float = 0.0
    awaits_go: bool = False
    planned: Setpoint | None = None  # past the gate; at the level `shadow` it is not sent
    active_limits: tuple[str, ...] = ()  # the limits and the moves that shaped the setpoint
    subject: SubjectState | None = None
    station_ned_m: Vec3 | None = None

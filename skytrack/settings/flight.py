"""The link, the way of following, and the limits."""

import math
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from skytrack.geometry import clamp
from skytrack.messages.flight import Adjust, Level, StationName
from skytrack.settings.section import Section
from skytrack.settings.tello import SCHEME, split_url

LawName = Literal["pursuit", "ppn", "tpn", "apn", "ogl", "image_pid", "own"]

DISTANCE_M = (4.0, 200.0)
HEIGHT_M = (-100.0, 100.0)
# This keeps 5 m from the middle of a person 2.1 m tall, also one who stands up a slope of 15°.
SAFE_FLOOR_M = 6.3


class Address(NamedTuple):
    scheme: str
    place: str  # a host or a device
    number: int  # a port or a baud rate


def parse_address(url: str) -> Address:
    scheme, _, rest = url.partition("://")
    place, _, number = rest.rpartition(":")
    if scheme not in ("udpin", "udpout", "serial") or not place or not number.isdecimal():
        raise ValueError("write udpin://HOST:PORT, udpout://HOST:PORT or serial://DEVICE:BAUD")
    if scheme == "serial":
        return Address(scheme, place, int(number))
    parts = urlsplit(url)
    return Address(scheme, parts.hostname or "", parts.port or 0)


class LinkSettings(Section):
    url: str = "udpin://127.0.0.1:14540"
    """udpin://HOST:PORT, udpout://HOST:PORT or serial://DEVICE:BAUD. For a DJI Tello, tello://HOST."""
    system_id: int = Field(1, ge=1, le=254)
    """Our autopilot's MAVLink system id. Messages from any other are ignored."""
    enable_channel: int = Field(7, ge=5, le=18)
    """ArduPilot only: the RC channel that the pilot switches high, in GUIDED, to give control."""

    @field_validator("url")
    @classmethod
    def _is_address(cls, url: str) -> str:
        (split_url if url.startswith(SCHEME) else parse_address)(url)
        return url

    @property
    def is_tello(self) -> bool:
        return self.url.startswith(SCHEME)


class FollowSettings(Section):
    level: Level = "shadow"
    """`shadow` sends no setpoint, `watch` only turns, `follow` flies."""
    law: LawName = "pursuit"
    """The guidance law."""
    station: StationName = "leash"
    """Where round the subject to stay."""
    distance_m: float = Field(12.0, ge=DISTANCE_M[0], le=DISTANCE_M[1])
    """From the subject's centre, in a straight line."""
    height_m: float | None = Field(None, ge=HEIGHT_M[0], le=HEIGHT_M[1])
    """Above the subject's centre. Unset, the height that puts it just above mid-frame."""
    bearing_deg: float = Field(180.0, ge=-360, le=360)
    """For the station `compass`: where the aircraft lies, seen from the subject."""
    orbit_mps: float = Field(2.0, ge=-10, le=10)
    """For the station `orbit`: the speed round the subject, clockwise from above."""

    def adjusted(self, change: Adjust) -> Self:
        """A number out of bounds is taken at the bound, and one that is not finite is ignored."""
        update = {
            "level": change.level or self.level,
            "station": change.station or self.station,
            "distance_m": _within(change.distance_m, DISTANCE_M, self.distance_m),
            "height_m": _within(change.height_m, HEIGHT_M, self.height_m),
        }
        return self.model_copy(update=update)


def _within(
    value: float | None, bounds: tuple[float, float], otherwise: float | None
) -> float | None:
    return clamp(value, *bounds) if value is not None and math.isfinite(value) else otherwise


class LostSettings(Section):
    action: Literal["spin", "climb", "hand_over"] = "spin"
    """After coasting: spin slowly in place, climb and then spin, or leave it to the autopilot."""
    coast_s: float = Field(1.0, ge=0.3, le=3)
    """How long to fly on without a sighting."""
    search_s: float = Field(30.0, ge=1, le=300)
    """How long to search."""
    climb_to_m: float = Field(15.0, ge=2, le=500)
    """For the action `climb`: the height above home."""


class LimitSettings(Section):
    speed_mps: float = Field(5.0, ge=0.5, le=25)
    """The fastest that the aircraft is asked to fly."""
    acceleration_mps2: float = Field(4.0, ge=0.5, le=8)
    """The hardest change of speed, unless another limit needs more."""
    jerk_mps3: float = Field(12.0, ge=1, le=100)
    """How fast acceleration may change. Lower is smoother, and lags more."""
    floor_m: float = Field(SAFE_FLOOR_M, ge=2, le=100)
    """The least height above the ground. Any lower than its default needs the person detector."""
    ceiling_m: float = Field(30.0, ge=4, le=500)
    """The greatest height above home."""
    fence_m: float = Field(100.0, ge=10, le=10_000)
    """The greatest distance from home, over the ground."""

    @model_validator(mode="before")
    @classmethod
    def _floor_under_a_low_ceiling(cls, given: Any) -> Any:
        """A file that sets only a ceiling of 6 m or more has always been right."""
        with suppress(KeyError, TypeError, ValueError):
            if "floor_m" not in given and 6 <= float(given["ceiling_m"]) < SAFE_FLOOR_M + 2:
                return {**given, "floor_m": 4.0}
        return given

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.ceiling_m < self.floor_m + 2:
            raise ValueError("ceiling_m must be at least 2 m above floor_m")
        return self


class GainSettings(Section):
    """What `skytrack tune` searches."""

    lookahead_s: float = Field(1.0, ge=0.2, le=10)
    """The time in which a world-frame law means to close its error."""
    response_s: float = Field(0.35, ge=0.05, le=5)
    """The time in which it means to match its wanted velocity."""
    feed_forward: float = Field(0.6, ge=0, le=2)
    """The share of the subject's acceleration that it copies."""
    navigation: float = Field(3.0, ge=0.5, le=10)
    """The constant of proportional navigation."""
    yaw: tuple[float, float, float] = (6.0, 0.3, 1.5)
    """P, I and D on the bearing error, in radians."""
    climb: tuple[float, float, float] = (1.5, 0.1, 0.3)
    """P, I and D on the height error, in metres."""


class ImageGainSettings(Section):
    """P, I and D for each axis of the law `image_pid`, as `skytrack tune` found them."""

    yaw: tuple[float, float, float] = (4.0, 0.385, 0.2)
    """From the sideways error in radians to the yaw rate."""
    roll: tuple[float, float, float] = (4.0, 0.3, 0.5)
    """From the same error to the sideways speed."""
    climb: tuple[float, float, float] = (1.32, 0.0125, 0.1)
    """From the vertical error in radians to the climb rate."""
    pitch: tuple[float, float, float] = (1.16, 0.25, 0.257)
    """From the distance error in metres to the forward speed."""
    roll_above_radps: float = Field(0.5, ge=0)
    """Rolls instead of yawing while the sideways error changes faster than this."""
    smoothing_s: float = Field(0.2, ge=0.01, le=5)
    """The time constant of the low-pass filter on distance and on the D terms."""


class GimbalSettings(Section):
    kind: Literal["none", "mavlink", "siyi", "servo"] = "none"
    """What carries the camera."""
    url: str | None = None
    """For `siyi`, udpout://HOST:PORT. For `servo`, serial://DEVICE:BAUD."""

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if self.kind in ("siyi", "servo"):
            parse_address(self.url or "")
        return self

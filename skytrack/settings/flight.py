"""The link, the way of following, and the limits."""

from pydantic import Field

from skytrack.messages.flight import Level, StationName
from skytrack.settings.section import Section


class LinkSettings(Section):
    url: str = "udpin://127.0.0.1:14540"
    """udpin://HOST:PORT, udpout://HOST:PORT or serial://DEVICE:BAUD."""


class FollowSettings(Section):
    level: Level = "shadow"
    """`shadow` sends no setpoint, `watch` only turns, `follow` flies."""
    station: StationName = "leash"
    """Where round the subject to stay."""
    distance_m: float = Field(10.0, ge=4, le=200)
    """From the subject, in a straight line."""


class LimitSettings(Section):
    speed_mps: float = Field(5.0, ge=0.5, le=25)
    """The fastest that the aircraft is asked to fly."""
    floor_m: float = Field(4.0, ge=2, le=100)
    """The least height above the ground."""
    ceiling_m: float = Field(30.0, ge=4, le=500)
    """The greatest height above home."""
    fence_m: float = Field(100.0, ge=10, le=10_000)
    """The greatest distance from home, over the ground."""

"""What `link.url=tello://HOST` changes in the other settings."""

from collections.abc import Mapping
from ipaddress import IPv4Address
from typing import TYPE_CHECKING, Any

from skytrack.settings.documents import merged

if TYPE_CHECKING:
    from skytrack.settings import Settings

SCHEME = "tello://"
COMMAND_PORT, VIDEO_PORT = 8889, 11111
FULL_STICK_MPS = 2.0

DEFAULTS = {
    "camera": {"hfov_deg": 55, "tilt_deg": 12, "delay_s": 0.25},
    "subject": {"class": "person"},
    # Its rangefinder and its optical flow need the ground near.
    "limits": {"speed_mps": FULL_STICK_MPS, "acceleration_mps2": 2, "floor_m": 3, "ceiling_m": 6},
    # It answers the sticks half as fast as PX4.
    "gains": {"feed_forward": 0, "lookahead_s": 2.0, "response_s": 0.6, "yaw": (2.0, 0.1, 0.3)},
}


def split_url(url: str) -> tuple[str, int]:
    """The Tello's address, and its port for commands."""
    host, colon, port = url.removeprefix(SCHEME).removesuffix("/").partition(":")
    try:
        address, number = IPv4Address(host), int(port) if colon else COMMAND_PORT
    except ValueError:
        number = 0
    if not 0 < number < 65535 + COMMAND_PORT - VIDEO_PORT:
        raise ValueError("write tello:// and the Tello's IPv4 address")
    return str(address), number


def own_ports(url: str) -> tuple[str, int, int]:
    """Where we listen, and the ports for state and video. They move with the command port."""
    host, port = split_url(url)
    ours = "127.0.0.1" if IPv4Address(host).is_loopback else "0.0.0.0"
    return ours, port + 1, port + VIDEO_PORT - COMMAND_PORT


def with_defaults(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """A document that names no Tello, or names one wrongly, is left as it is."""
    try:
        url = document["link"]["url"]
        if not url.startswith(SCHEME):
            return document
        ours, _, video_port = own_ports(url)
    except (KeyError, TypeError, AttributeError, ValueError):
        return document
    source = f"h264://{ours}:{video_port}?sources={split_url(url)[0]}"
    return merged([DEFAULTS, {"camera.source": source}, document])


def check(settings: "Settings") -> None:
    if not settings.link.is_tello:
        return
    if settings.limits.speed_mps > FULL_STICK_MPS:
        raise ValueError(f"on a Tello, limits.speed_mps is {FULL_STICK_MPS:g} at most")
    if settings.gimbal.kind != "none" or settings.qgc.system:
        raise ValueError("a Tello has no gimbal, and no MAVLink for qgc.system")

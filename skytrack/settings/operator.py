"""The operator's console and the flight recorder."""

from ipaddress import IPv4Address
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from skytrack.settings.section import Section, UserPath


class WebSettings(Section):
    host: IPv4Address = IPv4Address("127.0.0.1")
    """Where the console listens. 0.0.0.0 lets a phone on the aircraft's network reach it."""
    port: int = Field(8080, ge=0, le=65535)
    """The console's TCP port; 0 takes any that is free."""
    token_file: UserPath = Path("~/.local/share/skytrack/token")
    """Holds the secret in the console's link. It is made on the first run."""
    on_link_loss: Literal["stop", "continue"] = "stop"
    """What the aircraft does when the operator's page goes silent."""
    video_width: int = Field(1280, ge=320, le=1920)
    """Live video is scaled down to this many pixels on its longer side."""
    video_kbps: int = Field(2500, ge=200, le=20_000)
    """The most that live video takes, for each viewer."""


class QgcSettings(Section):
    system: int | None = Field(None, ge=1, le=255)
    """The one MAVLink system whose tracking commands count, usually 255. Unset, none does."""
    video_host: IPv4Address | None = None
    """Where to send RTP H.264, unencrypted. Unset, none is sent."""
    video_port: int = Field(5600, ge=1, le=65535)
    """The UDP port for it."""


class RcSettings(Section):
    select_channel: int | None = Field(None, ge=5, le=18)
    """A switch. One flip selects the candidate at the frame's centre, and a second follows it."""
    distance_channel: int | None = Field(None, ge=5, le=18)
    """A knob that sets the distance, from 6 m to 40 m."""
    record_channel: int | None = Field(None, ge=5, le=18)
    """A switch that starts and stops footage."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        used = [channel for _, channel in self if channel]
        if len(set(used)) < len(used):
            raise ValueError("each function needs a channel of its own")
        return self


class RecorderSettings(Section):
    folder: UserPath = Path("~/.local/share/skytrack/flights")
    """Where flight logs and footage go."""
    logs_gb: float = Field(4.0, ge=0.001, le=10_000)
    """The disk cap for logs. The oldest make room for new ones."""
    footage_gb: float = Field(16.0, ge=0.001, le=10_000)
    """The disk cap for footage. At the cap filming stops; footage is never deleted."""


class OperatorSections(Section):
    """The top-level sections that belong to the operator's side."""

    web: WebSettings = WebSettings()
    qgc: QgcSettings = QgcSettings()
    rc: RcSettings = RcSettings()
    recorder: RecorderSettings = RecorderSettings()

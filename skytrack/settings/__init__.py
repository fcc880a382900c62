"""Every setting, with its default and its bounds."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from skytrack.settings import tello
from skytrack.settings.camera import CameraSettings
from skytrack.settings.detector import DetectorSettings
from skytrack.settings.documents import merged, parse_assignment, read_yaml, validated
from skytrack.settings.flight import (
    FollowSettings,
    GainSettings,
    GimbalSettings,
    ImageGainSettings,
    LimitSettings,
    LinkSettings,
    LostSettings,
)
from skytrack.settings.operator import OperatorSections
from skytrack.settings.section import UserPath
from skytrack.settings.vision import SubjectSettings, TrackerSettings


class Settings(OperatorSections):
    link: LinkSettings = LinkSettings()
    camera: CameraSettings = CameraSettings()
    subject: SubjectSettings = SubjectSettings()
    follow: FollowSettings = FollowSettings()
    limits: LimitSettings = LimitSettings()
    lost: LostSettings = LostSettings()
    gimbal: GimbalSettings = GimbalSettings()
    gains: GainSettings = GainSettings()
    image_gains: ImageGainSettings = ImageGainSettings()
    detector: DetectorSettings = DetectorSettings()
    tracker: TrackerSettings = TrackerSettings()
    models: UserPath = Path("~/.local/share/skytrack/models")
    """The folder of downloaded weights."""

    @model_validator(mode="after")
    def _suits_the_aircraft(self) -> Self:
        tello.check(self)
        return self


def load_settings(
    config: Path | None = None,
    assignments: Iterable[str] = (),
    models: Path | None = None,
    scenario: Mapping[str, Any] | None = None,
) -> Settings:
    """Each outranks the one before: defaults, the file, a scenario, `key=value` assignments."""
    layers = [read_yaml(config) if config else {}, scenario or {}]
    layers += map(parse_assignment, assignments)
    if models:
        layers.append({"models": models})
    return validated(Settings, tello.with_defaults(merged(layers)), "settings")

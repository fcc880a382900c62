"""The part of skytrack that other programs may rely on. See docs/api.md."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path

from skytrack.app.playback import Choice, Playback
from skytrack.app.plugins import PLUGINS
from skytrack.cli.main import main
from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.guidance.laws import LAWS, Approach, Law
from skytrack.io.video import read_video
from skytrack.messages.vision import Detection, Detections, Detector, DetectRequest, Frame, Scene
from skytrack.settings import load_settings
from skytrack.subjects import Label
from skytrack.vision.trackers import Match, Tracker

__all__ = [
    "Approach",
    "Box",
    "DetectRequest",
    "Detection",
    "Detections",
    "Detector",
    "Frame",
    "Match",
    "Scene",
    "Tracker",
    "UserError",
    "add_detector",
    "add_law",
    "add_tracker",
    "main",
    "track",
]


def track(
    video: str | PathLike[str] | Iterable[Frame],
    label: Label = "drone",
    box: tuple[float, float, float, float] | None = None,
    settings: Iterable[str] = (),
) -> Iterator[tuple[Frame, Scene]]:
    """Follows one subject through a video, a folder of images, or your own frames.

    `box` is x, y, w, h in the first frame; without it, the surest object of the class is taken.
    `settings` are `key=value`, as for `--set`.
    """
    chosen = load_settings(None, [*settings, f"subject.class={label}"])
    playback = Playback(chosen, Choice(None if box is None else Box(*map(float, box))))
    frames = read_video(Path(video)) if isinstance(video, str | PathLike) else video
    return ((frame, scene) for frame, scene in playback.scenes(frames) if scene)


def add_tracker(make: Callable[[], Tracker]) -> None:
    """From now on, `tracker.kind=own` means this."""
    PLUGINS.tracker = make


def add_detector(make: Callable[[], Detector]) -> None:
    """From now on, this finds objects in place of the detectors that the settings name."""
    PLUGINS.detector = make


def add_law(law: Law) -> None:
    """From now on, `follow.law=own` means this. Its setpoints pass the gate, as all do."""
    LAWS["own"] = law

"""The files that `skytrack track` writes, and what it tells the user."""

import sys
import webbrowser
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import cv2

from skytrack.app.playback import Choice, Playback
from skytrack.app.plugins import detector_for
from skytrack.errors import UserError
from skytrack.geometry import Box
from skytrack.io.files import replacing
from skytrack.io.video import VideoWriter
from skytrack.messages.vision import Detection, DetectRequest, Frame, Scene
from skytrack.overlay import draw_scene
from skytrack.settings import Settings
from skytrack.vision.crops import frame_box
from skytrack.vision.detection.scheduler import survey

HEADER = "frame,time_s,x,y,w,h,score,source\n"
Rows = Callable[[Frame, Scene | None], Iterable[str]]


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def parse_box(text: str) -> Box:
    try:
        return Box(*map(float, text.replace(",", " ").split()))
    except (TypeError, ValueError) as error:
        raise UserError(f"--box needs four numbers, x,y,w,h, not {text!r}") from error


def check_outputs(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise UserError(f"cannot write {path}: this command also reads or writes that file")
        taken.add(path.resolve())


def subject_rows(frame: Frame, scene: Scene | None) -> list[str]:
    cells = ",,,,,"
    if scene and (lock := scene.lock):
        cells = ",".join([*(f"{value:.2f}" for value in (*lock.box, lock.score)), lock.source])
    return [f"{frame.index},{frame.exposed_at_s:.4f},{cells}\n"]


def write(
    scenes: Iterable[tuple[Frame, Scene | None]],
    header: str,
    rows: Rows,
    table_path: Path | None,
    video_path: Path | None,
    dataset: AbstractContextManager[Callable[[Frame, Scene], None]] | None,
) -> tuple[int, int]:
    """Returns how many frames there were, and how many of them had a lock."""
    frames = locked = 0
    with ExitStack() as stack:
        table = table_path and stack.enter_context(
            stack.enter_context(replacing(table_path)).open("w")
        )
        video = video_path and stack.enter_context(VideoWriter(video_path))
        keep = dataset and stack.enter_context(dataset)
        if table:
            table.write(header)
        start_s = None
        for frame, scene in scenes:
            frames, locked = frames + 1, locked + bool(scene and scene.lock)
            if table:
                table.writelines(rows(frame, scene))
            if keep and scene:
                keep(frame, scene)
            if video and scene:
                start_s = frame.exposed_at_s if start_s is None else start_s
                video.write(draw_scene(frame.image, scene), frame.exposed_at_s - start_s)
    return frames, locked


def tell_of_choice(playback: Playback, picture: Path) -> None:
    """Where several objects fitted, shows them so that the user can name another."""
    if playback.offer and playback.chosen and len(playback.offer[1].candidates) > 1:
        frame, scene = playback.offer
        with replacing(picture) as partial:
            cv2.imencode(".png", draw_scene(frame.image, scene))[1].tofile(partial)
        tell(
            f"{len(scene.candidates)} objects fit the class {playback.chosen.label} at "
            f"{frame.exposed_at_s:.1f} s, and number {playback.chosen.id} was followed. "
            f"For another, look at {picture} and add --select N."
        )


def picked(recording: Path, settings: Settings) -> Choice:
    """Lets the user mark the subject in a browser."""
    from skytrack.web.pick import pick

    detector = detector_for(settings)

    def detect(frame: Frame) -> Iterable[Detection]:
        windows = tuple(survey(frame_box(frame.image), aerial) for aerial in (True, False))
        return [d for d in detector.detect(DetectRequest(frame, windows)).found if d.score > 0.3]

    def announce(link: str) -> None:
        tell(f"Mark the subject at {link}")
        if sys.stderr.isatty():
            webbrowser.open(link)

    selection = pick(recording, detect, announce)
    return Choice(selection.box, start_index=selection.frame_index or 0)

"""`skytrack track`: follow a subject, or everyone, through a recording."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skytrack.cli.options import Assignments, Config, Json, Models, progress_bar
from skytrack.errors import UserError


def command(
    recording: Annotated[Path, Argument(metavar="VIDEO", help="A video, or a folder of images.")],
    box: Annotated[
        str | None, Option(metavar="x,y,w,h", help="The subject in the first frame, in pixels.")
    ] = None,
    label: Annotated[
        str | None, Option("--class", metavar="NAME", help="drone, person, car, bike, boat, ...")
    ] = None,
    select: Annotated[
        int | None, Option(min=1, metavar="N", help="Follow this one of the numbered candidates.")
    ] = None,
    pick: Annotated[bool, Option("--pick", help="Mark the subject in a browser.")] = False,
    start: Annotated[float, Option(min=0, metavar="SECONDS", help="Skip ahead.")] = 0.0,
    everyone: Annotated[
        bool, Option("--all", help="Track every object of the class; --out is MOTChallenge text.")
    ] = False,
    detections: Annotated[
        Path | None, Option(metavar="FILE", help="MOTChallenge detections, for --all.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Write the boxes.")] = None,
    video: Annotated[Path | None, Option(metavar="FILE.mp4", help="Write it, annotated.")] = None,
    dataset: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the tracked frames for `skytrack train`.")
    ] = None,
    threads: Annotated[int | None, Option(metavar="N", help="Threads for each network.")] = None,
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Track a subject in a recording."""
    from skytrack.app.mot_playback import MotPlayback
    from skytrack.app.playback import Choice, Playback
    from skytrack.cli import tracking
    from skytrack.inference.store import missing_weights_notice
    from skytrack.io.motchallenge import mot_lines, pictures_of, read_detections
    from skytrack.io.video import count_frames, read_video
    from skytrack.settings import load_settings
    from skytrack.training.recording import dataset_writer

    if sum((box is not None, select is not None, pick, everyone)) > 1:
        raise UserError("give only one of --box, --select, --pick and --all")
    if dataset and everyone:
        raise UserError("--dataset needs one subject, so it does not go with --all")
    if detections and not everyone:
        raise UserError("--detections goes with --all")
    given = {
        "subject.class": label or ("person" if detections else None),
        "detector.threads": threads,
    }
    changes = [f"{key}={value}" for key, value in given.items() if value is not None]
    settings = load_settings(config, [*(assignments or ()), *changes], models)
    source, fps = pictures_of(recording)
    tracking.check_outputs((source, detections, config), (out, video))
    total = count_frames(source)
    frames = read_video(source, fps)
    runner: MotPlayback | Playback
    if everyone:
        known = read_detections(detections, settings.subject.label) if detections else None
        runner = MotPlayback(settings, known)
        frames = (frame for frame in frames if frame.exposed_at_s >= start)
    elif pick:
        runner = Playback(settings, tracking.picked(source, settings))
    else:
        first = None if box is None else tracking.parse_box(box)
        runner = Playback(settings, Choice(first, select, start))
    stills = dataset_writer(dataset, settings.subject.label) if dataset else None
    header, rows = ("", mot_lines) if everyone else (tracking.HEADER, tracking.subject_rows)
    with progress_bar() as progress:
        scenes = runner.scenes(progress.track(frames, total, description="Tracking"))
        count, locked = tracking.write(scenes, header, rows, out, video, stills)

    cpu_ms = 1000 * runner.cpu_s / max(runner.tracked, 1)
    summary = {"frames": count, "cpu_ms_per_frame": round(cpu_ms, 3)}
    text = f"{count} frames, at {cpu_ms:.1f} ms of CPU each."
    if isinstance(runner, Playback):
        summary["frames_locked"] = locked
        text += f" The subject was held in {locked}."
        if not select:
            folder = (out or video or Path("here")).parent
            tracking.tell_of_choice(runner, folder / f"{recording.stem}-candidates.png")
        if not locked:
            tracking.tell(f"No {settings.subject.label} was found. Try --class, --box or --pick.")
        if notice := missing_weights_notice(settings.models):
            tracking.tell(notice)
    if not (out or video or as_json):
        text += " --out and --video keep the result."
    print(json.dumps(summary) if as_json else text)

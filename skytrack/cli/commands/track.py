"""`skytrack track`: follow a subject through a recording."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Config, Json, Models, progress_bar
from skytrack.errors import UserError


def command(
    recording: Annotated[Path, typer.Argument(metavar="VIDEO", help="A file or image folder.")],
    box: Annotated[str | None, typer.Option(metavar="x,y,w,h", help="The first box.")] = None,
    label: Annotated[str | None, typer.Option("--class", metavar="NAME")] = None,
    threads: int | None = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv")] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE.mp4")] = None,
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Track a subject in a recording."""
    import time

    from skytrack.geometry import Box
    from skytrack.io.files import replacing
    from skytrack.io.video import VideoWriter, count_frames, read_video
    from skytrack.messages.vision import Selection
    from skytrack.overlay import draw_scene
    from skytrack.runtimes.pipeline import InlineVision
    from skytrack.settings import load_settings

    given = {"subject.class": label, "detector.threads": threads}
    changes = [f"{key}={value}" for key, value in given.items() if value is not None]
    vision = InlineVision(load_settings(config, [*(assignments or ()), *changes], models))
    try:
        selection = Selection(box=Box(*map(float, box.split(",")))) if box else None
    except (TypeError, ValueError) as error:
        raise UserError(f"--box needs four numbers, x,y,w,h, not {box!r}") from error
    if recording.resolve() in [path.resolve() for path in (out, video) if path]:
        raise UserError(f"cannot write {recording}: it is the input")
    cpu_s, frames, total = 0.0, 0, count_frames(recording)
    with ExitStack() as stack:
        table = out and stack.enter_context(stack.enter_context(replacing(out)).open("w"))
        writer = video and stack.enter_context(VideoWriter(video))
        if table:
            table.write("frame,time_s,x,y,w,h,score,source\n")
        for frame in stack.enter_context(progress_bar()).track(read_video(recording), total):
            before_s = time.process_time()
            scene = vision.step(frame, None, None if frames else selection)
            cpu_s, frames = cpu_s + time.process_time() - before_s, frames + 1
            if selection and not scene.selected:
                raise UserError(scene.notices[0])
            cells = ",,,,,"
            if lock := scene.lock:
                cells = ",".join([*(f"{v:.2f}" for v in (*lock.box, lock.score)), lock.source])
            if table:
                table.write(f"{frame.index},{frame.exposed_at_s:.4f},{cells}\n")
            if writer:
                writer.write(draw_scene(frame.image, scene), frame.exposed_at_s)
    summary = {"frames": frames, "cpu_ms_per_frame": 1000 * cpu_s / frames}
    print(json.dumps(summary) if as_json else f"{frames} frames")

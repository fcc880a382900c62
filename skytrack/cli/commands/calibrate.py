"""`skytrack calibrate`: the camera's lens, delay and mounting."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from skytrack.cli.options import Assignments, Config, Json, progress_bar
from skytrack.errors import UserError

MOST_PICTURES = 200
MANOEUVRES = {
    "delay_s": "yaw briskly left and right",
    "roll_deg": "yaw so that the subject crosses the whole picture",
    "tilt_deg": "fly towards the subject and away, and climb",
    "pan_deg": "fly towards the subject and away, and sideways",
    "hfov_deg": "yaw so that the subject crosses the whole picture",
}

command = typer.Typer(no_args_is_help=True, help="Measure the camera's lens, delay and mounting.")


@command.command()
def board(out: Annotated[Path, typer.Argument(metavar="FILE.png")] = Path("board.png")) -> None:
    """Write the board to print, or to show on a flat screen. Its size does not matter."""
    import cv2

    from skytrack.calibration.board import board_image
    from skytrack.io.files import replacing

    if out.suffix.lower() != ".png":
        raise UserError(f"cannot write {out}: name a .png file")
    with replacing(out) as partial:
        partial.write_bytes(cv2.imencode(".png", board_image())[1].tobytes())
    print(f"Wrote {out}. Keep it flat, and film it tilted and in every corner of the picture.")


@command.command()
def lens(
    recording: Annotated[Path, typer.Argument(metavar="VIDEO", help="A file or image folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE.yaml")] = Path("lens.yaml"),
    config: Config = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Find the lens from a recording of the board, made in the mode that you fly."""
    import math

    from skytrack.calibration.board import calibrate_lens
    from skytrack.io.camera.lens import sensor_mode, write_calibration
    from skytrack.io.video import count_frames, read_video
    from skytrack.settings import load_settings

    mode = sensor_mode(load_settings(config, assignments or ()).camera)
    if out.resolve() in [path.resolve() for path in (recording, config) if path]:
        raise UserError(f"cannot write {out}: it is an input")
    total = count_frames(recording)
    every = math.ceil(total / MOST_PICTURES) if total else 5
    with progress_bar() as bar:
        frames = bar.track(read_video(recording), total, description="Finding the board")
        fit = calibrate_lens(frame.image for frame in frames if frame.index % every == 0)
    write_calibration(out, fit.lens, mode)
    edges = fit.lens.rays([(0, fit.lens.cy), (fit.lens.width, fit.lens.cy)])
    hfov_deg = math.degrees(math.atan(edges[1, 1]) - math.atan(edges[0, 1]))
    if as_json:
        print(json.dumps(asdict(fit) | {"hfov_deg": hfov_deg}))
        return
    print(f"# {fit.lens.width}x{fit.lens.height}, {hfov_deg:.1f}° wide.")
    print(f"# Error {fit.error_px:.2f} px in {fit.views} views, over {fit.coverage:.0%} of it.")
    print(f"camera:\n  calibration: {json.dumps(str(out.resolve()), ensure_ascii=False)}")


@command.command()
def flight(path: Annotated[Path, typer.Argument(metavar="LOG")], as_json: Json = False) -> None:
    """Find the delay and mounting angles from a flight near a subject that stands still."""
    from skytrack.calibration.mounting import calibrate_mounting
    from skytrack.io.recorder import FlightLog

    log = FlightLog(path)
    fit = calibrate_mounting(log, log.settings().camera)
    if as_json:
        print(json.dumps(asdict(fit)))
        return
    print(
        f"# Rays missed the subject by {fit.miss_before_deg:.2f}°, and now by {fit.miss_deg:.2f}°."
    )
    print("camera:")
    for name, estimate in fit.estimates.items():
        if estimate.found:
            value = max(estimate.value, 0) if name == "delay_s" else estimate.value
            print(f"  {name}: {value:.3f}  # ± {estimate.sigma:.3f}")
        else:
            print(f"  # {name} does not show in this flight: {MANOEUVRES[name]}")

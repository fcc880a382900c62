"""`skytrack eval`: score tracking against labels."""

import json
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skytrack.cli.options import Assignments, Config, Json, Models, progress_bar
from skytrack.errors import UserError


def command(
    data: Annotated[
        Path, Argument(exists=True, file_okay=False, help="UAV123, OTB, MOTChallenge, YOLO or own.")
    ],
    only: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Clips named like 'car*'. Repeatable.")
    ] = None,
    label: Annotated[
        str | None, Option("--class", metavar="NAME", help="For data that names no class.")
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="'KEY=VALUE ...'", help="Also score with these settings. Repeatable."),
    ] = None,
    unaided: Annotated[
        bool, Option("--unaided", help="Start from the class alone, not from the first box.")
    ] = False,
    parts: Annotated[
        bool, Option("--parts", help="Score the detector alone, and each tracker.preset.")
    ] = False,
    gap: Annotated[
        int, Option(min=0, metavar="N", help="For --parts: blind the detector for N frames a clip.")
    ] = 0,
    iou: Annotated[
        float | None,
        Option(metavar="SHARE", help="For --parts: the overlap of a hit. Unset: within 20 px."),
    ] = None,
    frames: Annotated[
        int | None, Option(min=2, metavar="N", help="Score only each clip's first N frames.")
    ] = None,
    detections: Annotated[
        str | None, Option(metavar="NAME", help="A file in each MOTChallenge sequence's det/.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE.png", help="Success and precision curves.")
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
    models: Models = None,
    as_json: Json = False,
) -> None:
    """Score tracking on labelled footage, with 95% intervals."""
    from rich.console import Console

    from skytrack.cli import evaluating
    from skytrack.cli.workshop import check_out
    from skytrack.evaluation.datasets import find_clips
    from skytrack.evaluation.sequences import find_sequences
    from skytrack.settings import load_settings

    def wanted(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in only or ["*"])

    clips = [clip for clip in find_clips(data) if wanted(clip.name)]
    sequences = [folder for folder in find_sequences(data) if wanted(folder.resolve().name)]
    if not (clips or sequences or (data / "data.yaml").exists()):
        which = f" named like {' or '.join(only)}" if only else ": see docs/evaluation.md"
        raise UserError(f"{data} holds no labelled footage{which}")
    if (parts or unaided or plot or frames) and not clips:
        raise UserError(
            "--parts, --unaided, --frames and --plot need clips with one labelled subject"
        )
    if parts and (against or plot):
        raise UserError("--parts goes with neither --against nor --plot")
    if (gap or iou is not None) and not parts:
        raise UserError("--gap and --iou go with --parts")
    if iou is not None and not 0 < iou <= 1:
        raise UserError(f"--iou must be above 0 and at most 1, not {iou}")
    clips = [replace(clip, truth=clip.truth[:frames]) for clip in clips]
    if empty := next((c.name for c in clips if not (c.truth[:, 2] > 0).any()), None):
        raise UserError(f"{empty} shows no subject in its first {frames} frames")
    if detections and (clips or not sequences):
        raise UserError("--detections needs MOTChallenge sequences")
    if not label and (unnamed := next((clip.name for clip in clips if not clip.label), None)):
        raise UserError(f"{unnamed} does not say what its subject is: give --class")
    if plot:
        check_out(plot, ".png")
    common = [*(assignments or ()), f"subject.class={label or 'person'}"]
    variants: dict[str, list[str]] = {" ".join(assignments or ["default"]): []}
    variants |= {each: each.split() for each in against or ()}
    with progress_bar() as progress:
        trial = evaluating.Evaluation(
            variants, lambda changes: load_settings(config, [*common, *changes], models), progress
        )
        for changes in variants.values():
            trial.settings(changes)  # a mistake in the last must not wait for the first to run
        if clips:
            report = (
                trial.parts(clips, unaided, gap, iou)
                if parts
                else trial.clips(clips, unaided, plot)
            )
        else:
            report = trial.sequences(sequences, detections) if sequences else trial.stills(data)
    if as_json:
        print(json.dumps(evaluating.as_data(report)))
    else:
        for rows in report.values():
            Console().print(evaluating.table(rows), "")

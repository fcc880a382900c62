"""One self-contained page that tells why a flight went as it did."""

from pathlib import Path
from typing import Any

from skytrack.io.files import replacing
from skytrack.io.recorder import FlightLog
from skytrack.io.tracks import read_track
from skytrack.reports.digest import Digest
from skytrack.reports.page import report_html
from skytrack.reports.truth import score_range


def write_report(
    log_path: Path, out: Path, truth: Path | None = None, offset_s: float = 0.0
) -> dict[str, Any]:
    """Returns the page's figures. `offset_s` is added to the times of the track `truth`."""
    log, track = FlightLog(log_path), read_track(truth) if truth else None
    with replacing(out) as partial:
        digest = Digest(log)
        score = None if track is None else score_range(digest, track, offset_s)
        figures = digest.figures() | (score.figures() if score else {})
        partial.write_text(report_html(digest, score, figures), "utf-8", errors="replace")
    return figures

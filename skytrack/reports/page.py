"""Lays the report out. Every text from the log is escaped here."""

from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape
from typing import Any

import yaml

from skytrack.reports.digest import Digest
from skytrack.reports.plots import plan_svg, timeline_svg
from skytrack.reports.truth import RangeScore

TILES = {
    "duration_s": ("Length", "{:.0f} s"),
    "following_s": ("Following", "{:.0f} s"),
    "least_range_m": ("Nearest, as estimated", "{:.1f} m"),
    "distance_error_rms_m": ("Off the set distance, RMS", "{:.2f} m"),
    "seen_percent": ("Subject seen", "{:.1f} %"),
    "delay_median_ms": ("Exposure to decision", "{:.0f} ms"),
    "longest_gap_ms": ("Longest gap between steps", "{:.0f} ms"),
    "ground_range_error_rms_m": ("Range error over the ground, RMS", "{:.2f} m"),
    "ground_range_error_median_m": ("Its bias (+ is too long)", "{:+.2f} m"),
    "range_error_rms_m": ("Range error with heights, RMS", "{:.2f} m"),
}
STYLE = """
body { max-width: 62rem; margin: 1.5rem auto; padding: 0 1rem; color: #16191d; background: #fff;
  font: 15px/1.4 system-ui, sans-serif; }
h1 { margin: 0; overflow-wrap: anywhere; } h2 { margin-top: 2rem; font-size: 1.15rem; }
dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr)); gap: 0.5rem; }
dl div { padding: 0.5rem 0.7rem; border-radius: 6px; background: #eef1f4; }
dt { color: #40464d; font-size: 0.8rem; } dd { margin: 0; font-size: 1.35rem; font-weight: 700; }
figure { margin: 1rem 0; overflow-x: auto; } svg { width: 100%; min-width: 44rem; height: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.8rem 0.2rem 0; border-top: 1px solid #dde1e6; text-align: left; }
td { white-space: nowrap; } td:last-child { white-space: normal; overflow-wrap: anywhere; }
 pre { overflow-x: auto; }
.state { font-weight: 700; } .alert, .caveat { color: #b00012; font-weight: 700; }
"""
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def report_html(digest: Digest, score: RangeScore | None, figures: dict[str, Any]) -> str:
    log = digest.log
    tiles = "".join(
        f"<div><dt>{label}</dt><dd>{form.format(figures[key])}</dd></div>"
        for key, (label, form) in TILES.items()
        if figures.get(key) is not None
    )
    active_limits = [
        ("", name, str(len(digest.active_limits[name])), f"{total_s:.1f} s")
        for name, total_s in figures["cuts_s"].items()
    ]
    events = [(kind, f"{time_s:.2f} s", kind, text) for time_s, kind, text in digest.events]
    start_s = log.epoch_s + digest.start_s
    when = f"{datetime.fromtimestamp(start_s, UTC):%Y-%m-%d %H:%M:%S} UTC. " * (
        1e9 < start_s < 1e11
    )
    settings = yaml.safe_dump(
        digest.settings.model_dump(mode="json", by_alias=True), sort_keys=False
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(log.path.name)}: flight report</title><style>{STYLE}</style>
<h1>{escape(log.path.name)}</h1>
<p>{when}Recorded by skytrack {escape(log.version)}.</p>
{"".join(f'<p class="caveat">Note: {escape(caveat)}.</p>' for caveat in log.caveats())}
<dl>{tiles}</dl>
<figure>{timeline_svg(digest, score)}</figure>
<figure>{plan_svg(digest, score)}</figure>
<h2>Limits and moves</h2>
{_table(("Limit", "Times", "In all"), active_limits) if active_limits else "<p>Nothing.</p>"}
<h2>States and their causes</h2>
{_table(("Time", "What", "Detail"), events)}
<h2>Settings</h2>
<details><summary>As they were at the start</summary><pre>{escape(settings)}</pre></details>
</html>
"""


def _table(headings: Iterable[str], rows: Iterable[tuple[str, ...]]) -> str:
    """Each row starts with its style."""
    body = "\n".join(
        f'<tr class="{style}">{"".join(f"<td>{escape(cell)}</td>" for cell in cells)}</tr>'
        for style, *cells in rows
    )
    return f"<table><tr>{''.join(f'<th>{name}</th>' for name in headings)}</tr>{body}</table>"

"""The report's figures, as SVG."""

import io
import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from skytrack.geometry import Array
from skytrack.io.vehicles.kinds import traits_of
from skytrack.reports.digest import STATES, Digest
from skytrack.reports.truth import RangeScore

POINTS = 1200
INK, SUBJECT, SET, LIMIT, TRUE = "#16191d", "#00832f", "#1f66d0", "#c4162a", "#c06a00"
STATE_COLOURS = {
    "standby": "#9aa3ad",
    "following": SUBJECT,
    "coasting": "#e8b000",
    "searching": TRUE,
    "holding": SET,
    "manual": "#4a525b",
}
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "skytrack",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "grid.color": "#e4e7eb",
    "lines.linewidth": 1.1,
    "legend.frameon": False,
}


def timeline_svg(digest: Digest, score: RangeScore | None) -> str:
    steps, frames, limits = digest.steps, digest.frames, digest.settings.limits
    time_s = steps["time_s"]

    def line(axes: Any, values: Array, label: str, colour: str, times_s: Array = time_s) -> None:
        if np.isfinite(values).any():
            axes.plot(*_thinned(times_s, values), label=label, color=colour)

    with matplotlib.rc_context(STYLE):
        heights = (1.1, max(0.22 * len(digest.active_limits), 0.3), 2, 1.2, 1.2, 1.2, 1.2)
        figure = Figure((10, sum(heights) + 3))
        panels: Any = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        figure.subplots_adjust(0.11, 0.04, 0.99, 0.975, hspace=0.36)
        states, active_limits, ranges, framing, speeds, height, delays = panels

        starts = np.flatnonzero(np.diff(steps["state"], prepend=-1))
        ends_s = np.append(time_s[starts[1:]], time_s[-1])
        spans = np.column_stack([time_s[starts], ends_s])
        _bars(states, {s: spans[steps["state"][starts] == n] for n, s in enumerate(STATES)})
        _bars(active_limits, digest.active_limits)

        every = np.s_[:: math.ceil(len(time_s) / POINTS)]
        low_m, high_m = (steps["range_m"] + sign * steps["sigma_m"] for sign in (-1, 1))
        ranges.fill_between(time_s[every], low_m[every], high_m[every], fc=SUBJECT, alpha=0.15)
        line(ranges, steps["range_m"], "estimated, ± its doubt", SUBJECT)
        line(ranges, steps["distance_m"], "set", SET)
        if score:
            line(ranges, score.range_m, "by the subject's track", TRUE)
        line(framing, 200 * frames["x"] - 100, "right", INK, frames["time_s"])
        line(framing, 100 - 200 * frames["y"], "up", SET, frames["time_s"])
        framing.set_ylim(-100, 100)
        line(speeds, steps["asked_mps"], "past the gate", SET)
        line(speeds, steps["speed_mps"], "flown", INK)
        line(height, steps["up_m"], "aircraft", INK)
        line(height, steps["subject_up_m"], "subject", SUBJECT)
        height.axhline(limits.floor_m, color=LIMIT, ls="--", label="floor over level ground")
        line(delays, 1000 * frames["delay_s"], "exposure to decision", INK, frames["time_s"])
        line(delays, 1000 * np.diff(time_s), "between steps", SET, time_s[1:])
        delays.set(xlabel="seconds", xlim=(0, max(time_s[-1], 1)), ylim=(0, None))

        titles = (
            *("State", "Limits and moves" + ": nothing" * (not digest.active_limits), "Range (m)"),
            *("Subject from the frame's centre (% of the way to its edge)", "Speed (m/s)"),
            *("Height above home (m)", "Delays (ms)"),
        )
        for axes, title in zip(panels, titles, strict=True):
            axes.set_title(title)
            if axes.lines:
                axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
        return _svg(figure)


def plan_svg(digest: Digest, score: RangeScore | None) -> str:
    steps, frames = digest.steps, digest.frames
    every = np.s_[:: math.ceil(len(steps["time_s"]) / (4 * POINTS))]
    with matplotlib.rc_context(STYLE):
        figure = Figure((10, 4.6))
        path: Any = figure.add_axes((0.07, 0.1, 0.48, 0.83))
        path.plot(steps["east_m"][every], steps["north_m"][every], INK, label="aircraft")
        estimated = steps["subject_east_m"][every], steps["subject_north_m"][every]
        path.plot(*estimated, SUBJECT, label="subject, estimated")
        if score:
            path.plot(score.east_m[every], score.north_m[every], TRUE, label="subject's track")
        path.plot(0, 0, "^", color=INK, label="home")
        fence = Circle((0, 0), digest.settings.limits.fence_m, fill=False, color=LIMIT, ls="--")
        if traits_of(digest.settings).has_position:
            path.add_artist(fence).set_label("fence")
        path.set(title="Path", xlabel="east (m)", ylabel="north (m)")
        path.set_aspect("equal", "datalim")
        path.legend(loc="upper left", frameon=True, fontsize=8)

        framing: Any = figure.add_axes((0.6, 0.48, 0.38, 0.45))
        seen = np.isfinite(frames["x"] + frames["y"])
        counts = np.histogram2d(frames["y"][seen], frames["x"][seen], (27, 48), [(0, 1)] * 2)[0]
        framing.imshow(np.sqrt(counts), "Greens", aspect="auto", interpolation="none", vmin=0)
        framing.set(title="Where the subject was in the frame", xticks=[23.5], yticks=[13])
        framing.set_axisbelow(False)
        framing.tick_params(length=0, labelleft=False, labelbottom=False)
        framing.spines[:].set_visible(True)
        return _svg(figure)


def _bars(axes: Any, rows: dict[Any, Any]) -> None:
    for row, (name, spans) in enumerate(rows.items()):
        colour = STATE_COLOURS.get(name, LIMIT)
        bars = [(start_s, end_s - start_s) for start_s, end_s in spans]
        # The edge keeps a span of a single step visible.
        axes.broken_barh(bars, (row - 0.35, 0.7), color=colour, linewidth=0.5)
    axes.set_yticks(range(len(rows)), [str(name) for name in rows])
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)


def _thinned(times_s: Array, values: Array) -> tuple[Array, Array]:
    """The least and greatest of each stretch, so that a long flight keeps its spikes."""
    if len(values) <= 2 * POINTS:
        return times_s, values
    starts = np.arange(0, len(values), len(values) // POINTS)
    extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return times_s[starts].repeat(2), np.column_stack(extremes).ravel()


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]

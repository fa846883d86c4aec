"""Draws each model's times over onnxruntime's, on a logarithmic axis. Needs matplotlib."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from . import interpreter
from .samples import REFERENCE, Results, Series, side_names

MEAN = "geometric mean"
# Colours that the colour-blind tell apart, and a shape for each besides.
MARKS = [("#0072b2", "o"), ("#56b4e9", "s"), ("#d55e00", "D"), ("#e69f00", "^"), ("#009e73", "v")]
STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "speed", "axes.edgecolor": "#999999"}


def panels(measured: Mapping[str, Results]) -> dict[str, dict[str, Series]]:
    """The series of each panel, by its title."""
    found = {}
    if results := measured.get("optimizer"):
        sides = [side for side in side_names(results) if side != REFERENCE]
        found["Time to optimize"] = {side: Series.of_ratios(results, side, REFERENCE, "s") for side in sides}
    if results := measured.get("interpreter"):
        found["Time to run"] = interpreter.ratios(results)
    return found


def draw_panel(axes: Axes, title: str, panel: Mapping[str, Series], rows: list[str]) -> None:
    axes.axvline(1, color="#333333", linewidth=1)
    axes.axhspan(len(rows) - 1.5, len(rows) - 0.5, color="#f0f0f0", linewidth=0)
    for index, (label, series) in enumerate(panel.items()):
        points = series.known()
        if mean := series.mean():
            points[MEAN] = mean
        colour, marker = MARKS[index % len(MARKS)]
        # Each series has its own height within a row, so that equal ratios do not hide each other.
        heights = [rows.index(case) + 0.5 * ((index + 0.5) / len(panel) - 0.5) for case in points]
        axes.plot(list(points.values()), heights, marker, color=colour, markersize=4, label=label)
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    low, high = min(low, 0.45), max(high, 2.2)
    axes.set(xlim=(low, high), ylim=(len(rows) - 0.5, -0.5), xlabel="over onnxruntime's; lower is faster")
    axes.set_title(title, loc="left", fontweight="bold")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.grid(color="#e4e4e4", linewidth=0.6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, frameon=False, handletextpad=0.1)


def draw(measured: Mapping[str, Results], path: Path) -> None:
    """The suffix of `path` picks the format."""
    shown = panels(measured)
    cases = (case for panel in shown.values() for series in panel.values() for case in series.values)
    rows = [*dict.fromkeys(cases), MEAN]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(1.4 + 3.9 * len(shown), 5.4), layout="constrained")
        grid = figure.subplots(1, len(shown), sharey=True, squeeze=False)
        for axes, (title, panel) in zip(grid[0], shown.items(), strict=True):
            draw_panel(axes, title, panel, rows)
        figure.savefig(path, metadata={"Date": None, "Creator": None})

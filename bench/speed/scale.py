"""The scale suite of stress.py, verified, and its largest graphs without verification."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx

import stress

from . import markdown, processes
from .processes import UNVERIFIED
from .samples import OURS, REFERENCE, Results, Series, Sides, alternate, side_names
from .section import Section, Setup, Target

SECONDS, UNVERIFIED_SECONDS = 10, 2
NODES = stress.SIZES[-1]


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    for shape, trial in stress.trials("scale").items():
        sides = {OURS: processes.stress_trial(trial, processes.tool(OURS, SECONDS))}
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "model.onnx")
            onnx.save(stress.repeated(shape, NODES), source)
            tools = {side: processes.tool(side, SECONDS) for side in (UNVERIFIED, REFERENCE, *setup.peers)}
            sides |= alternate(
                {s: partial(processes.optimize, t, source) for s, t in tools.items()}, setup.rounds
            )
        yield shape, sides


def outcome(seconds: Series) -> str:
    slowest = f", the slowest in {markdown.number(seconds.largest())} s" if seconds.known() else ""
    return f"{len(seconds.known())} of {len(seconds.values)} within {SECONDS} s{slowest}"


def targets(results: Results) -> list[Target]:
    times = {side: Series.of(results, side, "s") for side in side_names(results)}
    verified, unverified = times.pop(OURS), times.pop(UNVERIFIED)
    return [
        Target(
            f"`stress.py scale --seconds {SECONDS}`",
            outcome(verified),
            "All pass, verified",
            verified.is_complete(),
        ),
        Target(
            f"Its graphs of {NODES:,} nodes, without verification",
            outcome(unverified),
            f"Each in {UNVERIFIED_SECONDS} s",
            unverified.at_most(unverified.largest(), UNVERIFIED_SECONDS),
            "; ".join(f"{side} {outcome(series)}" for side, series in times.items()),
        ),
    ]


def details(results: Results) -> str:
    columns = {side: Series.of(results, side, "s") for side in side_names(results)}
    return markdown.series_table(f"{NODES:,} nodes, s", columns, with_mean=False)


SECTION = Section("scale", "Large graphs", measure, targets, details)

"""The large suite of stress.py: gigabytes of weights, under a cap on memory. Each tool runs once."""

from __future__ import annotations

from collections.abc import Iterator

import stress

from . import markdown, processes
from .samples import OURS, REFERENCE, Results, Series, Sides, side_names
from .section import Section, Setup, Target

SECONDS, MEGABYTES, ANONYMOUS_MEGABYTES = 60, 1500, 600


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    tools = {side: processes.tool(side, SECONDS, MEGABYTES) for side in (OURS, REFERENCE, *setup.peers)}
    for name, trial in stress.trials("large").items():
        yield name, {side: processes.stress_trial(trial, tool) for side, tool in tools.items()}


def outcome(megabytes: Series) -> str:
    most = f", in at most {markdown.number(megabytes.largest())} MB" if megabytes.known() else ""
    return f"{len(megabytes.known())} of {len(megabytes.values)} pass{most}"


def targets(results: Results) -> list[Target]:
    memory = {side: Series.of(results, side, "anonymous MB") for side in side_names(results)}
    ours = memory.pop(OURS)
    return [
        Target(
            f"`stress.py large --megabytes {MEGABYTES}`: memory that is not file-backed",
            outcome(ours),
            f"Both pass, verified, in {ANONYMOUS_MEGABYTES} MB",
            ours.at_most(ours.largest(), ANONYMOUS_MEGABYTES),
            "; ".join(f"{side} {outcome(series)}" for side, series in memory.items()),
        )
    ]


def details(results: Results) -> str:
    units = ("s", "anonymous MB")
    columns = {
        f"{side}, {unit}": Series.of(results, side, unit) for side in side_names(results) for unit in units
    }
    return markdown.series_table("Model", columns, with_mean=False)


SECTION = Section("large", "Large weights", measure, targets, details)

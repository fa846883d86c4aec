"""Figures and tables in Markdown."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from .samples import Results, Series
from .section import Section, Target


def number(value: float | None) -> str:
    """To three digits, without an exponent, and with at most three decimals."""
    if value is None:
        return "-"
    decimals = 2 - math.floor(math.log10(float(f"{value:.3g}"))) if value else 0
    return f"{value:,.{min(max(decimals, 0), 3)}f}"


def gaps(series: Series) -> str:
    return "" if series.is_complete() else f" ({len(series.known())} of {len(series.values)} measured)"


def mean(series: Series) -> str:
    return number(series.mean()) + gaps(series)


def mean_and_worst(series: Series) -> str:
    known = series.known()
    if not known:
        return mean(series)
    return f"{mean(series)}; worst {number(series.largest())} ({max(known, key=known.__getitem__)})"


def table(head: Sequence[str], alignments: str, rows: Sequence[Sequence[str]]) -> str:
    """`alignments` has an l or an r for each column."""
    rule = "".join("|---:" if letter == "r" else "|---" for letter in alignments) + "|"
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], rule, *lines[1:]])


def series_table(corner: str, columns: Mapping[str, Series], with_mean: bool = True) -> str:
    cases = next(iter(columns.values())).values
    rows = [[case, *(number(series.values[case]) for series in columns.values())] for case in cases]
    if with_mean:
        rows.append(["Geometric mean", *map(mean, columns.values())])
    return table([corner, *columns], "l" + "r" * len(columns), rows)


def faults(results: Results) -> str:
    return "\n".join(
        f"- {case}, {side}: {sample.fault}"
        for case, sides in results.items()
        for side, sample in sides.items()
        if sample.fault
    )


def target_table(targets: Sequence[Target]) -> str:
    rows = [[t.what, t.measured, t.target, "yes" if t.met else "**no**", t.peers] for t in targets]
    return table(["What", "Measured", "Target", "Met", "Peers"], "lllll", rows)


def page(machine: str, measured: Mapping[Section, Results]) -> str:
    targets = [target for section, results in measured.items() for target in section.targets(results)]
    parts = ["## Targets", machine, target_table(targets)]
    for section, results in measured.items():
        parts += [f"## {section.title}", section.details(results), faults(results)]
    return "\n\n".join(filter(None, parts))

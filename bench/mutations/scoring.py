"""Puts mutants to the verifier, and reports how it did."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import verdicts

from .kinds import KINDS
from .planting import ALLCLOSE_TOLERANCES, VARIANTS, Attempt

MIN_FOUND = 0.99
MIN_LOCATED = 0.95


@dataclass(frozen=True)
class Score:
    attempt: Attempt
    by_layers: verdicts.Report
    by_outputs: verdicts.Report

    @property
    def found(self) -> bool:
        return self.by_layers.verdict == "different"

    @property
    def located(self) -> bool:
        return self.found and self.by_layers.value in self.attempt.fault.right_values


def flags(attempt: Attempt) -> list[str]:
    """The verifier gets the sizes at which the truth holds, but draws its own values."""
    dims = (word for name, size in attempt.dims.items() for word in ("--dim", f"{name}={size}"))
    return [*dims, "--threads", "1"]


def score(attempt: Attempt) -> Score:
    by_layers, by_outputs = (
        verdicts.verify(attempt.original, attempt.mutant, [*mode, *flags(attempt)])
        for mode in (["--layers"], [])
    )
    return Score(attempt, by_layers, by_outputs)


def passes(scores: Sequence[Score]) -> bool:
    found, located = sum(s.found for s in scores), sum(s.located for s in scores)
    return bool(scores) and found >= MIN_FOUND * len(scores) and located >= MIN_LOCATED * len(scores)


def row(title: str, scores: Sequence[Score]) -> str:
    marks = [
        (s.found, s.located, s.by_outputs.verdict == "different", *s.attempt.fault.found_by_allclose)
        for s in scores
    ]
    cells = (f"{sum(column)} {sum(column) / len(scores):6.1%}" for column in zip(*marks, strict=True))
    return f"{title:22}{len(scores):7}" + "".join(f"{cell:>13}" for cell in cells)


def table(scores: Sequence[Score]) -> Iterator[str]:
    titles = ("--layers", "right layer", "outputs", *(f"{r:.0e},{a:.0e}" for r, a in ALLCLOSE_TOLERANCES))
    yield f"{'':29}{'onnxhone verify':>39}{'allclose at rtol,atol':>26}"
    yield f"{'':22}{'faults':>7}" + "".join(f"{title:>13}" for title in titles)
    for aspect, names in (("kind", KINDS), ("variant", VARIANTS)):
        for name in names:
            if group := [s for s in scores if getattr(s.attempt.fault, aspect) == name]:
                yield row(name, group)
        yield ""
    yield row("all", scores)


def miss(result: Score) -> str:
    attempt, report = result.attempt, result.by_layers
    fault = attempt.fault
    said = f'"{report.value}"' if result.found else f"{report.verdict} {report.reason}".strip()
    if not set(report.layer).isdisjoint(fault.right_values):
        said += ", in a layer that holds a right value"
    return (
        f"{'misplaced' if result.found else 'not found'}: {fault.description} (change {fault.change:.1e})\n"
        f"  expected one of {fault.right_values}, got {said}\n"
        f"  {shlex.join(verdicts.command(attempt.original, attempt.mutant, ['--layers', *flags(attempt)]))}"
    )

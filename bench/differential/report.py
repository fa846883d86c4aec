"""Draws and tallies as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .campaign import Tally
from .draw import Draw, Operand
from .listed import CASES
from .listed.case import Case


def operand_text(operand: Operand | None) -> str:
    if operand is None:
        return "-"
    if not isinstance(operand.value, np.ndarray):
        return f"{operand.dtype} {operand.value and [list(tensor.shape) for tensor in operand.value]}"
    values = operand.value.ravel().tolist() if 0 < operand.value.size <= 8 else []
    shown = " ".join(f"{value:.6g}" if isinstance(value, float) else repr(value) for value in values)
    return f"{operand.dtype}{list(operand.value.shape)}" + (f"{{{shown}}}" if shown else "")


def draw_text(draw: Draw) -> str:
    attributes = [f"{name}={' '.join(str(value).split())[:80]}" for name, value in draw.attributes.items()]
    operands = [operand_text(draw.operands.get(i)) for i in range(max(draw.operands, default=-1) + 1)]
    return f"{draw.name} opset {draw.opset} <{', '.join(attributes)}> ({', '.join(operands)})"


def unexplained(tally: Tally) -> Iterator[str]:
    for draw, difference in sorted(tally.unexplained, key=lambda pair: pair[0].op):
        yield f"{draw_text(draw)}\n    {difference.kind}, output {difference.output}: {difference.text}"


def by_operator(tally: Tally) -> Iterator[str]:
    yield f"{'operator':28}{'drawn':>8}{'compared':>10}{'agreed':>8}"
    for op, count in sorted(tally.drawn.items()):
        yield f"{op:28}{count:8}{tally.compared[op]:10}{tally.agreed[op]:8}"


def by_case(tally: Tally) -> Iterator[str]:
    for case in CASES:
        yield f"{tally.listed[case]:6}  {case.ops}: {case.when}"


def summary(tally: Tally) -> str:
    return (
        f"{tally.drawn.total()} draws, {tally.compared.total()} run by onnxruntime: "
        f"{tally.agreed.total()} agree (in {len(tally.versions)} versions of {len(tally.agreed)} operators), "
        f"{tally.listed.total()} are listed cases. {tally.invalid} refused or spoiled draws were folded. "
        f"{len(tally.unexplained)} unexplained."
    )


def case_table(cases: Sequence[Case]) -> str:
    """As docs/correctness.md shows it."""
    rows = [f"| {', '.join(case.ops.split())} | {case.when} | {case.reason} |" for case in cases]
    return "\n".join(["| Operators | When | Why the results differ |", "|---|---|---|", *rows])

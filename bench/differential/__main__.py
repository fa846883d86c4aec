"""Compares onnxhone with onnxruntime on drawn operators. Exits with 1 if a difference is not listed."""

from __future__ import annotations

import argparse
import sys

from . import campaign, reference, report, subject
from .listed import departures, left_open
from .recipes import RECIPES


def show(name: str, seed: int) -> None:
    op, number = name.split(".")
    draw = campaign.make_draw(op, int(number), seed)
    print(report.draw_text(draw))
    for index, operand in sorted(draw.operands.items()):
        print(f"input {index}: {operand.value!r}")
    [theirs] = reference.run([draw])
    print("onnxruntime:", theirs)
    if isinstance(theirs, reference.Result):
        print("onnxhone:", next(subject.run([draw], {draw.name: theirs.types}))[1])


def main() -> int:
    parser = argparse.ArgumentParser("differential", description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", default=list(RECIPES), help="all by default")
    parser.add_argument("--draws", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", metavar="OP.NUMBER", help="print one draw and both results")
    parser.add_argument("--table", action="store_true", help="print the listed cases, for the docs")
    arguments = parser.parse_args()
    if unknown := set(arguments.ops) - set(RECIPES):
        parser.error(f"no recipe for {', '.join(sorted(unknown))}")
    if arguments.show:
        show(arguments.show, arguments.seed)
    elif arguments.table:
        print(report.case_table(departures.CASES), report.case_table(left_open.CASES), sep="\n\n")
    else:
        tally = campaign.run(arguments.draws, arguments.seed, arguments.ops)
        print(*report.by_operator(tally), "", *report.by_case(tally), "", sep="\n")
        print(*report.unexplained(tally), report.summary(tally), sep="\n")
        return int(bool(tally.unexplained))
    return 0


if __name__ == "__main__":
    sys.exit(main())

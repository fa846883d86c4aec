"""Prints the table of targets for speed in Markdown, measured. Exits with 1 if a target is not met."""

from __future__ import annotations

import argparse
import importlib.metadata
import importlib.util
import json
import os
import platform
import re
import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

import corpus
import oracle

from . import float64, gemm, interpreter, large, markdown, optimizer, runs, scale, startup
from .samples import REFERENCE, Results, Sample
from .section import Setup

SECTIONS = {m.SECTION.name: m.SECTION for m in (optimizer, interpreter, gemm, float64, scale, large, startup)}
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "classifier.onnxtxt"
OPTIONAL_PEERS = [peer for peer in oracle.PEERS if peer not in (REFERENCE, "copy")]


def machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    isa = json.loads(runs.call("bench", EXAMPLE, "--runs", 1, "--json", "-"))["instruction_set"]
    settings = [isa, *(f"{key}={value}" for key, value in os.environ.items() if re.match("G?OMP_", key))]
    return (
        f"On {len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()} "
        f"({', '.join(settings)}), against onnxruntime {importlib.metadata.version(REFERENCE)}."
    )


def save(path: Path, description: str, measured: Mapping[str, Results]) -> None:
    text = json.dumps({"machine": description, "sections": measured}, indent=1, default=asdict)
    path.write_text(text, encoding="utf-8")


def load(path: Path) -> tuple[str, dict[str, Results]]:
    saved = json.loads(path.read_bytes())
    return saved["machine"], {
        name: {case: {side: Sample(**s) for side, s in sides.items()} for case, sides in results.items()}
        for name, results in saved["sections"].items()
    }


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m speed", description=__doc__)
    corpus.add_arguments(parser)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="a section to take; all by default")
    parser.add_argument(
        "--peer", action="append", choices=OPTIONAL_PEERS, help="another optimizer to measure"
    )
    parser.add_argument(
        "--threads", action="append", type=int, help="for runs of a model; 1 and 2 by default"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often the sides take turns")
    parser.add_argument("--mnist", type=Path, help="the model for start-up, in place of a generated one")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument(
        "--load", type=Path, help="take the sections that such a file has from it, unmeasured"
    )
    parser.add_argument(
        "--plot", type=Path, help="draw the optimizer's and interpreter's ratios in this file"
    )
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    names = [name for name in SECTIONS if name in (arguments.only or SECTIONS)]
    peers, threads = arguments.peer or [], arguments.threads or [1, 2]
    if min(arguments.rounds, *threads) < 1:
        parser.error("--rounds and --threads must be 1 or more")
    if arguments.plot and not {"optimizer", "interpreter"} & set(names):
        parser.error("--plot needs the section optimizer or interpreter")
    for package in [*peers, *(["matplotlib"] if arguments.plot else [])]:
        if not importlib.util.find_spec(package):
            parser.error(f"{package} is not installed")

    setup = Setup(
        partial(corpus.build_selection, parser, arguments), threads, arguments.rounds, peers, arguments.mnist
    )
    description, known = load(arguments.load) if arguments.load else (machine(), {})
    for name in names:
        known[name] = known.get(name) or SECTIONS[name].run(setup)
        if arguments.json:
            save(arguments.json, description, known)
    measured = {SECTIONS[name]: known[name] for name in names}
    print(markdown.page(description, measured))
    if arguments.plot:
        from . import plot

        plot.draw({name: known[name] for name in names}, arguments.plot)
    return int(not all(t.met for section, results in measured.items() for t in section.targets(results)))


if __name__ == "__main__":
    sys.exit(main())

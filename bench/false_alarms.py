"""Holds the verdicts of `onnxhone verify` on optimized corpus models against those of onnxruntime.

Each tool's result is kept as RESULTS/TOOL/MODEL.onnx, with onnxruntime's opinion of it in MODEL.json. Delete
a tool's folder after an upgrade. A peer must be installed only if one of its results is missing.

A false alarm is `different` for a right result. A miss is anything else for a wrong one. The exit status is 1
if there is either, or if `verify` fails on a right result.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import subprocess
import sys
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import onnx

import corpus
import oracle
import verdicts

TOOLS = ["onnxhone", "onnxslim", "onnxscript", "onnxruntime_basic", "onnxruntime_extended"]
FAILURES = ("false alarm", "miss", "error")


@dataclass(frozen=True)
class Opinion:
    outcome: str  # right, wrong, or crashed if there is no result
    reason: str = ""


def command(tool: str, source: Path, target: Path) -> list[str]:
    package, _, level = tool.partition("_")
    if package != "onnxhone" and not importlib.util.find_spec(package):
        sys.exit(f"error: {package} is not installed. Install it, or leave it out with --tools.")
    line = oracle.command(package, source, target, ["--no-verify"])
    return [word.replace("ORT_ENABLE_BASIC", f"ORT_ENABLE_{level.upper()}") for word in line]


def make_and_judge(tool: str, source: Path, entry: corpus.Entry, target: Path) -> Opinion:
    line = command(tool, source, target)
    done = subprocess.run(line, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        return Opinion("crashed", f"exit {done.returncode}: {' '.join(done.stderr.split())[-200:]}")
    inputs = list(corpus.feeds(onnx.load(source), entry))
    expected = corpus.run(source, inputs)
    tolerance = entry.get("tolerance", corpus.DEFAULT_TOLERANCE)
    try:
        fault = oracle.difference(expected, corpus.run(target, inputs), tolerance)
    except Exception as error:  # The runtime has types of its own.
        fault = " ".join(f"{type(error).__name__}: {error}".split())
    return Opinion("wrong", fault) if fault else Opinion("right")


def opinion_of(tool: str, source: Path, entry: corpus.Entry, target: Path) -> Opinion:
    """The record is written last, so a result that was left half written is made again."""
    record = target.with_suffix(".json")
    if not record.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(asdict(make_and_judge(tool, source, entry, target))), encoding="utf-8")
    return Opinion(**json.loads(record.read_bytes()))


def grade(opinion: Opinion, verdict: str) -> str:
    if opinion.outcome == "wrong":
        return "caught" if verdict == "different" else "miss"
    return {"equal": "accepted", "different": "false alarm"}.get(verdict, verdict)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    corpus.add_arguments(parser)
    parser.add_argument("--results", type=Path, required=True, help="where the tools' results are kept")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--no-verify", action="store_true", help="only make and judge the results")
    arguments = parser.parse_intermixed_args()
    modes = {} if arguments.no_verify else {"outputs": [], "--layers": ["--layers"]}
    tallies = {mode: Counter[str]() for mode in modes}
    print(f"{'model':22}{'tool':22}{'result':9}" + "".join(f"{mode:13}" for mode in modes))
    for source, entry in corpus.build_selection(parser, arguments).items():
        for tool in arguments.tools:
            target = arguments.results / tool / source.name
            opinion = opinion_of(tool, source, entry, target)
            cells, notes = "", [opinion.reason]
            for mode, flags in modes.items() if opinion.outcome != "crashed" else ():
                report = verdicts.verify(source, target, flags)
                outcome = grade(opinion, report.verdict)
                tallies[mode][outcome] += 1
                cells += f"{outcome:13}"
                notes += [report.value, report.reason] if outcome != "accepted" else []
            note = "; ".join(dict.fromkeys(filter(None, notes)))
            print(f"{source.stem:22}{tool:22}{opinion.outcome:9}{cells}{note[:240]}".rstrip(), flush=True)
    for mode, tally in tallies.items():
        print(f"{mode}: " + ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    return int(any(tally[failure] for tally in tallies.values() for failure in FAILURES))


if __name__ == "__main__":
    sys.exit(main())

"""Holds `onnxhone verify` against onnxruntime's opinion on what other optimizers make of .onnxtxt cases.

A result that computes other values, or fails, on the inputs that its case gives must be `different` on the
inputs that onnxhone generates. A right one must not be. Results that are wrong in form alone (another
interface, an invalid file) are left out. The peers must be installed.

The exit status is 1 if a wrong result is missed, or a right one is called different.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import onnx

import cases
import oracle

PEERS = [peer for peer in oracle.PEERS if peer != "copy"]
OUTCOMES = ("caught", "missed", "cleared", "unchecked", "false alarm", "left out")


def optimize(peer: str, source: Path, target: Path) -> None:
    """Writes nothing if the peer fails."""
    try:
        subprocess.run(oracle.command(peer, source, target), capture_output=True, timeout=60, check=True)
    except subprocess.SubprocessError:
        target.unlink(missing_ok=True)


def is_well_formed(case: cases.Case, target: Path) -> bool:
    try:
        onnx.checker.check_model(target, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    result = onnx.load(target)
    lost = {value.name for value in case.model.graph.input} - {value.name for value in result.graph.input}
    return oracle.interface_fault(case.model, result) is None and not lost & set(next(case.feeds()))


def outcome(case: cases.Case, source: Path, target: Path) -> tuple[str, str]:
    if case.one("oracle", "") == "none" or not target.exists() or not is_well_formed(case, target):
        return "left out", ""
    fault = cases.wrongness(case, source, target)
    command = [*oracle.program(), "verify", str(source), str(target), "--threads", "1", "--json", "-"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout or "{}")
    verdict = report.get("verdict", "no verdict")
    if fault:
        return ("caught", "") if verdict == "different" else ("missed", f"{verdict}, but {fault}")
    if verdict == "equal":
        return "cleared", ""
    return "false alarm" if verdict == "different" else "unchecked", report.get("reason", verdict)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="case files, or folders of them")
    parser.add_argument("--tool", choices=PEERS, action="append", help="may be repeated; all by default")
    parser.add_argument("--keep", type=Path, help="a folder that holds the peers' results between runs")
    arguments = parser.parse_args()
    files = [f for p in arguments.paths for f in (sorted(p.rglob("*.onnxtxt")) if p.is_dir() else [p])]
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            case = cases.Case(file)
            folder = Path(arguments.keep or scratch, file.parent.name, file.stem)
            folder.mkdir(parents=True, exist_ok=True)
            source = folder / "original.onnx"
            onnx.save(case.model, source)
            for peer in arguments.tool or PEERS:
                target, tried = folder / f"{peer}.onnx", folder / f"{peer}.tried"
                if not tried.exists():
                    optimize(peer, source, target)
                    tried.touch()
                kind, reason = outcome(case, source, target)
                tally[kind] += 1
                if reason:
                    reason = " ".join(reason.split())[:240]
                    print(f"{kind:12}{peer} on {file.parent.name}/{file.stem}: {reason}", flush=True)
    print(", ".join(f"{tally[kind]} {kind}" for kind in OUTCOMES))
    return 0 if files and tally["missed"] + tally["false alarm"] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())

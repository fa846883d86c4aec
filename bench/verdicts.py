"""Runs `onnxhone verify` and reads its report."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import oracle


@dataclass(frozen=True)
class Report:
    verdict: str  # equal, different, not_checked, or error if there is no report
    value: str = ""  # the first value of the original that differs
    layer: tuple[str, ...] = ()  # the first result of each of the original's nodes in that value's layer
    reason: str = ""


def command(original: Path, candidate: Path, flags: Sequence[str]) -> list[str]:
    return [*oracle.program(), "verify", str(original), str(candidate), *flags]


def verify(original: Path, candidate: Path, flags: Sequence[str] = ()) -> Report:
    line = command(original, candidate, [*flags, "--json", "-"])
    done = subprocess.run(line, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode not in (0, 1, 3):
        return Report("error", reason=f"exit {done.returncode}: {' '.join(done.stderr.split())}")
    report = json.loads(done.stdout)
    first = report.get("first_difference") or {}
    layer = tuple(first.get("values", ()))
    reason = " ".join((report["reason"] or "").split())
    return Report(report["verdict"], first.get("value", ""), layer, reason)

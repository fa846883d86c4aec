"""Measures an optimizer as a whole process."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import stress
from capped import Run, Tool

from .samples import OURS, Sample

UNVERIFIED = "onnxhone --no-verify"
SECONDS, MEGABYTES = 600, 16_000


def tool(side: str, seconds: int = SECONDS, megabytes: int = MEGABYTES) -> Tool:
    """A result that is written without a check must not pass for a verified one."""
    if side == UNVERIFIED:
        return Tool(OURS, seconds, megabytes, ("--no-verify",))
    return Tool(side, seconds, megabytes, ("--require-verified",))


def sample_of(run: Run, fault: str | None) -> Sample:
    return Sample({"s": run.wall, "MB": run.peak_mb, "anonymous MB": run.anonymous_mb}, fault)


def optimize(optimizer: Tool, source: Path) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        run = optimizer.run(source, Path(folder, "result.onnx"))
    return sample_of(run, run.fault())


def warm(path: Path) -> None:
    """Brings a file into the cache, so that the side that goes first does not pay for the disk."""
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass


@dataclass(frozen=True)
class RecordingTool(Tool):
    runs: list[Run] = field(default_factory=list)

    def run(self, source: Path, target: Path) -> Run:
        self.runs.append(super().run(source, target))
        return self.runs[-1]


def stress_trial(trial: Callable[[Tool, Path], Iterator[stress.Row]], optimizer: Tool) -> Sample:
    """The last run of a trial of stress.py, with the first fault that the trial finds."""
    recorder = RecordingTool(**vars(optimizer))
    with tempfile.TemporaryDirectory() as folder:
        faults = [fault for _, fault in trial(recorder, Path(folder)) if fault]
    return sample_of(recorder.runs[-1], faults[0] if faults else None)

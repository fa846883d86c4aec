"""Times runs of a model on onnxhone and on onnxruntime, on the same inputs."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import corpus
import oracle

from .samples import Sample

# The timed runs of one sample.
MILLISECONDS, FEWEST_RUNS, MOST_RUNS = 200, 3, 1000


class Failure(Exception):
    pass


def call(*arguments: object) -> str:
    """The standard output of onnxhone."""
    line = [*oracle.program(), *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failure(f"exit {done.returncode}: {' '.join(done.stderr.split())}")
    return done.stdout


@dataclass
class Trial:
    """A model's inputs, in memory and in `folder`."""

    feeds: oracle.Feeds
    folder: Path
    # Timed in each sample, on every side.
    runs: int = 1

    def flags(self) -> list[object]:
        return ["--inputs", self.folder / "inputs.npz"]

    def time_ours(self, model: Path, threads: int, precision: str = "model") -> Sample:
        flags = ["--threads", threads, "--runs", self.runs, "--precision", precision, "--json", "-"]
        try:
            return Sample({"ms": json.loads(call("bench", model, *self.flags(), *flags))["median_ms"]})
        except Failure as failure:
            return Sample(fault=str(failure))

    def time_onnxruntime(self, model: Path, threads: int, optimized: bool) -> Sample:
        """The session ends with this call, so that its spinning threads take no time from the other side."""
        session = oracle.session(model, threads, optimized)
        # The first run finds the sizes of its buffers, and the second allocates them as one.
        seconds = timeit.repeat(lambda: session.run(None, self.feeds), number=1, repeat=2 + self.runs)[2:]
        return Sample({"ms": 1000 * statistics.median(seconds)})

    def outputs_of_onnxruntime(self, model: Path) -> oracle.Feeds:
        session = oracle.session(model)
        return dict(zip((v.name for v in session.get_outputs()), session.run(None, self.feeds), strict=True))

    def disagreement(self, model: Path, expected: oracle.Feeds, tolerance: float) -> str | None:
        """Why our run of `model` does not give `expected`."""
        try:
            call("run", model, *self.flags(), "-o", self.folder / "outputs.npz")
        except Failure as failure:
            return str(failure)
        with np.load(self.folder / "outputs.npz") as actual:
            faults = {
                name: oracle.difference(want, actual[name], tolerance) for name, want in expected.items()
            }
        return next((f"{name}: {fault}" for name, fault in faults.items() if fault), None)


@contextmanager
def trial_of(model: Path, entry: corpus.Entry) -> Iterator[Trial]:
    """Reading the model also brings it into the file cache."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(next(corpus.feeds(onnx.load(model), entry)), Path(folder))
        np.savez(trial.folder / "inputs.npz", allow_pickle=False, **trial.feeds)
        if milliseconds := trial.time_ours(model, threads=1).get("ms"):
            trial.runs = min(max(round(MILLISECONDS / milliseconds), FEWEST_RUNS), MOST_RUNS)
        yield trial

"""Times the corpus models on onnxhone and on onnxruntime, and checks that their outputs agree.

Both run the graph as written, on the same inputs and the same number of threads, one after the other.
A ratio below 1 means that onnxhone is faster. The exit status is 1 if any model fails or disagrees.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import corpus
import oracle


@dataclass(frozen=True)
class Measurement:
    median_ms: float
    outputs: dict[str, np.ndarray]


def measure_onnxruntime(model: Path, feeds: oracle.Feeds, threads: int, runs: int) -> Measurement:
    """The session ends with this call, so that its spinning threads take no time from the other side."""
    session = oracle.session(model, threads)
    names = [output.name for output in session.get_outputs()]
    outputs = dict(zip(names, session.run(None, feeds), strict=True))
    seconds = timeit.repeat(lambda: session.run(None, feeds), number=1, repeat=runs)
    return Measurement(1000 * statistics.median(seconds), outputs)


def measure_onnxhone(model: Path, feeds: oracle.Feeds, threads: int, runs: int) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "inputs.npz"), Path(folder, "outputs.npz")
        np.savez(inputs, allow_pickle=False, **feeds)

        def call(command: str, *flags: str) -> str:
            shared = [str(model), "--inputs", str(inputs), "--threads", str(threads)]
            line = [*oracle.program(), command, *shared, *flags]
            return subprocess.run(line, capture_output=True, text=True, check=True).stdout

        call("run", "-o", str(outputs))
        report = json.loads(call("bench", "--runs", str(runs), "--json", "-"))
        with np.load(outputs) as archive:
            return Measurement(report["median_ms"], dict(archive))


def disagreement(theirs: Measurement, ours: Measurement, tolerance: float) -> str | None:
    for name, expected in theirs.outputs.items():
        if fault := oracle.difference(expected, ours.outputs[name], tolerance):
            return f"{name}: {fault}"
    return None


def compare(model: Path, entry: corpus.Entry, threads: int, runs: int) -> float | None:
    """Prints the model's row. Returns the ratio of the times, if the outputs agree."""
    feeds = next(corpus.feeds(onnx.load(model), entry))
    theirs = measure_onnxruntime(model, feeds, threads, runs)
    try:
        ours = measure_onnxhone(model, feeds, threads, runs)
    except subprocess.CalledProcessError as error:
        cause = " ".join(error.stderr.split())
        print(f"{model.stem:24}{'-':>12}{theirs.median_ms:12.2f}{'-':>8}  exit {error.returncode}: {cause}")
        return None
    ratio = ours.median_ms / theirs.median_ms
    fault = disagreement(theirs, ours, entry.get("tolerance", corpus.DEFAULT_TOLERANCE))
    print(f"{model.stem:24}{ours.median_ms:12.2f}{theirs.median_ms:12.2f}{ratio:8.2f}  {fault or 'agree'}")
    return None if fault else ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    corpus.add_arguments(parser)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=20, help="timed runs of each side, after one to warm up")
    arguments = parser.parse_intermixed_args()
    models = corpus.build_selection(parser, arguments)
    print(f"Median of {arguments.runs} runs on {arguments.threads} threads, in ms")
    print(f"{'model':24}{'onnxhone':>12}{'onnxruntime':>12}{'ratio':>8}  outputs")
    ratios = []
    for model, entry in models.items():
        if ratio := compare(model, entry, arguments.threads, arguments.runs):
            ratios.append(ratio)
        sys.stdout.flush()
    if ratios:
        print(f"{f'geometric mean of {len(ratios)}':48}{statistics.geometric_mean(ratios):8.2f}")
    return 0 if len(ratios) == len(models) else 1


if __name__ == "__main__":
    sys.exit(main())

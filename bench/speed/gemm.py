"""Float32 products of large matrices on one thread, as a share of the core's peak of multiply-adds.

The weights are packed beforehand, on both sides. Ours come from memory in each run, and onnxruntime's may
stay in the cache.
"""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import oracle
import stress

from . import markdown, runs
from .samples import OURS, REFERENCE, Results, Sample, Series, Sides, combine
from .section import Section, Setup, Target

PEAK, UNIT = "peak", "GFLOP/s"
PEAK_BENCHMARK = "multiply_add_peak"
PRODUCT_BENCHMARK = "matrix_product<float, Layout::packed>/threads:1/m:([0-9]+)/k:([0-9]+)/n:([0-9]+)"
LEAST_SIZE = 256
# Other users of a shared core slow a product far more than the loop for the peak, hence many short turns.
TURNS_PER_ROUND = 5


def benchmark_program() -> Path:
    return Path(oracle.program()[-1]).with_name("onnxhone_bench")


def benchmarks(pattern: str, *flags: str) -> str:
    line = [str(benchmark_program()), f"--benchmark_filter={pattern}", *flags]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def large_shapes(listing: str) -> dict[str, tuple[int, ...]]:
    """The sizes m, k and n, by the name of their benchmark."""
    shapes = {match[0]: tuple(map(int, match.groups())) for match in re.finditer(PRODUCT_BENCHMARK, listing)}
    return {name: shape for name, shape in shapes.items() if min(shape) >= LEAST_SIZE}


def rate_of_ours(name: str) -> Sample:
    report = json.loads(benchmarks(f"^{name}/", "--benchmark_format=json", "--benchmark_min_time=0.1s"))
    return Sample({UNIT: report["benchmarks"][0]["GFLOP"]})


def rate_of_onnxruntime(m: int, k: int, n: int) -> Sample:
    model = stress.parse(f"(float[{m},{k}] x) => (float[{m},{n}] y)", "y = MatMul(x, w)")
    model.graph.initializer.append(numpy_helper.from_array(np.full((k, n), 0.5, np.float32), "w"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(model, path)
        trial = runs.Trial({"x": np.full((m, k), 0.5, np.float32)}, Path(folder), runs=5)
        return Sample(
            {UNIT: 2e-6 * m * k * n / trial.time_onnxruntime(path, 1, optimized=True).figures["ms"]}
        )


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    if not benchmark_program().exists():
        yield "any shape", {OURS: Sample(fault="build the benchmarks first: `./dev build onnxhone_bench`")}
        return
    shapes = large_shapes(benchmarks(PRODUCT_BENCHMARK, "--benchmark_list_tests"))
    taken: dict[str, dict[str, list[Sample]]] = {name: {OURS: [], REFERENCE: []} for name in shapes}
    peaks = []
    for name, shape in [*shapes.items()] * setup.rounds * TURNS_PER_ROUND:
        taken[name][OURS].append(rate_of_ours(name))
        taken[name][REFERENCE].append(rate_of_onnxruntime(*shape))
        peaks.append(rate_of_ours(PEAK_BENCHMARK))
    for name, sides in taken.items():
        best = {side: combine(samples, max) for side, samples in {**sides, PEAK: peaks}.items()}
        yield " x ".join(map(str, shapes[name])), best


def targets(results: Results) -> list[Target]:
    ours, theirs = (Series.of_ratios(results, side, PEAK, UNIT) for side in (OURS, REFERENCE))
    least = ours.smallest()
    return [
        Target(
            "Float32 GEMM on large shapes: least share of the core's multiply-add peak",
            markdown.number(least) + markdown.gaps(ours),
            "At least 0.9",
            ours.is_complete() and least is not None and least >= 0.9,
            f"{REFERENCE} {markdown.number(theirs.smallest())}",
        )
    ]


def details(results: Results) -> str:
    columns = {side: Series.of(results, side, UNIT) for side in (OURS, REFERENCE, PEAK)}
    return markdown.series_table(f"m x k x n, {UNIT}", columns, with_mean=False)


SECTION = Section("gemm", "Products of matrices", measure, targets, details)

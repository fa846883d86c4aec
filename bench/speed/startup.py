"""`optimize` with verification on a model so small that starting the process is most of the time."""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import stress

from . import markdown, processes
from .samples import OURS, REFERENCE, Results, Sample, Series, Sides, alternate, combine, side_names
from .section import Section, Setup, Target

RUNS, MILLISECONDS = 5, 50


def mnist() -> onnx.ModelProto:
    """The layers of the usual small classifier of digits, with random weights."""
    model = stress.parse(
        "(float[1,1,28,28] x) => (float[1,10] y) <int64[2] row = {1, 256}, int64[2] matrix = {256, 10}>",
        """c1 = Conv<auto_pad="SAME_UPPER">(x, w1) s1 = Add(c1, b1) r1 = Relu(s1)
        p1 = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r1)
        c2 = Conv<auto_pad="SAME_UPPER">(p1, w2) s2 = Add(c2, b2) r2 = Relu(s2)
        p2 = MaxPool<kernel_shape=[3,3], strides=[3,3]>(r2)
        flat = Reshape(p2, row) w = Reshape(w3, matrix) m = MatMul(flat, w) y = Add(m, b3)""",
    )
    weights = {"w1": (8, 1, 5, 5), "w2": (16, 8, 5, 5), "w3": (16, 4, 4, 10)}
    biases = {"b1": (8, 1, 1), "b2": (16, 1, 1), "b3": (1, 10)}
    rng = np.random.default_rng(0)
    for name, shape in (weights | biases).items():
        model.graph.initializer.append(
            numpy_helper.from_array(rng.standard_normal(shape, np.float32) / 8, name)
        )
    return model


def median_run(side: str, source: Path) -> Sample:
    return combine((processes.optimize(processes.tool(side), source) for _ in range(RUNS)), statistics.median)


def measure(setup: Setup) -> Iterator[tuple[str, Sides]]:
    with tempfile.TemporaryDirectory() as folder:
        source = setup.mnist or Path(folder, "mnist.onnx")
        if not setup.mnist:
            onnx.save(mnist(), source)
        sides = {side: partial(median_run, side, source) for side in (OURS, REFERENCE, *setup.peers)}
        yield "MNIST" if setup.mnist else "MNIST's layers", alternate(sides, setup.rounds)


def targets(results: Results) -> list[Target]:
    def shown(seconds: Series) -> str:
        value = seconds.largest()
        return "failed" if value is None else f"{markdown.number(1000 * value)} ms"

    times = {side: Series.of(results, side, "s") for side in side_names(results)}
    ours = times.pop(OURS)
    return [
        Target(
            f"Start-up: `optimize` of {', '.join(results)}",
            shown(ours),
            f"At most {MILLISECONDS} ms",
            ours.at_most(ours.largest(), MILLISECONDS / 1000),
            ", ".join(f"{side} {shown(series)}" for side, series in times.items()),
        )
    ]


def details(results: Results) -> str:
    columns = {side: Series.of(results, side, "s") for side in side_names(results)}
    return markdown.series_table("Time, s", columns, with_mean=False)


SECTION = Section("startup", "Start-up", measure, targets, details)

"""Operators that sum, rank or compare along axes."""

from __future__ import annotations

import numpy as np

from ..draw import Draw, Recipe
from ..tolerance import CHAIN, EQUAL, SUM


def reduce(d: Draw) -> None:
    x = d.data(0, d.shape())
    if d.op == "ReduceLogSum":  # The logarithm of a sum that cancels has no bound on its error.
        d.give(0, np.abs(x))
    axes = d.axes(x.ndim, least=0 if "axes" in d.version.inputs else 1)
    if axes or "axes" in d.version.inputs:
        d.option("axes", axes)
    d.option("keepdims", 0, 1)
    d.option("noop_with_empty_axes", 0, 1)
    d.magnitude = np.prod([x.shape[axis] for axis in axes]) if axes and d["axes"] is not None else x.size
    if d.op == "ReduceMean":
        d.magnitude = 1


def arg_extreme(d: Draw) -> None:
    d.axis(d.data(0, d.shape(1), wide=True).ndim)
    d.option("keepdims", 0, 1)
    d.option("select_last_index", 0, 1)


def top_k(d: Draw) -> None:
    x = d.data(0, d.shape(1), wide=True)
    size = x.shape[d.axis(x.ndim)]
    k = d.between(0 if d.with_empty else min(1, size), size)
    d.set(*(("k", k) if d.has("k") else ("K", [k])))
    d.option("largest", 0, 1)
    d.option("sorted", 1, int(k > 1))  # The order of an unsorted result is undefined.
    d.outputs *= 2


def cumulative(d: Draw) -> None:
    x = d.data(0, d.shape(1))
    d.magnitude = x.shape[d.axis(x.ndim)]
    d.option("exclusive", 0, 1)
    d.option("reverse", 0, 1)


def softmax(d: Draw) -> None:
    x = d.data(0, d.shape(1))
    d.axis(x.ndim)
    if d.chance(0.2):  # Enough to overflow exp(x).
        d.give(0, x * 100)


def loss(d: Draw) -> None:
    n, classes, rest = d.size(), d.size(1), d.shape(0, 2)
    d.data(0, [n, classes, *rest])
    labels = d.integers([n, *rest], 0, classes - 1)
    ignored = d.option("ignore_index", -1, 0, classes - 1, 100)
    d.give(1, labels if ignored is None else d.sprinkled(labels, [ignored]))
    if d.chance():
        d.give(2, d.uniform([classes], 0.25, 2))
    if d.option("reduction", "none", "sum", "mean") == "sum":
        d.magnitude = labels.size
    d.outputs *= d.between(1, len(d.version.outputs))


TABLE = {
    "ReduceSum ReduceMean ReduceL1 ReduceL2 ReduceSumSquare": Recipe(reduce, SUM, 2),
    "ReduceProd ReduceLogSum ReduceLogSumExp": Recipe(reduce, SUM, 2),
    "ReduceMax ReduceMin": Recipe(reduce, EQUAL, 2),
    "ArgMax ArgMin": Recipe(arg_extreme, EQUAL),
    "TopK": Recipe(top_k, EQUAL, 2),
    "CumSum CumProd": Recipe(cumulative, SUM),
    "Softmax LogSoftmax": Recipe(softmax, SUM, 2),
    "Hardmax": Recipe(softmax, EQUAL),
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss": Recipe(loss, CHAIN, 2),
}

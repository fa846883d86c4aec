"""Operators that divide by a statistic."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..draw import Draw, Recipe
from ..tolerance import CHAIN


def conditioning(x: np.ndarray, axes: Iterable[int], epsilon: float) -> float:
    """E[x^2] / (variance + epsilon), the factor by which a variance magnifies the rounding of its terms."""
    if x.size == 0:
        return 1
    x, along = x.astype(float), tuple(axes)
    ratios = np.asarray(np.square(x).mean(along) / (x.var(along) + epsilon))
    return float(ratios[np.isfinite(ratios)].max(initial=1))


def epsilon(d: Draw) -> float:
    return float(d.option("epsilon", 1e-3, 0.1, 1.0))


def batch(d: Draw) -> None:
    x = d.data(0, d.shape(2, 5))
    shape = x.shape[1:] if d.option("spatial", 0, 1, 1) == 0 else x.shape[1:2]
    for index in (1, 2, 3):
        d.tie(index, 0)
        d.data(index, shape)
    d.give(4, d.uniform(shape, 0.25, 2))
    d.option("momentum", 0.5, 0.99)
    added = epsilon(d)
    if d.option("training_mode", 0, 1):
        d.outputs *= 3
        d.magnitude = conditioning(x, [0, *range(2, x.ndim)], added)


def instance(d: Draw) -> None:
    x = d.data(0, d.shape(3, 5))
    d.data(1, x.shape[1:2])
    d.data(2, x.shape[1:2])
    d.magnitude = conditioning(x, range(2, x.ndim), epsilon(d))


def group(d: Draw) -> None:
    n, groups, width, rest = d.size(), d.between(1, 3), d.size(1), d.shape(1, 2)
    x = d.data(0, [n, groups * width, *rest])
    d.set("num_groups", groups)
    d.data(1, x.shape[1:2])
    d.data(2, x.shape[1:2])
    d.magnitude = conditioning(x.reshape(n, groups, width, *rest), range(2, x.ndim + 1), epsilon(d))


def layer(d: Draw) -> None:
    x = d.data(0, d.shape(1))
    axis, added = d.axis(x.ndim), epsilon(d)
    d.tie(1, 0)
    d.data(1, d.narrowed(x.shape) if d.chance(0.3) else x.shape[axis:])
    if d.op == "LayerNormalization":
        d.option("B", d.values(d.dtype(), d[1].shape))
        d.outputs = d.pick([True], [True, True], [True, True, True], [True, False, True])
        d.magnitude = conditioning(x, range(axis, x.ndim), added)


def mean_variance(d: Draw) -> None:
    x = d.data(0, d.shape(4, 4, least=2))
    d.magnitude = conditioning(x, d.option("axes", d.axes(4)), 1e-18)


def lp(d: Draw) -> None:
    d.axis(d.data(0, d.shape(1)).ndim)
    d.option("p", 1, 2)


def local_response(d: Draw) -> None:
    d.data(0, d.shape(4, 4))
    d.set("size", d.pick(1, 3, 3, 5, 7, 2))
    d.option("alpha", 0.01, 1.0)
    d.option("beta", 0.5, 1.0)
    d.option("bias", 0.5, 2.0)


TABLE = {
    "BatchNormalization": Recipe(batch, CHAIN, 2),
    "InstanceNormalization": Recipe(instance, CHAIN),
    "GroupNormalization": Recipe(group, CHAIN),
    "LayerNormalization RMSNormalization": Recipe(layer, CHAIN, 2),
    "MeanVarianceNormalization": Recipe(mean_variance, CHAIN),
    "LpNormalization": Recipe(lp, CHAIN),
    "LRN": Recipe(local_response, CHAIN),
}

"""Operators that read or write at given places."""

from __future__ import annotations

import math

import numpy as np

from ..dice import Shape, limits
from ..draw import Draw, Recipe
from ..tolerance import BITWISE, SUM


def indices(d: Draw, shape: Shape, size: int) -> np.ndarray:
    return d.integers(shape, -size if d.opset >= 11 else 0, size - 1)


def slice_(d: Draw) -> None:
    sizes = d.data(0, d.shape(1)).shape
    axes = d.option("axes", d.axes(len(sizes)))
    sliced = sizes if axes is None else [sizes[axis] for axis in axes]
    low, high = limits(d.dtype(1)) if d.opset >= 10 else limits(np.dtype("int64"))
    steps = d.option("steps", [d.pick(1, 1, 2, 3, -1, -1, -2, 50) for _ in sliced])
    ranges = []
    for i, n in enumerate(sliced):
        ends = [d.pick(low, high) if d.chance(0.2) else d.between(-n - 2, n + 2) for _ in range(2)]
        if d.chance(0.8):  # Most slices should hold something.
            ends.sort(key=lambda end: end + n * (end < 0), reverse=bool(steps is not None and steps[i] < 0))
        ranges.append(ends)
    d.set("starts", [start for start, _ in ranges])
    d.set("ends", [end for _, end in ranges])


def gather(d: Draw) -> None:
    sizes = d.shape(1)
    axis = d.axis(len(sizes))
    sizes[axis] = d.size(1)
    d.data(0, sizes)
    d.give(1, indices(d, d.shape(0, 3), sizes[axis]))


def gather_elements(d: Draw) -> None:
    sizes = d.data(0, d.shape(1)).shape
    axis = d.axis(len(sizes))
    shape = [d.between(min(1, n), 2 * n if i == axis else n) for i, n in enumerate(sizes)]
    d.give(1, indices(d, shape, sizes[axis]))


def gather_nd(d: Draw) -> None:
    sizes = d.data(0, d.shape(1)).shape
    batch = d.option("batch_dims", d.between(0, len(sizes) - 1)) or 0
    shape = [*sizes[:batch], *d.shape(0, 2)]
    d.give(1, np.stack([indices(d, shape, n) for n in sizes[batch : d.between(batch + 1, len(sizes))]], -1))


def reduces(d: Draw) -> bool:
    """Without a reduction, a scatter must not name a place twice."""
    choices = ["none", "add", "mul", *(["max", "min"] if d.opset >= 18 else [])]
    if d.op == "Scatter" or d.option("reduction", *choices) in (None, "none"):
        return False
    d.tolerance, d.magnitude = SUM, 4
    return True


def scatter_elements(d: Draw) -> None:
    sizes = d.data(0, d.shape(1)).shape
    axis, shape = d.axis(len(sizes)), [d.between(min(1, n), n) for n in sizes]
    places = indices(d, shape, sizes[axis])
    if not reduces(d):
        distinct = d.uniform(sizes, 0, 1).argsort(axis)[tuple(map(slice, shape))]
        places = distinct - sizes[axis] * (places < 0)
    d.give(1, places)
    d.data(2, shape)


def scatter_nd(d: Draw) -> None:
    sizes = d.data(0, d.shape(1, least=1)).shape
    depth, shape = d.between(1, len(sizes)), d.shape(0, 2)
    count = math.prod(sizes[:depth])
    flat = d.integers(shape, 0, count - 1)
    if not reduces(d):
        shape = shape if math.prod(shape) <= count else [count]
        flat = np.array(d.permutation(count)[: math.prod(shape)], int).reshape(shape)
    places = np.stack(np.unravel_index(flat, sizes[:depth]), -1)
    d.give(1, places - np.array(sizes[:depth]) * d.integers(places.shape, 0, 1))
    d.data(2, [*shape, *sizes[depth:]])


def tensor_scatter(d: Draw) -> None:
    sizes = list(d.data(0, d.shape(3, least=1)).shape)
    axis = d.option("axis", d.between(1, len(sizes) - 1), -1)
    length, sizes[axis] = sizes[axis], d.between(1, sizes[axis])
    d.data(1, sizes)
    last = 2 * length if d.option("mode", "linear", "circular") == "circular" else length - sizes[axis]
    d.option("write_indices", d.integers(sizes[:1], 0, last))


def compress(d: Draw) -> None:
    x = d.data(0, d.shape(1))
    length = x.shape[d.axis(x.ndim)] if d.chance(0.7) else x.size
    d.data(1, [d.pick(length, d.between(0, length))])


def one_hot(d: Draw) -> None:
    depth, shape = d.size(1), d.shape(1, 3)
    d.give(0, d.integers(shape, -depth - 1 if d.opset >= 11 and d.dtype().kind != "u" else 0, depth + 1))
    d.give(1, d.pick(np.array(depth), np.array([depth])))
    d.data(2, [2])
    d.axis(len(shape) + 1)


def unique(d: Draw) -> None:
    shape = d.shape(1, 3)
    x = d.data(0, shape)
    if x.size and d.chance():
        d.give(0, d.among(shape, list(x.flat[:2]), x.dtype))
    if d.chance():
        d.axis(x.ndim)
    d.option("sorted", 0, 1)
    d.outputs *= d.between(1, 4)


TABLE = {
    "Slice": Recipe(slice_, BITWISE, 3),
    "Gather": Recipe(gather, BITWISE),
    "GatherElements": Recipe(gather_elements, BITWISE),
    "GatherND": Recipe(gather_nd, BITWISE),
    "Scatter ScatterElements": Recipe(scatter_elements, BITWISE, 2),
    "ScatterND": Recipe(scatter_nd, BITWISE, 2),
    "TensorScatter": Recipe(tensor_scatter, BITWISE),
    "Compress": Recipe(compress, BITWISE),
    "OneHot": Recipe(one_hot, BITWISE, 2),
    "Unique": Recipe(unique, BITWISE, 2),
}

"""Operators that rearrange a tensor."""

from __future__ import annotations

import math

import numpy as np

from ..draw import Draw, Recipe
from ..tolerance import BITWISE, SUM
from .window import window


def shape(d: Draw) -> None:
    d.data(0, d.shape())
    d.option("start", d.between(-6, 6))
    d.option("end", d.between(-6, 6))


def reshape(d: Draw) -> None:
    old = d.data(0, d.shape()).shape
    new = [1] * d.between(int(math.prod(old) != 1), 4)
    for size in old if new else []:
        new[d.between(0, len(new) - 1)] *= size
    if not d.option("allowzero", 0, 1):
        new = [0 if old[i : i + 1] == (size,) and d.chance() else size for i, size in enumerate(new)]
    if new and not (d["allowzero"] and 0 in new) and d.chance():
        new[d.between(0, len(new) - 1)] = -1
    d.set("shape", new)


def flatten(d: Draw) -> None:
    rank = d.data(0, d.shape()).ndim
    d.option("axis", d.between(-rank if d.opset >= 11 else 0, rank))


def squeeze(d: Draw) -> None:
    sizes = d.shape(1, 5)
    axes = d.axes(len(sizes))
    for axis in axes:
        sizes[axis] = 1
    d.data(0, sizes)
    d.option("axes", axes)


def unsqueeze(d: Draw) -> None:
    added = d.between(1, 3)
    rank = d.data(0, d.shape(0, 3)).ndim + added
    d.set("axes", [d.signed(axis, rank) for axis in d.permutation(rank)[:added]])


def transpose(d: Draw) -> None:
    if rank := d.data(0, d.shape(0, 6)).ndim:
        d.option("perm", d.permutation(rank))


def concat(d: Draw) -> None:
    sizes = d.shape(1)
    axis = d.axis(len(sizes))
    for index in range(d.between(1, 4)):
        sizes[axis] = d.size()
        d.data(index, sizes)


def split(d: Draw) -> None:
    sizes, parts = d.shape(1), [d.size() for _ in range(d.between(1, 4))]
    axis = d.axis(len(sizes))
    sizes[axis] = parts[0] * len(parts)
    if d.chance():
        d.set("split", parts)
        sizes[axis] = sum(parts)
    elif d.has("num_outputs"):
        d.set("num_outputs", len(parts))
        sizes[axis] -= d.between(0, min(parts[0], len(parts) - 1))
    d.data(0, sizes)
    d.outputs *= len(parts)


def expand(d: Draw) -> None:
    sizes = d.shape()
    d.data(0, d.narrowed(sizes))
    d.give(1, d.narrowed(sizes))


def tile(d: Draw) -> None:
    d.give(1, d.several(d.data(0, d.shape()).ndim, 0 if d.with_empty else 1, 3))


def pad(d: Draw) -> None:
    sizes = d.data(0, d.shape(1)).shape
    axes = d.option("axes", d.axes(len(sizes)))
    padded = sizes if axes is None else [sizes[axis] for axis in axes]
    mode = d.option("mode", "constant", "reflect", "edge", *(["wrap"] if d.opset >= 19 else []))
    crops, far = d.chance(0.25), mode != "reflect" or d.chance(0.1)
    d.set("pads", [d.between(-(n // 2) if crops else 0, 4 if far else max(n - 1, 0)) for n in [*padded] * 2])
    d.option("value", 1.5, -2.0)
    d.option("constant_value", d.values(d.dtype(), []))


def center_crop_pad(d: Draw) -> None:
    rank = d.data(0, d.shape(1)).ndim
    axes = d.option("axes", d.axes(rank))
    d.give(1, d.several(len(axes) if axes else rank, 1, 7))


def blocks(d: Draw) -> None:
    block, (n, c, h, w) = d.between(1, 3), d.shape(4, 4)
    d.set("blocksize", block)
    if d.op == "DepthToSpace":
        d.option("mode", "DCR", "CRD")
    d.data(0, [n, c * block**2, h, w] if d.op == "DepthToSpace" else [n, c, h * block, w * block])


def trilu(d: Draw) -> None:
    d.data(0, d.shape(2))
    d.option("upper", 0, 1)
    d.option("k", d.between(-6, 6))


def reverse_sequence(d: Draw) -> None:
    sizes, time = d.data(0, d.shape(2)).shape, d.between(0, 1)
    if time or d.chance():
        d.set("time_axis", time)
        d.set("batch_axis", 1 - time)
    d.give(1, d.integers([sizes[1 - time]], 0, sizes[time]))


def col2im(d: Draw) -> None:
    w = window(d, d.between(1, 3))
    d.data(0, [d.size(), d.size() * math.prod(w.kernel), int(np.prod(w.places))])
    d.give(1, w.sizes)
    d.give(2, w.kernel)
    d.magnitude = math.prod(w.kernel)


TABLE = {
    "Size NonZero": Recipe(lambda d: d.data(0, d.shape()), BITWISE),
    "Shape": Recipe(shape, BITWISE),
    "Reshape": Recipe(reshape, BITWISE, 2),
    "Flatten": Recipe(flatten, BITWISE),
    "Squeeze": Recipe(squeeze, BITWISE),
    "Unsqueeze": Recipe(unsqueeze, BITWISE),
    "Transpose": Recipe(transpose, BITWISE, 2),
    "Concat": Recipe(concat, BITWISE),
    "Split": Recipe(split, BITWISE, 2),
    "Expand": Recipe(expand, BITWISE),
    "Tile": Recipe(tile, BITWISE),
    "Pad": Recipe(pad, BITWISE, 4),
    "CenterCropPad": Recipe(center_crop_pad, BITWISE),
    "DepthToSpace SpaceToDepth": Recipe(blocks, BITWISE),
    "Trilu": Recipe(trilu, BITWISE),
    "ReverseSequence": Recipe(reverse_sequence, BITWISE),
    "Col2Im": Recipe(col2im, SUM),
}

"""Products, convolutions and pools."""

from __future__ import annotations

import math

import numpy as np

from ..dice import is_float
from ..draw import Draw, Recipe
from ..tolerance import CHAIN, EQUAL, SUM
from .window import reaches, window


def matmul_shapes(d: Draw) -> tuple[list[int], list[int]]:
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    d.magnitude = k
    left, right = [*d.narrowed(batch), m, k], [*d.narrowed(batch), k, n]
    return [k] if d.chance(0.12) else left, [k] if d.chance(0.12) else right


def matmul(d: Draw) -> None:
    for index, shape in enumerate(matmul_shapes(d)):
        d.data(index, shape)


def gemm(d: Draw) -> None:
    m, k, n = d.shape(3, 3)
    d.data(0, [k, m] if d.option("transA", 0, 1) else [m, k])
    d.data(1, [n, k] if d.option("transB", 0, 1) else [k, n])
    if d.opset < 11 or d.chance(0.7):
        d.data(2, d.narrowed([m, n]))
    for name in ("alpha", "beta"):
        d.option(name, 0.0, 1.0, -2.0, 0.35 if is_float(d.dtype()) else 3.0)
    d.magnitude = 2 * (k + 1)


def einsum(d: Draw) -> None:
    sizes = {letter: d.size() for letter in "ijkB"}
    batch = d.shape(0, 2) if d.chance(0.3) else None
    terms = []
    for index in range(d.between(1, 3)):
        letters = [d.pick(*sizes) for _ in range(d.between(0, 3))]
        shape, place = [sizes[letter] for letter in letters], d.between(0, len(letters))
        if batch is not None:
            letters.insert(place, "...")
            shape[place:place] = d.narrowed(batch, keep_rank=True)
        terms.append("".join(letters))
        d.data(index, shape)
    used = [letter for letter in sizes if letter in "".join(terms)]
    kept = [used[i] for i in d.permutation(len(used)) if d.chance()]
    kept.insert(d.between(0, len(kept)), "" if batch is None else "...")
    d.set("equation", d.pick(",", ", ").join(terms) + ("->" + "".join(kept) if d.chance(0.7) else ""))
    d.magnitude = math.prod(sizes[letter] for letter in used)


def det(d: Draw) -> None:
    n = d.between(0 if d.with_empty else 1, 5)
    x = d.data(0, [*d.shape(0, 2), n, n]).astype(float)
    bounds = np.linalg.norm(x, axis=-1).prod(-1)  # Hadamard's inequality.
    d.magnitude = np.nan_to_num(bounds, posinf=0).max(initial=1)


def conv_shapes(d: Draw) -> tuple[list[int], list[int]]:
    """Of the input and the weight."""
    w = window(d, d.pick(1, 2, 2, 2, 3))
    groups = d.option("group", 1, 2, 3)
    inputs, outputs = d.pick(1, d.size(1)), d.pick(1, d.size(1))
    d.option("kernel_shape", w.kernel)
    d.magnitude = inputs * math.prod(w.kernel) + 1
    weight = [groups * inputs, outputs] if d.op == "ConvTranspose" else [groups * outputs, inputs]
    return [d.pick(1, d.size()), groups * inputs, *w.sizes], [*weight, *w.kernel]


def conv(d: Draw) -> None:
    x, w = conv_shapes(d)
    d.data(0, x)
    d.data(1, w)
    d.option("B", d.values(d.dtype(), w[:1]))


def conv_transpose(d: Draw) -> None:
    x, w = conv_shapes(d)
    d.data(0, x)
    d.data(1, w)
    d.option("B", d.values(d.dtype(), [w[1] * d["group"]]))
    strides = d["strides"] or [1] * len(x[2:])
    if d.chance(0.4):
        d.set("output_padding", [d.between(0, stride - 1) for stride in strides])
    if d.chance(0.25):
        full = [(n - 1) * s + reach for n, s, reach in zip(x[2:], strides, reaches(d, w[2:]), strict=True)]
        d.set("output_shape", [max(1, size + d.between(-3, 1)) for size in full])


def pool(d: Draw) -> None:
    w = window(d, d.pick(1, 2, 2, 3))
    d.data(0, [d.size(), d.size(1), *w.sizes])
    d.set("kernel_shape", w.kernel)
    d.option("ceil_mode", 0, 1)
    if d.op == "AveragePool":
        d.option("count_include_pad", 0, 1)
    elif d.op == "LpPool":
        d.option("p", 1, 2, 3)
    elif d.opset >= 8 and d.chance():
        d.option("storage_order", 0, 1)
        d.outputs *= 2


def global_pool(d: Draw) -> None:
    d.data(0, d.shape(3, 5))
    if d.has("p"):
        d.option("p", 1, 2, 3)


def unpool(d: Draw) -> None:
    rank = d.between(1, 3)
    x, kernel = d.data(0, d.shape(rank + 2, rank + 2, least=1)), d.several(rank, 2, 3)
    d.set("kernel_shape", kernel)
    strides = d.option("strides", d.several(rank, 1, 3)) or [1] * rank
    pads = d.option("pads", d.several(rank, 0, 1) + [0] * rank) or [0] * rank
    shape = [*x.shape[:2], *((x.shape[2 + i] - 1) * strides[i] + kernel[i] - pads[i] for i in range(rank))]
    d.give(1, d.arrays.choice(math.prod(shape), x.shape, replace=False))
    if d.chance(0.3):
        d.give(2, [*shape[:2], *(size + d.between(0, 1) for size in shape[2:])])


TABLE = {
    "MatMul": Recipe(matmul, SUM, 3),
    "Gemm": Recipe(gemm, SUM, 3),
    "Einsum": Recipe(einsum, SUM, 4),
    "Det": Recipe(det, SUM),
    "Conv": Recipe(conv, SUM, 6),
    "ConvTranspose": Recipe(conv_transpose, SUM, 5),
    "MaxPool": Recipe(pool, EQUAL, 5),
    "AveragePool LpPool": Recipe(pool, SUM, 4),
    "GlobalMaxPool": Recipe(global_pool, EQUAL),
    "GlobalAveragePool GlobalLpPool": Recipe(global_pool, CHAIN),
    "MaxUnpool": Recipe(unpool, EQUAL),
}

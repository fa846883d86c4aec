"""Quantization, and products of quantized tensors."""

from __future__ import annotations

import numpy as np
from onnx import helper

from ..dice import Shape, is_float
from ..draw import Draw, Recipe
from ..tolerance import EQUAL, FUNCTION
from .linear import conv_shapes, matmul_shapes


def scale_shape(d: Draw, shape: Shape) -> list[int]:
    """For the whole tensor, along an axis, or in blocks."""
    if not shape or not d.has("axis") or d.chance(0.35):
        return []
    axis = d.axis(len(shape))
    if not d.has("block_size") or d.chance():
        return [shape[axis]]
    d.set("block_size", d.between(1, 4))
    return [-(-size // d["block_size"]) if i == axis else size for i, size in enumerate(shape)]


def zero_point(d: Draw, index: int, shape: Shape) -> None:
    dtype = d.dtype(index)
    d.give(index, np.zeros(shape) if is_float(dtype) or dtype == np.int32 else d.values(dtype, shape, True))


def linear(d: Draw) -> None:
    quantizes = d.op == "QuantizeLinear"
    shape = scale_shape(d, d.data(0, d.shape(), wide=True).shape)
    if quantizes:
        d.tie(1, 0)
        d.option("saturate", 0, 1)
    d.give(1, d.among(shape, [0.25, 0.5, 1, 2]) if d.chance() else d.uniform(shape, 0.01, 2))
    if d.chance(0.7):
        zero_point(d, 2, shape)
    if d.has("output_dtype") and d.chance(0.4):
        d.set("output_dtype", helper.np_dtype_to_tensor_dtype(d.dtype(2 if quantizes else 1)))


def dynamic(d: Draw) -> None:
    x = d.data(0, d.shape())
    d.give(0, d.pick(x, x, np.abs(x), -np.abs(x), x * 0))
    d.outputs *= 3


def integer_product(d: Draw) -> None:
    left, right = conv_shapes(d) if d.op == "ConvInteger" else matmul_shapes(d)
    d.data(0, left, wide=True)
    d.data(1, right, wide=True)
    if d.chance(0.7):
        zero_point(d, 2, [])
    if d.chance(0.7):
        zero_point(d, 3, right[-1:] if d.op == "MatMulInteger" and len(right) == 2 and d.chance() else [])


def requantized_product(d: Draw) -> None:
    """The scales are powers of two, so that rounding is exact and ties are frequent."""
    is_conv = d.op == "QLinearConv"
    left, right = conv_shapes(d) if is_conv else matmul_shapes(d)
    d.data(0, left, wide=True)
    d.data(3, right, wide=True)
    channels = right[:1] if is_conv else right[-1:] if len(right) == 2 else []
    for index, shape in ((1, []), (4, d.pick([], channels)), (6, [])):
        d.give(index, d.among(shape, [1, 4, 32] if index == 6 else [0.125, 0.5, 1]))
        d.give(index + 1, np.full(shape, d.values(d.dtype(index + 1), [], wide=True)))
    if is_conv:
        d.option("B", d.integers(right[:1], -200, 200))


TABLE = {
    "QuantizeLinear": Recipe(linear, EQUAL, 5),
    "DequantizeLinear": Recipe(linear, FUNCTION, 4),
    "DynamicQuantizeLinear": Recipe(dynamic, FUNCTION),
    "MatMulInteger ConvInteger": Recipe(integer_product, EQUAL, 2),
    "QLinearMatMul QLinearConv": Recipe(requantized_product, EQUAL, 2),
}

"""Operators that work element by element."""

from __future__ import annotations

import numpy as np

from ..dice import is_float, limits
from ..draw import Draw, Recipe
from ..tolerance import BITWISE, EQUAL, FORMULA, FUNCTION, SUM

NUMERALS = ["0", "1", "-3", "17", "100"]
DECIMALS = [*NUMERALS, "0.5", "-2.25", "1e-3", "1E2", "3.14159", "NaN", "INF", "+INF", "-inf"]


def unary(d: Draw) -> None:
    d.data(0, d.shape(), wide=True)
    for name in ("alpha", "beta", "gamma", "bias", "lambd"):
        if d.has(name):
            d.option(name, 0.1, 0.5, 1.0, 2.0, *([] if name == "lambd" else [-0.75]))
    for name in ("detect_negative", "detect_positive"):
        if d.has(name):
            d.option(name, 0, 1)


def gelu(d: Draw) -> None:
    d.option("approximate", "none", "tanh")
    d.data(0, d.shape(), wide=True)


def broadcast(d: Draw, count: int = 2, wide: bool = True) -> None:
    shape = d.shape(0, 5)
    for index in range(count):
        d.data(index, d.narrowed(shape), wide)


def variadic(d: Draw) -> None:
    count, shape = d.between(1, 4), d.shape()
    for index in range(count):
        d.data(index, d.narrowed(shape) if d.opset >= 8 else shape, wide=d.op in ("Max", "Min"))
    d.magnitude = count


def division(d: Draw) -> None:
    broadcast(d)
    if not is_float(d.dtype()):
        d.give(1, np.where(d[1] == 0, 3, d[1]))
    if d.op == "Mod":
        d.set("fmod", int(is_float(d.dtype()) or d.chance()))


def power(d: Draw) -> None:
    broadcast(d, wide=False)
    if d.chance(0.3):
        d.give(1, d.pick(0, 0.5, 1, 2, 3))
    if not is_float(d.dtype()):  # Only whole results are defined.
        d.give(1, np.nan_to_num(np.abs(d[1].astype(float)), posinf=2).round())


def shift(d: Draw) -> None:
    broadcast(d)
    d.set("direction", d.pick("LEFT", "RIGHT"))
    d.give(1, d.integers(d[1].shape, 0, 8 * d.dtype().itemsize - d.pick(1, 1, 1, -2)))


def prelu(d: Draw) -> None:
    d.data(1, d.narrowed(d.data(0, d.shape(), wide=True).shape))


def clip(d: Draw) -> None:
    d.data(0, d.shape(), wide=True)
    for name in ("min", "max"):
        bound = d.values(d.dtype(), [])
        d.option(name, bound if d.opset >= 11 else float(bound))


def cast(d: Draw) -> None:
    shape, source, target = d.shape(0, 3), d.dtype(), d.type(d.version.outputs[0])
    if d.op == "Cast":
        d.result_type("to")
    else:
        d.data(1, d.shape(0, 1))
    if "float8" in target.name:
        d.option("saturate", 0, 1)
    if "e8m0" in target.name:
        d.option("round_mode", "up", "down", "nearest")
    if source.kind == "O":
        numerals = (
            DECIMALS if is_float(target) else [n for n in NUMERALS if "-" not in n or target.kind == "i"]
        )
        d.give(0, d.among(shape, numerals, object))
        return
    values = d.data(0, shape, wide=True).astype(float)
    if is_float(source) and "int" in target.name:  # The spec leaves values out of range undefined.
        low, high = limits(target)
        d.give(0, np.where((values >= low) & (values < high), values, 1))
    if "e8m0" in target.name and source.kind != "b":  # Likewise negative ones.
        d.give(0, np.where(values < 0, 1, np.abs(values)))


def bit_cast(d: Draw) -> None:
    size = d.data(0, d.shape(), wide=True).itemsize
    d.types["T2"] = d.pick(*(t for t in d.version.types["T2"] if t.itemsize == size and t.kind != "b"))
    d.result_type("to")


TABLE = {
    "Abs Neg Ceil Floor Round Not BitwiseNot IsInf IsNaN": Recipe(unary, BITWISE),
    "Relu Sign ThresholdedRelu": Recipe(unary, EQUAL),
    "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Log Sin Sinh Tan Tanh": Recipe(unary, FUNCTION),
    "LeakyRelu Reciprocal Softsign Sqrt": Recipe(unary, FUNCTION),
    "Celu Elu HardSigmoid HardSwish Mish Selu Shrink Sigmoid Softplus Swish": Recipe(unary, FORMULA),
    "Gelu": Recipe(gelu, FORMULA),
    "Add Sub Mul": Recipe(broadcast, BITWISE, 2),
    "And Or Xor BitwiseAnd BitwiseOr BitwiseXor": Recipe(broadcast, BITWISE),
    "Equal Greater GreaterOrEqual Less LessOrEqual StringConcat": Recipe(broadcast, BITWISE),
    "Div Mod": Recipe(division, BITWISE, 2),
    "Pow": Recipe(power, FUNCTION, 2),
    "BitShift": Recipe(shift, BITWISE),
    "Where": Recipe(lambda d: broadcast(d, 3), BITWISE),
    "Max Min": Recipe(variadic, EQUAL),
    "Sum Mean": Recipe(variadic, SUM),
    "PRelu": Recipe(prelu, EQUAL),
    "Clip": Recipe(clip, EQUAL, 2),
    "Cast": Recipe(cast, BITWISE, 10),
    "CastLike": Recipe(cast, BITWISE, 2),
    "BitCast": Recipe(bit_cast, BITWISE),
}

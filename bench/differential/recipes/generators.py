"""Operators that make a tensor from a few parameters, or at random."""

from __future__ import annotations

import numpy as np
from onnx import helper, numpy_helper

from ..dice import WORDS, is_float
from ..draw import Draw, Recipe
from ..tolerance import BITWISE, RANDOM, SUM


def constant(d: Draw) -> None:
    plain = {"value_int": -7, "value_ints": d.several(3, -9, 9), "value_float": 0.1}
    plain |= {"value_floats": [1.5, np.inf], "value_string": d.pick(*WORDS), "value_strings": WORDS}
    if d.has("value_int") and d.chance(0.4):
        d.set(*d.pick(*plain.items()))
    else:
        d.set("value", numpy_helper.from_array(d.values(d.type("T"), d.shape(), wide=True)))


def constant_of_shape(d: Draw) -> None:
    d.give(0, d.shape())
    d.option("value", numpy_helper.from_array(d.values(d.type("T2"), [1], wide=True)))


def eye_like(d: Draw) -> None:
    d.data(0, d.shape(2, 2))
    d.option("k", d.between(-5, 5))
    if d.chance():
        d.result_type("dtype")


def range_(d: Draw) -> None:
    unit = d.pick(0.25, 0.1) if is_float(d.dtype()) else 1
    for index, value in enumerate([d.between(-20, 20), d.between(-20, 20), d.pick(1, 2, 3, 7, -1, -2, -5)]):
        d.give(index, value * unit)
    d.magnitude = 40 * unit


def random(d: Draw) -> None:
    if d.has("shape"):
        d.set("shape", d.shape(1))
    elif d.op.endswith("Like"):
        d.data(0, d.shape())
    else:
        d.give(0, d.uniform(d.shape(2, 2, least=1), 0, 1))
    if d.has("sample_size"):
        d.option("sample_size", d.size(1))
    if d.chance(0.7):
        d.set("dtype", helper.np_dtype_to_tensor_dtype(d.type(d.version.outputs[0])))
    d.option("seed", 1.0, 7.0)


def dropout(d: Draw) -> None:
    d.data(0, d.shape())
    ratio, training = d.option("ratio", 0.0, 0.25), d.option("training_mode", False, True)
    d.option("seed", 3)
    d.outputs *= d.between(1, 2)
    if training and ratio != 0:
        d.tolerance = RANDOM


TABLE = {
    "Constant": Recipe(constant, BITWISE, 2),
    "ConstantOfShape": Recipe(constant_of_shape, BITWISE),
    "EyeLike": Recipe(eye_like, BITWISE),
    "Range": Recipe(range_, SUM, 2),
    "RandomNormal RandomNormalLike RandomUniform RandomUniformLike": Recipe(random, RANDOM),
    "Bernoulli Multinomial": Recipe(random, RANDOM),
    "Dropout": Recipe(dropout, BITWISE),
}

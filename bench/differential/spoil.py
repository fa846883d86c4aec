"""Makes a valid draw invalid, in the ways that a faulty exporter would."""

from __future__ import annotations

import numpy as np

from .dice import is_float
from .draw import Draw
from .tolerance import RANDOM

ODD_INTEGERS = (-(2**63), -(2**31), -100, -2, -1, 0, 1, 5, 100, 2**31, 2**63 - 1)


def odd_integer(draw: Draw) -> int:
    """A random operator is run, not folded, so it would really fill 2**31 elements."""
    return draw.pick(*(n for n in ODD_INTEGERS if n != 2**31 or draw.tolerance is not RANDOM))


def spoil_attribute(draw: Draw, name: str) -> None:
    value = draw.attributes[name]
    if isinstance(value, list) and value and draw.chance():
        value = draw.pick(value[1:], value + value[:1])
    elif isinstance(value, list) and value and isinstance(value[0], int):
        value = list(value)
        value[draw.between(0, len(value) - 1)] = odd_integer(draw)
    elif isinstance(value, int):
        value = odd_integer(draw)
    elif isinstance(value, float):
        value = draw.pick(np.nan, np.inf, -1.0, 0.0)
    elif isinstance(value, str):
        value = draw.pick("", value[1:], value + value)
    draw.attributes[name] = value


def spoil_tensor(draw: Draw, index: int) -> None:
    array = draw[index].copy()
    if array.size and array.dtype.kind in "if" and draw.chance():
        odd = draw.pick(np.nan, np.inf, -1, 0) if is_float(array.dtype) else odd_integer(draw)
        array.flat[draw.between(0, array.size - 1)] = np.array(odd).astype(array.dtype)
    else:
        shape = list(array.shape)
        axis = draw.between(0, len(shape))
        shape[axis : axis + draw.between(0, 1)] = draw.pick([], [0], [1], [draw.between(2, 7)])
        array = np.resize(array, shape) if array.size else draw.values(array.dtype, shape)
    draw.give(index, array)


def spoil(draw: Draw) -> Draw:
    """Changes one attribute or one operand, or leaves out an operand."""
    tensors = [index for index, operand in draw.operands.items() if isinstance(operand.value, np.ndarray)]
    if draw.attributes and (not tensors or draw.chance(0.4)):
        spoil_attribute(draw, draw.pick(*draw.attributes))
    elif tensors and draw.chance(0.98):
        spoil_tensor(draw, draw.pick(*tensors))
    elif tensors:
        del draw.operands[draw.pick(*tensors)]
    return draw

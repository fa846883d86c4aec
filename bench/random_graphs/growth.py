"""Steps that add a few nodes to a value. A step need not fit: one that does not is dropped."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from differential.dice import Dice

from . import opsets
from .draft import Draft, Size, Value, need
from .mutations import CAST_TARGETS, ELEMENTS, FACTORS

END = 2**63 - 1


def seedling(dice: Dice) -> Draft:
    """A graph of one input."""
    opset = helper.make_opsetid("", opsets.pick(dice))
    draft = Draft(helper.make_model(helper.make_graph([], "g", [], []), ir_version=8, opset_imports=[opset]))
    draft.sizes = {symbol: dice.pick(2, 3, 4, 6) for symbol in "NMK"}
    rank = dice.pick(1, 2, 2, 3, 3, 4, 4, 4, 5)
    shape = [
        dice.pick(*"NMK") if dice.chance(0.2) else dice.pick(1, 1, 2, 2, 3, 4, 4, 6) for _ in range(rank)
    ]
    draft.outputs = [draft.input(TensorProto.FLOAT if dice.chance(0.8) else dice.pick(*ELEMENTS), shape)]
    draft.check()
    return draft


def axis_of(dice: Dice, rank: int) -> int:
    need(rank)
    return dice.between(0, rank - 1) - rank * dice.chance(0.3)


def axes_of(dice: Dice, rank: int) -> list[int]:
    need(rank)
    return [axis - rank * dice.chance(0.2) for axis in dice.permutation(rank)[: dice.pick(1, 1, 2, 3)]]


def weight(draft: Draft, dice: Dice, x: Value, shape: list[int], low: float = -2) -> str:
    if dice.chance(0.2):
        return draft.constant(np.full(shape, dice.pick(*(f for f in FACTORS if f >= low))), x.dtype)
    return draft.constant(dice.uniform(shape, low, 2), x.dtype)


def partner(draft: Draft, dice: Dice, x: Value) -> str:
    """A constant, a value or a new input that broadcasts with `x`."""
    if dice.chance(0.6):
        axis, share = dice.between(0, x.rank), dice.pick(0, 0, 0.5)
        sizes = [size if i == axis or dice.chance(share) else 1 for i, size in enumerate(x.shape)]
        fixed = [size if isinstance(size, int) else 1 for size in sizes]
        return weight(draft, dice, x, dice.pick([], fixed, fixed, fixed[axis:], [1, *fixed]))
    if dice.chance(0.7):
        return dice.pick(*(v.name for v in draft.values.values() if broadcasts(v, x)))
    shape: list[Size] = [size if size is not None and dice.chance(0.8) else 1 for size in x.shape]
    return draft.input(x.element, shape[dice.pick(0, 0, 1) :])


def broadcasts(a: Value, b: Value) -> bool:
    pairs = zip(reversed(a.shape), reversed(b.shape), strict=False)
    return a.element == b.element and all(m == n or 1 in (m, n) for m, n in pairs)


def unary(draft: Draft, dice: Dice, x: Value) -> str:
    ops = "Relu Relu Neg Neg Abs Sigmoid Tanh Erf LeakyRelu Identity Dropout Floor Sign Reciprocal Softplus"
    return draft.add("Not" if x.element == TensorProto.BOOL else dice.pick(*ops.split()), x.name)


def binary(draft: Draft, dice: Dice, x: Value) -> str:
    ops = "And Or Xor" if x.element == TensorProto.BOOL else "Add Add Add Sub Sub Mul Mul Mul Div Max Min"
    operands = [x.name, partner(draft, dice, x)]
    return draft.add(dice.pick(*ops.split()), *operands[:: dice.pick(1, 1, -1)])


def clip(draft: Draft, dice: Dice, x: Value) -> str:
    bounds = {name: dice.pick(*FACTORS) for name in ("min", "max") if dice.chance(0.75)}
    return draft.add("Clip", x.name, **bounds)


def where(draft: Draft, dice: Dice, x: Value) -> str:
    condition = draft.add(dice.pick("Less", "Greater", "Equal"), x.name, partner(draft, dice, x))
    if dice.chance(0.3):
        condition = draft.add("Not", condition)
    return draft.add("Where", condition, *[x.name, partner(draft, dice, x)][:: dice.pick(1, -1)])


def cast(draft: Draft, dice: Dice, x: Value) -> str:
    # The result of a Cast of a negative float to an unsigned type is not defined.
    source = draft.add("Abs", x.name) if x.dtype.kind == "f" and dice.chance(0.3) else x.name
    targets = CAST_TARGETS if source != x.name or x.dtype.kind != "f" else ELEMENTS
    result = draft.add("Cast", source, to=dice.pick(*targets))
    return draft.add("Cast", result, to=dice.pick(x.element, *ELEMENTS)) if dice.chance(0.7) else result


def transpose(draft: Draft, dice: Dice, x: Value) -> str:
    return draft.add("Transpose", x.name, **({"perm": dice.permutation(x.rank)} if dice.chance(0.9) else {}))


def size_along(draft: Draft, dice: Dice, x: Value, axis: int) -> str:
    """As exporters compute it: a vector of one element."""
    shape = draft.add("Shape", x.name)
    if dice.chance(0.4):
        return draft.add("Unsqueeze", draft.add("Gather", shape, draft.constant(axis)), axes=[0])
    if dice.chance():
        return draft.add("Gather", shape, draft.constant([axis]))
    return draft.add("Slice", shape, starts=[axis], ends=[axis + 1 or END])


def some_size(draft: Draft, dice: Dice, x: Value, axis: int) -> str:
    """An expression of the size along an axis."""
    size = size_along(draft, dice, x, axis)
    for _ in range(dice.between(0, 2)):
        other = draft.constant([dice.pick(-1, 1, 2, 3)])
        if dice.chance(0.25):
            other = size_along(draft, dice, x, axis_of(dice, x.rank))
        size = draft.add(dice.pick("Add", "Sub", "Sub", "Mul", "Div", "Min", "Max", "Mod"), size, other)
    return size


def reshape(draft: Draft, dice: Dice, x: Value) -> str:
    """Joins some axes and splits others. The shape is a constant, or is computed from that of `x`."""
    computed = dice.chance(0.4)
    parts: list[int | str] = []
    axis = 0
    while axis < x.rank:
        group = range(axis, min(x.rank, axis + dice.pick(1, 1, 2)))
        fixed = [size for size in x.shape[group.start : group.stop] if isinstance(size, int)]
        if computed and dice.chance(0.7):
            sizes = [size_along(draft, dice, x, i) for i in group]
            parts.append(draft.add("Mul", *sizes) if len(sizes) > 1 else sizes[0])
        elif len(fixed) < len(group) or dice.chance(0.15):
            parts.append(0 if len(parts) == axis and len(group) == 1 and dice.chance(0.7) else -1)
        else:
            factor = dice.pick(1, 2, 2, 3)
            parts += (
                [prod(fixed)] if prod(fixed) % factor or dice.chance() else [factor, prod(fixed) // factor]
            )
        axis = group.stop
    if dice.chance(0.25):
        dice.random.shuffle(parts)
    zeros = {"allowzero": 1} if draft.opset >= 14 and dice.chance(0.2) else {}
    if not any(isinstance(part, str) for part in parts):
        return draft.add("Reshape", x.name, draft.constant(parts), **zeros)
    pieces = [part if isinstance(part, str) else draft.constant([part]) for part in parts]
    return draft.add("Reshape", x.name, draft.add("Concat", *pieces, axis=0), **zeros)


def change_unit_axes(draft: Draft, dice: Dice, x: Value) -> str:
    ones = [axis - x.rank * dice.chance(0.2) for axis, size in enumerate(x.shape) if size == 1]
    if ones and dice.chance(0.6):
        return draft.add(
            "Squeeze", x.name, **({"axes": ones[dice.pick(0, -1) :]} if dice.chance(0.9) else {})
        )
    if dice.chance(0.3):
        return draft.add("Flatten", x.name, axis=dice.between(-1, x.rank))
    return draft.add("Unsqueeze", x.name, axes=axes_of(dice, x.rank + 1)[:2])


def slice_of(draft: Draft, dice: Dice, x: Value) -> str:
    axes = axes_of(dice, x.rank)[:2]
    if dice.chance(0.3):
        bounds = [draft.constant([dice.pick(0, 0, 1, -1, END)]), some_size(draft, dice, x, axes[0])]
        step = draft.constant([dice.pick(1, 1, 1, 2, -1)])
        return draft.add("Slice", x.name, *bounds[:: dice.pick(1, 1, -1)], draft.constant(axes[:1]), step)
    runs = [
        (dice.pick(0, 0, 1, 2, -2, -9), dice.pick(1, 2, 3, -1, 9, END, END), dice.pick(1, 1, 1, 2, 3))
        if dice.chance(0.85)
        else (dice.pick(-1, -2, 2, END), dice.pick(-END, -END, 0, -3), dice.pick(-1, -1, -2))
        for _ in axes
    ]
    starts, ends, steps = map(list, zip(*runs, strict=True))
    stepping = {"steps": steps} if set(steps) != {1} else {}
    return draft.add("Slice", x.name, starts=starts, ends=ends, axes=axes, **stepping)


def concat(draft: Draft, dice: Dice, x: Value) -> str:
    axis = axis_of(dice, x.rank)

    def others(value: Value) -> list[Size]:
        return [size for i, size in enumerate(value.shape) if i != axis % x.rank]

    alike = [
        v for v in draft.values.values() if (v.element, v.rank, others(v)) == (x.element, x.rank, others(x))
    ]
    parts = [x.name, *(dice.pick(*alike).name for _ in range(dice.between(0, 2)))]
    while dice.chance(0.3):
        shape = [dice.between(0, 2) if i == axis % x.rank else x.size(i) for i in range(x.rank)]
        parts.append(weight(draft, dice, x, shape))
    dice.random.shuffle(parts)
    return draft.add("Concat", *parts, axis=axis)


def split(draft: Draft, dice: Dice, x: Value) -> str:
    axis, count = axis_of(dice, x.rank), dice.between(1, 3)
    if dice.chance(0.7):
        cuts = sorted(dice.several(count - 1, 0, x.size(axis)))
        parts = draft.add_node(
            "Split", [x.name], count, axis=axis, split=np.diff([0, *cuts, x.size(axis)]).tolist()
        )
    else:
        parts = draft.add_node("Split", [x.name], count, axis=axis)
    if dice.chance(0.3):
        dice.random.shuffle(parts)
    if dice.chance(0.4):
        return draft.add("Concat", *parts, axis=axis if dice.chance(0.8) else axis_of(dice, x.rank))
    draft.outputs += (part for part in parts[1:] if dice.chance())
    return parts[0]


def gather(draft: Draft, dice: Dice, x: Value) -> str:
    axis = axis_of(dice, x.rank)
    size = x.shape[axis]
    size = size if isinstance(size, int) and size else 2
    first = dice.between(-size, size - 1)
    run = np.arange(first, dice.between(first, size - 1) + 1)
    scattered = dice.integers(dice.shape(1, 2), -size, size - 1)
    indices = dice.pick(
        np.array(first), run, run[None], np.arange(size), np.array(dice.permutation(size)), scattered
    )
    return draft.add("Gather", x.name, draft.constant(indices, dice.pick(np.int64, np.int32)), axis=axis)


def repeat(draft: Draft, dice: Dice, x: Value) -> str:
    if dice.chance(0.3):
        return draft.add("Tile", x.name, draft.constant([dice.pick(1, 1, 2, 3) for _ in x.shape]))
    if dice.chance(0.3):
        model = dice.pick(*(v.name for v in draft.values.values() if broadcasts(v, x)))
        return draft.add("Expand", x.name, draft.add("Shape", model))
    shape = [dice.between(1, 3) if size == 1 else dice.pick(1, size) for size in (1, *x.shape)]
    return draft.add(
        "Expand",
        x.name,
        draft.constant([s if isinstance(s, int) else 1 for s in shape[dice.between(0, 2) :]]),
    )


def pad(draft: Draft, dice: Dice, x: Value) -> str:
    first = dice.pick(0, 2)
    pads = [dice.pick(0, 0, 1, 1, 2, -1) * (axis >= first) for axis in [*range(x.rank)] * 2]
    manner: dict[str, Any] = dice.pick(
        {}, {}, {"value": dice.pick(*FACTORS)}, {"mode": dice.pick("edge", "reflect")}
    )
    return draft.add("Pad", x.name, pads=pads, **manner)


def along_axes(draft: Draft, dice: Dice, x: Value) -> str:
    if dice.chance(0.25):
        return draft.add(
            dice.pick("Softmax", "Softmax", "LogSoftmax", "ArgMax"), x.name, axis=axis_of(dice, x.rank)
        )
    op = dice.pick("ReduceSum", "ReduceSum", "ReduceMean", "ReduceMean", *opsets.REDUCTIONS)
    axes = {"axes": axes_of(dice, x.rank)} if dice.chance(0.9) else {}
    return draft.add(op, x.name, keepdims=dice.between(0, 1), **axes)


def product(draft: Draft, dice: Dice, x: Value) -> str:
    width = dice.between(1, 4)
    if x.rank == 2 and dice.chance():
        flip_a, flip_b = dice.chance(0.25), dice.chance()
        operands = [x.name, weight(draft, dice, x, [x.size(1 - flip_a), width][:: -1 if flip_b else 1])]
        if draft.opset < 11 or dice.chance(0.7):
            operands.append(weight(draft, dice, x, dice.narrowed([1, width])))
        factors = {name: dice.pick(*FACTORS) for name in ("alpha", "beta") if dice.chance(0.25)}
        return draft.add("Gemm", *operands, transA=int(flip_a), transB=int(flip_b), **factors)
    if dice.chance(0.2):
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        other = dice.pick(
            *(v.name for v in draft.values.values() if (v.element, v.shape) == (x.element, x.shape))
        )
        return draft.add("MatMul", x.name, draft.add("Transpose", other, perm=order))
    if dice.chance(0.2):
        return draft.add("MatMul", weight(draft, dice, x, [width, x.size(-2)]), x.name)
    return draft.add(
        "MatMul", x.name, weight(draft, dice, x, [x.size(-1), width][: dice.pick(1, 2, 2, 2, 2)])
    )


def window(draft: Draft, dice: Dice, x: Value) -> str:
    """A convolution or a pool."""
    need(x.rank > 2 and x.element != TensorProto.DOUBLE)
    count = x.rank - 2
    kernel = [1] * count if dice.chance(0.35) else dice.several(count, 1, 3)
    pads = [dice.between(0, size - 1) for size in kernel * 2]
    options: dict[str, Any] = dice.pick(
        {}, {"pads": pads}, {"pads": pads}, {"auto_pad": dice.pick("SAME_UPPER", "VALID")}
    )
    if dice.chance(0.25):
        options["strides"] = dice.several(count, 1, 2)
    if dice.chance(0.3):
        return draft.add(dice.pick("MaxPool", "AveragePool"), x.name, kernel_shape=kernel, **options)
    if "auto_pad" not in options and dice.chance(0.25):
        options["dilations"] = dice.several(count, 1, 2)
    channels = x.size(1)
    need(channels)
    group = dice.pick(1, 1, channels, 2 - channels % 2)
    width = dice.between(1, 2)
    op, shape = dice.pick(
        *[("Conv", [group * width, channels // group])] * 3, ("ConvTranspose", [channels, width])
    )
    bias = [weight(draft, dice, x, [group * width])] if dice.chance() else []
    return draft.add(op, x.name, weight(draft, dice, x, shape + kernel), *bias, group=group, **options)


def normalize(draft: Draft, dice: Dice, x: Value) -> str:
    op = dice.pick(*["BatchNormalization"] * 3, "InstanceNormalization", "LayerNormalization")
    shape = [x.size(-1 if op == "LayerNormalization" else 1)]
    lows = [-2, -2, -2, 0.3] if op == "BatchNormalization" else [-2, -2]
    return draft.add(op, x.name, *(weight(draft, dice, x, shape, low) for low in lows), epsilon=0.01)


def shape_of(draft: Draft, dice: Dice, x: Value) -> str:
    """Shows whether inference is right, once the optimizer has folded it."""
    return (
        draft.add("Size", x.name) if dice.chance(0.2) else size_along(draft, dice, x, axis_of(dice, x.rank))
    )


def use_sizes(draft: Draft, dice: Dice, x: Value) -> str:
    """Sizes as an output, a factor, or the length of a new tensor."""
    size = some_size(draft, dice, x, axis_of(dice, x.rank))
    if dice.chance(0.4):
        return size
    if dice.chance():
        return draft.add(dice.pick("Mul", "Add", "Div"), x.name, draft.add("Cast", size, to=x.element))
    if dice.chance():
        return draft.add("ConstantOfShape", size)
    bounds = [draft.constant(dice.between(0, 1)), draft.add("Squeeze", size, axes=[0])]
    return draft.add("Range", *bounds, draft.constant(dice.pick(1, 1, 2)))


# Each with how often it is tried.
STEPS = {
    binary: 7,
    transpose: 5,
    reshape: 5,
    window: 4,
    unary: 3,
    change_unit_axes: 3,
    slice_of: 3,
    product: 3,
    along_axes: 3,
    concat: 2,
    split: 2,
    gather: 2,
    repeat: 2,
    pad: 2,
    normalize: 2,
    clip: 1,
    where: 1,
    cast: 1,
    use_sizes: 1,
    shape_of: 1,
}


def grow(draft: Draft, dice: Dice) -> None:
    x = draft.pick_value(dice)
    need(x.dtype.kind in "biuf")
    step = dice.random.choices([*STEPS], [*STEPS.values()])[0]
    draft.continue_from(dice, x.name, [step(draft, dice, x)])

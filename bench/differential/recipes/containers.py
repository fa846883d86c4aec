"""Sequences, optionals and control flow."""

from __future__ import annotations

import numpy as np
import onnx.parser
from onnx import helper

from ..draw import FLOAT32, Draw, Operand, Recipe
from ..models import type_of
from ..tolerance import BITWISE


def any_sequence(d: Draw, least: int = 0) -> int:
    count = d.between(least, 4)
    d.sequence(0, [d.shape(0, 2) for _ in range(count)])
    return count


def construct(d: Draw) -> None:
    for index in range(d.between(1, 4)):
        d.data(index, d.shape(0, 2))


def at(d: Draw) -> None:
    count = any_sequence(d, 1)
    if d.op == "SequenceAt" or d.chance(0.7):
        d.set("position", d.between(-count, count - 1))


def insert(d: Draw) -> None:
    count = any_sequence(d)
    d.give(1, d.values(d.dtype(), d.shape(0, 2)), d.dtype())
    d.option("position", d.between(-count, count))


def concat(d: Draw) -> None:
    shape, stacks = d.shape(1, 3), d.option("new_axis", 0, 1)
    axis = d.axis(len(shape) + stacks)
    resized = ([*shape[:axis], d.size(), *shape[axis + 1 :]] for _ in range(d.between(1, 4)))
    d.sequence(0, [shape if stacks else other for other in resized])


def split(d: Draw) -> None:
    shape, parts = d.shape(1), d.shape(1, 3)
    shape[d.axis(len(shape))] = sum(parts)
    d.data(0, shape)
    d.option("split", parts, d.between(1, 4))
    d.option("keepdims", 0, 1)


def tensor_or_sequence(d: Draw, sequences: bool = True) -> None:
    if sequences and d.chance(0.3):
        any_sequence(d, 1)
    else:
        d.data(0, d.shape())


def optional(d: Draw) -> None:
    tensor_or_sequence(d)
    if d.chance(0.3):
        d.set("type", type_of(d.operands.pop(0)))


def optional_element(d: Draw) -> None:
    tensor_or_sequence(d)
    d.operands[0].optional = d.opset < 18 or d.chance(0.7)
    if d.op == "OptionalHasElement" and d.chance(0.4):
        d.operands = {0: Operand(None, d.dtype(), optional=True)} if d.operands[0].optional else {}


def body(d: Draw, name: str, text: str) -> None:
    """In `text`, T stands for the type of the data."""
    element = onnx.TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(d.types["V"])).lower()
    d.set(name, onnx.parser.parse_graph(name + text.replace("T[", element + "[")))


def numbers(d: Draw) -> None:
    d.types["V"] = d.pick(FLOAT32, np.dtype("float64"), np.dtype("int64") if d.opset >= 7 else FLOAT32)


def if_(d: Draw) -> None:
    d.give(0, np.full(d.pick([], [1]), d.chance()))
    shape, dtype = d.shape(), np.dtype(d.pick("float32", "float64", "float16"))
    for name in ("then_branch", "else_branch"):
        value = onnx.numpy_helper.from_array(d.values(dtype, d.shape() if d.opset >= 11 else shape))
        output = helper.make_tensor_value_info(name, value.data_type, None)
        d.set(
            name,
            helper.make_graph([helper.make_node("Constant", [], [name], value=value)], name, [], [output]),
        )


def loop(d: Draw) -> None:
    numbers(d)
    counted, stop = d.opset < 7 or d.chance(0.7), d.between(0, 4)
    if counted:
        d.give(0, d.between(0, 4))
    if not counted or d.chance():
        d.give(1, d.chance(0.85))
    shape = list(d.data(2, d.shape(1, 2)).shape)
    signature = f"(int64 i, bool go, T{shape} x) => (bool more, T{shape} y, T{shape} z)"
    test = f"f = Cast<to = 1>(i) n = Constant<value = float {{{stop}}}>() more = Less(f, n)"
    steps = f"{test} y = Add(x, x) z = Neg(x)"
    if d.opset < 7:  # onnxruntime has no arithmetic there.
        steps = "more = Identity(go) y = Identity(x) z = Identity(x)"
    body(d, "body", f"{signature} {{ {steps} }}")
    d.outputs *= 2


def scan(d: Draw) -> None:
    numbers(d)
    shape, steps, scanned = d.shape(1, 2), d.size(), d.between(1, 2)
    rank, batch = len(shape) + 1, [d.size(1)] if d.opset == 8 else []
    d.set("num_scan_inputs", scanned)
    axes = d.option("scan_input_axes", [d.signed(d.between(0, rank - 1), rank) for _ in range(scanned)])
    d.option("scan_output_axes", [d.signed(d.between(0, rank - 1), rank)])
    d.option("scan_output_directions", d.several(1, 0, 1))
    d.option("directions" if batch else "scan_input_directions", d.several(scanned, 0, 1))
    if batch:
        d.option("sequence_lens", d.integers(batch, 1, steps))
    d.data(len(batch), [*batch, *shape])
    for i, axis in enumerate(axes or [0] * scanned):
        d.data(len(batch) + 1 + i, [*batch, *shape[: axis % rank], steps, *shape[axis % rank :]])
    slices = ", ".join(f"T{shape} x{i}" for i in range(scanned))
    signature = f"(T{shape} s, {slices}) => (T{shape} t, T{shape} y)"
    body(d, "body", f"{signature} {{ t = Add(s, x0) y = Sub(s, x{scanned - 1}) }}")
    d.outputs *= 2


def sequence_map(d: Draw) -> None:
    numbers(d)
    d.types["S"] = d.types["V"]
    shapes = [[d.size()] for _ in range(d.between(0, 3))]
    d.sequence(0, shapes)
    if d.chance():
        d.sequence(1, shapes)
    else:
        d.data(1, [1])
    body(d, "body", "(T[N] a, T[M] b) => (T[K] c, int64[1] n) { c = Sub(a, b) n = Shape(a) }")
    d.outputs *= 2


TABLE = {
    "Identity": Recipe(lambda d: tensor_or_sequence(d, d.opset >= 14), BITWISE),
    "SequenceEmpty": Recipe(lambda d: d.result_type("dtype"), BITWISE),
    "SequenceConstruct": Recipe(construct, BITWISE),
    "SequenceLength": Recipe(any_sequence, BITWISE),
    "SequenceAt SequenceErase": Recipe(at, BITWISE),
    "SequenceInsert": Recipe(insert, BITWISE),
    "ConcatFromSequence": Recipe(concat, BITWISE),
    "SplitToSequence": Recipe(split, BITWISE),
    "SequenceMap": Recipe(sequence_map, BITWISE),
    "Optional": Recipe(optional, BITWISE),
    "OptionalGetElement OptionalHasElement": Recipe(optional_element, BITWISE),
    "If": Recipe(if_, BITWISE),
    "Loop": Recipe(loop, BITWISE, 2),
    "Scan": Recipe(scan, BITWISE, 2),
}

"""Small edits that turn a match of a rule into a near miss, or a near miss into a match."""

from __future__ import annotations

import re
from math import prod
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from differential.dice import Dice

from . import protos
from .draft import Draft, need

SIBLINGS = [
    family.split()
    for family in (
        "Add Sub Mul Div Max Min Sum Mean Pow PRelu Mod",
        "Add Sub Mul Div",
        "Relu Abs Neg Sigmoid Tanh Erf Softplus Exp Sqrt Reciprocal Identity LeakyRelu HardSigmoid Dropout",
        "Floor Ceil Round Sign Abs Relu Neg",
        "Softmax LogSoftmax Hardmax",
        "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare",
        "ArgMax ArgMin",
        "And Or Xor Equal",
        "Less Greater LessOrEqual GreaterOrEqual Equal",
        "Not Identity",
        "MaxPool AveragePool LpPool",
        "GlobalAveragePool GlobalMaxPool",
        "Conv ConvTranspose",
        "MatMul Gemm",
        "Reshape Expand Tile",
        "Squeeze Unsqueeze",
        "Gather GatherElements",
        "DepthToSpace SpaceToDepth",
        "LayerNormalization RMSNormalization InstanceNormalization",
    )
]
WORDS = {
    "auto_pad": ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"],
    "approximate": ["none", "tanh"],
    "direction": ["forward", "reverse"],
    "Pad": ["constant", "reflect", "edge", "wrap"],
    "DepthToSpace": ["DCR", "CRD"],
    "Resize": ["nearest", "linear"],
}
FLAGS = re.compile(
    "keepdims|trans[AB]|allowzero|ceil_mode|count_include_pad|noop_with_empty_axes|select_last_index|"
    "is_causal|interleaved|new_axis|exclusive|reverse|largest|fmod"
)
ELEMENTS = [TensorProto.DataType.Value(name) for name in ["FLOAT", "DOUBLE", "FLOAT16", "INT32", "INT64"]]
CAST_TARGETS = [*ELEMENTS, *map(TensorProto.DataType.Value, ["BOOL", "UINT8", "INT8", "INT16", "UINT32"])]
FACTORS = [0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 6.0, 0.3, -1.7]


def nearby(dice: Dice, number: int) -> int:
    if abs(number) > 1 << 30:
        return dice.between(-3, 6)
    return dice.pick(number + 1, number - 1, -number, 2 * number, number // 2, 0, 1, -1, dice.between(-4, 4))


def other_integers(dice: Dice, numbers: list[int]) -> list[int]:
    """Swaps two of the numbers, changes one, or adds or drops one."""
    need(numbers)
    i, j = dice.several(2, 0, len(numbers) - 1)
    if numbers[i] != numbers[j] and dice.chance(0.4):
        numbers[i], numbers[j] = numbers[j], numbers[i]
    elif dice.chance(0.85):
        numbers[i] = nearby(dice, numbers[i])
    else:
        numbers[i : i + 1] = dice.pick([], [numbers[i], nearby(dice, numbers[j])])
    return numbers


def drawn_attribute(dice: Dice, node: onnx.NodeProto, name: str, kind: int) -> Any:
    """A value for an attribute that the node does not have yet."""
    if kind == AttributeProto.INT:
        return dice.between(-3, 3)
    need(kind == AttributeProto.INTS)
    count = dice.pick(1, 2, 2)
    if name == "pads":
        return dice.several(2 * count, 0, 2)
    return dice.several(count, *((1, 2) if node.op_type.endswith(("Conv", "Transpose", "Pool")) else (-2, 3)))


def change_attribute(draft: Draft, dice: Dice) -> None:
    node = draft.pick_node(dice)
    need(onnx.defs.has(node.op_type, draft.opset) and node.op_type != "Constant")
    known = onnx.defs.get_schema(node.op_type, draft.opset).attributes
    given = {a.name: a for a in node.attribute if not a.ref_attr_name}
    need(known)
    name = dice.pick(*sorted(given if given and dice.chance(0.6) else known))
    kind = int(known[name].type)  # type: ignore[call-overload]
    value: Any
    if name in given and dice.chance(0.15):
        value = None
    elif FLAGS.fullmatch(name):
        value = 1 - given.get(name, known[name].default_value).i
    elif name == "to":
        value = dice.pick(*CAST_TARGETS)
    elif kind == AttributeProto.STRING:
        words = WORDS.get(node.op_type if name == "mode" else name, [])
        need(words)
        value = dice.pick(*words)
    elif kind == AttributeProto.FLOAT:
        value = dice.pick(1e-5, 1e-3, 0.1) if name == "epsilon" else dice.pick(*FACTORS)
    elif name in given and kind == AttributeProto.INT:
        value = nearby(dice, given[name].i)
    elif name in given and kind == AttributeProto.INTS:
        value = other_integers(dice, [*given[name].ints])
    else:
        value = drawn_attribute(dice, node, name, kind)
    protos.assign(node.attribute, (a for a in node.attribute if a.name != name))
    if value not in (None, []):
        node.attribute.append(helper.make_attribute(name, value))


def store(tensor: TensorProto, values: Any, dtype: np.dtype) -> None:
    tensor.CopyFrom(numpy_helper.from_array(np.asarray(values).astype(dtype), tensor.name))


def pick_tensor(draft: Draft, dice: Dice) -> tuple[TensorProto, np.ndarray]:
    tensors = protos.all_tensors(draft.model)
    need(tensors)
    tensor = dice.pick(*tensors)
    values = numpy_helper.to_array(tensor)
    need(values.dtype.kind in "biuf" and values.size)
    return tensor, values


def change_constant(draft: Draft, dice: Dice) -> None:
    tensor, values = pick_tensor(draft, dice)
    changed = values.flatten()
    place = dice.between(0, values.size - 1)
    if values.dtype.kind == "b":
        changed[place] ^= True
    elif values.dtype.kind != "f":
        changed = np.array(other_integers(dice, changed.tolist()))
    elif dice.chance(0.3):
        changed[:] = dice.pick(*FACTORS) if dice.chance() else dice.uniform(changed.shape, -2, 2)
    else:
        changed[place] = dice.pick(*FACTORS, *(changed[place] * factor for factor in (-1, 2, 1.01)))
    store(tensor, changed.reshape(values.shape if changed.size == values.size else -1), values.dtype)


def reshape_constant(draft: Draft, dice: Dice) -> None:
    """So that it broadcasts in another way."""
    tensor, values = pick_tensor(draft, dice)
    # A list of sizes or axes must have rank 1, though runtimes may not insist.
    readers = {node.op_type for node in protos.all_nodes(draft.model) if tensor.name in node.input}
    need(values.dtype != np.int64 or readers & {"Gather", "Add", "Sub", "Mul", "Div"})
    shape = [*values.shape]
    place = dice.between(0, len(shape))
    if dice.chance(0.3):
        dice.random.shuffle(shape)
    else:
        shape[place : place + dice.between(0, 1)] = dice.pick([], [1], [1], [dice.between(2, 4)])
    refill(tensor, dice, shape)


def refill(tensor: TensorProto, dice: Dice, shape: list[int]) -> None:
    """Gives the tensor another shape. New floats differ from the old, unless those are all the same."""
    values = numpy_helper.to_array(tensor)
    longer = np.resize(values, prod(shape))
    if values.dtype.kind == "f" and len(np.unique(values)) > 1:
        longer[values.size :] *= dice.uniform(longer[values.size :].shape, 0.5, 1.5)
    store(tensor, longer.reshape(shape), values.dtype)


def change_size(draft: Draft, dice: Dice) -> None:
    """In one place or, along with the weights, wherever the size occurs."""
    dims = [dim for value in draft.graph.input for dim in value.type.tensor_type.shape.dim]
    need(dims)
    chosen = dice.pick(*dims)
    old = chosen.dim_value
    everywhere = old > 1 and dice.chance(0.65)
    targets = [dim for dim in dims if dim.dim_value == old] if everywhere else [chosen]
    if dice.chance(0.55):
        symbol = draft.fresh("S")
        draft.sizes[symbol] = old or draft.sizes.get(chosen.dim_param, 2)
        for dim in targets:
            dim.dim_param = symbol
        return
    new = dice.pick(0, 1, 1, 1, 2, 3, 4, 6, 2 * old, old + 1)
    for dim in targets:
        dim.dim_value = new
    for tensor in protos.all_tensors(draft.model) if everywhere else []:
        if tensor.data_type != TensorProto.INT64:
            refill(tensor, dice, [new if size == old else size for size in tensor.dims])
        elif dice.chance():
            values = numpy_helper.to_array(tensor)
            store(tensor, np.where(values == old, new, values), values.dtype)


def change_rank(draft: Draft, dice: Dice) -> None:
    need(draft.graph.input)
    place, new = dice.between(0, 3), dice.pick(None, 1, 2, 3)
    for value in draft.graph.input if dice.chance() else [dice.pick(*draft.graph.input)]:
        need(value.type.HasField("tensor_type"))
        dims = [*value.type.tensor_type.shape.dim]
        dims[place : place + (new is None)] = [onnx.TensorShapeProto.Dimension(dim_value=new)] if new else []
        protos.assign(value.type.tensor_type.shape.dim, dims)


def change_element_type(draft: Draft, dice: Dice) -> None:
    """Of all that is float32."""
    element = dice.pick(*ELEMENTS[1:], TensorProto.DOUBLE, TensorProto.FLOAT16)
    dtype = helper.tensor_dtype_to_np_dtype(element)
    for value in draft.graph.input:
        if value.type.tensor_type.elem_type == TensorProto.FLOAT:
            value.type.tensor_type.elem_type = element
    for tensor in protos.all_tensors(draft.model):
        if tensor.data_type == TensorProto.FLOAT:
            store(tensor, numpy_helper.to_array(tensor), dtype)
    for attribute in (a for node in protos.all_nodes(draft.model) for a in node.attribute):
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT:
            attribute.i = element


def change_operator(draft: Draft, dice: Dice) -> None:
    node = draft.pick_node(dice)
    families = [family for family in SIBLINGS if node.op_type in family]
    need(families)
    node.op_type = dice.pick(*(op for op in dice.pick(*families) if op != node.op_type))
    need(onnx.defs.has(node.op_type, draft.opset))
    known = onnx.defs.get_schema(node.op_type, draft.opset).attributes
    protos.assign(node.attribute, (a for a in node.attribute if a.name in known))


def change_operands(draft: Draft, dice: Dice) -> None:
    """Swaps two, doubles one, or leaves one out."""
    node = draft.pick_node(dice)
    need(len(node.input) > 1)
    i, j = dice.random.sample(range(len(node.input)), 2)
    if dice.chance(0.7):
        node.input[i], node.input[j] = node.input[j], node.input[i]
    elif dice.chance():
        node.input[i] = node.input[j]
    else:
        del node.input[-1]


def pick_operand(draft: Draft, dice: Dice) -> tuple[int, int]:
    """The positions of a node in the main graph, and of one of its inputs."""
    places = [(n, i) for n, node in enumerate(draft.graph.node) for i, name in enumerate(node.input) if name]
    need(places)
    return dice.pick(*places)


def read_another_value(draft: Draft, dice: Dice) -> None:
    position, index = pick_operand(draft, dice)
    node = draft.graph.node[position]
    later = {name for other in draft.graph.node[position:] for name in other.output}
    old = draft.values.get(node.input[index])
    earlier = [v for v in draft.values.values() if v.name not in later and v != old]
    alike = [v for v in earlier if old and (v.element, v.rank) == (old.element, old.rank)]
    need(alike)
    node.input[index] = dice.pick(*alike).name


def insert_node(draft: Draft, dice: Dice) -> None:
    """Between a value and one of its readers."""
    position, index = pick_operand(draft, dice)
    reader = draft.graph.node[position]
    name, count = reader.input[index], len(draft.graph.node)
    value = draft.values.get(name)
    if dice.chance(0.2):
        # Hides the sizes from ONNX's inference, but not from ours.
        result = draft.add("Reshape", name, draft.add("Shape", name))
    elif not value or dice.chance(0.4):
        result = draft.add(dice.pick("Identity", "Neg", "Relu", "Abs"), name)
    elif dice.chance(0.6):
        shape = [size if isinstance(size, int) and dice.chance(0.3) else 1 for size in value.shape]
        operand = draft.constant(dice.among(dice.narrowed(shape), FACTORS[1:]), value.dtype)
        result = draft.add(dice.pick("Add", "Sub", "Mul", "Mul", "Div"), name, operand)
    else:
        order = dice.permutation(value.rank)
        result = draft.add("Transpose", draft.add("Transpose", name, perm=order), perm=inverse(order))
    reader.input[index] = result
    nodes = [*draft.graph.node]
    protos.assign(draft.graph.node, nodes[:position] + nodes[count:] + nodes[position:count])


def inverse(order: list[int]) -> list[int]:
    return [order.index(axis) for axis in range(len(order))]


def transpose_input(draft: Draft, dice: Dice) -> None:
    need(draft.graph.input and draft.graph.input[0].name in draft.values)
    value = draft.values[dice.pick(*(v.name for v in draft.graph.input if v.name in draft.values))]
    need(value.rank > 1)
    order = dice.permutation(value.rank)
    source = draft.input(value.element, [value.shape[axis] for axis in order], draft.ranges.get(value.name))
    protos.assign(draft.graph.input, (v for v in draft.graph.input if v.name != value.name))
    draft.graph.node.insert(0, helper.make_node("Transpose", [source], [value.name], perm=inverse(order)))


def repeat_node(draft: Draft, dice: Dice) -> None:
    """A twin, which gives its operands a second reader, and which a later edit may set apart."""
    need(draft.graph.node)
    node = dice.pick(*draft.graph.node)
    draft.graph.node.append(node)
    twin = draft.graph.node[-1]
    twin.ClearField("name")
    twin.output[:] = [name and draft.fresh("v") for name in node.output]
    draft.outputs += filter(None, twin.output)


def change_outputs(draft: Draft, dice: Dice) -> None:
    if len(draft.outputs) > 1 and dice.chance(0.25):
        draft.outputs.remove(dice.pick(*draft.outputs))
        return
    inner = [name for name in draft.values if name not in draft.outputs]
    need(inner)
    draft.outputs.append(dice.pick(*inner))


def change_storage(draft: Draft, dice: Dice) -> None:
    """An initializer becomes a Constant node, or an input that a caller may override."""
    need(draft.graph.initializer)
    tensor = dice.pick(*draft.graph.initializer)
    if tensor.data_type == TensorProto.FLOAT and dice.chance():
        draft.graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    else:
        draft.graph.node.insert(0, helper.make_node("Constant", [], [tensor.name], value=tensor))
        draft.graph.initializer.remove(tensor)


def fix_input(draft: Draft, dice: Dice) -> None:
    """An input becomes a constant."""
    need(len(draft.graph.input) > 1)
    info = dice.pick(*draft.graph.input)
    need(info.name in draft.values and info.name not in draft.ranges)
    value = draft.values[info.name]
    shape = [value.size(axis) for axis in range(value.rank)]
    values = dice.uniform(shape, -2, 2) if value.dtype.kind == "f" else dice.integers(shape, 0, 1)
    draft.graph.initializer.append(numpy_helper.from_array(values.astype(value.dtype), value.name))
    draft.graph.input.remove(info)


# Each with how often it is tried.
MUTATIONS = {
    change_attribute: 8,
    change_constant: 7,
    change_size: 6,
    change_operator: 4,
    change_operands: 3,
    reshape_constant: 3,
    insert_node: 3,
    change_outputs: 2,
    change_rank: 2,
    change_element_type: 2,
    read_another_value: 2,
    transpose_input: 1,
    repeat_node: 1,
    change_storage: 1,
    fix_input: 1,
}


def mutate(draft: Draft, dice: Dice) -> None:
    dice.random.choices([*MUTATIONS], [*MUTATIONS.values()])[0](draft, dice)

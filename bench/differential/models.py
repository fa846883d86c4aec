"""Puts draws of one opset side by side in a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import onnx
from onnx import helper, numpy_helper

from .draw import Draw, Operand

Feeds = dict[str, Operand]


def type_of(operand: Operand) -> onnx.TypeProto:
    element = helper.np_dtype_to_tensor_dtype(operand.dtype)
    kind = helper.make_tensor_type_proto(element, getattr(operand.value, "shape", None))
    if isinstance(operand.value, list):
        kind = helper.make_sequence_type_proto(kind)
    return helper.make_optional_type_proto(kind) if operand.optional else kind


def parse_type(name: str) -> onnx.TypeProto:
    """From a name such as seq(tensor(float))."""
    kind, _, content = name.removesuffix(")").partition("(")
    if kind == "tensor":
        return helper.make_tensor_type_proto(onnx.TensorProto.DataType.Value(content.upper()), None)
    wrap = helper.make_sequence_type_proto if kind == "seq" else helper.make_optional_type_proto
    return wrap(parse_type(content))


def output_names(draw: Draw) -> list[str]:
    return [f"{draw.name}.y{i}" if wanted else "" for i, wanted in enumerate(draw.outputs)]


def node_of(draw: Draw) -> onnx.NodeProto:
    count = max(draw.operands, default=-1) + 1
    inputs = [f"{draw.name}.x{i}" if i in draw.operands else "" for i in range(count)]
    node = helper.make_node(draw.op, inputs, output_names(draw), draw.name)
    for name, value in draw.attributes.items():
        kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
        node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
    return node


def build(
    draws: Sequence[Draw], is_constant: Callable[[Operand], bool] = lambda operand: operand.constant
) -> tuple[onnx.ModelProto, Feeds]:
    """The outputs have no declared type, so each side has to find it."""
    model = onnx.ModelProto(ir_version=onnx.IR_VERSION)
    model.opset_import.add(domain="", version=draws[0].opset)
    model.graph.name = "draws"
    feeds = {}
    for draw in draws:
        node = node_of(draw)
        model.graph.node.append(node)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)
        for index, operand in sorted(draw.operands.items()):
            name = node.input[index]
            if operand.is_tensor() and is_constant(operand):
                model.graph.initializer.append(numpy_helper.from_array(operand.value, name))
            else:
                model.graph.input.add(name=name, type=type_of(operand))
                feeds[name] = operand
    return model, feeds

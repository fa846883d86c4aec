"""Writes parameters as attributes or inputs, as an opset has them. The graph may change its meaning."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import helper, numpy_helper

from differential.dice import Dice

from . import protos, runtime
from .draft import Draft, Misfit, need

REDUCTIONS = ["ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceL2", "ReduceSumSquare"]
# The opset from which these attributes are the inputs after the first.
MOVES = {
    "Slice": (10, ["starts", "ends", "axes", "steps"]),
    "Clip": (11, ["min", "max"]),
    "Pad": (11, ["pads", "value"]),
    "Split": (13, ["split"]),
    **dict.fromkeys(["Squeeze", "Unsqueeze", "ReduceSum"], (13, ["axes"])),
    **dict.fromkeys(REDUCTIONS, (18, ["axes"])),
}


def to_inputs(draft: Draft, node: onnx.NodeProto, names: list[str]) -> None:
    given = {a.name: helper.get_attribute_value(a) for a in node.attribute if a.name in names}
    if not given:
        return
    data = draft.values.get(node.input[0])
    for name in names[: max(map(names.index, given)) + 1]:
        dtype = np.int64 if isinstance(given.get(name), list) else data.dtype if data else np.float32
        node.input.append(draft.constant(given[name], dtype) if name in given else "")
    protos.assign(node.attribute, (a for a in node.attribute if a.name not in names))


def to_attributes(draft: Draft, node: onnx.NodeProto, names: list[str]) -> None:
    for name, operand in zip(names, node.input[1:], strict=False):
        tensor = next((tensor for tensor in draft.graph.initializer if tensor.name == operand), None)
        if tensor and 0 not in tensor.dims and len(tensor.dims) < 2:
            values = numpy_helper.to_array(tensor)
            node.attribute.append(
                helper.make_attribute(name, values.tolist() if values.ndim else float(values))
            )
        elif operand:
            raise Misfit
    del node.input[1:]


def respell(draft: Draft) -> None:
    opset = draft.opset
    for node in protos.nodes_within(draft.graph.node):
        if move := MOVES.get(node.op_type):
            since, names = move
            (to_inputs if opset >= since else to_attributes)(draft, node, names)
    # The checker lets these faults pass where it cannot infer the rank.
    for node in protos.all_nodes(draft.model):
        if node.op_type in ("Squeeze", "Unsqueeze") and opset < 11:
            need(all(axis >= 0 for attribute in node.attribute for axis in attribute.ints))
        if node.op_type == "Split":
            protos.assign(node.attribute, (a for a in node.attribute if a.name != "num_outputs"))
            if opset >= 18 and not any(node.input[1:]):
                node.attribute.append(helper.make_attribute("num_outputs", len(node.output)))


def move_to(draft: Draft, opset: int) -> None:
    for scope in (draft.model, *draft.model.functions):
        for entry in scope.opset_import:
            if not entry.domain:
                entry.version = opset


def pick(dice: Dice) -> int:
    return dice.between(7, runtime.newest_opset())


def change(draft: Draft, dice: Dice) -> None:
    move_to(draft, pick(dice))

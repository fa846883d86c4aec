"""Moves a run of nodes into an If, a Loop or a local function. What they read from elsewhere is captured."""

from __future__ import annotations

from contextlib import suppress

import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper

from differential.dice import Dice

from . import growth, mutations, protos
from .draft import Draft, Misfit, need

DOMAIN = "local"


def body_of(draft: Draft, nodes: list[NodeProto], results: list[str]) -> GraphProto:
    """A copy of the nodes, with new names for the values that they make."""
    body = helper.make_graph(
        nodes, draft.fresh("body"), [], [onnx.ValueInfoProto(name=name) for name in results]
    )
    own, suffix = {name for node in nodes for name in node.output}, draft.fresh("")
    protos.rename(body, lambda name: name + suffix if name in own else name)
    return body


def condition(draft: Draft, dice: Dice, operands: list[str]) -> str:
    """A constant, an input, or a test of a size."""
    known = [draft.values[name] for name in operands if name in draft.values]
    if known and dice.chance(0.3):
        x = dice.pick(*known)
        size = growth.size_along(draft, dice, x, growth.axis_of(dice, x.rank))
        return draft.add(dice.pick("Equal", "Greater", "Less"), size, draft.constant([dice.between(0, 3)]))
    flag = draft.constant(dice.chance(), bool) if dice.chance(0.3) else draft.input(TensorProto.BOOL, [])
    return draft.add("Not", flag) if dice.chance(0.2) else flag


def into_if(draft: Draft, dice: Dice, nodes: list[NodeProto], results: list[str]) -> None:
    """The other branch is a mutant of the first. It may well be one that fails whenever it is taken."""
    branches = [body_of(draft, nodes, results) for _ in range(2)]
    mutant = Draft(helper.make_model(branches[1], opset_imports=draft.model.opset_import))
    with suppress(Misfit):
        dice.pick(mutations.change_operator, mutations.change_attribute, mutations.change_operands)(
            mutant, dice
        )
    then_branch, else_branch = [branches[0], mutant.graph][:: dice.pick(1, -1)]
    flag = condition(draft, dice, protos.reads(nodes))
    draft.graph.node.append(
        helper.make_node("If", [flag], results, then_branch=then_branch, else_branch=else_branch)
    )


def into_loop(draft: Draft, dice: Dice, nodes: list[NodeProto], results: list[str]) -> None:
    """One operand becomes the state. Each result is stacked, and later nodes get the last of the stack."""
    operands = [draft.values[name] for name in protos.reads(nodes) if name in draft.values]
    need(operands)
    start = dice.pick(*operands)
    trip, going, state, still_going, next_state, last_state = (draft.fresh("v") for _ in range(6))
    body = body_of(draft, nodes, results)
    if dice.chance(0.7):
        protos.rename(body, lambda name: state if name == start.name else name)
    heirs = [
        inner.name
        for name, inner in zip(results, body.output, strict=True)
        if (value := draft.values.get(name)) and (value.element, value.shape) == (start.element, start.shape)
    ]
    source = dice.pick(state, start.name, *heirs, *heirs)
    body.node.append(helper.make_node(dice.pick("Identity", "Identity", "Neg"), [source], [next_state]))
    body.node.append(helper.make_node("Identity", [going], [still_going]))
    body.input.append(helper.make_tensor_value_info(trip, TensorProto.INT64, []))
    body.input.append(helper.make_tensor_value_info(going, TensorProto.BOOL, []))
    body.input.append(helper.make_tensor_value_info(state, start.element, None))
    protos.assign(
        body.output, [*(onnx.ValueInfoProto(name=name) for name in (still_going, next_state)), *body.output]
    )

    trips = (
        draft.constant(dice.between(1, 3)) if dice.chance(0.7) else draft.input(TensorProto.INT64, [], "1..3")
    )
    stacks = [draft.fresh("v") for _ in results]
    inputs = [trips, draft.constant(True, bool) if dice.chance() else "", start.name]
    draft.graph.node.append(helper.make_node("Loop", inputs, [last_state, *stacks], body=body))
    for stack, result in zip(stacks, results, strict=True):
        draft.graph.node.append(helper.make_node("Gather", [stack, draft.constant(-1)], [result]))
    if dice.chance():
        draft.outputs.append(last_state)


def into_function(draft: Draft, dice: Dice, nodes: list[NodeProto], results: list[str]) -> None:
    """Some attributes are passed by the caller, and there may be two calls."""
    if DOMAIN not in (entry.domain for entry in draft.model.opset_import):
        draft.model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
    operands = protos.reads(nodes)
    function = helper.make_function(
        DOMAIN, draft.fresh("F"), operands, results, nodes, draft.model.opset_import
    )
    call = helper.make_node(function.name, operands, results, domain=DOMAIN)
    for attribute in (a for node in function.node for a in node.attribute):
        if not attribute.HasField("g") and dice.chance(0.3):
            call.attribute.append(attribute)
            call.attribute[-1].name = name = draft.fresh("a")
            function.attribute.append(name)
            attribute.CopyFrom(
                onnx.AttributeProto(name=attribute.name, type=attribute.type, ref_attr_name=name)
            )
    draft.model.functions.append(function)
    draft.model.ir_version = max(draft.model.ir_version, 8)
    draft.graph.node.append(call)
    if dice.chance(0.3):
        call.output[:] = [draft.fresh("v") for _ in results]
        draft.graph.node.append(call)
        draft.outputs += call.output


def wrap(draft: Draft, dice: Dice) -> None:
    nodes = [*draft.graph.node]
    need(nodes)
    first = 0 if dice.chance(0.4) else dice.between(0, len(nodes) - 1)
    end = len(nodes) if dice.chance() else dice.between(first + 1, len(nodes))
    needed = {*draft.outputs, *protos.reads(nodes[end:])}
    results = [name for node in nodes[first:end] for name in node.output if name in needed]
    need(results)
    del draft.graph.node[first:]
    dice.pick(into_if, into_if, into_loop, into_function)(draft, dice, nodes[first:end], results)
    draft.graph.node.extend(nodes[end:])

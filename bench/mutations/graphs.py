"""Edits of ONNX graphs. None of them reads or writes external data."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import onnx


@dataclass(frozen=True)
class Edit:
    """What takes the place of one node."""

    description: str
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[str, np.ndarray] = field(default_factory=dict)  # new or overwritten initializers
    overwritten: tuple[str, ...] = ()  # the operands whose place a constant takes
    bypass: str = ""  # if the node is dropped, the value that its readers get


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    """At any depth."""
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield graph
            for inner in graph.node:
                yield from subgraphs(inner)


def with_inner_nodes(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    return [node, *(inner for graph in subgraphs(node) for inner in graph.node)]


def reads(node: onnx.NodeProto) -> list[str]:
    return [name for reader in with_inner_nodes(node) for name in reader.input if name]


def readers(graph: onnx.GraphProto) -> dict[str, list[onnx.NodeProto]]:
    result = defaultdict(list)
    for node in graph.node:
        for name in reads(node):
            result[name].append(node)
    return result


def apply(model: onnx.ModelProto, position: int, edit: Edit) -> onnx.ModelProto:
    """A copy with the edit made, and without what no output needs any more."""
    nodes = [*model.graph.node[:position], *edit.nodes, *model.graph.node[position + 1 :]]
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph = result.graph
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    if edit.bypass:
        dropped = model.graph.node[position].output[0]
        for node in (inner for outer in graph.node for inner in with_inner_nodes(outer)):
            node.input[:] = [edit.bypass if name == dropped else name for name in node.input]
    needed = {value.name for value in (*graph.input, *graph.output)}
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
        else:
            needed.update(reads(graph.node[index]))
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    tensors |= {name: onnx.numpy_helper.from_array(array, name) for name, array in edit.constants.items()}
    graph.initializer.extend(tensor for name, tensor in tensors.items() if name in needed)
    return result


def rename(model: onnx.ModelProto, rng: random.Random) -> None:
    """Leaves no name but those of the model's inputs and outputs, and no metadata on nodes."""
    names = defaultdict[str, str](lambda: f"v{rng.getrandbits(64):016x}")
    names.update({value.name: value.name for value in (*model.graph.input, *model.graph.output)}, **{"": ""})
    for graph in (model.graph, *(inner for node in model.graph.node for inner in subgraphs(node))):
        for value in (*graph.input, *graph.output, *graph.value_info, *graph.initializer):
            value.name = names[value.name]
        for node in graph.node:
            node.name = f"n{rng.getrandbits(64):016x}"
            node.input[:] = [names[name] for name in node.input]
            node.output[:] = [names[name] for name in node.output]
            node.ClearField("doc_string")
            node.ClearField("metadata_props")

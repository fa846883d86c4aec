"""Walks and edits of ONNX's messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto


def bodies(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == onnx.AttributeProto.GRAPH]


def nodes_within(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """These, and those of their bodies."""
    for node in nodes:
        yield node
        for body in bodies(node):
            yield from nodes_within(body.node)


def all_nodes(model: ModelProto) -> list[NodeProto]:
    return [node for scope in (model.graph, *model.functions) for node in nodes_within(scope.node)]


def all_graphs(model: ModelProto) -> list[GraphProto]:
    return [model.graph, *(body for node in all_nodes(model) for body in bodies(node))]


def all_tensors(model: ModelProto) -> list[TensorProto]:
    attributes = [a.t for node in all_nodes(model) for a in node.attribute if a.HasField("t")]
    return [tensor for graph in all_graphs(model) for tensor in graph.initializer] + attributes


def reads(nodes: Iterable[NodeProto]) -> list[str]:
    """The values from elsewhere that the nodes and their bodies read, in order."""
    found, own = [], {""}
    for node in nodes:
        found += node.input
        for body in bodies(node):
            inner = {value.name for value in (*body.input, *body.initializer)}
            found += (name for name in reads(body.node) if name not in inner)
        own.update(node.output)
    return [name for name in dict.fromkeys(found) if name not in own]


def rename(graph: GraphProto, new_name: Callable[[str], str]) -> None:
    for value in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        value.name = new_name(value.name)
    for node in graph.node:
        node.input[:] = [name and new_name(name) for name in node.input]
        node.output[:] = [name and new_name(name) for name in node.output]
        for body in bodies(node):
            rename(body, new_name)


def assign(field: Any, items: Iterable[Any]) -> None:
    """Sets a repeated field of messages. Those that it held stay valid, so they may be among the items."""
    kept = list(items)
    del field[:]
    field.extend(kept)


def remove_unread(graph: GraphProto, outputs: Iterable[str]) -> None:
    needed, kept = set(outputs), []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(reads([node]))
            kept.append(node)
    assign(graph.node, reversed(kept))
    for field in (graph.input, graph.initializer):
        assign(field, (value for value in field if value.name in needed))

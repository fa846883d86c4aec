"""Makes a failing graph smaller while it fails in the same way, and writes it as a case."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import onnx
from onnx import helper

from . import protos, sample
from .draft import DEFAULT_MAX_GROWTH, Draft, Misfit
from .driver import Driver
from .judge import Failure
from .sample import Sample


def with_fewer_outputs(draft: Draft) -> Iterator[Draft]:
    """Ends at a single value, the earliest first, or else drops one output."""
    results = [name for node in draft.graph.node for name in node.output if name]
    fewer = [[name] for name in results if [name] != draft.outputs]
    if len(draft.outputs) > 2:
        fewer += ([other for other in draft.outputs if other != name] for name in draft.outputs)
    for outputs in fewer:
        smaller = draft.copy()
        smaller.outputs = outputs
        protos.remove_unread(smaller.graph, outputs)
        if len(smaller.graph.node) < len(draft.graph.node) or len(outputs) < len(draft.outputs):
            yield smaller


def with_later_inputs(draft: Draft) -> Iterator[Draft]:
    for position, node in reversed([*enumerate(draft.graph.node)]):
        values = [draft.values[name] for name in node.output if name in draft.values]
        if len(values) == len(node.output):
            smaller = draft.copy()
            del smaller.graph.node[position]
            smaller.graph.input.extend(
                helper.make_tensor_value_info(v.name, v.element, v.shape) for v in values
            )
            yield smaller


def replaced(old: str, new: str, name: str) -> str:
    return new if name == old else name


def with_a_node_bypassed(draft: Draft) -> Iterator[Draft]:
    for scope, graph in enumerate(protos.all_graphs(draft.model)):
        for position, node in enumerate(graph.node):
            for operand in filter(None, node.input[:2] if len(node.output) == 1 else []):
                smaller = draft.copy()
                inner = protos.all_graphs(smaller.model)[scope]
                del inner.node[position]
                protos.rename(inner, partial(replaced, node.output[0], operand))
                smaller.outputs = [replaced(node.output[0], operand, name) for name in smaller.outputs]
                yield smaller


def with_a_branch_inlined(draft: Draft) -> Iterator[Draft]:
    nodes = [*draft.graph.node]
    for position, node in enumerate(nodes):
        for branch in protos.bodies(node) if node.op_type == "If" else []:
            pairs = zip(branch.output, node.output, strict=True)
            copies = [helper.make_node("Identity", [inner.name], [outer]) for inner, outer in pairs]
            smaller = draft.copy()
            smaller.graph.initializer.extend(branch.initializer)
            protos.assign(
                smaller.graph.node, [*nodes[:position], *branch.node, *copies, *nodes[position + 1 :]]
            )
            yield smaller


def smaller_samples(start: Sample) -> Iterator[Sample]:
    bindings = [{"": 2} | trial.sizes for trial in start.trials]
    for reduce in (with_fewer_outputs, with_later_inputs, with_a_branch_inlined, with_a_node_bypassed):
        for draft in reduce(start.draft):
            with suppress(Misfit):
                protos.remove_unread(draft.graph, draft.outputs)
                draft.check()
                yield sample.finish(draft, bindings, keep_value_info=bool(start.model.graph.value_info))


def shrink(failing: Sample, fails: Callable[[Sample], bool]) -> Sample:
    while smaller := next(filter(fails, smaller_samples(failing)), None):
        failing = smaller
    return failing


def case_text(driver: Driver, failing: Sample, failure: Failure | None) -> str:
    """In the format of cases.py."""
    lines = []
    flags = []
    if failure:
        lines.append(f"{failure.kind}: {' '.join(failure.message.split())}")
        flags.append(f"--profile {failure.profile}")
    if failing.draft.max_growth != DEFAULT_MAX_GROWTH:
        flags.append(f"--max-growth {failing.draft.max_growth}")
    lines += [f"flags: {' '.join(flags)}"] if flags else []
    graph: onnx.GraphProto = failing.model.graph
    lines += (
        f"input: {v.name} = {failing.draft.ranges[v.name]}"
        for v in graph.input
        if v.name in failing.draft.ranges
    )
    symbols = sample.symbols_of(graph)
    for trial in failing.trials if symbols else []:
        lines.append("dims: " + " ".join(f"{symbol}={trial.sizes[symbol]}" for symbol in symbols))
    header = "".join(f"# {line}\n" for line in dict.fromkeys(lines))
    return header + driver.text_of(failing.model.SerializeToString())

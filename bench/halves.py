"""Cuts each corpus model in two with `onnxhone extract`, and runs the halves in turn on onnxruntime.

The cut is at all values that cross the middle of the list of nodes. Both halves must pass the ONNX checker,
declare the same true types at the cut, and together give every bit of the whole model's outputs.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import onnx

import corpus
import oracle


def reads(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    """The names that the nodes and their bodies read."""
    for node in nodes:
        yield from node.input
        for attribute in node.attribute:
            for body in (attribute.g, *attribute.graphs):
                yield from reads(body.node)


def crossing(graph: onnx.GraphProto, position: int) -> list[str]:
    """The values that exist before the node at `position` and are needed from there on, but for constants."""
    earlier = [value.name for value in graph.input]
    earlier += [name for node in graph.node[:position] if node.op_type != "Constant" for name in node.output]
    needed = {*reads(graph.node[position:]), *(value.name for value in graph.output)}
    return [name for name in earlier if name and name in needed]


def extract(source: Path, target: Path, flag: str, names: Sequence[str]) -> None:
    flags = [f"{flag}={name}" for name in names]
    command = [*oracle.program(), "extract", str(source), "-o", str(target), "--threads", "1", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    onnx.checker.check_model(target, full_check=True)


def run(path: Path, feeds: Sequence[oracle.Feeds]) -> tuple[list[oracle.Feeds], dict[str, list[object]]]:
    """The outputs for each set of inputs, and the declared shapes of the inputs."""
    session = oracle.session(path, threads=1)
    inputs, outputs = session.get_inputs(), session.get_outputs()
    names = [port.name for port in outputs]
    results = (session.run(names, {port.name: values[port.name] for port in inputs}) for values in feeds)
    return [dict(zip(names, result, strict=True)) for result in results], {p.name: p.shape for p in inputs}


def size_fault(shapes: dict[str, list[object]], values: oracle.Feeds) -> str | None:
    """onnxruntime checks constant sizes, but not that a name stands for one size."""
    sizes: dict[str, int] = {}
    for name, shape in shapes.items():
        for size, real in zip(shape, values[name].shape, strict=True):
            if isinstance(size, str) and sizes.setdefault(size, real) != real:
                return f"{size} is both {sizes[size]} and {real}"
    return None


def fault(source: Path, feeds: Sequence[oracle.Feeds], position: int | None = None) -> str | None:
    """What is wrong with the halves before and from the node at `position`, by default the middle one."""
    graph = onnx.load(source).graph
    names = crossing(graph, len(graph.node) // 2 if position is None else position)
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first.onnx"), Path(folder, "second.onnx")
        extract(source, first, "--to", names)
        extract(source, second, "--from", names)
        if list(onnx.load(first).graph.output) != list(onnx.load(second).graph.input):
            return "the halves declare the cut differently"
        middles, _ = run(first, feeds)
        results, shapes = run(second, middles)
    faults = [size_fault(shapes, middle) for middle in middles]
    for expected, actual in zip(run(source, feeds)[0], results, strict=True):
        faults += [oracle.difference(expected[name], actual[name], 0) for name in expected]
    return next(filter(None, faults), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    corpus.add_arguments(parser)
    faults = []
    for source, entry in corpus.build_selection(parser, parser.parse_args()).items():
        faults.append(fault(source, list(corpus.feeds(onnx.load(source), entry))))
        print(f"{source.stem:24}{faults[-1] or 'right'}", flush=True)
    print(f"{faults.count(None)} of {len(faults)} right")
    return 1 if any(faults) else 0


if __name__ == "__main__":
    sys.exit(main())

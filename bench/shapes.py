"""Checks the shapes that infer-shapes writes against onnxruntime's runs, and counts the sizes left unknown.

The sizes are those of the results of the main graph's nodes, other than Constant. One is known if it is a
number or an expression of the inputs' symbols. A value with no shape has as many unknown sizes as it has axes
in a run. Each peer must be installed. The exit status is 1 if we are wrong, or if a peer leaves fewer.
"""

from __future__ import annotations

import argparse
import filecmp
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path

import onnx

import corpus
import oracle

# By the name of the value. None is a size left open.
Written = dict[str, list[int | str | None]]
Real = dict[str, list[int]]

TIME_LIMIT_SECONDS = 300
LARGEST_KEPT_WEIGHT = 4096

# Each reads in.onnx and writes out.onnx.
PEERS = {
    "onnx": "import onnx; onnx.shape_inference.infer_shapes_path('in.onnx', 'out.onnx', data_prop=True)",
    # Where it gives up, it saves what it has found and raises an exception.
    "onnxruntime": """
import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
try:
    model = SymbolicShapeInference.infer_shapes(onnx.load('in.onnx'), auto_merge=True)
except Exception:
    model = onnx.load('sym_shape_infer_temp.onnx')
onnx.save(model, 'out.onnx')
""",
    "onnx-shape-inference": (
        "import onnx_ir as ir, onnx_shape_inference as s;"
        "ir.save(s.infer_symbolic_shapes(ir.load('in.onnx')), 'out.onnx')"
    ),
}

FUNCTIONS = {
    "floor": math.floor,
    "min": min,
    "max": max,
    "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1),
}


def symbols_in(size: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_][\w.]*\b(?!\()", size))


def written_shapes(path: Path) -> Written:
    graph = onnx.load(path, load_external_data=False).graph
    return {
        value.name: [
            size.dim_value if size.HasField("dim_value") else size.dim_param or None
            for size in value.type.tensor_type.shape.dim
        ]
        for value in (*graph.value_info, *graph.output)
        if value.type.tensor_type.HasField("shape")
    }


def real_shapes(source: Path, entry: corpus.Entry, folder: Path) -> list[Real]:
    """For each of the entry's sets of sizes, from a run of the model with a Shape node on every value."""
    model = onnx.load(source)
    graph = model.graph
    names = [name for node in graph.node if node.op_type != "Constant" for name in node.output if name]
    probes = [f"shape of {name}" for name in names]
    del graph.value_info[:]
    for name, probe in zip(names, probes, strict=True):
        graph.node.append(onnx.helper.make_node("Shape", [name], [probe]))
        graph.output.append(onnx.helper.make_tensor_value_info(probe, onnx.TensorProto.INT64, [None]))
    onnx.save(model, folder / "probed.onnx")
    session = oracle.session(folder / "probed.onnx", threads=1)
    runs = (session.run(probes, feeds) for feeds in corpus.feeds(model, entry))
    return [{name: shape.tolist() for name, shape in zip(names, run, strict=True)} for run in runs]


def count_unknown(written: Written, real: Real, input_symbols: set[str]) -> int:
    def is_known(size: int | str | None) -> bool:
        return isinstance(size, int) or (size is not None and symbols_in(size) <= input_symbols)

    shapes = (written.get(name, [None] * len(shape)) for name, shape in real.items())
    return sum(not is_known(size) for shape in shapes for size in shape)


def wrong_shapes(written: Written, real: Real, input_sizes: Mapping[str, int]) -> Iterator[str]:
    """A symbol of no input takes the first size that it stands for, and must keep it."""
    shapes = {name: written[name] for name in real if name in written}
    bound = {symbol: Fraction(size) for symbol, size in input_sizes.items()}
    for name, shape in shapes.items():
        for size, actual in zip(shape, real[name], strict=False):
            if isinstance(size, str) and size.isidentifier():
                bound.setdefault(size, Fraction(actual))

    def holds(size: int | str | None, actual: int) -> bool:
        return size is None or eval(str(size), {"__builtins__": FUNCTIONS}, bound) == actual

    for name, shape in shapes.items():
        if len(shape) != len(real[name]) or not all(map(holds, shape, real[name])):
            yield f"{name} is {real[name]}, not {shape}"


def infer_with_onnxhone(source: Path, folder: Path) -> Written:
    """Fails unless the result is valid, loads in onnxruntime and is left alone by a second run."""
    first, second = folder / "first.onnx", folder / "second.onnx"
    for given, result in ((source, first), (first, second)):
        command = [*oracle.program(), "infer-shapes", str(given), "-o", str(result)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    if not filecmp.cmp(first, second, shallow=False):
        raise RuntimeError(f"a second run changes {source.stem}")
    onnx.checker.check_model(first, full_check=True)
    oracle.session(first, threads=1)
    return written_shapes(first)


def without_weights(source: Path) -> bytes:
    """The model with its large weights as inputs, which spares the peers copying them."""
    model = onnx.load(source)
    graph = model.graph
    for position, tensor in reversed(list(enumerate(graph.initializer))):
        if math.prod(tensor.dims) > LARGEST_KEPT_WEIGHT:
            graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
            del graph.initializer[position]
    # An exporter's own value_info would pass for the peer's work.
    del graph.value_info[:]
    return bytes(model.SerializeToString())


def infer_with_peer(peer: str, model: bytes) -> Written | None:
    """None if it crashes or runs out of time."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.onnx").write_bytes(model)
        command = [sys.executable, "-c", PEERS[peer]]
        try:
            subprocess.run(command, cwd=folder, capture_output=True, timeout=TIME_LIMIT_SECONDS, check=True)
        except subprocess.SubprocessError:
            return None
        return written_shapes(Path(folder, "out.onnx"))


def judge(source: Path, entry: corpus.Entry) -> bool:
    """Prints the model's row."""
    with tempfile.TemporaryDirectory() as folder:
        runs = real_shapes(source, entry, Path(folder))
        written = infer_with_onnxhone(source, Path(folder))
    light = without_weights(source)
    results = [written, *(infer_with_peer(peer, light) for peer in PEERS)]
    symbols = set(entry["dims"][0])
    counts = [None if result is None else count_unknown(result, runs[0], symbols) for result in results]
    pairs = zip(runs, entry["dims"], strict=True)
    faults = [fault for real, sizes in pairs for fault in wrong_shapes(written, real, sizes)]
    if counts[0] != min(count for count in counts if count is not None):
        faults.append("a peer leaves fewer")
    figures = (sum(map(len, runs[0].values())), *counts)
    cells = "".join(f"{'fails' if figure is None else figure:>12}" for figure in figures)
    print(f"{source.stem:24}{cells}  {faults[0] if faults else 'right'}", flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    corpus.add_arguments(parser)
    models = corpus.build_selection(parser, parser.parse_intermixed_args())
    # A peer that is missing must not pass for one that fails.
    subprocess.run([sys.executable, "-c", "import onnx_shape_inference, sympy"], check=True)
    print(f"{'model':24}" + "".join(f" {title:>11}" for title in ("sizes", "onnxhone", *PEERS)))
    outcomes = [judge(source, entry) for source, entry in models.items()]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())

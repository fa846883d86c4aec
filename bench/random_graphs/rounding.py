"""Tells rounding from error in onnxruntime, by measuring what rounding does to the original.

It shares no code with `onnxhone verify`. The original runs many times with the operands and results of its
arithmetic moved by an ulp or two. That shows cancellation, and steps such as Floor that may fall either way.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import TensorProto, helper

import oracle

from . import protos, runtime

NOISY_RUNS = 24
# The input that makes each of them another.
PITCH = "noise.pitch"
# A difference is rounding up to this many ulps of the tensor's largest element, plus as many times the noise.
MARGIN = 4
FLOATS = (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)
# For these, onnxruntime has float32 constants or statistics even in float64, as the differential test lists.
NEVER_DOUBLE = ("Attention", "Gelu", "GroupNormalization", "HardSwish")
# The operators that round, by parts of their names.
ARITHMETIC = re.compile(
    "Add|Sub|Mul|Div|Sum|Mean|Pow|Sqrt|Reciprocal|Exp$|Log|Erf|Sin|Cos|Tan|Asin|Acos|Atan|Sigmoid|Soft|"
    "Elu|[CGS]elu|LeakyRelu|PRelu|Mish|Swish|Gemm|Conv|Einsum|Det|AveragePool|LpPool|ReduceL|ReduceProd|"
    "Normalization|LRN|Attention|RotaryEmbedding|Resize|GridSample|RoiAlign|DFT|STFT|LSTM|GRU|RNN|DequantizeLinear"
)


def jitter(source: str, target: str, element: int, op: str) -> list[onnx.NodeProto]:
    """target = source * (1 + 2 ulps * sin(pitch * (phase + atan(source)))).

    The sine scatters like a random number. onnxruntime lacks the random operators in newer opsets.
    """
    nodes: list[onnx.NodeProto] = []

    def add(op: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [f"{target}.{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def constant(number: float, element: int = TensorProto.FLOAT) -> str:
        return add("Constant", value=helper.make_tensor("", element, [], [number]))

    phase = constant(2 + zlib.crc32(target.encode()) / 2**32)
    angle = add("Mul", PITCH, add("Add", phase, add("Atan", add("Cast", source, to=TensorProto.FLOAT))))
    precision = TensorProto.FLOAT if element == TensorProto.DOUBLE and op in NEVER_DOUBLE else element
    reach = constant(2 * float(np.finfo(helper.tensor_dtype_to_np_dtype(precision)).eps))
    factor = add("Add", constant(1, element), add("Cast", add("Mul", reach, add("Sin", angle)), to=element))
    return [*nodes, helper.make_node("Mul", [source, factor], [target])]


def by_formula(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """A Range as the spec has it, start + i * delta. onnxruntime adds delta up, and so gathers rounding."""
    (start, _, delta), [result] = node.input, node.output
    node.output[0] = f"{result}.0"
    steps = [("Sub", start), ("Div", delta), ("Round",), ("Mul", delta), ("Add", start)]
    names = [f"{result}.{i}" for i in range(len(steps))] + [result]
    return [
        node,
        *(helper.make_node(op, [names[i], *rest], [names[i + 1]]) for i, (op, *rest) in enumerate(steps)),
    ]


def with_noise(original: onnx.ModelProto) -> onnx.ModelProto:
    model = onnx.shape_inference.infer_shapes(onnx.inliner.inline_local_functions(original))
    graphs = protos.all_graphs(model)
    elements = {
        v.name: v.type.tensor_type.elem_type for g in graphs for v in (*g.input, *g.output, *g.value_info)
    }
    elements |= {tensor.name: tensor.data_type for graph in graphs for tensor in graph.initializer}
    for graph in reversed(graphs):
        nodes = []
        for node in graph.node:
            if node.op_type == "Range" and elements.get(node.output[0]) in FLOATS:
                nodes += by_formula(node)
                continue
            if not ARITHMETIC.search(node.op_type) or elements.get(result := node.output[0]) not in FLOATS:
                nodes.append(node)
                continue
            # An exponent or a scale is a parameter, which nothing rounds.
            for index, name in enumerate(node.input[: 1 if node.op_type in ("Pow", "Resize") else None]):
                if elements.get(name) in FLOATS:
                    node.input[index] = f"{result}.operand{index}"
                    nodes += jitter(name, node.input[index], elements[name], node.op_type)
            node.output[0] = f"{result}.exact"
            nodes += [node, *jitter(node.output[0], result, elements[result], node.op_type)]
        protos.assign(graph.node, nodes)
    model.graph.input.append(helper.make_tensor_value_info(PITCH, TensorProto.FLOAT, []))
    return model


def gap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of each element: 0 if both are the same, and infinite if they differ in more than a float's digits."""
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return np.array(np.inf)
    if a.dtype.kind != "f":
        return np.where(a == b, 0, np.inf)
    with np.errstate(all="ignore"):
        distance = np.abs(a.astype(np.float64) - b)
    return np.where((a == b) | np.isnan(a) & np.isnan(b), 0, np.where(np.isnan(distance), np.inf, distance))


def noise_of(original: onnx.ModelProto, feeds: oracle.Feeds, expected: list[np.ndarray]) -> list[np.ndarray]:
    """For each tensor of the outputs, how far the noisy runs move its elements."""
    noise = [np.zeros(()) for _ in expected]
    pitches = np.random.default_rng(0).uniform(1e3, 1e4, NOISY_RUNS).astype(np.float32)
    for run in runtime.run(with_noise(original), [feeds | {PITCH: np.array(pitch)} for pitch in pitches]):
        if isinstance(run, list) and len(run) == len(expected):
            noise = [np.maximum(n, gap(e, tensor)) for n, e, tensor in zip(noise, expected, run, strict=True)]
    return noise


def allowance(expected: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """How far rounding may move each element."""
    if expected.dtype.kind != "f":
        return np.asarray(MARGIN * noise)
    largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    limits = np.finfo(expected.dtype)
    return np.asarray(MARGIN * (noise + float(limits.eps) * max(largest, float(limits.tiny))))


def difference(
    expected: list[np.ndarray], actual: runtime.Run, noise: Sequence[np.ndarray] = ()
) -> str | None:
    if not isinstance(actual, list):
        return actual.message
    if len(actual) != len(expected):
        return f"{len(expected)} tensors became {len(actual)}"
    for index, (want, got) in enumerate(zip(expected, actual, strict=True)):
        distance = gap(want, got)
        if not distance.any():
            continue
        if np.any(distance > allowance(want, noise[index] if noise else np.zeros(()))):
            return oracle.difference(want, got, 0)
    return None

"""The kinds of fault. Each gives the edit that plants it at a site, or None if it does not fit there."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np
from onnx.helper import make_node

from .graphs import Edit
from .site import Site

NORMALIZATIONS = ("BatchNormalization", "LayerNormalization", "InstanceNormalization", "RMSNormalization")
WEIGHTED = ("Conv", "Gemm", "MatMul", "Mul", "LSTM", "GRU", *NORMALIZATIONS)
QUANTIZERS = ("QuantizeLinear", "DequantizeLinear")
USUAL_EPSILONS = (1e-6, 1e-5, 1e-3)


def weight_index(site: Site) -> int | None:
    return next((i for i in (1, 0) if site.op in WEIGHTED and site.constant_size(i) > 1), None)


def weight_scale(site: Site) -> Edit | None:
    if (index := weight_index(site)) is None:
        return None
    return site.with_constants("weight 0.1% larger", {index: site.operand(index) * 1.001})


def weight_element(site: Site) -> Edit | None:
    if (index := weight_index(site)) is None:
        return None
    weight = site.operand(index).copy()
    position = site.rng.randrange(weight.size)
    weight.flat[position] += np.abs(weight).mean()
    return site.with_constants(f"weight element {position} larger by the mean magnitude", {index: weight})


def flipped_kernel(site: Site) -> Edit | None:
    if site.op != "Conv" or not site.constant_size(1) or site.shape(1)[-1] == 1:
        return None
    return site.with_constants("kernel mirrored", {1: site.operand(1)[..., ::-1]})


def scalar_factor(site: Site) -> Edit | None:
    if site.op not in ("Mul", "Div") or site.constant_size(1) != 1:
        return None
    return site.with_constants("scalar 1% larger", {1: site.operand(1) * 1.01})


def epsilon(site: Site) -> Edit | None:
    def other_than(old: float) -> float:
        return site.rng.choice([new for new in USUAL_EPSILONS if not math.isclose(new, old, rel_tol=0.01)])

    if site.op in NORMALIZATIONS:
        return site.with_attribute("epsilon", other_than(site.attribute("epsilon", 1e-5)))
    under_root = any(reader.op_type == "Sqrt" for reader in site.recording.readers[site.result])
    if site.op != "Add" or not under_root or site.constant_size(1) != 1:
        return None
    old = site.operand(1).item()
    new = other_than(old)
    return site.with_constants(f"epsilon {old:.0e} -> {new:.0e}", {1: np.full(site.shape(1), new)})


def erf_to_tanh(site: Site) -> Edit:
    """erf(u) -> tanh(u * (a + b * u * u)), which is Gelu's tanh form for u = x / sqrt(2)."""
    u, y = site.node.input[0], site.result
    a = 2 / math.sqrt(math.pi)
    dtype = site.operand(0).dtype
    nodes = [
        make_node("Mul", [u, u], [f"{y}_square"]),
        make_node("Mul", [f"{y}_square", f"{y}_b"], [f"{y}_scaled"]),
        make_node("Add", [f"{y}_scaled", f"{y}_a"], [f"{y}_factor"]),
        make_node("Mul", [u, f"{y}_factor"], [f"{y}_argument"]),
        make_node("Tanh", [f"{y}_argument"], [y], site.node.name),
    ]
    constants = {f"{y}_a": np.array(a, dtype), f"{y}_b": np.array(2 * 0.044715 * a, dtype)}
    return Edit("the tanh form in its place", nodes, constants)


def tanh_to_erf(site: Site) -> Edit | None:
    """tanh(c * (x + k * x^3)) -> erf(x / sqrt(2))"""
    ancestors = [site.node]
    for op in ("Mul", "Add", "Mul", "Pow"):
        producers = (site.recording.producer(name) for node in ancestors for name in node.input)
        ancestors = [node for node in producers if node.op_type == op]
    if not ancestors:
        return None
    y = site.result
    nodes = [
        make_node("Div", [ancestors[0].input[0], f"{y}_root"], [f"{y}_argument"]),
        make_node("Erf", [f"{y}_argument"], [y], site.node.name),
    ]
    root = np.array(math.sqrt(2), site.operand(0).dtype)
    return Edit("the erf form in its place", nodes, {f"{y}_root": root})


def gelu_form(site: Site) -> Edit | None:
    if site.op == "Gelu":
        return site.with_attribute(
            "approximate", "none" if site.attribute("approximate") == b"tanh" else "tanh"
        )
    if site.op == "Erf":
        return erf_to_tanh(site)
    return tanh_to_erf(site) if site.op == "Tanh" else None


def swapped_operands(site: Site) -> Edit | None:
    names = list(site.node.input)
    if site.op not in ("Sub", "Div", "Concat", "Where", "MatMul") or len(names) < 2:
        return None
    if site.op == "MatMul" and site.shape(0) != site.shape(1):
        return None
    return site.with_inputs("last two operands swapped", [*names[:-2], names[-1], names[-2]])


def axis(site: Site) -> Edit | None:
    if site.op not in ("Softmax", "LogSoftmax", "ReduceMean"):
        return None
    shape = site.shape(0)
    if site.op != "ReduceMean":
        old = [site.attribute("axis", -1)]
    else:
        old = site.operand(1).tolist() if site.has_operand(1) else site.attribute("axes", [])
    others = [i for i, size in enumerate(shape) if size > 1 and i not in old and i - len(shape) not in old]
    if not old or not others:
        return None
    new = [site.rng.choice(others), *old[1:]]
    if site.has_operand(1):
        return site.with_constants(f"axes {old} -> {new}", {1: new})
    return (
        site.with_attribute("axes", new) if site.op == "ReduceMean" else site.with_attribute("axis", new[0])
    )


def pad(site: Site) -> Edit | None:
    """Moves one element of padding from the end of an axis to its start, which keeps the shape."""
    if site.op not in ("Conv", "MaxPool", "AveragePool", "Pad"):
        return None
    as_operand = site.op == "Pad" and site.has_operand(1)
    old = site.operand(1).tolist() if as_operand else site.attribute("pads", [])
    rank = len(old) // 2
    if not (padded := [i for i in range(rank) if old[rank + i] > 0]):
        return None
    new, chosen = list(old), site.rng.choice(padded)
    new[chosen] += 1
    new[rank + chosen] -= 1
    if as_operand:
        return site.with_constants(f"pads {old} -> {new}", {1: new})
    return site.with_attribute("pads", new)


def dropped_bias(site: Site) -> Edit | None:
    if site.op in ("Conv", "Gemm", "LayerNormalization") and site.has_operand(2):
        return site.with_inputs("bias dropped", site.node.input[:2])
    if site.op != "Add":
        return None
    return next((site.bypassed(1 - i) for i in (1, 0) if site.constant_size(i) > 1), None)


def dropped_residual(site: Site) -> Edit | None:
    if site.op != "Add" or site.shape(0) != site.shape(1):
        return None
    if not site.recording.constants.isdisjoint(site.node.input):
        return None
    first, second = (site.recording.positions.get(name, -1) for name in site.node.input)
    return site.bypassed(int(second > first))


def perm(site: Site) -> Edit | None:
    """Swaps two axes of one size, or any two where a Reshape follows: other swaps seldom run."""
    if site.op != "Transpose":
        return None
    shape = site.recording.shape(site.result)
    reshaped = all(reader.op_type == "Reshape" for reader in site.recording.readers[site.result])
    long_axes = (i for i, size in enumerate(shape) if size > 1)
    pairs = [(i, j) for i, j in itertools.combinations(long_axes, 2) if reshaped or shape[i] == shape[j]]
    if not pairs:
        return None
    i, j = site.rng.choice(pairs)
    order = site.attribute("perm", list(reversed(range(len(shape)))))
    order[i], order[j] = order[j], order[i]
    return site.with_attribute("perm", order)


def activation(site: Site) -> Edit | None:
    lookalikes = {
        "Relu": "LeakyRelu",
        "Sigmoid": "HardSigmoid",
        "HardSigmoid": "Sigmoid",
        "HardSwish": "Relu",
        "Tanh": "Softsign",
    }
    return site.with_op(lookalikes[site.op]) if site.op in lookalikes else None


def activation_parameter(site: Site) -> Edit | None:
    if site.op == "HardSigmoid":
        return site.with_attribute("alpha", 0.2 if site.attribute("alpha", 0.2) < 0.19 else 1 / 6)
    if site.op != "Clip" or not (bounds := [i for i in (1, 2) if site.constant_size(i)]):
        return None
    index = site.rng.choice(bounds)
    return site.with_constants(f"bound {index} lower by 0.1", {index: site.operand(index) - 0.1})


def quantization_scale(site: Site) -> Edit | None:
    if site.op not in QUANTIZERS or not site.constant_size(1):
        return None
    return site.with_constants("scale 1% larger", {1: site.operand(1) * 1.01})


def zero_point(site: Site) -> Edit | None:
    if site.op not in QUANTIZERS or not site.constant_size(2) or site.operand(2).itemsize > 1:
        return None
    return site.with_constants("zero point off by one", {2: site.operand(2) ^ 1})


def slice_window(site: Site) -> Edit | None:
    """Moves the window by one element along its first axis."""
    if site.op != "Slice" or not site.has_operand(2) or (site.has_operand(4) and site.operand(4)[0] != 1):
        return None
    size = site.shape(0)[site.operand(3)[0] if site.has_operand(3) else 0]
    starts, ends = site.operand(1).copy(), site.operand(2).copy()
    start, end, _ = slice(starts[0], ends[0]).indices(size)
    if end - start == size:
        return None
    shift = 1 if end < size else -1
    starts[0], ends[0] = start + shift, end + shift
    return site.with_constants(f"window {start}:{end} moved by {shift}", {1: starts, 2: ends})


def pool_kind(site: Site) -> Edit | None:
    if site.op == "MaxPool":
        window = {name: site.attribute(name) for name in ("kernel_shape", "pads", "strides", "ceil_mode")}
        return site.with_op("AveragePool", **window)
    if site.op == "AveragePool":
        return site.with_attribute("count_include_pad", 1 - site.attribute("count_include_pad", 0))
    return site.with_op("GlobalMaxPool") if site.op == "GlobalAveragePool" else None


KINDS: dict[str, Callable[[Site], Edit | None]] = {
    kind.__name__: kind
    for kind in (
        weight_scale,
        weight_element,
        flipped_kernel,
        scalar_factor,
        epsilon,
        gelu_form,
        swapped_operands,
        axis,
        pad,
        dropped_bias,
        dropped_residual,
        perm,
        activation,
        activation_parameter,
        quantization_scale,
        zero_point,
        slice_window,
        pool_kind,
    )
}

"""Holds the quantized operators against onnxruntime, with many nodes in each model."""

from itertools import product

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import oracle
from support.program import Program

TYPES = (np.uint8, np.int8)
# onnxruntime has no products of signed activations and unsigned weights.
PAIRS = ((np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8))
rng = np.random.default_rng()


def levels(dtype, *shape):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def weights(dtype, *shape):
    """Of 7 bits, since onnxruntime's sums saturate on some processors."""
    return np.asarray(levels(dtype, *shape) // 2, dtype)


def middle(dtype, *shape):
    return np.asarray(rng.integers(-9, 9, shape) + (128 if dtype == np.uint8 else 0), dtype)


def scale(size, *shape):
    return np.asarray(size * rng.uniform(1, 2, shape), np.float32)


def floats(*shape):
    return rng.standard_normal(shape, np.float32)


def operand(dtype, *shape):
    return levels(dtype, *shape), scale(0.02), middle(dtype)


def standard_products():
    for (a, b), depth, lines in product(PAIRS, (3, 700), ((), (6,))):
        x, w, zero = levels(a, 2, 5, depth), weights(b, depth, 6), weights(b, *lines)
        yield "MatMulInteger", [x, w, levels(a), zero], {}
        result = scale(depth**0.5), middle(a)
        yield "QLinearMatMul", [x, scale(0.1), middle(a), w, scale(0.1, *lines), zero, *result], {}
    windows = ({"pads": [1, 2, 0, 1], "dilations": [2, 1]}, {"auto_pad": "SAME_LOWER", "strides": [2, 2]})
    for (a, b), group, window, lines in product(PAIRS, (1, 2, 40), windows, ((), (40,))):
        x, w, zero = levels(a, 2, 40, 7, 6), weights(b, 40, 40 // group, 3, 3), weights(b)
        attributes = {"group": group, **window}
        yield "ConvInteger", [x, w, levels(a), zero], attributes
        result = scale(5), middle(a), levels(np.int16, 40).astype(np.int32)
        yield "QLinearConv", [x, scale(0.1), middle(a), w, scale(0.1, *lines), zero, *result], attributes


def microsoft_products():
    for (a, b), lines, biased in product(PAIRS, ((), (6,)), (False, True)):
        w, factor, zero = weights(b, 200, 6), scale(0.01, *lines), weights(b, *lines)
        bias = floats(6) if biased else None
        yield "DynamicQuantizeMatMul", [floats(2, 5, 200), w, factor, zero if biased else None, bias], {}
        yield "MatMulIntegerToFloat", [levels(a, 2, 5, 200), w, scale(0.1), factor, levels(a), zero, bias], {}
        for flip_a, flip_b, result in product((0, 1), (0, 1), ((), (scale(0.2), middle(a)))):
            x = operand(a, 200, 5) if flip_a else operand(a, 5, 200)
            addend = levels(np.int16, *((5, 1) if flip_a else (6,))).astype(np.int32) if biased else None
            inputs = [*x, w.T if flip_b else w, factor, zero, addend, *result]
            yield "QGemm", inputs, {"transA": flip_a, "transB": flip_b, "alpha": 0.75}


def packed_products():
    for bits, (depth, block), zeros in product((2, 4, 8), ((64, 32), (70, 16)), (None, np.uint8, np.float32)):
        if zeros == np.float32 and bits != 4:
            continue
        columns, blocks = 300, -(-depth // block)
        packed = levels(np.uint8, columns, -(-blocks * bits // 8))
        zero = {None: None, np.uint8: packed, np.float32: scale(4, columns, blocks)}[zeros]
        w = levels(np.uint8, columns, blocks, block * bits // 8)
        inputs = [floats(2, 3, depth), w, scale(0.1, columns, blocks), zero]
        attributes = {"K": depth, "N": columns, "bits": bits, "block_size": block}
        yield "MatMulNBits", [*inputs, None, floats(columns)], attributes
        if bits == 4 and zeros != np.uint8:
            yield "MatMulNBits", [*inputs, rng.integers(0, blocks, depth, np.int32)], attributes


def qlinear_operators():
    for t in TYPES:
        x, result = operand(t, 2, 4, 7, 6), (scale(0.02), middle(t))
        probability = np.float32(1 / 256), t(np.iinfo(t).min)
        for name in ("QLinearAdd", "QLinearMul"):
            yield name, [*x, *operand(t, 4, 1, 6), *result], {}
            yield name, [*x, *operand(t), scale(0.1)], {}
        yield "QLinearSigmoid", [*x, *probability], {}
        yield "QLinearLeakyRelu", [*x, *result], {}
        yield "QLinearLeakyRelu", [*x, result[0], None], {"alpha": 0.3}
        yield "QLinearWhere", [floats(7, 1) > 0, *x, *operand(t, 6), *result], {}
        yield "QLinearConcat", [*result, *x, *operand(t, 2, 4, 3, 6)], {"axis": -2}
        for opset, axis in product((12, 13), ({}, {"axis": 2})):
            yield "QLinearSoftmax", [*x, *probability], {"opset": opset, **axis}
        windows = (
            {"strides": [2, 2], "ceil_mode": 1},
            {"auto_pad": "SAME_UPPER"},
            {"pads": [1, 1, 1, 0], "count_include_pad": 1},
        )
        for last in (0, 1):
            yield "QLinearGlobalAveragePool", [*x, *result], {"channels_last": last}
            for window in windows:
                yield (
                    "QLinearAveragePool",
                    [*x, *result],
                    {"kernel_shape": [3, 2], "channels_last": last, **window},
                )


def conversions():
    for t, (lines, axis) in product(
        (*TYPES, np.uint16, np.int16), (((), {}), ((3,), {}), ((5,), {"axis": -1}))
    ):
        yield "QuantizeLinear", [floats(2, 3, 5), scale(0.001, *lines), levels(t, *lines)], axis
        yield "DequantizeLinear", [levels(t, 2, 3, 5), scale(0.1, *lines), levels(t, *lines)], axis


def model_of(cases, domain):
    nodes, constants = [], []
    for number, (name, inputs, attributes) in enumerate(cases):
        names = ["" if value is None else f"x{number}_{i}" for i, value in enumerate(inputs)]
        constants += [
            numpy_helper.from_array(np.asarray(v), n) for v, n in zip(inputs, names, strict=True) if n
        ]
        nodes.append(helper.make_node(name, names, [f"{name}_{number}"], domain=domain, **attributes))
    outputs = [helper.make_empty_tensor_value_info(node.output[0]) for node in nodes]
    opsets = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(
        helper.make_graph(nodes, "g", [], outputs, constants), opset_imports=opsets, ir_version=8
    )


@pytest.mark.parametrize(
    "cases", [standard_products, microsoft_products, packed_products, qlinear_operators, conversions]
)
def test_agrees_with_onnxruntime(cases, tmp_path):
    rng.bit_generator.state = np.random.PCG64(0).state
    model = model_of(cases(), "" if cases is standard_products else "com.microsoft")
    onnx.save(model, tmp_path / "model.onnx")
    expected = oracle.session(tmp_path / "model.onnx", threads=1).run(None, {})
    Program(tmp_path)("run", "model.onnx", "-o", "out.npz", "--threads", "1")
    faults = {}
    with np.load(tmp_path / "out.npz") as results:
        for output, want in zip(model.graph.output, expected, strict=True):
            got = results[output.name]
            if cases is qlinear_operators and (got.dtype, got.shape) == (want.dtype, want.shape):
                # onnxruntime orders the float arithmetic in its own way, so a near tie may round otherwise.
                gaps = np.abs(got.astype(int) - want)
                if gaps.max() == 1 and gaps.mean() < 0.01:
                    continue
            if fault := oracle.difference(want, got, 1e-5):
                faults[output.name] = fault
    assert faults == {}

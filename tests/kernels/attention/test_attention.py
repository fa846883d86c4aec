"""Holds attention against onnxruntime: that of com.microsoft, and ONNX's at sizes of several blocks."""

from itertools import product

import numpy as np
import onnx
import pytest
from onnx import helper

import oracle
from support.program import Program

CONTRIB = "com.microsoft"


class Cases:
    """Many nodes in one model, each with inputs of its own."""

    def __init__(self):
        self.nodes, self.feeds = [], {}
        self.rng = np.random.default_rng(0)

    def add(self, op, inputs, outputs=1, domain=CONTRIB, **attributes):
        """A tuple among the inputs is the shape of random floats, and a list holds int32."""
        label = f"{op}_{len(self.nodes)}"
        names = ["" if given is None else f"{label}_in{i}" for i, given in enumerate(inputs)]
        for name, given in zip(names, inputs, strict=True):
            if isinstance(given, tuple):
                self.feeds[name] = self.rng.uniform(-1, 1, given).astype(np.float32)
            elif given is not None:
                self.feeds[name] = np.array(given, np.int32) if isinstance(given, list | int) else given
        results = [f"{label}_out{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, names, results, domain=domain, **attributes))

    def flags(self, *shape):
        return self.rng.integers(0, 2, shape, np.int32)

    def save(self, path):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in self.feeds.items()
        ]
        names = [name for node in self.nodes for name in node.output]
        outputs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]
        opsets = [helper.make_opsetid("", 24), helper.make_opsetid(CONTRIB, 1)]
        graph = helper.make_graph(self.nodes, "cases", inputs, outputs)
        onnx.save(helper.make_model(graph, ir_version=10, opset_imports=opsets), path)
        return names

    def ours(self, folder, *flags):
        self.save(folder / "model.onnx")
        np.savez(folder / "inputs.npz", **self.feeds)
        Program(folder)("run", "model.onnx", "--inputs", "inputs.npz", "-o", "outputs.npz", *flags)
        with np.load(folder / "outputs.npz") as results:
            return dict(results)

    def theirs(self, folder):
        names = self.save(folder / "model.onnx")
        return dict(zip(names, oracle.session(folder / "model.onnx", 1).run(names, self.feeds), strict=True))


def standard(cases):
    for causal, past, flat, softcap in product((0, 1), (0, 7), (0, 1), (0.0, 0.5)):
        shapes = [(2, 4, 131, 8), (2, 2, 131, 8), (2, 2, 131, 5)]
        inputs = [(b, s, h * d) if flat else (b, h, s, d) for b, h, s, d in shapes]
        inputs += [(2, 1, 131, 131 + past), *([(2, 2, past, 8), (2, 2, past, 5)] if past else [])]
        heads = {"q_num_heads": 4, "kv_num_heads": 2} if flat else {}
        cases.add("Attention", inputs, 3 if past else 1, "", is_causal=causal, softcap=softcap, **heads)
    long = [(2, 2, 260, 16), (2, 2, 70, 16), (2, 2, 70, 16)]
    cases.add("Attention", [*long, None, None, None, np.array([70, 33])], 1, "", scale=0.3)
    cases.add("Attention", long, 1, "", is_causal=1)
    for mode in range(4):
        cases.add("Attention", [*long, (260, 70)], 4, "", qk_matmul_output_mode=mode, softcap=2.0)


def projecting(cases):
    # onnxruntime takes a past or an attention bias, but not both.
    for causal, (past, bias) in product((0, 1), ((0, None), (2, None), (0, (1, 2, 3)), (0, (2, 1, 3)))):
        total = 3 + past
        ends = [[2, total], [total, 2, 1, 0], [2, 3, 0, 3, 6, 0, 2, 5]]
        for mask in (None, *ends, cases.flags(2, total), cases.flags(2, 3, total), [[1], [0]]):
            inputs = [
                (2, 3, 5),
                (5, 24),
                (24,),
                mask,
                (2, 2, 2, past, 4) if past else None,
                bias and (*bias, total),
            ]
            cases.add("Attention", inputs, 2, num_heads=2, unidirectional=causal, mask_filter_value=-3.0)
    cases.add(
        "Attention", [(2, 3, 5), (5, 22), (22,), [1, 2]], num_heads=2, qkv_hidden_sizes=[8, 8, 6], scale=0.9
    )


def multi_head(cases):
    for causal, past, bias, keys in product((0, 1), (0, 2), (None, (24,)), (3, 5)):
        total = keys + past
        for mask in (None, [2, total], cases.flags(2, total), cases.flags(2, 3, total)):
            inputs = [(2, 3, 8), (2, keys, 8), (2, keys, 8), bias, mask, (1, 2, 3, total)]
            inputs += [(2, 2, past, 4)] * 2 if past else []
            cases.add(
                "MultiHeadAttention", inputs, 3, num_heads=2, unidirectional=causal, mask_filter_value=-3.0
            )
    cases.add("MultiHeadAttention", [(2, 3, 8), (2, 5, 8), (2, 5, 6), (22,)], num_heads=2, scale=0.9)
    cases.add("MultiHeadAttention", [(2, 3, 8), (2, 2, 5, 4), (2, 2, 5, 4), (24,)], num_heads=2)
    cases.add(
        "MultiHeadAttention", [(2, 3, 8), (2, 5, 8), (2, 5, 8), None, None, (2, 2, 3, 5)], 4, num_heads=2
    )


def group_query(cases):
    # New tokens, room in the past, seqlens_k and total_sequence_length.
    prompts = [(4, None, [3, 1], 4), (4, 6, [3, 3], 4)]
    steps = [(1, 4, [4, 2], 5), (1, 8, [4, 2], 5), (3, 2, [4], 5), (140, 3, [142], 143)]
    options = [
        {},
        {"local_window_size": 2, "softcap": 0.5, "scale": 0.9},
        {"causal": 0},
        {"smooth_softmax": 1, "qk_output": 2},
        {"do_rotary": 1, "qk_output": 1},
        {"do_rotary": 1, "rotary_interleaved": 1},
    ]
    for (tokens, room, last, total), attributes, full in product(prompts + steps, options, (0, 1)):
        batch = len(last)
        packed = [(batch, tokens, 8 * 32), None, None]
        inputs = packed if full else [(batch, tokens, heads * 32) for heads in (4, 2, 2)]
        inputs += [room and (batch, 2, room, 32)] * 2 + [last, total]
        rotary = "do_rotary" in attributes
        inputs += [(150, 8 if full else 16) if rotary else None] * 2
        if full:
            inputs += [
                cases.rng.integers(0, 9, (batch, tokens)) if rotary else None,
                (batch, 1, tokens, total),
                (4,),
            ]
        outputs = 4 if "qk_output" in attributes else 3
        cases.add("GroupQueryAttention", inputs, outputs, num_heads=4, kv_num_heads=2, **attributes)


def rotary(cases):
    positions = (np.array([2]), np.array([[0, 4, 1], [3, 3, 2]]))
    for x, ids, interleaved in product(((2, 3, 16), (2, 2, 3, 8)), positions, (0, 1)):
        cases.add("RotaryEmbedding", [x, ids, (5, 4), (5, 4)], interleaved=interleaved)
        partial = {"interleaved": interleaved, "num_heads": 2, "rotary_embedding_dim": 6}
        cases.add("RotaryEmbedding", [x, ids, (5, 3), (5, 3)], **partial)
        cases.add("RotaryEmbedding", [x, (5, 3), (5, 3), positions[1]], domain="", **partial)


@pytest.mark.parametrize("family", [standard, projecting, multi_head, group_query, rotary])
def test_agrees_with_onnxruntime(family, tmp_path):
    cases = Cases()
    family(cases)
    expected = cases.theirs(tmp_path)
    for flags in ([], ["--precision", "float64"]):
        results = cases.ours(tmp_path, "--threads", "1", *flags)
        faults = {
            name: oracle.difference(want, results[name].astype(np.float32), 1e-5)
            for name, want in expected.items()
        }
        assert {name: fault for name, fault in faults.items() if fault} == {}


def test_threads_change_no_bit(tmp_path):
    cases = Cases()
    standard(cases)
    alone, shared = (cases.ours(tmp_path, "--threads", threads) for threads in ("1", "3"))
    assert all(np.array_equal(alone[name], shared[name]) for name in alone)


def test_packed_forms_equal_separate_ones(tmp_path):
    """onnxruntime's optimizer writes these forms, but runs them only on a GPU."""
    cases = Cases()
    packed = cases.rng.uniform(-1, 1, (2, 5, 2, 3, 4)).astype(np.float32)
    bias = cases.rng.uniform(-1, 1, 24).astype(np.float32)
    query, key, value = (packed[:, :, :, part].reshape(2, 5, 8) for part in range(3))
    for inputs in (
        [query, key, value, bias],
        [packed, None, None, bias],
        [query, key, value],
        [query, packed[:, :, :, 1:].copy()],
    ):
        cases.add("MultiHeadAttention", inputs, num_heads=2)
    results = cases.ours(tmp_path, "--threads", "1")
    first, second, third, fourth = (results[node.output[0]] for node in cases.nodes)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(third, fourth)

"""The figures of `inspect`. Each expected one is worked out from the definition of its operator."""

import os
import subprocess
import sys

import onnx
import onnx.parser
import pytest
from onnx import TensorProto

import oracle

DENSE = """
g (float[batch,3] x) => (float[batch,2] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}, int64[2] s = {-1, 2}> {
  t = Transpose(w)
  p = MatMul(x, t)
  b = Constant<value = float[2] {1, 2}>()
  q = Add(p, b)
  y = Reshape(q, s)
}
"""


def inspect(onnxhone, graph, *flags):
    onnxhone.save(graph)
    return onnxhone.report("inspect", "model.onnx", *flags)["models"][0]


def test_describes_a_model(onnxhone):
    model = inspect(onnxhone, DENSE, "--dim", "batch=5")
    assert (model["ir_version"], model["opsets"]) == (8, {"ai.onnx": 17, "custom": 1})
    assert model["inputs"] == [{"name": "x", "type": "float32", "shape": [5, 3]}]
    assert model["outputs"] == [{"name": "y", "type": "float32", "shape": [5, 2]}]
    assert model["operators"] == {"Add": 1, "MatMul": 1, "Reshape": 1, "Transpose": 1}
    assert (model["parameters"], model["weight_bytes"]) == (6 + 2, 8 * 4 + 2 * 8)
    assert model["file_bytes"] == os.path.getsize("model.onnx")
    assert (model["multiply_adds"], model["assumed_sizes"], model["lower_bounds"]) == (5 * 3 * 2, {}, [])
    # x and p. The transposed weight is no activation.
    assert model["peak_activation_bytes"] == (15 + 10) * 4
    heaviest = model["heaviest"][0]
    assert (heaviest["position"], heaviest["bytes_read"], heaviest["bytes_written"]) == (1, (15 + 6) * 4, 40)


def test_states_the_sizes_that_it_assumes(onnxhone):
    model = inspect(onnxhone, DENSE)
    assert (model["assumed_sizes"], model["multiply_adds"]) == ({"batch": 1}, 6)
    assert model["multiply_adds_formula"] == "6*batch"
    assert model["inputs"][0]["shape"] == ["batch", 3]
    assert "assume batch=1" in onnxhone("inspect", "model.onnx").stdout
    assert '"batch"' in onnxhone.refusal("inspect", "model.onnx", "--dim", "bach=2")


def test_assumes_larger_sizes_where_1_does_not_fit(onnxhone):
    model = inspect(onnxhone, "g (float[1,1,?] x, float[1,1,5] w) => (float[1,1,?] y) { y = Conv(x, w) }")
    assert model["conflicts"] == []
    assert model["multiply_adds"] == (model["assumed_sizes"]["x[2]"] - 4) * 5 > 0


QUANTIZED = "uint8[1,2,5,5] x, uint8[3,2,2,2] w, float s, uint8 z"
PRODUCTS = [
    ("y = Conv<group = 2, strides = [2, 2]>(x, w)", "float[2,4,7,7] x, float[6,2,3,3] w", 2 * 6 * 9 * 2 * 9),
    ("y = ConvTranspose<group = 2, strides = [2]>(x, w)", "float[1,4,5] x, float[4,3,2] w", 4 * 5 * 3 * 2),
    ("y = Gemm<transA = 1, transB = 1>(x, w)", "float[3,2] x, float[5,3] w", 2 * 3 * 5),
    ("y = MatMul(x, w)", "float[7,1,2,3] x, float[4,3,5] w", 7 * 4 * 2 * 3 * 5),
    ("y = MatMul(x, x)", "float[9] x", 9),
    ('y = Einsum<equation = "bij,bjk->bik">(x, w)', "float[7,2,3] x, float[7,3,5] w", 7 * 2 * 3 * 5),
    ('y = Einsum<equation = "ij->ji">(x)', "float[2,3] x", 0),
    (
        "y = Attention(q, k, v)",
        "float[2,4,3,8] q, float[2,2,5,8] k, float[2,2,5,6] v",
        2 * 4 * 3 * 5 * (8 + 6),
    ),
    ("y = RNN<hidden_size = 4>(x, w, r)", "float[5,2,3] x, float[1,4,3] w, float[1,4,4] r", 10 * 4 * 7),
    ("y = GRU<hidden_size = 4>(x, w, r)", "float[5,2,3] x, float[1,12,3] w, float[1,12,4] r", 10 * 12 * 7),
    (
        '"", y = LSTM<hidden_size = 4, direction = "bidirectional">(x, w, r)',
        "float[5,2,3] x, float[2,16,3] w, float[2,16,4] r",
        2 * 10 * 16 * 7,
    ),
    ("y = ConvInteger(x, w)", QUANTIZED, 3 * 16 * 8),
    ("y = QLinearConv(x, s, z, w, s, z, s, z)", QUANTIZED, 3 * 16 * 8),
    ("y = MatMulInteger(x, w)", "uint8[2,3] x, uint8[3,5] w", 30),
    ("y = QLinearMatMul(x, s, z, w, s, z, s, z)", "uint8[2,3] x, uint8[3,5] w, float s, uint8 z", 30),
    ('y = com.microsoft.FusedGemm<activation = "Relu">(x, w)', "float[2,3] x, float[3,5] w", 30),
    ("y = MaxPool<kernel_shape = [3, 3]>(x)", "float[1,1,8,8] x", 0),
]


@pytest.mark.parametrize(("node", "inputs", "expected"), PRODUCTS)
def test_counts_multiply_adds(onnxhone, node, inputs, expected):
    header = '<ir_version: 10, opset_import: ["" : 23, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} g ({inputs}) => (float[] y) {{ {node} }}")
    onnx.save(model, "model.onnx")
    found = onnxhone.report("inspect", "model.onnx")["models"][0]
    assert (found["multiply_adds"], found["lower_bounds"], found["conflicts"]) == (expected, [], [])


def test_a_value_lives_until_its_last_reader_even_in_a_branch(onnxhone):
    graph = """g (float[100] x, bool c) => (float[100] y) {
      a = Relu(x) b = Neg(a) d = Abs(b)
      y = If(c) <then_branch = t () => (float[100] r) { r = Add(d, LAST) },
                 else_branch = e () => (float[100] r) { r = Sub(d, LAST) }> }"""
    assert inspect(onnxhone, graph.replace("LAST", "d"))["peak_activation_bytes"] == 2 * 400 + 1
    assert inspect(onnxhone, graph.replace("LAST", "x"))["peak_activation_bytes"] == 3 * 400 + 1


def test_a_gather_reads_only_its_rows(onnxhone):
    model = inspect(onnxhone, "g (float[1000,4] x, int64[2] i) => (float[2,4] y) { y = Gather(x, i) }")
    assert model["heaviest"][0]["bytes_read"] == 2 * 4 * 4 + 2 * 8


def test_a_function_works_at_each_call_and_holds_its_weights_once(onnxhone):
    graph = """g (float[3,2] x) => (float[3,2] y) { a = custom.Layer(x) y = custom.Layer(a) }
    <domain: "custom", opset_import: ["" : 17]> Layer (x) => (y) {
      w = Constant<value = float[2,2] {1, 2, 3, 4}>() p = MatMul(x, w) y = Add(p, x) }"""
    model = inspect(onnxhone, graph)
    assert (model["parameters"], model["multiply_adds"], model["lower_bounds"]) == (4, 2 * 12, [])
    assert model["peak_activation_bytes"] == 3 * 24


LOOP = """g (float[2,2] x, int64 given) => (float[2,2] y) <int64 five = {5}> {
  y = Loop(TRIPS, "", x) <body = b (int64 i, bool c, float[2,2] s) => (bool d, float[2,2] t)
    <float[2,2] w = {1, 2, 3, 4}> { d = Identity(c) t = MatMul(s, w) }> }"""
SCAN = """g (float[2,2] x, float[7,2,2] w) => (float[2,2] y) {
  y = Scan(x, w) <num_scan_inputs = 1,
    body = b (float[2,2] s, float[2,2] v) => (float[2,2] t) { t = MatMul(s, v) }> }"""
BRANCH = """g (float[2,2] x, bool given) => (float[2,2] y) <bool yes = {1}> {
  y = If(CONDITION) <then_branch = t () => (float[2,2] r) { p = MatMul(x, x) r = MatMul(p, x) },
                     else_branch = e () => (float[2,2] r) { r = MatMul(x, x) }> }"""
PROBE = "g (float[2,2] x) => (float[2,2] y) { p = MatMul(x, x) q = custom.Probe(p) y = MatMul(q, q) }"
FOUND = """g (float[4] x) => (float[1,1] y) {
  i = NonZero(x) f = Cast<to = 1>(i) t = Transpose(f) y = MatMul(f, t) }"""


@pytest.mark.parametrize(
    ("graph", "expected", "reason"),
    [
        (LOOP.replace("TRIPS", "five"), 5 * 8, None),
        (LOOP.replace("TRIPS", "given"), 8, "one trip"),
        (SCAN, 7 * 8, None),
        (BRANCH.replace("CONDITION", "yes"), 2 * 8, None),
        (BRANCH.replace("CONDITION", "given"), 8, "cheaper branch"),
        (PROBE, 8, "custom.Probe"),
        (FOUND, 0, "sizes are not known"),
        ("g (float[3,3] x) => (float y) { y = Det(x) }", 0, "Det"),
    ],
)
def test_says_when_a_figure_is_a_lower_bound(onnxhone, graph, expected, reason):
    model = inspect(onnxhone, graph)
    assert model["multiply_adds"] == expected
    assert ("multiply_adds" in model["lower_bounds"]) == (reason is not None)
    assert ("at least" in onnxhone("inspect", "model.onnx").stdout) == (reason is not None)
    assert (reason or "") in " ".join(model["lower_bound_reasons"])


def test_counts_the_weights_of_a_subgraph(onnxhone):
    assert inspect(onnxhone, LOOP.replace("TRIPS", "five"))["parameters"] == 4


def test_describes_what_it_cannot_run(onnxhone):
    assert inspect(onnxhone, PROBE)["unsupported"] == ["custom.Probe"]
    model = inspect(onnxhone, "g (float[2,3] x) => (float[2,3] y) { y = MatMul(x, x) }")
    assert (model["nodes"], "multiply_adds" in model["lower_bounds"]) == (1, True)
    assert "MatMul" in model["conflicts"][0]


def test_shows_two_models_side_by_side(onnxhone):
    onnxhone.save(DENSE)
    onnxhone("optimize", "model.onnx", "-o", "fixed.onnx", "--dim", "batch=4", "--no-verify")
    flags = ("inspect", "model.onnx", "fixed.onnx", "--dim", "batch=4")
    assert [model["multiply_adds"] for model in onnxhone.report(*flags)["models"]] == [24, 24]
    rows = [line.split() for line in onnxhone(*flags).stdout.splitlines()]
    assert ["Transpose", "1", "0", "-1"] in rows
    assert ["input", "x", "float32[4,3]", "float32[4,3]"] in rows
    assert "input x float32[batch,3] float32[4,3] differs" in " ".join(onnxhone(*flags[:3]).stdout.split())


def test_names_stay_text(onnxhone):
    model = onnxhone.save(DENSE)
    hostile = "a\x1b[2J\nb"
    model.producer_name = model.graph.node[1].name = hostile
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = hostile
    onnx.save(model, "model.onnx")
    summary = onnxhone("inspect", "model.onnx").stdout
    assert "\x1b" not in summary
    assert "[2J\n" not in summary
    assert onnxhone.report("inspect", "model.onnx")["models"][0]["producer"] == hostile


SIDE = 1 << 14


def save_large_model():
    """Its weights lie in a sparse file of 2 GB. `tied` shares the data of `transposed`."""
    weights, end = [], 0
    for name, kind, bits in [
        ("transposed", TensorProto.FLOAT, 32),
        ("half", TensorProto.FLOAT16, 16),
        ("bytes", TensorProto.INT8, 8),
        ("nibbles", TensorProto.INT4, 4),
        ("tied", TensorProto.FLOAT, 32),
    ]:
        weight = TensorProto(name=name, data_type=kind, dims=[SIDE, SIDE], data_location=TensorProto.EXTERNAL)
        weight.external_data.add(key="location", value="large.data")
        weight.external_data.add(key="offset", value="0" if name == "tied" else str(end))
        end += 0 if name == "tied" else SIDE * SIDE * bits // 8
        weights.append(weight)
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 21]>
    g (float[1,{SIDE}] x) => (float[1,{SIDE}] y) <float s = {{2}}> {{
      a = Transpose(transposed) b = Cast<to = 1>(half)
      c = DequantizeLinear(bytes, s) d = DequantizeLinear(nibbles, s)
      p = MatMul(x, a) q = MatMul(p, b) r = MatMul(q, c) t = MatMul(r, d) y = MatMul(t, tied) }}""")
    model.graph.initializer.extend(weights)
    with open("large.onnx", "wb") as file:
        file.write(model.SerializeToString())
    with open("large.data", "wb") as file:
        file.truncate(end)


def peak_memory(*arguments):
    """Of the program, in bytes. A child inherits its parent's peak, so a small process starts it."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return 1024 * int(subprocess.check_output([sys.executable, "-c", script, *oracle.program(), *arguments]))


def test_reads_no_weights(onnxhone):
    save_large_model()
    onnxhone.save(DENSE)
    # The smallest weight has 134 MB.
    assert peak_memory("inspect", "large.onnx") < peak_memory("inspect", "model.onnx") + 30e6
    model = onnxhone.report("inspect", "large.onnx")["models"][0]
    assert (model["parameters"], model["multiply_adds"]) == (4 * SIDE**2 + 1, 5 * SIDE**2)
    assert model["weight_bytes"] == os.path.getsize("large.data") + 4
    assert model["peak_activation_bytes"] == 2 * 4 * SIDE


def test_describes_a_model_whose_data_is_missing(onnxhone):
    save_large_model()
    os.remove("large.data")
    report = onnxhone.report("inspect", "large.onnx")
    assert (report["models"][0]["parameters"], report["models"][0]["multiply_adds"]) == (
        4 * SIDE**2 + 1,
        5 * SIDE**2,
    )
    assert '"large.data" is missing' in report["notes"][0]
    assert "is missing" in onnxhone.refusal("ops", "large.onnx")


@pytest.mark.parametrize(("size", "flags"), [("N", "--dim or --input-shape"), ("?", "--input-shape")])
def test_only_a_named_size_is_said_to_take_dim(onnxhone, size, flags):
    onnxhone.save(f"g (float[{size}] x) => (float[?] y) {{ y = Relu(x) }}")
    assert f"Set sizes with {flags}." in onnxhone("inspect", "model.onnx").stdout

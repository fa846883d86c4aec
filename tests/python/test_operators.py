import subprocess
import sys

import numpy as np
import pytest
from onnx import numpy_helper

import onnxhone as hone
from python.models import op_types, parse, shape_of

X = {"x": np.array([[1, 2]], np.float32)}
SIMPLE = "g (float[N,2] x) => (float[N,2] y) { y = custom.Op(x) }"
OF_A_WEIGHT = """g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
    a = custom.Op(w) b = custom.Op(w) c = Add(a, b) y = Add(x, c) }"""


@pytest.fixture
def define():
    yield lambda *functions, **options: hone.register_operator("custom", "Op", *functions, **options)
    hone.unregister_operator("custom", "Op")


def test_a_kernel_gets_inputs_and_attributes(define):
    def kernel(x, absent, z, **attributes):
        assert absent is None
        assert not x.flags.writeable
        np.testing.assert_array_equal(attributes.pop("t"), [7])
        assert attributes == {"i": 1, "f": 0.5, "s": "a", "ints": [1, 2], "strings": ["b"]}
        return x + z, x.astype(np.int64)

    define(kernel)
    model = parse("""g (float[N,2] x) => (float[N,2] y, int64[N,2] k) {
        y, k = custom.Op<i = 1, f = 0.5, s = "a", ints = [1, 2], strings = ["b"],
                         t = int64[1] {7}>(x, "", x) }""")
    y, k = hone.Session(model).run(None, X)
    assert (y.tolist(), k.tolist(), k.dtype) == ([[2, 4]], [[1, 2]], np.int64)


@pytest.mark.parametrize("rule", [None, lambda x: x])
def test_it_folds(define, rule):
    define(np.square, rule)
    model, report = hone.optimize(parse(OF_A_WEIGHT))
    assert (op_types(model), report.verdict, report.partial) == (["Add"], "equal", False)
    assert numpy_helper.to_array(model.graph.initializer[0]).tolist() == [2, 8]


def test_a_random_one_is_neither_folded_nor_merged(define):
    define(np.square, is_random=True)
    assert op_types(hone.optimize(parse(OF_A_WEIGHT), verify=False)[0]).count("Op") == 2


@pytest.mark.parametrize("kernel", [np.tanh, lambda x: np.tanh(x).astype(np.float32)])
def test_it_verifies_against_standard_operators(define, kernel):
    define(kernel, lambda x: x)
    model = parse("g (float[N,64] x) => (float[N,64] y) { a = custom.Op(x) y = Add(a, x) }")
    for op, verdict in ("Tanh", "equal"), ("Softsign", "different"):
        other = parse(f"g (float[N,64] x) => (float[N,64] y) {{ a = {op}(x) y = Add(a, x) }}")
        assert hone.verify(model, other).verdict == verdict
    assert hone.run(model, float64=True)["y"].dtype == np.float64


def test_a_shape_rule_lets_sizes_be_folded(define):
    model = parse("""g (float[N,M,4] x) => (float[?,?,?] y) {
        a = custom.Op(x) s = Shape(a) y = Reshape(a, s) }""")
    define(lambda x: np.swapaxes(x, 0, 1)[..., :2], lambda x: (x[0], (x[1][1], x[1][0], x[1][2] // 2)))
    assert op_types(hone.optimize(model)[0]) == ["Op"]
    assert shape_of(hone.infer_shapes(model)[0].graph.value_info[0]) == ["M", "N", 2]


@pytest.mark.parametrize(
    ("kernel", "rule", "words"),
    [
        (lambda x: 1 // 0, None, r"Op.*its kernel raised ZeroDivisionError at .*test_operators.py:\d+"),
        (lambda x: (), None, "gave 0 results"),
        (lambda x: None, None, "left out result 0"),
        (
            lambda x: x[0],
            lambda x: x,
            r"gave float32\[2\] for result 0, but its shape rule gave float32\[1,2\]",
        ),
        (lambda x: x.astype(np.float64), lambda x: x, "gave float64"),
        (np.abs, lambda x: (x[0], ["K"]), 'the size "K", which no input has'),
        (np.abs, lambda x: (x[0], [-1]), "the size -1"),
        (np.abs, lambda x: 3, "its shape rule raised TypeError"),
    ],
)
def test_a_faulty_definition_is_named(define, kernel, rule, words):
    define(kernel, rule)
    with pytest.raises(hone.Error, match=words):
        hone.Session(parse(SIMPLE)).run(None, X)


def test_an_array_that_the_kernel_keeps_is_not_overwritten(define):
    kept = np.ones((1, 2), np.float32)
    define(lambda x: kept)
    model = parse("g (float[1,2] x) => (float[1,2] y) { a = custom.Op(x) y = Neg(a) }")
    assert hone.run(model)["y"].tolist() == [[-1, -1]]
    assert kept.tolist() == [[1, 1]]


def test_it_can_be_replaced_and_removed():
    session = hone.Session(parse(SIMPLE))
    for kernel in np.negative, np.square:
        hone.register_operator("custom", "Op", kernel)
        np.testing.assert_array_equal(session.run(None, X)[0], kernel(X["x"]))
    hone.unregister_operator("custom", "Op")
    with pytest.raises(hone.Error, match="no longer registered"):
        session.run(None, X)
    with pytest.raises(hone.Error, match="cannot run"):
        hone.run(parse(SIMPLE), X)


@pytest.mark.parametrize(
    "name", [("", "Relu"), ("ai.onnx", "New"), ("ai.onnx.ml", "New"), ("com.microsoft", "Gelu")]
)
def test_built_in_names_are_refused(name):
    with pytest.raises(hone.Error, match=r"domain of its own|built in"):
        hone.register_operator(*name, np.abs)


def test_python_ends_cleanly_with_one_registered():
    script = "import onnxhone; onnxhone.register_operator('custom', 'Op', abs, abs)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stderr == b""


@pytest.mark.parametrize(
    ("graph", "words"), [(SIMPLE, "the model declares"), (OF_A_WEIGHT, "narrower floats")]
)
def test_a_kernel_that_widens_by_accident_is_named_and_not_folded(define, graph, words):
    define(lambda x: x * np.sqrt([2]))
    with pytest.warns(hone.VerificationWarning, match=words):
        assert "Op" in op_types(hone.optimize(parse(graph))[0])


def test_a_kernel_may_run_its_own_session(define):
    define(lambda x: session.run(None, {"x": x - 1})[0] if x[0, 0] > 0 else x.copy())
    session = hone.Session(parse(SIMPLE))
    assert session.run(None, X)[0].tolist() == [[0, 1]]

"""Sequences, optionals, sparse tensors and local functions, from files to files."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import helper, numpy_helper

import oracle
from differential.subject import decode
from support.program import Program

IMPORTS = 'opset_import: ["" : 18, "local" : 1]'
X = np.array([-1, 2], np.float32)


def model_of(graph, *functions):
    bodies = (f'<domain: "local", {IMPORTS}{function}' for function in functions)
    return onnx.parser.parse_model(f"<ir_version: 10, {IMPORTS}> g {graph} {' '.join(bodies)}")


def encoded(value, kind):
    if kind.HasField("optional_type"):
        return numpy_helper.from_optional(value)
    return (numpy_helper.from_list if kind.HasField("sequence_type") else numpy_helper.from_array)(value)


def assert_same(actual, expected, dtype):
    if expected is None:
        assert actual is None
    elif isinstance(expected, list):
        assert isinstance(actual, list)
        for item, expected_item in zip(actual, expected, strict=True):
            assert_same(item, expected_item, dtype)
    else:
        assert_array_equal(actual, np.asarray(expected, dtype), strict=True)


@pytest.fixture(params=["as written", "in float64", "optimized"])
def check(request, tmp_path):
    """Runs a model on a folder of inputs. Its outputs are float tensors, lists of them, or None."""
    onnxhone = Program(tmp_path)
    wide = request.param == "in float64"

    def run(model, inputs, outputs):
        onnx.save(model, tmp_path / "model.onnx")
        if request.param == "optimized":
            onnxhone("optimize", "model.onnx", "-o", "model.onnx", "--require-verified", "--threads", "1")
            oracle.session(tmp_path / "model.onnx", threads=1)
        (tmp_path / "in").mkdir(exist_ok=True)
        for i, (value, declared) in enumerate(zip(inputs, model.graph.input, strict=True)):
            (tmp_path / f"in/input_{i}.pb").write_bytes(encoded(value, declared.type).SerializeToString())
        precision = ["--precision", "float64"] if wide else []
        onnxhone("run", "model.onnx", "--inputs", "in", "-o", "out", "--threads", "1", *precision)
        for i, (value, declared) in enumerate(zip(outputs, model.graph.output, strict=True)):
            actual = decode((tmp_path / f"out/output_{i}.pb").read_bytes(), declared.type.WhichOneof("value"))
            assert_same(actual, value, np.float64 if wide else np.float32)

    return run


def test_a_sequence_passes_through_identity_if_loop_and_a_function(check):
    model = model_of(
        """(seq(float[N]) s, bool keep, float[2] x) => (seq(float[?]) y) <int64 n = {2}> {
          same = Identity(s)
          start = If(keep) <then_branch = t () => (seq(float[?]) a) { a = Identity(same) },
                            else_branch = e () => (seq(float[?]) b) { b = SequenceEmpty() }>
          y = Loop(n, "", start) <body = l (int64 i, bool go, seq(float[?]) old)
                                           => (bool on, seq(float[?]) new) {
            on = Identity(go) new = local.Append(old, x) }> }""",
        "> Append (list, item) => (longer) { minus = Neg(item) longer = SequenceInsert(list, minus) }",
    )
    check(model, [[X, X[:1]], np.array(True), X], [[X, X[:1], -X, -X]])
    check(model, [[X], np.array(False), X], [[-X, -X]])
    check(model, [[], np.array(True), X], [[-X, -X]])


def test_an_optional_passes_through_identity_if_loop_and_a_function(check):
    model = model_of(
        """(optional(float[2]) o) => (optional(float[2]) y) <int64 n = {3}> {
          same = Identity(o)
          y = Loop(n, "", same) <body = l (int64 i, bool go, optional(float[2]) old)
                                          => (bool on, optional(float[2]) new) {
            on = Identity(go) new = local.Negate(old) }> }""",
        """> Negate (p) => (q) {
          present = OptionalHasElement(p)
          q = If(present) <
            then_branch = t () => (optional(float[2]) a) {
              v = OptionalGetElement(p) w = Neg(v) a = Optional(w) },
            else_branch = e () => (optional(float[2]) b) { b = Optional<type = float[2]>() }> }""",
    )
    check(model, [X], [-X])
    check(model, [None], [None])


def test_constant_containers_keep_their_kind(check):
    model = model_of(
        """(float[2] x) => (optional(float[2]) o, seq(float[2]) s, seq(float[?]) e, optional(seq(float[2])) m)
          <float[2] w = {-1, 2}> {
          o = Optional(w) s = SequenceConstruct(w, w) e = SequenceEmpty()
          t = SequenceInsert(s, x) m = Optional(t) }"""
    )
    check(model, [-X], [X, [X, X], [], [X, X, -X]])


def test_the_items_of_an_input_may_differ_in_a_named_size(check):
    model = model_of(
        """(seq(float[N]) s) => (float[1] y) <int64 first = {0}, int64 last = {-1}> {
          a = SequenceAt(s, first) b = SequenceAt(s, last) m = Shape(a) n = Shape(b)
          gap = Sub(m, n) y = Cast<to = 1>(gap) }"""
    )
    check(model, [[X, X[:1]]], [np.array([1])])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers_and_constants_are_dense_to_their_readers(check, indices):
    def sparse(name, values):
        return helper.make_sparse_tensor(
            numpy_helper.from_array(values, name),
            numpy_helper.from_array(np.array(indices, np.int64)),
            [2, 3],
        )

    model = model_of("(float[2,3] x) => (float[2,3] y) { t = Add(x, w) y = Mul(t, c) }")
    model.graph.sparse_initializer.append(sparse("w", X))
    model.graph.node.insert(0, helper.make_node("Constant", [], ["c"], sparse_value=sparse("", 10 * X)))
    check(model, [np.full((2, 3), 4, np.float32)], [np.array([[0, -30, 0], [0, 0, 120]])])


def test_each_call_takes_its_own_overload(check):
    model = model_of(
        """(float[2] x) => (float[2] a, float[2] b, float[2] c) {
          a = local.F(x) b = local.F:abs(x) c = local.F:both(x) }""",
        "> F (p) => (q) { q = Neg(p) }",
        ', overload: "abs"> F (p) => (q) { q = Abs(p) }',
        ', overload: "both"> F (p) => (q) { t = local.F:abs(p) q = local.F(t) }',
    )
    check(model, [X], [-X, abs(X), -abs(X)])


def test_a_missing_overload_is_named(tmp_path):
    model = model_of("(float[2] x) => (float[2] y) { y = local.F:other(x) }", "> F (p) => (q) { q = Neg(p) }")
    onnx.save(model, tmp_path / "model.onnx")
    assert "local.F:other" in Program(tmp_path).refusal("run", "model.onnx", "-o", "out.npz")


def test_attribute_references_reach_into_subgraphs_and_fall_back_on_defaults(check):
    model = model_of(
        """(float[2] x, bool c) => (float[2] a, float[2] b) {
          a = local.F<gain = float {3}, slope = 0.5>(x, c) b = local.F(x, c) }""",
        """> F <slope, gain: tensor = float {2}> (p, c) => (q) {
          q = If(c) <then_branch = t () => (float[2] r) {
                       k = Constant<value: tensor = @gain>() r = Mul(p, k) },
                     else_branch = e () => (float[2] s) { s = LeakyRelu<alpha: float = @slope>(p) }> }""",
    )
    check(model, [X, np.array(True)], [3 * X, 2 * X])
    # With no default of the function's, LeakyRelu has its own.
    check(model, [X, np.array(False)], [np.array([-0.5, 2]), np.array([-0.01, 2], np.float32)])

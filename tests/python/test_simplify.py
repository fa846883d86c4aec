import numpy as np
import onnx
import pytest

import onnxhone as hone
from onnxhone._onnxsim_passes import RULES_OF_PASS
from python.models import cluttered, op_types, parse, shape_of

NORMALIZED = """g (float[1,1,4,4] x) => (float[1,1,4,4] y) <float[1,1,1,1] w = {2}, float[1] k = {3}> {
    a = Conv(x, w) y = BatchNormalization(a, k, k, k, k) }"""
FOLDABLE = """g (float[1000] x) => (float[1000] y) <float a = {0}, float b = {1000}, float c = {1}> {
    r = Range(a, b, c) i = Identity(x) y = Add(i, r) }"""


def left_of(graph, **options):
    model, ok = hone.simplify(parse(graph), **options)
    assert ok is True
    return op_types(model)


@pytest.mark.parametrize("options", [{}, {"overwrite_input_shapes": {"x": [1, 2, 3]}}])
def test_a_path_gives_a_model(tmp_path, options):
    onnx.save(cluttered(), tmp_path / "model.onnx")
    model, ok = hone.simplify(str(tmp_path / "model.onnx"), 3, **options)
    assert (op_types(model), ok) == (["Relu"], True)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"overwrite_input_shapes": {"x": [4, 2, 3]}}, [4, 2, 3]),
        ({"overwrite_input_shapes": {None: [4, 5, 3]}}, [4, 5, 3]),
        ({"overwrite_input_shapes": {"x": [-1, 5, 3]}}, ["N", 5, 3]),
        ({"input_shapes": {"x": [4, 2, 3]}}, [4, 2, 3]),
        ({"test_input_shapes": {"x": [4, 2, 3]}, "dynamic_input_shape": True}, ["N", 2, 3]),
        ({"input_data": {"x": np.ones((4, 2, 3), np.float32)}}, ["N", 2, 3]),
    ],
)
def test_shapes(options, shape):
    original = cluttered()
    model, ok = hone.simplify(original, check_n=1, **options)
    assert ok
    assert shape_of(model.graph.input[0]) == shape
    assert shape_of(model.graph.output[0]) == shape
    assert original == cluttered()


def test_test_shapes_and_input_data_reach_the_check():
    for options in {"test_input_shapes": {"x": [4, 9, 9]}}, {"input_data": {"x": np.ones(4, np.float32)}}:
        with pytest.raises(hone.Error, match='"x"'):
            hone.simplify(cluttered(), **options)


def test_what_is_skipped_stays():
    assert left_of(NORMALIZED) == ["Conv"]
    for options in {"skip_fuse_bn": True}, {"skipped_optimizers": ["fuse_bn_into_conv"]}:
        assert left_of(NORMALIZED, **options) == ["Conv", "BatchNormalization"]
    assert left_of(FOLDABLE) == ["Add"]
    assert left_of(FOLDABLE, skip_constant_folding=True) == ["Range", "Add"]
    assert left_of(FOLDABLE, tensor_size_threshold="1KB") == ["Range", "Add"]
    assert left_of(FOLDABLE, perform_optimization=False) == ["Identity", "Add"]
    assert left_of(FOLDABLE, skipped_optimizers=list(RULES_OF_PASS)) == ["Identity", "Add"]


def test_unused_outputs_go():
    graph = "g (float[2] x) => (float[2] y, float[2] z) { y = Neg(x) z = Abs(x) }"
    assert left_of(graph, unused_output=["y"]) == ["Abs"]
    with pytest.raises(hone.Error, match="no output 'w'"):
        left_of(graph, unused_output=["w"])


def test_initializers_are_constants_unless_mutable():
    graph = "g (float[1] x, float[1] w) => (float[1] y) <float[1] w = {2}> { a = Exp(w) y = Add(x, a) }"
    assert left_of(graph) == ["Add"]
    assert left_of(graph, mutable_initializer=True) == ["Exp", "Add"]


def test_a_different_result_is_not_returned(monkeypatch):
    """The kernel is wrong as it is folded. A repair would mend that."""
    optimize = hone._core.optimize
    monkeypatch.setattr(
        hone._core, "optimize", lambda model, given: optimize(model, given | {"repair": False})
    )
    errors = iter([100])
    model = parse("g (float[1] x) => (float[1] y) <float[1] w = {1}> { a = custom.Op(w) y = Add(x, a) }")
    hone.register_operator("custom", "Op", lambda w: w + next(errors, 0))
    try:
        with pytest.warns(hone.VerificationWarning):
            assert hone.simplify(model, check_n=1) == (model, False)
    finally:
        hone.unregister_operator("custom", "Op")


@pytest.mark.parametrize("name", ["custom_lib", "skip_shape_inference", "custom_rewriter"])
def test_other_arguments_are_refused_by_name(name):
    with pytest.raises(TypeError, match=name):
        hone.simplify(cluttered(), **{name: "x"})


def test_an_unknown_pass_is_refused_by_name():
    with pytest.raises(hone.Error, match="eliminate_unused_initializer"):
        hone.simplify(cluttered(), skipped_optimizers=["eliminate_unused_initializer"])


def test_a_shape_is_overwritten_for_its_input_alone():
    model = parse("g (float[D,D] a, float[D] b) => (float[D,D] y, float[D] z) { y = Neg(a) z = Neg(b) }")
    result, _ = hone.simplify(model, overwrite_input_shapes={"a": [4, 6]})
    assert [shape_of(value) for value in (*result.graph.input, *result.graph.output)] == [[4, 6], ["D"]] * 2
    with pytest.raises(hone.Error, match="rank 2, not 3"):
        hone.simplify(model, overwrite_input_shapes={"a": [-1, 2, 7]})


def test_weights_of_an_old_model_are_no_inputs():
    model = parse("g (float[1] x, float[1] w) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }")
    model.ir_version = 3
    result, _ = hone.simplify(model)
    onnx.checker.check_model(result)
    assert [value.name for value in result.graph.input] == ["x"]

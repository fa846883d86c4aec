"""What TensorFlow cannot record: graphs that we refuse, and old ones."""

import numpy as np
import pytest

from importers.sources import OUT, graph, node, placeholder, ports, run

X = placeholder("x", 1, 4, 4, 1)
POOL = {"ksize": "list { i: [1, 2, 2, 1] }", "strides": "list { i: [1, 1, 1, 1] }", "padding": 's: "VALID"'}


def constant(name, tensor):
    return node(name, "Const", value=f"tensor {{ {tensor} }}")


def test_loop_is_refused_by_the_name_of_its_node(onnxhone):
    loop = (
        node("enter", "Enter", "x")
        + node("merge", "Merge", "enter", "next")
        + node("switch", "Switch", "merge", "x")
    )
    loop += node("next", "NextIteration", "switch:1") + node("exit", "Exit", "switch")
    message = onnxhone("import", *graph(X, loop), *OUT, status=2).stderr
    assert 'NextIteration: 1 node, "next"' in message
    assert "cyclic" in message


def test_variables_need_freezing(onnxhone):
    nodes = node("w", "VariableV2", dtype="type: DT_FLOAT_REF"), node("y", "Add", "x", "w")
    assert "not frozen" in onnxhone("import", *graph(X, *nodes), *OUT, status=2).stderr


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (node("a", "Relu", "b") + node("b", "Relu", "a") + node("y", "Neg", "a"), "cycle"),
        (node("y", "Relu", "gone"), '"gone", which nothing makes'),
        (node("y", "Relu", "x") * 2, 'two tensors are called "y"'),
        (node("y", "Relu", "x", leak="f: 0.5"), 'node "y" (Relu): we cannot translate its attribute "leak"'),
        (node("y", "Relu", "x", "x"), "it has 2 inputs, but takes 1"),
        (node("y", "MaxPool", "x", **POOL, data_format='s: "NCHW_VECT_C"'), '"data_format" is "NCHW_VECT_C"'),
        (
            node("y", "MaxPool", "x", **POOL | {"ksize": "list { i: [1, 1, 1, 2] }"}),
            "along the batch or the channels",
        ),
        (node("y", "Cast", "x", DstT="type: DT_HALF", Truncate="b: true"), '"Truncate" is 1'),
        (node("y", "Mean", "x", "x"), "must be constant"),
        (node("y", "MaxPoolV2", "x", "x", "x", padding='s: "SAME"'), "strides must be constant"),
        (constant("y", "dtype: DT_QUINT8"), "DT_QUINT8"),
        (constant("y", "dtype: DT_FLOAT float_vals: 3"), 'no field "float_vals"'),
        (constant("y", "dtype: DT_FLOAT float_val: [1, 2]"), "lists 2 values"),
        (constant("y", 'dtype: DT_FLOAT tensor_content: "abc"'), "holds 3 bytes"),
        (constant("y", "dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } }"), "limit"),
        (constant("k", "dtype: DT_INT32") + node("y", "Add", "x", "k"), "float32 and int32"),
        (node("y", "Split", "x", "x", num_split="i: 1000000000"), "limit"),
    ],
)
def test_refused(onnxhone, nodes, cause):
    assert cause in onnxhone.refusal("import", *graph(X, nodes), *OUT)


def test_unreadable_constant_that_no_output_needs(onnxhone):
    onnxhone("import", *graph(X, constant("k", "dtype: DT_VARIANT"), node("y", "Neg", "x", "^k")), *OUT)
    assert list(ports("output")) == ["y"]


@pytest.mark.parametrize(
    "start",
    [
        node("x", "Placeholder", dtype="type: DT_FLOAT", shape="shape { unknown_rank: true }"),
        placeholder("x") + "versions { producer: 21 }",
    ],
)
def test_input_of_unknown_rank_needs_a_shape(onnxhone, start):
    files = graph(start, node("y", "Neg", "x"))
    assert "--input-shape x:" in onnxhone.refusal("import", *files, *OUT)
    onnxhone("import", *files, *OUT, "--input-shape", "x:0:2,3")
    assert ports("input") == {"x:0": [2, 3]}


def test_oldest_batch_norm(onnxhone):
    """TensorFlow has removed the operator: (x - 1) / sqrt(3 + 1) * 6 + 5."""
    numbers = {"mean": 1, "variance": 3, "beta": 5, "gamma": 6}
    weights = [
        constant(k, f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: 1 }} }} float_val: {v}")
        for k, v in numbers.items()
    ]
    for scales, expected in (("true", 8), ("false", 5.5)):
        fields = {"variance_epsilon": "f: 1", "scale_after_normalization": f"b: {scales}"}
        onnxhone(
            "import",
            *graph(X, *weights, node("y", "BatchNormWithGlobalNormalization", "x", *numbers, **fields)),
            *OUT,
        )
        np.testing.assert_allclose(run(x=np.full((1, 4, 4, 1), 2))[0], expected)


def test_long_chain_in_reverse_order(onnxhone):
    nodes = [node(f"n{i + 1}", "Neg", f"n{i}") for i in range(50_000)]
    report = onnxhone.report("import", *graph(*reversed(nodes), placeholder("n0", 2)), *OUT, "--no-optimize")
    assert report["ops_after"] == {"Neg": 50_000}


def test_scalar_of_a_graph_without_a_version_may_be_any_shape(onnxhone):
    files = graph(placeholder("x"), node("y", "MaxPool", "x", **POOL))
    assert "--input-shape" in onnxhone.refusal("import", *files, *OUT)
    onnxhone("import", *files, *OUT, "--input-shape", "x:1,4,4,1")


def test_default_is_noted_or_becomes_an_input(onnxhone):
    default = node("p", "PlaceholderWithDefault", "k", dtype="type: DT_FLOAT", shape="shape { }")
    files = graph(X, constant("k", "dtype: DT_FLOAT float_val: 2"), default, node("y", "Mul", "x", "p"))
    assert "has its default" in onnxhone.report("import", *files, *OUT)["notes"][0]
    onnxhone("import", *files, *OUT, "--input-shape", "p:")
    assert list(ports("input")) == ["x", "p"]


def test_same_padding_with_gaps_needs_fixed_sizes(onnxhone):
    fields = {
        "ksize": "list { i: [1, 3, 3, 1] }",
        "strides": "list { i: [1, 5, 5, 1] }",
        "padding": 's: "SAME"',
    }
    files = graph(placeholder("x", 1, -1, -1, 1), node("y", "MaxPool", "x", **fields))
    assert "--input-shape" in onnxhone.refusal("import", *files, *OUT)


def test_cut_at_a_comparison_is_a_bool_and_a_node_that_is_waited_for_an_output(onnxhone):
    nodes = (
        node("c", "Less", "x", "x", T="type: DT_FLOAT"),
        node("y", "LogicalNot", "c"),
        node("done", "NoOp", "^y"),
    )
    onnxhone("import", *graph(X, *nodes), *OUT, "--input-shape", "c:2")
    assert list(ports("output")) == ["y"]


def branching(kind="Placeholder", *default, shape="shape { }"):
    """y = -x if phase else |x|."""
    return graph(
        placeholder("x", 2),
        constant("no", "dtype: DT_BOOL bool_val: false"),
        node("phase", kind, *default, dtype="type: DT_BOOL", shape=shape),
        node("scalar", "Squeeze", "phase"),
        node("switch", "Switch", "x", "scalar"),
        node("else", "Abs", "switch"),
        node("then", "Neg", "switch:1"),
        node("y", "Merge", "else", "then"),
    )


def test_error_names_the_input_that_chooses_a_branch(onnxhone):
    message = onnxhone("import", *branching(), *OUT, status=2).stderr
    assert 'branches on the input "phase"' in message
    assert "--input phase=false" in message


@pytest.mark.parametrize("source", [("Placeholder",), ("PlaceholderWithDefault", "no")])
@pytest.mark.parametrize(("value", "expected"), [("phase=false", [1, 2]), ("phase:0=true", [1, -2])])
def test_fixed_input_chooses_a_branch(onnxhone, source, value, expected):
    np.save("x.npy", np.float32([3, 4]))
    onnxhone("import", *branching(*source), *OUT, "--input", value, "--input", "x=x.npy")
    assert list(ports("input")) == ["x"]
    np.testing.assert_array_equal(run(x=[-1, 2])[0], expected)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--input phas=true", 'no placeholder "phas". Did you mean "phase"?'),
        ("--input phase:1=true", 'no placeholder "phase:1"'),
        ("--input scalar=true", 'no placeholder "scalar"'),
        ("--input x=true", "only a scalar bool"),
        ("--input phase=true --input phase=false", "given twice"),
        ("--input phase=true --input phase:0=false", "given twice"),
        ("--input phase=true --input-shape phase:", "both a fixed value and an --input-shape"),
    ],
)
def test_input_that_cannot_be_fixed(onnxhone, flags, cause):
    assert cause in onnxhone("import", *branching(), *OUT, *flags.split(), status=2).stderr


def test_list_of_truth_values_cannot_be_fixed(onnxhone):
    files = branching(shape="shape { dim { size: 2 } }")
    assert "only a scalar bool" in onnxhone.refusal("import", *files, *OUT, "--input", "phase=true")

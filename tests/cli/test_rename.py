"""rename, and optimize --rename."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import oracle

LAYERS = """g (float[1,1,2,2] x) => (float[1,1,2,2] y)
    <float[1] flat = {2}, int64[4] shape = {1, 1, 1, 1}, float[1,1,1,1] w = {3}, float[1] b = {-1},
     float[1] c = {5}, float[1] d = {7}> {
    [first] v = Reshape(flat, shape) [conv] p = Conv(x, w, b) q = Add(p, c) r = Relu(q)
    s = Conv(r, v) t = Add(s, d) y = Sum(t, c, d) }"""
NESTED = """g (float[2] x, bool c, int64 n) => (float[2] y) <float[2] w = {1, 2}> {
    a = Relu(x)
    b = If(c) <then_branch = yes () => (float[2] t) { t = Add(a, w) },
               else_branch = no () => (float[2] t) <float[2] k = {3, 4}> { t = Add(k, w) }>
    y = Loop(n, c, b) <body = step (int64 i, bool go, float[2] x) => (bool on, float[2] z) {
        on = Identity(go) z = Add(x, a) }> }"""


def lines(graph):
    """Each node, and after it those of its bodies."""
    for node in graph.node:
        yield f"{node.name}: {' '.join(node.input)} -> {' '.join(node.output)}"
        for attribute in node.attribute:
            yield from lines(attribute.g)


def names(values):
    return [value.name for value in values]


def rename(onnxhone, model, *flags, command=("rename",)):
    """The report and the result, which is valid and which a second run leaves as it is."""
    if isinstance(model, str):
        model = onnxhone.save(model)
    onnx.save(model, "model.onnx")
    report = onnxhone.report(*command, "model.onnx", "-o", "out.onnx", *flags)
    onnx.checker.check_model("out.onnx")
    onnxhone("rename", "out.onnx", "-o", "again.onnx", *flags)
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()
    return report, onnx.load("out.onnx").graph


def assert_same_results(report, feeds):
    renamed = {report["values"][name]: value for name, value in feeds.items()}
    expected = oracle.session("model.onnx", 1).run(None, feeds)
    assert oracle.difference(expected, oracle.session("out.onnx", 1).run(None, renamed), 0) is None


def with_weights_as_inputs(model, ir_version):
    model.ir_version = ir_version
    weights = [helper.make_tensor_value_info(w.name, w.data_type, w.dims) for w in model.graph.initializer]
    inputs = [*weights, *model.graph.input]
    model.graph.ClearField("input")
    model.graph.input.extend(inputs)
    return model


@pytest.mark.parametrize("listed_in", [None, 3, 8])
def test_names_follow_the_graph(onnxhone, listed_in):
    model = onnxhone.save(LAYERS)
    report, graph = rename(onnxhone, with_weights_as_inputs(model, listed_in) if listed_in else model)
    assert list(lines(graph)) == [
        "Reshape_0: Reshape_0_param0 Reshape_0_param1 -> Reshape_0_out0",
        "Conv_0: global_in Conv_0_param0 Conv_0_param1 -> Conv_0_out0",
        "Add_0: Conv_0_out0 Add_0_param0 -> Add_0_out0",
        "Relu_0: Add_0_out0 -> Relu_0_out0",
        "Conv_1: Relu_0_out0 Reshape_0_out0 -> Conv_1_out0",
        "Add_1: Conv_1_out0 Add_1_param0 -> Add_1_out0",
        "Sum_0: Add_1_out0 Add_0_param0 Add_1_param0 -> global_out",
    ]
    assert names(graph.input) == [report["values"][name] for name in names(model.graph.input)]
    assert (report["nodes"], report["shadowed"]) == ({"first": "Reshape_0", "conv": "Conv_0"}, [])
    assert_same_results(report, {"x": np.arange(4, dtype=np.float32).reshape(1, 1, 2, 2)})


@pytest.mark.parametrize(("ir_version", "first"), [(3, "Reshape_0_param0"), (8, "flat")])
def test_keep_io_keeps_the_weights_that_a_caller_may_override(onnxhone, ir_version, first):
    _, graph = rename(onnxhone, with_weights_as_inputs(onnxhone.save(LAYERS), ir_version), "--keep-io")
    assert (graph.input[0].name, graph.input[-1].name, graph.output[0].name) == (first, "x", "y")


def test_subgraphs_share_the_count_and_captures_follow(onnxhone):
    report, graph = rename(onnxhone, NESTED)
    assert list(lines(graph)) == [
        "Relu_0: global_in -> Relu_0_out0",
        "If_0: global_in_1 -> If_0_out0",
        "Add_0: Relu_0_out0 Add_0_param0 -> Add_0_out0",
        "Add_1: Add_1_param0 Add_0_param0 -> Add_1_out0",
        "Loop_0: global_in_2 global_in_1 If_0_out0 -> global_out",
        "Identity_0: Loop_0_in1 -> Identity_0_out0",
        "Add_2: Loop_0_in2 Relu_0_out0 -> Add_2_out0",
    ]
    assert (report["values"]["x"], report["values"]["t"]) == ("global_in", "Add_0_out0")
    assert report["shadowed"] == [
        {"kind": "value", "old": "t", "new": "Add_1_out0"},
        {"kind": "value", "old": "x", "new": "Loop_0_in2"},
    ]
    assert_same_results(report, {"x": np.ones(2, np.float32), "c": np.array(True), "n": np.array(2)})


def test_constant_nodes_gaps_and_unread_weights(onnxhone):
    _, graph = rename(
        onnxhone,
        """g (float[2] x) => (float[2] y) <float spare = {0}, float high = {6}, float low = {1}> {
        k = Constant<value_float = 0.0>() a = Clip(x, k, high) b = Clip(a, , high) c = Clip(b, high, low)
        u, , back = Unique(c) y = Neg(u) }""",
    )
    assert list(lines(graph))[:5] == [
        "Constant_0:  -> Constant_0_out0",
        "Clip_0: global_in Constant_0_out0 Clip_0_param0 -> Clip_0_out0",
        "Clip_1: Clip_0_out0  Clip_0_param0 -> Clip_1_out0",
        "Clip_2: Clip_1_out0 Clip_0_param0 Clip_2_param1 -> Clip_2_out0",
        "Unique_0: Clip_2_out0 -> Unique_0_out0  Unique_0_out2",
    ]
    assert graph.initializer[0].name == "global_param0"


def test_outputs_that_are_inputs_weights_or_repeats(onnxhone):
    _, graph = rename(
        onnxhone,
        """g (float[1] x) => (float[1] y, float[1] x, float[1] w, float[1] y, float[1] z)
        <float[1] w = {1}> { y = Add(x, w) z = Neg(y) }""",
    )
    assert names(graph.output) == ["global_out", "global_in", "global_out_2", "global_out", "global_out_4"]


def test_old_names_that_are_new_names_of_others(onnxhone):
    text = """g (float[1] global_in_1, float[1] global_in) => (float[1] Sub_0_out0) {
        [Neg_0] global_out = Sub(global_in_1, global_in) [Sub_0] Sub_0_out0 = Neg(global_out) }"""
    _, graph = rename(onnxhone, text)
    assert list(lines(graph)) == [
        "Sub_0: global_in global_in_1 -> Sub_0_out0",
        "Neg_0: Sub_0_out0 -> global_out",
    ]
    flags = ("--rename", "--require-verified")
    assert onnxhone.report("optimize", "model.onnx", "-o", "out.onnx", *flags)["verdict"] == "equal"
    _, graph = rename(onnxhone, text, "--keep-io")
    assert list(lines(graph))[1] == "Neg_0: Sub_0_out0_1 -> Sub_0_out0"


def test_operator_types_that_look_like_names(onnxhone):
    body = "a = custom.A(x) b = custom.A(a) c = custom.A_1(b) d = custom.Neg(c) y = Neg(d)"
    _, graph = rename(onnxhone, f"g (float[1] x) => (float[1] y) {{ {body} }}")
    assert names(graph.node) == ["A_0", "A_1", "A_1_0", "Neg_0", "Neg_1"]


def annotated(x, w, s, a, y, nodes):
    """A model that has names wherever ONNX allows them."""
    add = helper.make_node("Add", [x, w], [a], nodes[0], doc_string="sum")
    add.device_configurations.add(configuration_id="pair").sharding_spec.add(tensor_name=a)
    x_info, a_info, y_info = (helper.make_tensor_value_info(name, 1, ["N", 2], "doc") for name in (x, a, y))
    entries = numpy_helper.from_array(np.ones(1, np.float32), w)
    graph = helper.make_graph(
        [add, helper.make_node("Neg", [a], [y], nodes[1])],
        "g",
        [x_info],
        [y_info],
        [numpy_helper.from_array(np.float32(0.5), s)],
        value_info=[a_info],
        sparse_initializer=[helper.make_sparse_tensor(entries, numpy_helper.from_array(np.array([1])), [2])],
    )
    for name in (a, "gone"):
        annotation = graph.quantization_annotation.add(tensor_name=name)
        annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value=s)
    return helper.make_model(graph, doc_string="model", opset_imports=[helper.make_opsetid("", 21)])


def test_all_mentions_follow_and_nothing_else_changes(onnxhone):
    rename(onnxhone, annotated("x", "w", "s", "a", "y", ["add", "neg"]))
    new = ("global_in", "Add_0_param0", "global_param0", "Add_0_out0", "global_out", ["Add_0", "Neg_0"])
    assert onnx.load("out.onnx") == annotated(*new)


def test_a_stale_annotation_does_not_pass_to_another_value(onnxhone):
    model = onnxhone.save(LAYERS)
    model.graph.quantization_annotation.add(tensor_name="Relu_0_out0")
    assert rename(onnxhone, model)[0]["values"]["r"] == "Relu_0_out0_1"


def test_functions_keep_their_own_names(onnxhone):
    model = onnxhone.save(
        """g (float[1] x) => (float[1] y) { y = custom.Twice(x) }
        <domain: "custom", opset_import: ["" : 17]> Twice (a) => (b) { b = Add(a, a) }"""
    )
    report, graph = rename(onnxhone, model)
    assert list(lines(graph)) == ["Twice_0: global_in -> global_out"]
    assert onnx.load("out.onnx").functions[0].node[0].input == ["a", "a"]
    assert "local functions" in report["notes"][0]


def test_refusals(onnxhone):
    model = onnxhone.save(LAYERS)
    assert "needs --rename" in onnxhone.refusal("optimize", "model.onnx", "-o", "out.onnx", "--keep-io")
    model.training_info.add().update_binding.add(key="w", value="new_w")
    onnx.save(model, "model.onnx")
    assert "training_info" in onnxhone.refusal("rename", "model.onnx", "-o", "out.onnx")


@pytest.mark.parametrize(
    "body",
    [
        "i = Identity(x) a = Exp(i) y = Sin(a)",
        "a = Exp(x) r = RandomUniformLike(a) y = Add(a, r)",
        "a = Exp(x) u = custom.Probe(a) y = Add(a, u)",
    ],
)
def test_optimize_verifies_what_it_renames(onnxhone, body):
    graph = f"g (float[N,4] x) => (float[N,4] y) <float[N,4] u> {{ {body} }}"
    report, _ = rename(onnxhone, graph, command=("optimize", "--rename", "--html", "page.html"))
    assert (report["verdict"], report["renamed"]["values"]["x"]) == ("equal", "global_in")
    partners = {layer["value"]: layer["candidate_value"] for layer in report["layers"]}
    assert (partners["a"], partners["y"]) == ("Exp_0_out0", "global_out")
    assert "Exp_0_out0" in Path("page.html").read_text()


def test_weights_of_old_subgraphs_are_named_as_the_nodes_that_they_become(onnxhone):
    _, graph = rename(onnxhone, with_weights_as_inputs(onnxhone.save(NESTED), 3))
    assert list(lines(graph))[3:5] == [
        "Constant_0:  -> Constant_0_out0",
        "Add_1: Constant_0_out0 Add_0_param0 -> Add_1_out0",
    ]


def test_unnamed_nodes_are_listed_by_position(onnxhone):
    onnxhone.save("""g (float[2] x, bool c) => (float[2] y) { [first] a = Relu(x)
        b = If(c) <then_branch = t () => (float[2] p) { p = Neg(a) },
                   else_branch = e () => (float[2] q) { [inner] q = Abs(a) }> y = Exp(b) }""")
    report = onnxhone.report("rename", "model.onnx", "-o", "out.onnx")
    listed = [(node["position"], node["new"]) for node in report["unnamed_nodes"]]
    assert listed == [(1, "If_0"), (2, "Exp_0"), (3, "Neg_0")]

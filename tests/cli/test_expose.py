"""expose, and run --all, which saves the same values."""

import numpy as np
import onnx
import pytest

import oracle

CHAIN = """g (float[N,4] x) => (float[N,8] y) {
    a = Relu(x) b = Concat<axis = 0>(a, x) s = Shape(b) y = Concat<axis = 1>(a, a) }"""
SEQUENCE = (
    "g (float[2] x) => (float[4] y) { s = SequenceConstruct(x, x) y = ConcatFromSequence<axis = 0>(s) }"
)


def type_text(proto):
    if proto.HasField("sequence_type"):
        return f"seq({type_text(proto.sequence_type.elem_type)})"
    sizes = (str(size.dim_param or size.dim_value or "?") for size in proto.tensor_type.shape.dim)
    return f"{onnx.TensorProto.DataType.Name(proto.tensor_type.elem_type).lower()}[{','.join(sizes)}]"


def expose(onnxhone, graph, *flags):
    """The report, and the outputs of a result that passes the checker."""
    onnxhone.save(graph)
    report = onnxhone.report("expose", "model.onnx", "-o", "out.onnx", *flags)
    onnx.checker.check_model("out.onnx", full_check=True)
    outputs = onnx.load("out.onnx").graph.output
    assert [output["name"] for output in report["outputs"]] == [output.name for output in outputs]
    return report, {output.name: type_text(output.type) for output in outputs}


def test_every_value_has_its_type_and_the_outputs_come_first(onnxhone):
    report, outputs = expose(onnxhone, CHAIN)
    assert [tuple(output.values()) for output in report["outputs"]] == [
        ("y", "float32", ["N", 8]),
        ("a", "float32", ["N", 4]),
        ("b", "float32", ["2*N", 4]),
        ("s", "int64", [2]),
    ]
    assert (report["added"], report["notes"], outputs["a"]) == (3, [], "float[N,4]")
    results = oracle.session("out.onnx", 1).run(None, {"x": np.ones((3, 4), np.float32)})
    assert [result.shape for result in results] == [(3, 8), (3, 4), (6, 4), (2,)]
    assert onnxhone.report("expose", "out.onnx", "-o", "again.onnx")["added"] == 0


@pytest.mark.parametrize("flag", [("--dim", "N=3"), ("--input-shape", "x:3,4")])
def test_sizes_can_be_fixed(onnxhone, flag):
    _, outputs = expose(onnxhone, CHAIN, *flag)
    assert (outputs["y"], outputs["b"]) == ("float[3,8]", "float[6,4]")


def test_stale_declarations_do_not_count(onnxhone):
    graph = "g (float[N] x) => (float[N] y) <int32[7,7] a> { a = Relu(x) y = Neg(a) }"
    assert expose(onnxhone, graph)[1]["a"] == "float[N]"


def test_omitted_outputs_stay_omitted(onnxhone):
    graph = 'g (float[4] x) => (int64[?] counts) { u, "", "", counts = Unique(x) }'
    assert expose(onnxhone, graph)[1] == {"counts": "int64[?]", "u": "float[?]"}


def test_an_initializer_that_may_be_overridden_fixes_no_size(onnxhone):
    graph = """g (float[6] x, int64[2] to) => (float[?,?] y) <int64[2] to = {2, 3}> {
        r = Reshape(x, to) y = Neg(r) }"""
    assert expose(onnxhone, graph)[1]["r"] == "float[?,?]"


def test_a_rank_that_inference_cannot_tell_comes_from_a_run(onnxhone):
    graph = "g (float[N,1,3] x) => (float y) { s = Squeeze(x) y = ReduceSum<keepdims = 0>(s) }"
    np.save("x.npy", np.ones((2, 1, 3), np.float32))
    report, outputs = expose(onnxhone, graph, "--input", "x=x.npy")
    assert outputs["s"] == "float[?,?]"
    assert "from one run" in report["notes"][0]


def test_results_of_unknown_operators_need_a_declaration(onnxhone):
    graph = """g (float[N] x) => (float[N] y) <float[N,2] a> {
        a = custom.Known(x) b = Relu(a) c = custom.Unknown(b) y = custom.Last(c) }"""
    report, outputs = expose(onnxhone, graph)
    assert outputs == {"y": "float[N]", "a": "float[N,2]", "b": "float[N,2]"}
    assert report["left_out"] == ["c"]
    assert "value_info" in report["notes"][0]


def test_sequences(onnxhone):
    assert expose(onnxhone, SEQUENCE)[1]["s"].startswith("seq(float")
    assert len(oracle.session("out.onnx", 1).run(["s"], {"x": np.ones(2, np.float32)})[0]) == 2


def test_external_data(onnxhone):
    weight = ", ".join(["1"] * 512)
    graph = f"g (float[512] x) => (float[512] y) <float[512] w = {{{weight}}}> {{ y = Add(x, w) }}"
    assert expose(onnxhone, graph, "--external-data")[0]["data_file"] == "out.onnx.data"


def test_run_all_saves_what_another_runtime_makes_of_the_exposed_model(onnxhone):
    names = list(expose(onnxhone, CHAIN)[1])
    onnxhone("run", "model.onnx", "--all", "-o", "all.npz")
    onnxhone("run", "model.onnx", "--all", "-o", "all", "--inputs", "all.npz")
    with np.load("all.npz") as saved:
        assert list(saved) == [*names, "x"]
        for i, expected in enumerate(oracle.session("out.onnx", 1).run(None, {"x": saved["x"]})):
            tensor = onnx.load_tensor(f"all/output_{i}.pb")
            assert tensor.name == names[i]
            np.testing.assert_array_equal(onnx.numpy_helper.to_array(tensor), expected, strict=True)
            np.testing.assert_array_equal(saved[names[i]], expected, strict=True)


def test_run_all_leaves_a_sequence_out_of_an_archive(onnxhone):
    onnxhone.save(SEQUENCE)
    assert '"s"' in onnxhone("run", "model.onnx", "--all", "-o", "all.npz").stderr
    with np.load("all.npz") as saved:
        assert list(saved) == ["y", "x"]


def test_an_archive_of_results_alone_is_not_taken_for_inputs(onnxhone):
    onnxhone.save(CHAIN)
    onnxhone("run", "model.onnx", "-o", "y.npz")
    assert "no input" in onnxhone.refusal("run", "model.onnx", "-o", "out.npz", "--inputs", "y.npz")

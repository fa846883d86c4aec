"""extract."""

import numpy as np
import onnx
import pytest

import halves
import oracle

RESIDUAL = """g (float[N,2] x, bool c) => (float[?,2] y)
    <float[2] w = {1, 2}, float[2] v = {3, 4}> {
    [gate] a = Relu(x) b = Mul(a, w) d = custom.Twice(b) e = Add(d, a) wide = Concat<axis = 0>(e, e)
    y = If(c) <then_branch = yes () => (float[?,2] inner) { inner = Add(wide, v) },
               else_branch = no () => (float[?,2] other) { other = Neg(wide) }> }
    <domain: "custom", opset_import: ["" : 17]> Twice (p) => (q) { q = Add(p, p) }"""
CUT = ("extract", "model.onnx", "-o", "out.onnx")


@pytest.fixture(autouse=True)
def model(onnxhone):
    return onnxhone.save(RESIDUAL)


def extract(onnxhone, *flags):
    """The report, and a result that passes the checker."""
    report = onnxhone.report(*CUT, *flags)
    onnx.checker.check_model("out.onnx", full_check=True)
    return report, onnx.load("out.onnx")


def shapes(values):
    return {
        v.name: [d.dim_param or d.dim_value or None for d in v.type.tensor_type.shape.dim] for v in values
    }


def test_a_part_has_only_what_it_needs(onnxhone):
    report, part = extract(onnxhone, "--from", "a", "--to", "e,b")
    assert (shapes(part.graph.input), shapes(part.graph.output)) == (
        {"a": ["N", 2]},
        {"e": ["N", 2], "b": ["N", 2]},
    )
    assert ([weight.name for weight in part.graph.initializer], len(part.functions)) == (["w"], 1)
    assert (report["nodes_before"], report["nodes_after"], report["notes"]) == (6, 3, [])
    assert oracle.session("out.onnx", 1).run(["e"], {"a": np.ones((1, 2), np.float32)})[0].tolist() == [
        [3, 5]
    ]
    _, part = extract(onnxhone, "--from", "wide", "--from", "c")
    assert ([weight.name for weight in part.graph.initializer], len(part.functions)) == (["v"], 0)


def test_the_ends_default_to_those_of_the_model(onnxhone, model):
    _, part = extract(onnxhone)
    assert (part.graph.input, len(part.graph.node)) == (model.graph.input, 6)
    report, part = extract(onnxhone, "--to", "b")
    assert list(shapes(part.graph.input)) == ["x"]
    assert report["notes"] == ['Left out the inputs that the part does not need: "c".']


@pytest.mark.parametrize("position", range(1, 6))
def test_the_halves_give_the_whole(onnxhone, position):
    feeds = [{"x": np.float32([[1, -2], [3, 4], [5, 6]]), "c": np.array(c)} for c in (True, False)]
    assert halves.fault(onnxhone.folder / "model.onnx", feeds, position) is None


def test_sizes_are_identifiers_that_all_parts_agree_on(onnxhone):
    onnxhone.save(
        """g (float[size_0] x) => (int64[1,?] y) {
        a = Concat<axis = 0>(x, x) b = Neg(a) found = NonZero(b) y = Neg(found) }"""
    )
    report, first = extract(onnxhone, "--to", "b,found")
    assert shapes(first.graph.output) == {"b": ["size_1"], "found": [1, "size_2"]}
    assert report["sizes"] == {"size_1": "2*size_0", "size_2": None}
    assert shapes(extract(onnxhone, "--from", "found")[1].graph.input) == {"found": [1, "size_2"]}
    assert shapes(extract(onnxhone, "--from", "b", "--dim", "size_0=3")[1].graph.input) == {"b": [6]}


def test_a_rank_that_inference_lacks_comes_from_a_run(onnxhone):
    onnxhone.save("g (float[N,3] x) => (float y) { a = Squeeze(x) y = ReduceSum<keepdims = 0>(a) }")
    np.save("x.npy", np.ones((2, 3), np.float32))
    report, part = extract(onnxhone, "--from", "a", "--input", "x=x.npy")
    assert shapes(part.graph.input) == {"a": [None, None]}
    assert "from one run" in report["notes"][0]


def test_the_result_of_an_unknown_operator_needs_a_declaration(onnxhone):
    graph = "g (float[2] x) => (float[2] y) %s { a = custom.Probe(x) y = Neg(a) }"
    onnxhone.save(graph % "")
    assert 'unknown for "a"' in onnxhone.refusal(*CUT, "--from", "a")
    onnxhone.save(graph % "<float[2] a>")
    assert shapes(extract(onnxhone, "--from", "a")[1].graph.input) == {"a": [2]}


def test_an_exact_name_comes_before_a_list(onnxhone):
    onnxhone.save('g (float[2] x) => (float[2] y) { a = Neg(x) b = Abs(a) "a,b" = Exp(b) y = Sin("a,b") }')
    assert list(shapes(extract(onnxhone, "--to", "a,b", "--to", "b,a")[1].graph.output)) == ["a,b", "b", "a"]


def test_a_weight_may_be_either_end(onnxhone):
    _, part = extract(onnxhone, "--from", "a,w", "--to", "b,v")
    assert (shapes(part.graph.input)["w"], shapes(part.graph.output)["v"]) == ([2], [2])
    assert [weight.name for weight in part.graph.initializer] == ["v"]


def test_an_input_that_is_not_needed_gets_a_note(onnxhone):
    report, part = extract(onnxhone, "--from", "x,a", "--to", "b")
    assert list(shapes(part.graph.input)) == ["x", "a"]
    assert report["notes"] == [
        'These values of --from are not needed, and are inputs that nothing reads: "x".'
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--from b --to e", 'depends on the model\'s input "x".\nAdd "a" to --from.'),
        ("--from d", 'inputs "x", "c".\nAdd "a", "c" to --from.'),
        ("--from e --to b", 'Add "x" to --from.'),
        ("--to wida", '--to: the model has no value "wida". Did you mean "wide"?'),
        ("--from inner", '"inner" is within a subgraph of node of "y" (If)'),
        ("--to gate", '"gate" is a node, not a value. It makes "a".'),
        ("--to a,b,a", '"a" is given twice'),
        ("--to a,", "a name is empty"),
    ],
)
def test_refusals(onnxhone, flags, message):
    assert message in onnxhone.refusal(*CUT, *flags.split())

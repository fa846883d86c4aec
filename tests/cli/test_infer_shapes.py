"""infer-shapes."""

from pathlib import Path

import numpy as np
import onnx
import onnx.numpy_helper
import onnx.parser
import pytest

import oracle
import shapes

CHAIN = "g (float[N,4] x) => (float[?,?] y) { a = Relu(x) b = Concat<axis = 0>(a, x) y = Transpose(b) }"
BRANCHES = """g (bool c, float[N,3] x, float[N,{}] z) => (float[N,3] y) {{
    {}
    y = If({}) <
        then_branch = t () => (float[?,?] p) {{ a = Add(x, z) p = Neg(a) }},
        else_branch = e () => (float[?,?] q) {{ q = Relu(x) }}> }}"""


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def type_text(proto):
    if proto.HasField("sequence_type"):
        return f"seq({type_text(proto.sequence_type.elem_type)})"
    tensor = proto.tensor_type
    sizes = (str(s.dim_value) if s.HasField("dim_value") else s.dim_param or "?" for s in tensor.shape.dim)
    shape = f"[{','.join(sizes)}]" if tensor.HasField("shape") else ""
    return onnx.TensorProto.DataType.Name(tensor.elem_type).lower() + shape


def declarations(path):
    graphs = graphs_in(onnx.load(path).graph)
    return {v.name: type_text(v.type) for g in graphs for v in (*g.input, *g.value_info, *g.output)}


def without_types(path):
    model = onnx.load(path)
    for graph in graphs_in(model.graph):
        graph.ClearField("value_info")
        for value in (*graph.input, *graph.output):
            value.ClearField("type")
        # A tensor may be written in another of its encodings.
        for tensor in (
            *graph.initializer,
            *(a.t for n in graph.node for a in n.attribute if a.HasField("t")),
        ):
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    return onnx.printer.to_text(model)


def infer(onnxhone, graph, *flags, loads=True):
    """The report and the declarations of a result that is valid, a fixed point, and otherwise the same."""
    if graph:
        onnxhone.save(graph)
    report = onnxhone.report("infer-shapes", "model.onnx", "-o", "out.onnx", *flags)
    onnxhone("infer-shapes", "out.onnx", "-o", "again.onnx")
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()
    assert without_types("out.onnx") == without_types("model.onnx")
    if loads:
        onnx.checker.check_model("out.onnx", full_check=True)
        oracle.session("out.onnx", threads=1)
    return report, declarations("out.onnx")


def refusal(onnxhone, graph, *flags):
    if graph:
        onnxhone.save(graph)
    return onnxhone.refusal("infer-shapes", "model.onnx", "-o", "out.onnx", *flags)


def save_with_function(onnxhone, graph, body="s = Add(p, q) r = Neg(s)"):
    header = '<ir_version: 8, opset_import: ["" : 17, "local" : 1]>'
    function = f'<domain: "local", opset_import: ["" : 17, "local" : 1]> f (p, q) => (r) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(header + graph + function), onnxhone.folder / "model.onnx")


def test_sizes_are_expressions_of_the_inputs(onnxhone):
    report, types = infer(onnxhone, CHAIN)
    assert types == {"x": "float[N,4]", "a": "float[N,4]", "b": "float[2*N,4]", "y": "float[4,2*N]"}
    assert report["values"][1] == {"name": "b", "type": "float32", "shape": ["2*N", 4]}
    assert [report[key] for key in ("sizes", "unknown_sizes", "unknown_ranks", "origins")] == [6, 0, 0, []]


@pytest.mark.parametrize("flags", [("--dim", "N=3"), ("--input-shape", "x:3,4")])
def test_sizes_can_be_fixed(onnxhone, flags):
    _, types = infer(onnxhone, CHAIN, *flags)
    assert types == {"x": "float[3,4]", "a": "float[3,4]", "b": "float[6,4]", "y": "float[4,6]"}


def test_a_constant_that_is_cast_like_a_size_stays_known(onnxhone):
    graph = """g (float[N] x, float given) => (int64[?] y, int64[?] z) <float one = {1}, float far = {2.9}> {
        s = Shape(x) n = Squeeze(s) step = CastLike(one, n) y = Range(step, n, step)
        open = CastLike(given, n) z = Range(open, n, step)
        end = CastLike(far, n) w = Range(step, end, step) }"""
    _, types = infer(onnxhone, graph)
    assert [types[name] for name in "yzw"] == ["int64[max(N - 1, 0)]", "int64[unknown_0]", "int64[1]"]


def test_unknown_names_are_refused_with_the_nearest(onnxhone):
    graph = "g (float[batch,4] image) => (float[batch,4] y) { y = Relu(image) }"
    assert 'Did you mean "batch"?' in refusal(onnxhone, graph, "--dim", "bacth=1")
    assert 'Did you mean "image"?' in refusal(onnxhone, graph, "--input-shape", "imag:1,4")


def test_stale_declarations_are_replaced(onnxhone):
    _, types = infer(
        onnxhone,
        """g (float[N,4] x, int64[K] s) => (float[1,4] y)
           <int32[7] a, float[9,9] b, float[5] w, float[2] gone, float[4] v = {1, 2, 3, 4}>
           { a = Add(x, v) b = Reshape(a, s) w = SequenceConstruct(a) y = Neg(a) }""",
    )
    assert types == {
        "x": "float[N,4]",
        "s": "int64[K]",
        "a": "float[N,4]",
        "b": "float[9,9]",  # Its rank is unknown, so nothing shows this to be stale.
        "w": "seq(float[N,4])",
        "y": "float[N,4]",
    }


def test_unknown_sizes_are_named_and_traced(onnxhone):
    report, types = infer(
        onnxhone,
        """g (float[N,?] x, int64[K] s) => (int64[2,?] y) {
           [find] a = NonZero(x) b = Reshape(x, s) c = Neg(b) y = Concat<axis = 1>(a, a) }""",
    )
    assert (types["x"], types["a"], types["y"]) == (
        "float[N,?]",
        "int64[2,unknown_1]",
        "int64[2,2*unknown_1]",
    )
    assert [tuple(origin.values()) for origin in report["origins"]] == [
        ("unknown_0", "x", None, None, 0),
        ("unknown_1", "a", "find", "NonZero", 2),
        (None, "b", None, "Reshape", 0),
    ]
    summary = onnxhone("infer-shapes", "model.onnx", "-o", "out.onnx").stdout.splitlines()
    assert summary[0] == "wrote out.onnx: 4 values, 2 of 4 sizes unknown, and 2 ranks"
    assert summary[2].split() == ["unknown_1", "2", "NonZero", "find", "a"]


def test_an_output_names_a_size_that_the_inputs_do_not_tell(onnxhone):
    _, types = infer(
        onnxhone,
        """g (float[unknown_0] x) => (int64[1,found] y, int64[1,found] z) {
           a = NonZero(x) y = Neg(a) n = Neg(x) b = NonZero(n) z = Neg(b) }""",
    )
    assert [types[name] for name in "ayzb"] == [*["int64[1,found]"] * 3, "int64[1,unknown_1]"]


def test_a_name_that_is_an_expression_is_bracketed(onnxhone):
    _, types = infer(
        onnxhone, 'g (float["P + 1"] x) => (float[?] y) { a = Neg(x) y = Concat<axis = 0>(a, a) }'
    )
    assert (types["a"], types["y"]) == ("float[P + 1]", "float[2*(P + 1)]")


def test_an_unknown_operator_keeps_its_declaration(onnxhone):
    report, types = infer(
        onnxhone,
        """g (float[N] x) => (float[?,?] y, float[3] z) <float[M,?] a>
           { a = custom.Probe(x) y = Transpose(a) b = custom.Probe(x) z = Neg(b) }""",
        loads=False,
    )
    assert types == {"x": "float[N]", "a": "float[M,?]", "y": "float[unknown_0,M]", "z": "float[3]"}
    assert [(o["symbol"], o["value"]) for o in report["origins"]] == [
        ("M", "a"),
        ("unknown_0", "a"),
        (None, "b"),
    ]


@pytest.mark.parametrize("condition", ["c", "never"])
def test_both_branches_are_inferred(onnxhone, condition):
    _, types = infer(onnxhone, BRANCHES.format(1, "never = Constant<value = bool {0}>()", condition))
    assert {types[name] for name in "apqy"} == {"float[N,3]"}


def test_shapes_in_a_loop_hold_on_every_trip(onnxhone):
    _, types = infer(
        onnxhone,
        """g (int64 n, float[1,4] x) => (float[?,4] y) {
           y = Loop(n, "", x) <body = b (int64 i, bool c, float[1,4] s) => (bool d, float[2,4] t) {
               d = Identity(c) a = Neg(s) t = Concat<axis = 0>(a, x) }> }""",
    )
    assert [types[name] for name in "sat"] == [*["float[unknown_0,4]"] * 2, "float[unknown_0 + 1,4]"]
    feeds = {"n": np.array(3), "x": np.ones((1, 4), np.float32)}
    assert oracle.session("out.onnx", threads=1).run(None, feeds)[0].shape == (4, 4)


def test_a_call_is_inferred_through_its_function(onnxhone):
    save_with_function(onnxhone, "g (float[N,1] x, float[3] z) => (float[?,?] y) { y = local.f(x, z) }")
    assert infer(onnxhone, None)[1]["y"] == "float[N,3]"


def test_a_conflict_names_the_node_and_both_shapes(onnxhone):
    graph = "g (float[N,3] x, float[M,5] w) => (float[N,5] y) { [product] y = MatMul(x, w) }"
    message = refusal(onnxhone, graph, "--dim", "M=4")
    assert all(part in message for part in ('"product" (MatMul)', '"x" float32[N,3]', '"w" float32[4,5]'))
    infer(onnxhone, graph, "--dim", "M=3")


def test_a_conflict_in_a_function_names_the_call(onnxhone):
    save_with_function(onnxhone, "g (float[2] x, float[3] z) => (float[?] y) { [call] y = local.f(x, z) }")
    assert all(part in refusal(onnxhone, None) for part in ('"call"', "(Add)", "float32[2]", "float32[3]"))


def test_a_function_that_calls_itself_is_refused(onnxhone):
    graph = "g (float[2] x) => (float[2] y) { y = local.f(x, x) }"
    save_with_function(onnxhone, graph, "r = local.f(q, p)")
    assert "calls itself" in refusal(onnxhone, None)


@pytest.mark.parametrize(
    ("declared", "shown"),
    [("float[N,5]", "float32[N,5]"), ("float[N]", "float32[N]"), ("int8[N,4]", "int8[N,4]")],
)
def test_an_output_that_conflicts_with_its_declaration_is_refused(onnxhone, declared, shown):
    message = refusal(onnxhone, f"g (float[N,4] x) => ({declared} y) {{ [last] y = Relu(x) }}")
    assert f'"y" is declared as {shown}, but node "last" (Relu) gives float32[N,4].' in message


@pytest.mark.parametrize("condition", ["c", "never"])
def test_a_conflict_in_a_branch_that_may_never_run_is_a_note(onnxhone, condition):
    graph = BRANCHES.format(2, "never = Constant<value = bool {0}>()", condition)
    report, types = infer(onnxhone, graph, loads=False)
    (note,) = report["notes"]
    assert all(part in note for part in ("(If)", "(Add)", "float32[N,3]", "float32[N,2]"))
    assert types["q"] == "float[N,3]"


def test_a_conflict_in_a_branch_that_always_runs_is_refused(onnxhone):
    assert "(Add)" in refusal(onnxhone, BRANCHES.format(2, "always = Constant<value = bool {1}>()", "always"))


def test_the_benchmark_finds_wrong_and_unknown_sizes():
    real = {"a": [3, 7], "b": [8, 2], "c": [1, 1]}
    right = {"a": ["floor((N + 1)/2)", "unknown_0"], "b": ["unknown_0 + 1", 2]}
    assert not list(shapes.wrong_shapes(right, real, {"N": 6}))
    assert shapes.count_unknown(right, real, {"N"}) == 4
    for wrong in ({"a": ["N", 7]}, {"a": [3]}, {"a": [3, "unknown_0"], "b": ["unknown_0", 2]}):
        assert len(list(shapes.wrong_shapes(wrong, real, {"N": 6}))) == 1


# What the other commands make of the declared types is checked with the same readers.
FILES = ("model.onnx", "-o", "out.onnx")
SQUEEZE = "g (float[{0},4] x) => (float[?,?] y) <float[{1}] a> {{ a = Squeeze(x) y = Neg(a) }}"
POOL = """g (float[N,1,{}] x) => (float[N,1,{}] y) {{ before = Neg(x)
    a = {}<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(before) y = Relu(a) }}"""
cutters = pytest.mark.parametrize("command", ["extract", "expose"])


def written(onnxhone, command, *flags):
    """The notes and the declarations of a result that passes the checker."""
    report = onnxhone.report(command, *FILES, *flags)
    onnx.checker.check_model("out.onnx", full_check=True)
    return " ".join(report["notes"]), declarations("out.onnx")


@pytest.mark.parametrize("batch", ["N", "?"])
@pytest.mark.parametrize("command", [("extract", "--from", "a"), ("expose",)])
def test_a_rank_is_probed_with_sizes_above_one(onnxhone, command, batch):
    onnxhone.save(SQUEEZE.format(batch, "N,4"))
    notes, types = written(onnxhone, *command)
    assert types["a"] == "float[?,?]"
    assert "is declared as" not in notes


def test_a_model_whose_output_needs_a_size_of_one_is_probed_with_it(onnxhone):
    onnxhone.save("g (float[N,4] x) => (float[4] y) { a = Squeeze(x) y = Neg(a) }")
    assert written(onnxhone, "expose")[1]["a"] == "float[?]"


def test_a_probe_that_contradicts_a_declaration_says_so(onnxhone):
    onnxhone.save(SQUEEZE.format("N", "4"))
    notes, types = written(onnxhone, "extract", "--from", "a")
    assert types["a"] == "float[?,?]"
    assert '"a" is declared as float32[4]' in notes


def test_a_part_with_a_conflict_is_refused_but_one_beside_it_is_not(onnxhone):
    onnxhone.save("""g (float[N,3] x, float[4,3] z) => (float[4,3] y) <float[4,3] a> {
        first = Neg(x) [bad] a = Add(first, z) y = Relu(a) }""")
    assert '"bad"' in onnxhone.refusal("extract", *FILES, "--dim", "N=2")
    assert written(onnxhone, "extract", "--dim", "N=2", "--to", "first")[1]["first"] == "float[2,3]"
    assert written(onnxhone, "extract", "--dim", "N=2", "--from", "a")[1]["a"] == "float[4,3]"


@cutters
@pytest.mark.parametrize("stale", ["1", '"2*N"'])
def test_stale_declarations_are_refreshed(onnxhone, command, stale):
    onnxhone.save(f"""g (float[N] x) => (float[?] y) <float[{stale}] a> {{
        a = Concat<axis = 0>(x, x) y = Neg(a) }}""")
    assert written(onnxhone, command, "--dim", "N=3")[1]["a"] == "float[6]"


@cutters
@pytest.mark.parametrize("condition", ["c", "never"])
def test_stale_declarations_in_a_branch_are_refreshed(onnxhone, command, condition):
    onnxhone.save(f"""g (float[N] x, bool c) => (float[?] y) <bool never = {{0}}> {{ y = If({condition}) <
        then_branch = t () => (float[3] r) <float[3] q> {{ q = Neg(x) r = Abs(q) }},
        else_branch = e () => (float[?] s) {{ s = Relu(x) }}> }}""")
    _, types = written(onnxhone, command, "--dim", "N=2")
    assert (types["q"], types["r"]) == ("float[2]", "float[2]")


def test_a_declaration_that_cannot_be_derived_stays_but_is_not_relied_on(onnxhone):
    graph = """g (float[N,4] x) => (int64[2] y) <float[N,4] e> {
        d = custom.Foo(x) e = Neg(d) f = Abs(e) y = Shape(f) }"""
    _, types = infer(onnxhone, graph, loads=False)
    assert types["e"] == "float[N,4]"
    assert "f" not in types
    assert infer(onnxhone, None, "--dim", "N=2", loads=False)[1]["e"] == "float[2,4]"
    onnxhone("optimize", "out.onnx", "-o", "optimized.onnx", "--no-verify")
    assert "Shape" in [node.op_type for node in onnx.load("optimized.onnx").graph.node]


def test_the_body_of_an_unknown_operator_is_inferred_from_its_inputs(onnxhone):
    graph = """g (float[2] x) => (float[2] y) { y = custom.Foo(x) <
        body = b (float[3,1] i) => (float[?,?] r) { q = Add(x, i) r = Neg(q) }> }"""
    _, types = infer(onnxhone, graph, loads=False)
    assert [types[name] for name in "iqr"] == ["float[3,1]", "float[3,2]", "float[3,2]"]


def test_a_sequence_keeps_the_item_sizes_that_are_unknown(onnxhone):
    graph = "g (float[N,4] x, float[M,4] z) => (seq(float[rows,columns]) s) { s = SequenceConstruct(x, z) }"
    report, types = infer(onnxhone, graph)
    assert (types["s"], report["sizes"], report["unknown_sizes"]) == ("seq(float[rows,4])", 2, 1)


@pytest.mark.parametrize("pool", ["MaxPool", "AveragePool"])
@pytest.mark.parametrize("declared", ["A", "3"])
@pytest.mark.parametrize("flags", [(), ("--dim", "N=2")])
def test_optimize_declares_no_size_that_the_checker_disputes(onnxhone, pool, declared, flags):
    onnxhone.save(POOL.format(3, declared, pool))
    onnx.checker.check_model("model.onnx", full_check=True)
    _, types = written(onnxhone, "optimize", *flags)
    assert types["before"].endswith(",1,3]")
    assert types["y"].endswith(f",1,{declared}]")


def test_optimize_declares_the_sizes_of_other_pools(onnxhone):
    onnxhone.save(POOL.format(4, "A", "AveragePool"))
    assert written(onnxhone, "optimize")[1]["a"] == "float[N,1,3]"


@pytest.mark.parametrize("command", ["extract", "expose", "infer-shapes"])
@pytest.mark.parametrize(("size", "is_disputed"), [(3, True), (4, False)])
def test_the_other_tools_note_a_disputed_size(onnxhone, command, size, is_disputed):
    onnxhone.save(POOL.format(size, "A", "MaxPool"))
    assert any("one more window" in note for note in onnxhone.report(command, *FILES)["notes"]) == is_disputed

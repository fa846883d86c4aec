"""What raising the opset does to a model as a whole: its IR version, names, subgraphs and functions."""

import numpy as np
import onnx
import onnx.parser
import pytest

import oracle

RELU = "g (float[2] x) => (float[2] y) { y = Relu(x) }"


def parse(text, opset, ir_version=8):
    return onnx.parser.parse_model(
        f'<ir_version: {ir_version}, opset_import: ["" : {opset}, "f" : 1]> {text}'
    )


def raised(onnxhone, model, target):
    """The result, which the checker must accept and the verification find equal."""
    onnx.save(model, onnxhone.folder / "in.onnx")
    onnxhone("optimize", "in.onnx", "-o", "out.onnx", "--opset", str(target), "--require-verified")
    result = onnx.load(onnxhone.folder / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    for holder in (result, *result.functions):
        assert [entry.version for entry in holder.opset_import if entry.domain == ""] == [target]
    return result


def assert_same_in_onnxruntime(folder, feeds):
    before, after = (oracle.session(folder / name, 1).run(None, feeds) for name in ("in.onnx", "out.onnx"))
    assert oracle.difference(before, after, 1e-6) is None


@pytest.mark.parametrize("target", range(7, 27))
def test_ir_version_is_that_of_the_first_release_with_the_opset(onnxhone, target):
    needed = next(row[1] for row in onnx.helper.VERSION_TABLE if row[2] >= target)
    assert raised(onnxhone, parse(RELU, 7, ir_version=3), target).ir_version == needed


def test_ir_version_does_not_fall(onnxhone):
    assert raised(onnxhone, parse(RELU, 11, ir_version=10), 13).ir_version == 10


@pytest.mark.parametrize(
    ("target", "cause"), [("12", "at opset 13"), ("28", "27"), ("0", "27"), ("new", "new")]
)
def test_opset_out_of_range_is_refused(onnxhone, tmp_path, target, cause):
    onnx.save(parse(RELU, 13), tmp_path / "in.onnx")
    assert cause in onnxhone.refusal("optimize", "in.onnx", "-o", "out.onnx", "--opset", target)


@pytest.mark.parametrize(
    ("ir_version", "target", "inputs"), [(3, 8, ["x", "w"]), (3, 13, ["x"]), (4, 13, ["x", "w"])]
)
def test_constants_stay_constants_and_defaults_stay_defaults(onnxhone, ir_version, target, inputs):
    text = "g (float[2] x, float[2] w = {2, 3}) => (float[2] y) { y = Mul(x, w) }"
    result = raised(onnxhone, parse(text, 7, ir_version), target)
    assert [value.name for value in result.graph.input] == inputs


def test_names_and_metadata_stay(onnxhone):
    # y_axes is the name that the new input of the first node would like.
    model = parse(
        """g (float[2,3,4] x) => (float[2,1,4] z) {
          [sum] y = ReduceSum<axes = [1]>(x)
          [soft] y_axes = Softmax<axis = 0>(y)
          [last] z = Exp(y_axes) }""",
        11,
        ir_version=10,
    )
    model.doc_string = "of the model"
    model.graph.node[0].doc_string = "of the node"
    model.graph.node[1].metadata_props.add(key="source", value="line 3")
    result = raised(onnxhone, model, 21)
    nodes = {node.name: node for node in result.graph.node}
    assert result.doc_string == "of the model"
    assert (nodes["sum"].doc_string, nodes["sum"].output) == ("of the node", ["y"])
    assert nodes["soft"].metadata_props == model.graph.node[1].metadata_props
    assert nodes["last"].input == ["y_axes"]


def test_subgraphs_are_raised(onnxhone, tmp_path):
    text = """g (bool c, float[2,3,4] x) => (float[2,3,4] y) <int64 n = {2}, bool go = {1}> {
      y = If(c) <
        then_branch = a () => (float[2,3,4] s) { s = Softmax(x) },
        else_branch = b () => (float[2,3,4] l) {
          l = Loop(n, go, x) <body = step (int64 i, bool on, float[2,3,4] v) => (bool more, float[2,3,4] w) {
            more = Identity(on)
            m = ReduceMean<axes = [1]>(v)
            w = Add(m, x) }> }> }"""
    raised(onnxhone, parse(text, 11), 21)
    x = np.random.default_rng(0).random((2, 3, 4), "f")
    for condition in (True, False):
        assert_same_in_onnxruntime(tmp_path, {"c": np.array(condition), "x": x})


def test_functions_are_raised(onnxhone, tmp_path):
    header = '<domain: "f", opset_import: ["" : 11, "f" : 1]>'
    text = f"""g (float[2,3,4] x) => (float[2,3,4] y, float[2,3,1] z) {{
      a = f.Fixed<slope = 0.5>(x)
      b = f.Outer<along = [0]>(a)
      y = f.Soft(b)
      z = f.Sum<along = [2]>(y) }}
    {header} Fixed <slope> (x) => (y) {{
      m = ReduceMean<axes = [1]>(x) d = Sub(x, m) y = LeakyRelu<alpha: float = @slope>(d) }}
    {header} Sum <along> (x) => (y) {{ y = ReduceSum<axes: ints = @along>(x) }}
    {header} Outer <along> (x) => (y) {{
      s = f.Sum<along: ints = @along>(x) t = f.Fixed<slope = 0.1>(s) y = Mul(t, x) }}
    {header} Soft (x) => (y) {{ y = Softmax(x) }}"""
    raised(onnxhone, parse(text, 11), 21)
    assert_same_in_onnxruntime(tmp_path, {"x": np.random.default_rng(0).random((2, 3, 4), "f")})


def test_refusal_in_a_function_names_the_call_and_the_node(onnxhone, tmp_path):
    text = """g (int32[2] x) => (int32[2] y) { [call] y = f.F(x) }
    <domain: "f", opset_import: ["" : 11]> F (x) => (y) { [bad] y = Erf(x) }"""
    onnx.save(parse(text, 11), tmp_path / "in.onnx")
    message = onnxhone.refusal("optimize", "in.onnx", "-o", "out.onnx", "--opset", "13")
    assert 'node "call" (F): node "call/bad" (Erf)' in message


def test_unknown_operator_stays_and_its_result_is_clipped_in_its_own_type(onnxhone, tmp_path):
    text = "g (float[2] x) => (double[2] y) { u = f.Probe<n = 1>(x) y = Clip<min = 0.0>(u) }"
    onnx.save(parse(text, 10), tmp_path / "in.onnx")
    onnxhone("optimize", "in.onnx", "-o", "out.onnx", "--opset", "15", "--no-verify")
    result = onnx.load(tmp_path / "out.onnx")
    assert result.graph.node[0] == parse(text, 10).graph.node[0]
    assert oracle.op_counts(result) == {"Probe": 1, "CastLike": 2, "Clip": 1}

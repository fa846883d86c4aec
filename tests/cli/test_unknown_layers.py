"""verify --layers on models with an operator that cannot be run."""

import onnx
import pytest

IMPORTS = 'opset_import: ["" : 21, "custom" : 1, "local" : 1]'
HEAD = "g (float[2,8] x, bool k) => (float[2,8] y)"
VERIFY = "verify", "a.onnx", "b.onnx", "--layers"
BRANCH = """u = Exp(x) v = If(k) <then_branch = t () => (float[2,8] r) {{ a = {}(u) r = custom.F(a) }},
    else_branch = e () => (float[2,8] s) {{ s = Neg(u) }}> y = Sin(v)"""


def save_pair(nodes, right, wrong, function=""):
    for name, word in ("a.onnx", right), ("b.onnx", wrong):
        text = f"<ir_version: 10, {IMPORTS}> {HEAD} {{ {nodes.format(word)} }}"
        if function:
            text += f'<domain: "local", {IMPORTS}> f (p) => (q) {{ {function.format(word)} }}'
        onnx.save(onnx.parser.parse_model(text), name)


def test_layers_are_those_of_the_given_graphs(onnxhone):
    save_pair("a = custom.F(x) b = {}(a) c = Sin(b) y = Neg(c)", "Tanh", "Sigmoid")
    report = onnxhone.report(*VERIFY, "--html", "report.html", "--dump", "dump", status=1)
    assert [(row["depth"], row["op_type"], row["status"]) for row in report["layers"]] == [
        (0, "F", "unchecked"),
        (1, "Tanh", "differs"),
        (2, "Sin", "agrees"),
        (3, "Neg", "agrees"),
    ]
    first = report["first_difference"]
    assert (first["nodes"], first["candidate_nodes"], first["values"]) == ([1], [1], ["b"])


def test_a_fault_in_a_function_is_at_its_call(onnxhone):
    save_pair(
        "a = Exp(x) b = local.f(a) y = Neg(b)", "Tanh", "Sigmoid", "u = custom.F(p) a = {}(u) q = Sin(a)"
    )
    first = onnxhone.report(*VERIFY, "--html", "report.html", status=1)["first_difference"]
    assert (first["depth"], first["op_type"], first["values"]) == (1, "f", ["b"])
    assert first["value"] != "a"


@pytest.mark.parametrize(
    ("nodes", "right", "wrong", "layer"),
    [
        ("p = Exp(x) a = custom.F({}) y = Tanh(a)", "p", "x", (1, "F")),
        ("p = Exp(x) a = custom.F({0}) y = Add(a, {0})", "p", "x", (1, "F")),
        ("p = Exp(x) a = custom.F({}) y = Tanh(x)", "p", "x", (1, "F")),
        (BRANCH, "Tanh", "Sigmoid", (1, "If")),
        ("p = {}(x) a = custom.F(p) y = Neg(a)", "Tanh", "Sigmoid", (0, "Tanh")),
    ],
)
def test_a_wrong_operand_has_one_first_layer(onnxhone, nodes, right, wrong, layer):
    save_pair(nodes, right, wrong)
    report = onnxhone.report(*VERIFY, "--html", "report.html", status=1)
    first = report["first_difference"]
    assert (first["depth"], first["op_type"]) == layer
    assert not any("builds up" in note for note in report["notes"])

"""The list of operators, and what a model needs of it."""

import re
from pathlib import Path

import onnx
import onnx.defs

PAGE = Path(__file__).parents[2] / "docs" / "operators.md"

NESTED = """
g (float[2] x, bool c) => (float[2] y) {
  a = Relu(x)
  b = custom.Twice(a)
  d = custom.Twice(b)
  y = If(c) <then_branch = t () => (float[2] r) { r = Relu(d) },
             else_branch = e () => (float[2] r) { p = custom.Probe(d) r = Gelu(p) }>
}
<domain: "custom", opset_import: ["" : 17]> Twice (x) => (y) { y = Add(x, x) }
<domain: "custom", opset_import: ["" : 17]> Unused (x) => (y) { y = Neg(x) }
"""


def by_name(report):
    return {(entry["domain"], entry["name"]): entry for entry in report["operators"]}


def test_page_is_current(onnxhone):
    is_current = PAGE.read_text() == onnxhone("ops", "--markdown").stdout
    assert is_current, "Regenerate it: ./dev run ops --markdown > docs/operators.md"


def test_list_gives_opsets_and_types(onnxhone):
    operators = by_name(onnxhone.report("ops"))
    latest = onnx.defs.onnx_opset_version()
    assert operators["ai.onnx", "Gelu"]["opsets"] == [{"first": 20, "last": latest}]
    assert operators["ai.onnx", "LayerNormalization"]["opsets"] == [{"first": 1, "last": latest}]
    assert operators["ai.onnx", "Not"]["types"] == [
        {"name": "T", "element_types": ["bool"], "containers": False}
    ]
    assert operators["com.microsoft", "Gelu"]["opsets"] == [{"first": 1, "last": None}]
    assert operators["com.microsoft", "Gelu"]["types"] is None
    assert re.search(rf"^ai.onnx +Gelu +20-{latest} +T: floats$", onnxhone("ops").stdout, re.M)


def test_model_needs_what_a_run_may_reach(onnxhone):
    onnxhone.save(NESTED)
    report = onnxhone.report("ops", "model.onnx")
    assert not report["runnable"]
    assert {name: (op["opset"], op["nodes"], op["supported"]) for name, op in by_name(report).items()} == {
        ("ai.onnx", "Add"): (17, 1, True),
        ("ai.onnx", "Gelu"): (17, 1, False),
        ("ai.onnx", "If"): (17, 1, True),
        ("ai.onnx", "Relu"): (17, 2, True),
        ("custom", "Probe"): (1, 1, False),
    }
    summary = onnxhone("ops", "model.onnx").stdout
    assert re.search(r"Gelu +17 +1 +lacking: runs at opsets 20-", summary)
    assert "needs 5 operators, and onnxhone lacks 2" in summary


def test_model_that_lacks_nothing(onnxhone):
    onnxhone.save("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    assert onnxhone.report("ops", "model.onnx")["runnable"]
    assert "takes no model" in onnxhone.refusal("ops", "model.onnx", "--markdown")
    assert "absent.onnx" in onnxhone.refusal("ops", "absent.onnx")

"""verify --layers and --dump."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

GRAPH = "g (float[2,3] x) => (float[2,3] y) {{ a = Exp(x) [middle] b = {}(a) y = Neg(b) }}"
VERIFY = "verify", "a.onnx", "b.onnx"


@pytest.fixture(autouse=True)
def models(onnxhone):
    onnxhone.save(GRAPH.format("Tanh"), "a.onnx")
    onnxhone.save(GRAPH.format("Sigmoid"), "b.onnx")


def index():
    return json.loads(Path("dump/index.json").read_text())["layers"]


def listed():
    return {"index.json", *(layer[side] for layer in index() for side in ("original", "candidate"))}


def dumped():
    return {path.name for path in Path("dump").iterdir()}


def test_table_and_report_name_the_first_wrong_layer(onnxhone):
    lines = onnxhone(*VERIFY, "--layers", status=1).stdout.splitlines()
    assert lines[1].split() == ["0", "Exp", "0", "0", "0", "0", "0%", "1.000000", "a"]
    assert lines[2].split()[-2:] == ["differs", "b"]
    assert 'first wrong layer: "b", from node "middle" (Tanh)' in lines
    report = onnxhone.report(*VERIFY, "--layers", status=1)
    first = report["first_difference"]
    assert first == report["layers"][1]
    assert [first[key] for key in ("value", "candidate_value", "node", "op_type")] == [
        "b",
        "b",
        "middle",
        "Tanh",
    ]
    assert first["values"] == ["b"]
    assert first["cause"]
    last = report["layers"][2]
    assert last["accumulated"]["max_absolute_error"] > last["local"]["max_absolute_error"] == 0


def test_no_first_difference_where_all_agree_and_no_layers_unasked(onnxhone):
    report = onnxhone.report("verify", "a.onnx", "a.onnx", "--layers")
    assert (len(report["layers"]), report["first_difference"]) == (3, None)
    assert onnxhone.report(*VERIFY, status=1)["layers"] is None


def test_dump_has_both_sides_and_its_text_is_exact(onnxhone):
    sides = "original", "candidate"
    onnxhone(*VERIFY, "--dump", "dump", status=1)
    arrays = {(layer["value"], side): np.load(f"dump/{layer[side]}") for layer in index() for side in sides}
    np.testing.assert_allclose(arrays["b", "original"], np.tanh(arrays["a", "original"]), rtol=1e-5)
    np.testing.assert_allclose(
        arrays["b", "candidate"], 1 / (1 + np.exp(-arrays["a", "candidate"])), rtol=1e-5
    )
    onnxhone(*VERIFY, "--dump", "dump", "--dump-format", "text", status=1)
    assert dumped() == listed()
    texts = {(layer["value"], side): np.loadtxt(f"dump/{layer[side]}") for layer in index() for side in sides}
    assert {key: text.tolist() for key, text in texts.items()} == {
        key: array.ravel().tolist() for key, array in arrays.items()
    }


@pytest.mark.parametrize(
    ("element", "values", "lines"),
    [
        ("int64", np.array([2**63 - 1, -(2**63)]), ["9223372036854775807", "-9223372036854775808"]),
        ("uint64", np.array([2**64 - 1, 0], np.uint64), ["18446744073709551615", "0"]),
        ("bool", np.array([True, False]), ["1", "0"]),
        ("float16", np.array([0.1, -np.inf], np.float16), ["0.0999755859375", "-inf"]),
        ("complex64", np.array([1 + 2j, 0.5j], np.complex64), ["1 2", "0 0.5"]),
        ("string", np.array(["a\nb", "\\"]), [r'"a\x0ab"', r'"\x5c"']),
    ],
)
def test_text_of_other_types(onnxhone, element, values, lines):
    onnxhone.save(f"g ({element}[2] x) => ({element}[2] y) {{ y = Identity(x) }}")
    np.save("x.npy", values)
    onnxhone(
        "verify", "model.onnx", "model.onnx", "--input", "x=x.npy", "--dump", "dump", "--dump-format", "text"
    )
    assert Path("dump", index()[0]["original"]).read_text().splitlines()[1:] == lines


def test_names_stay_text(onnxhone):
    names = ["../up", "/abs", "Case", "case", "a/b", "a:b", "x" * 999, "\x1b[2J\nverdict: equal", "层", "y"]
    model = onnx.load("a.onnx")
    del model.graph.node[:]
    for source, name in zip(["x", *names], names, strict=False):
        model.graph.node.append(onnx.helper.make_node("Sin", [source], [name]))
    onnx.save(model, "a.onnx")
    model.graph.node[7].op_type = "Cos"
    onnx.save(model, "b.onnx")
    shown = onnxhone(*VERIFY, "--dump", "dump", status=1).stdout
    assert "\x1b" not in shown
    assert "\nverdict: equal" not in shown
    assert [layer["value"] for layer in index()] == names
    assert len({name.lower() for name in dumped()}) == 2 * len(names) + 1
    assert all(re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII) for name in dumped())
    assert {path.name for path in Path().iterdir()} == {"a.onnx", "b.onnx", "dump"}


def test_a_dump_replaces_the_last_one_and_nothing_else(onnxhone):
    onnxhone(*VERIFY, "--dump", "dump", status=1)
    mine = {"notes.txt", "00007_mine.original.npy"}
    for name in mine:
        Path("dump", name).write_text("mine")
    edited = json.loads(Path("dump/index.json").read_text())
    edited["layers"] += [{"original": "notes.txt", "candidate": "../a.onnx"}, {"original": 3}, None]
    Path("dump/index.json").write_text(json.dumps(edited))
    onnxhone.save("g (int32[4] x) => (int32[4] y) { y = Abs(x) }", "b.onnx")
    onnxhone(*VERIFY, "--dump", "dump", status=1)
    assert (index(), dumped()) == ([], {"index.json", *mine})
    assert Path("a.onnx").exists()


@pytest.mark.parametrize("name", ["index.json", "00000_a.original.npy"])
def test_a_dump_overwrites_no_other_file(onnxhone, name):
    Path("dump").mkdir()
    Path("dump", name).write_text("{}")
    assert name in onnxhone.refusal(*VERIFY, "--dump", "dump")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dump-format", "text"], "needs --dump"),
        (["--dump", "dump", "--dump-format", "csv"], "npy or text"),
        (["--dump", "a.onnx"], "not a folder"),
        (["--dump", "new/dump", "--dim", "N=1"], "--dim"),
        (["--dump", ".", "--json", "index.json"], "overwrite"),
    ],
)
def test_bad_usage(onnxhone, flags, message):
    assert message in onnxhone.refusal(*VERIFY, *flags)


def test_a_wrong_weight_that_is_an_output_has_no_node(onnxhone):
    for name, last in ("a.onnx", 2), ("b.onnx", 3):
        onnxhone.save(
            f"g (float[2] x) => (float[2] y, float[2] w) <float[2] w = {{1, {last}}}> {{ y = Neg(x) }}", name
        )
    assert 'first wrong layer: "w", an input or a weight\n' in onnxhone(*VERIFY, "--layers", status=1).stdout

"""The flags and the report of `onnxhone import`."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest

import oracle
from importers.sources import OUT, RECORDED, graph, layer, net, node, placeholder, ports, run, write

CONVOLUTION = RECORDED["tensorflow/conv_valid"]
CHAIN = (placeholder("x", -1, 3), node("a", "Relu", "x"), node("b", "Odd", "a"), node("c", "Neg", "b:0"))


def record(case, suffix="", change=0):
    outputs = {name: y + change for name, y in case.outputs.items()}
    np.savez("recorded.npz", **{name + suffix: x for name, x in (case.inputs | outputs).items()})
    return ("--against", "recorded.npz")


def test_verdict_says_what_it_covers(onnxhone):
    files = write(CONVOLUTION.files)
    assert "The translation itself was not checked" in onnxhone("import", *files, *OUT).stdout
    for flags, verdict, covers in (
        ((), "equal", ["optimization"]),
        (("--no-optimize",), "not_checked", []),
        (record(CONVOLUTION), "equal", ["translation", "optimization"]),
        (("--no-optimize", *record(CONVOLUTION)), "equal", ["translation"]),
    ):
        report = onnxhone.report("import", *files, *OUT, *flags)
        assert (report["verdict"], report["verdict_covers"], report["from"]) == (
            verdict,
            covers,
            "tensorflow",
        )


def test_translation_that_differs_is_not_written(onnxhone):
    command = ("import", *write(CONVOLUTION.files), *OUT, *record(CONVOLUTION, change=0.01))
    report = onnxhone.report(*command, status=1)
    assert (report["verdict"], report["accepted"], report["first_difference"]["value"]) == (
        "different",
        False,
        "y0",
    )
    assert not Path("out.onnx").exists()
    onnxhone(*command, "--atol", "0.02")


@pytest.mark.parametrize(
    ("name", "suffix"), [("tensorflow/conv_valid", ":0"), ("mxnet/convolution", "_output")]
)
def test_recording_may_have_the_names_of_the_framework(onnxhone, name, suffix):
    report = onnxhone.report("import", *write(RECORDED[name].files), *OUT, *record(RECORDED[name], suffix))
    assert report["against"]["verdict"] == "equal"
    assert "holds no result" in onnxhone("verify", "out.onnx", "--against", "recorded.npz", status=2).stderr


def test_recording_may_not_have_the_names_of_another_framework(onnxhone):
    command = ("import", *write(CONVOLUTION.files), *OUT, *record(CONVOLUTION, "_output"))
    assert "holds no result" in onnxhone(*command, status=2).stderr


def test_no_optimize_keeps_the_transposes(onnxhone):
    onnxhone("import", *write(CONVOLUTION.files), *OUT, "--no-optimize")
    assert oracle.op_counts(onnx.load("out.onnx"))["Transpose"] == 3


def test_inputs_as_nchw(onnxhone):
    onnxhone("import", *write(CONVOLUTION.files), *OUT, "--inputs-as-nchw", *record(CONVOLUTION))
    assert ports("input") == {"x0": [2, 4, 5, 6]}
    assert oracle.op_counts(onnx.load("out.onnx")) == {"Conv": 1, "Transpose": 1}
    [y] = run(x0=CONVOLUTION.inputs["x0"].transpose(0, 3, 1, 2))
    np.testing.assert_allclose(y, CONVOLUTION.outputs["y0"], atol=1e-5)
    assert "no input has rank 4" in onnxhone.refusal("import", *graph(*CHAIN[:2]), *OUT, "--inputs-as-nchw")
    assert "for TensorFlow" in onnxhone.refusal("import", *net(layer("ReLU")), *OUT, "--inputs-as-nchw")


def test_only_tensorflow_has_inputs_to_fix(onnxhone):
    assert "for TensorFlow" in onnxhone.refusal("import", *net(layer("ReLU")), *OUT, "--input", "x=true")


def test_outputs_cut_off_what_cannot_be_translated(onnxhone):
    onnxhone("import", *graph(*CHAIN), *OUT, "--outputs", "a:0,a")
    assert ports("output") == {"a:0": ["batch", 3], "a": ["batch", 3]}
    assert 'Did you mean "a"' in onnxhone.refusal("import", *graph(*CHAIN), *OUT, "--outputs", "A")


def test_input_shape_cuts_off_the_start(onnxhone):
    notes = onnxhone.report("import", *graph(*CHAIN), *OUT, "--input-shape", "b:n,?,2")["notes"]
    assert (ports("input"), list(ports("output"))) == ({"b": ["n", "b_1", 2]}, ["c"])
    assert notes == ['Left out the inputs that no output needs: "x".']


def test_input_shape_replaces_a_fixed_one(onnxhone):
    onnxhone("import", *net(layer("ReLU")), *OUT, "--input-shape", "x:3,2,height,7", "--dim", "height=5")
    assert ports("output") == {"y": [3, 2, 5, 7]}
    assert "needs that many sizes" in onnxhone.refusal(
        "import", "net.prototxt", *OUT, "--input-shape", "x:1,2"
    )


def test_unsupported_operators_are_listed_together(onnxhone):
    nodes = (*CHAIN, node("d", "Odd", "c"), node("e\\033[2J", "Rare", "d"), node("unused", "NoOp"))
    lines = onnxhone("import", *graph(*nodes), *OUT, status=2).stderr.splitlines()
    assert lines[1:3] == ['  Odd: 2 nodes, such as "b"', '  Rare: 1 node, "e\\x1b[2J"']
    assert not Path("out.onnx").exists()


def test_output_may_not_replace_a_source(onnxhone):
    files = write(RECORDED["caffe/prelu"].files)
    for path in files:
        assert path in onnxhone.refusal("import", *files, "-o", path)


def test_optimize_points_to_import(onnxhone):
    for name in ("legacy/prior_box", "legacy/image_scaler"):
        notes = onnxhone.report("optimize", *write(RECORDED[name].files), *OUT)["notes"]
        assert any("`onnxhone import`" in note for note in notes)
    for path in write(
        CONVOLUTION.files | RECORDED["caffe/prelu"].files | RECORDED["mxnet/convolution"].files
    ):
        assert "`onnxhone import`" in onnxhone.refusal("optimize", path, *OUT)


def test_examples_work(onnxhone):
    caffe, mxnet = RECORDED["caffe/prelu"], RECORDED["mxnet/convolution"]
    write(
        {
            "frozen.pb": CONVOLUTION.files["graph.pb"],
            "ssd.onnx": RECORDED["legacy/prior_box"].files["model.onnx"],
        }
    )
    write(dict(zip(("deploy.prototxt", "weights.caffemodel"), caffe.files.values(), strict=True)))
    write(dict(zip(("net-symbol.json", "net-0000.params"), mxnet.files.values(), strict=True)))
    record(caffe)
    manual = (Path(__file__).parents[2] / "docs" / "importing.md").read_text()
    examples = re.findall(r"^ *onnxhone (import .*)$", onnxhone("import", "--help").stdout + manual, re.M)
    assert len(examples) > 6
    for example in examples:
        onnxhone(*shlex.split(example.replace("data:batch,3,224,224", "x:batch,4,8,8")))


def test_manual_has_the_table_of_operators(onnxhone):
    manual = (Path(__file__).parents[2] / "docs" / "importing.md").read_text()
    is_current = onnxhone("ops", "--imported", "--markdown").stdout in manual
    assert is_current, "Paste the output of: ./dev run ops --imported --markdown"

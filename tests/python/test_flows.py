import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnxhone as hone
from python.models import chain, cluttered, op_types, parse, shape_of

FLOWS = [hone.optimize, hone.rename, hone.infer_shapes, hone.extract, hone.import_model]
ONES = np.ones((5, 2, 3), np.float32)


@pytest.mark.parametrize("flow", FLOWS)
def test_a_model_comes_back_in_its_form(flow, tmp_path):
    model = cluttered()
    onnx.save(model, tmp_path / "in.onnx")
    proto, report = flow(model)
    assert isinstance(proto, onnx.ModelProto)
    assert model == cluttered()
    assert "wrote" not in str(report)
    content, _ = flow(model.SerializeToString())
    assert onnx.ModelProto.FromString(content) == proto
    for output in (tmp_path / "out.onnx", str(tmp_path / "\udcff é.onnx")):
        path, report = flow(tmp_path / "in.onnx", output=output)
        assert path is output
        assert Path(path).read_bytes() == content
        assert "wrote" in str(report)
    with pytest.raises(TypeError, match="output"):
        flow(tmp_path / "in.onnx")


def test_result_and_report_are_those_of_the_command(onnxhone):
    onnx.save(cluttered(), "model.onnx")
    expected = onnxhone.report("optimize", "model.onnx", "out.onnx", "--dim", "N=2")
    content, report = hone.optimize(Path("model.onnx").read_bytes(), dims={"N": 2})
    assert content == Path("out.onnx").read_bytes()
    untimed = {"optimize_ms": 0, "verify_ms": 0}
    assert json.loads(report.to_json()) | untimed == expected | untimed
    assert report.ops_after == report["ops_after"] == {"Relu": 1}
    assert report
    assert str(report).splitlines()[-1].startswith("verdict: equal")


def test_options_reach_the_optimizer():
    assert "Identity" in op_types(hone.optimize(cluttered(), skip=["remove-no-op"])[0])
    assert op_types(hone.optimize(cluttered(), only=["remove-no-op"])[0]).count("Transpose") == 2
    model, report = hone.optimize(cluttered(), opset=21, input_shapes={"x": ONES.shape}, verify=False)
    assert (model.opset_import[0].version, shape_of(model.graph.output[0])) == (21, [5, 2, 3])
    assert report.verdict == "not_checked"
    assert "x float32[5,2,3]" in hone.optimize(cluttered(), inputs={"x": ONES})[1].trials[0]["inputs"]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"profil": "exact"}, TypeError, "no option 'profil'"),
        ({"dims": {"N": "two"}}, TypeError, "dims cannot be"),
        ({"skip": [1]}, TypeError, "skip cannot be"),
        ({"inputs": [ONES]}, TypeError, "dict of arrays"),
        ({"dims": {"M": 1}}, hone.Error, '"M"'),
        ({"dims": {"N": -1}}, hone.Error, "-1"),
        ({"threads": 10**6}, hone.Error, "threads"),
        ({"opset": 99}, hone.Error, "99"),
        ({"max_growth": -1}, hone.Error, "max_growth"),
        ({"scale_limits": float("nan")}, hone.Error, "scale_limits"),
        ({"external_data": True}, hone.Error, "output path"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        hone.optimize(cluttered(), **options)


def test_errors_have_the_text_of_the_command(onnxhone):
    Path("model.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(hone.Error) as caught:
        hone.optimize("model.onnx", "out.onnx")
    assert f"error: {caught.value}\n" == onnxhone.refusal("optimize", "model.onnx", "out.onnx")
    with pytest.raises(hone.Error, match="not an ONNX model"):
        hone.optimize(b"")
    with pytest.raises(TypeError, match="not GraphProto"):
        hone.optimize(cluttered().graph)


def test_a_result_that_is_not_checked_warns_or_raises():
    options = {"scale_limits": 1e-15}
    with pytest.warns(hone.VerificationWarning, match="could not be checked") as caught:
        assert op_types(hone.optimize(cluttered(), **options)[0]) == ["Relu"]
    assert caught[0].filename == __file__
    with pytest.raises(hone.VerificationError, match="could not be checked") as error:
        hone.optimize(cluttered(), require_verified=True, **options)
    assert pickle.loads(pickle.dumps(error.value)).report.verdict == "not_checked"


def test_verify_names_the_first_wrong_layer(tmp_path):
    assert hone.verify(chain("Tanh"), chain("Tanh").SerializeToString())
    report = hone.verify(chain("Tanh"), chain("Sigmoid"), layers=True)
    assert not report
    assert report.first_difference["value"] == "b"
    assert hone.verify(chain("Tanh"), chain("Sigmoid"), atol=10)
    np.savez(tmp_path / "run.npz", **hone.run(chain("Sigmoid"), all_values=True))
    assert hone.verify(chain("Sigmoid"), against=tmp_path / "run.npz")
    assert hone.verify(chain("Tanh"), against=tmp_path / "run.npz").first_difference["value"] == "b"


def test_run_takes_or_generates_inputs():
    np.testing.assert_array_equal(hone.run(cluttered(), {"x": -ONES})["y"], 0 * ONES)
    drawn = hone.run(cluttered(), dims={"N": 4}, ranges={"x": (5, 6)}, float64=True)["y"]
    assert (drawn.shape, drawn.dtype) == ((4, 2, 3), np.float64)
    assert 5 <= drawn.min() < drawn.max() <= 6


def test_graph_tools():
    renamed, report = hone.rename(cluttered(), keep_io=True)
    assert report.values["b"] == renamed.graph.node[1].output[0] == "Relu_0_out0"
    assert renamed.graph.input[0].name == "x"
    shaped, _ = hone.infer_shapes(cluttered(), dims={"N": 7})
    assert shape_of(shaped.graph.value_info[0]) == [7, 3, 2]
    assert op_types(hone.extract(cluttered(), input_names="a", output_names=["b"])[0]) == ["Relu"]
    report = hone.inspect(cluttered(), chain("Abs"))
    assert [entry["nodes"] for entry in report.models] == [4, 3]
    assert report.models[0]["file_bytes"] == cluttered().ByteSize()


def test_import_takes_the_bytes_of_a_framework():
    graph = b"""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "Relu" input: "x" }"""
    content, report = hone.import_model(graph, input_shapes={"x": ["batch", 2]})
    model = onnx.ModelProto.FromString(content)
    assert (op_types(model), shape_of(model.graph.input[0])) == (["Relu"], ["batch", 2])
    assert report["from"] == "tensorflow"


def test_names_stay_text_in_a_notebook():
    model = parse("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.output[0].name = model.graph.node[0].output[0] = "<b>\x1b"
    page = hone.verify(model, model)._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "\x1b" not in page


def test_the_import_loads_neither_numpy_nor_onnx():
    script = "import sys, onnxhone; print({'numpy', 'onnx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_report_is_a_mapping_and_one_rule_needs_no_list():
    _, report = hone.optimize(cluttered(), skip="remove-no-op")
    assert "verdict" in report
    assert dict(report)["ops_after"]["Identity"] == 1

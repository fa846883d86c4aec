import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

DIFFERENCE = (
    "g (float[N,3] a, float[3] b) => (float[N,3] y, float[N,3] echo) { y = Sub(a, b) echo = Identity(a) }"
)
PRODUCT = "g (float[N,8] a, float[8,5] b) => (float[N,5] y) { y = MatMul(a, b) }"
A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = np.array([10, 20, 30], np.float32)


def run(onnxhone, *flags):
    onnxhone("run", "model.onnx", "-o", "out.npz", *flags)
    with np.load("out.npz") as archive:
        return dict(archive)


def test_archive_in_and_out(onnxhone):
    onnxhone.save(DIFFERENCE)
    np.savez_compressed("in.npz", b=B, a=A)
    outputs = run(onnxhone, "--inputs", "in.npz")
    assert list(outputs) == ["y", "echo"]
    assert_array_equal(outputs["y"], A - B, strict=True)


def test_single_files_take_precedence_over_an_archive(onnxhone):
    onnxhone.save(DIFFERENCE)
    np.savez("in.npz", a=A, b=B)
    np.save("lr=1.npy", 2 * A)
    onnx.save_tensor(onnx.numpy_helper.from_array(-B), "b.pb")
    assert_array_equal(run(onnxhone, "--inputs", "in.npz", "--input", "a=lr=1.npy")["y"], 2 * A - B)
    assert_array_equal(run(onnxhone, "--input", "b=b.pb", "--input", "a=lr=1.npy")["y"], 2 * A + B)


def test_folder_holds_test_data_that_can_be_run_again(onnxhone):
    onnxhone.save(DIFFERENCE)
    onnxhone("run", "model.onnx", "-o", "data/set_0")
    saved = {f.stem: onnx.numpy_helper.to_array(onnx.load_tensor(f)) for f in Path("data/set_0").iterdir()}
    assert sorted(saved) == ["input_0", "input_1", "output_0", "output_1"]
    assert_array_equal(saved["output_0"], saved["input_0"] - saved["input_1"])
    assert_array_equal(run(onnxhone, "--inputs", "data/set_0", "--seed", "5")["y"], saved["output_0"])


def test_sequence_needs_a_folder(onnxhone):
    onnxhone.save("g (seq(float[3]) x) => (seq(float[3]) y) { y = Identity(x) }")
    Path("x.pb").write_bytes(onnx.numpy_helper.from_list([B, -B]).SerializeToString())
    command = "run", "model.onnx", "--input", "x=x.pb", "-o"
    assert "Name a folder" in onnxhone.refusal(*command, "out.npz")
    onnxhone(*command, "data")
    sequence = onnx.SequenceProto.FromString(Path("data/output_0.pb").read_bytes())
    assert_array_equal(onnx.numpy_helper.to_list(sequence), [B, -B])


def test_generated_inputs_follow_dim_range_and_seed(onnxhone):
    onnxhone.save(DIFFERENCE)
    first, again, other = (
        run(onnxhone, "--dim", "N=50", "--range", "a=-7:-5", "--seed", seed)["echo"] for seed in "112"
    )
    assert first.shape == (50, 3)
    assert -7 <= first.min() < first.max() <= -5
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_report_tells_what_was_converted_and_generated(onnxhone):
    onnxhone.save(DIFFERENCE)
    np.save("a.npy", A.astype(np.float64))
    report = onnxhone.report("run", "model.onnx", "--input", "a=a.npy", "-o", "out.npz")
    assert report["notes"] == [
        'Converted the input "a" from float64 to float32.',
        'Generated the inputs that were not given: "b".',
    ]
    assert report["outputs"][0] == {"name": "y", "type": "float32", "shape": [2, 3]}


def test_float64_keeps_what_float32_rounds_away(onnxhone):
    onnxhone.save("g (float[3] x) => (float[3] y) <float big = {1e10}> { s = Add(x, big) y = Sub(s, big) }")
    np.save("x.npy", B)
    assert_array_equal(run(onnxhone, "--input", "x=x.npy")["y"], np.zeros(3, np.float32), strict=True)
    precise = run(onnxhone, "--input", "x=x.npy", "--precision", "float64")["y"]
    assert_array_equal(precise, B.astype(np.float64), strict=True)


def test_names_stay_text(onnxhone):
    name = 'a "b"\n\x1b[2J\x7f\u009b/é'
    model = onnxhone.save("g (float[3] x) => (float[3] y) { y = Abs(x) }")
    model.graph.output[0].name = model.graph.node[0].output[0] = name
    onnx.save(model, "model.onnx")
    assert onnxhone.report("run", "model.onnx", "-o", "data")["outputs"][0]["name"] == name
    shown = onnxhone("run", "model.onnx", "-o", "data").stdout.splitlines()
    assert len(shown) == 3
    assert all(line.isprintable() for line in shown)


def test_bench_reports_what_it_timed(onnxhone):
    onnxhone.save(PRODUCT)
    report = onnxhone.report("bench", "model.onnx", "--runs", "9", "--threads", "3", "--dim", "N=4")
    assert (report["runs"], report["threads"], report["multiply_adds"]) == (9, 3, 4 * 8 * 5)
    assert 0 < report["min_ms"] <= report["median_ms"] <= report["max_ms"]


def test_bench_ends_by_itself_and_names_the_instruction_set(onnxhone):
    onnxhone.save(PRODUCT)
    summary = onnxhone("bench", "model.onnx", env={**os.environ, "ONNXHONE_ISA": "baseline"}).stdout
    assert "(baseline)" in summary
    assert summary.splitlines()[-1].startswith("median ")


@pytest.mark.parametrize("command", [["run", "-o", "out.npz"], ["bench"]], ids=["run", "bench"])
def test_operator_that_cannot_run_is_named(onnxhone, command):
    onnxhone.save("g (float[3] x) => (float[3] y) { y = custom.Mystery(x) }")
    assert "Mystery" in onnxhone.refusal(*command, "model.onnx")

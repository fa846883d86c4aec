"""--dim and --input-shape, which `optimize` writes into the result."""

import numpy as np
import onnx
import pytest

OPTIMIZE = ("optimize", "model.onnx", "-o", "out.onnx")

MODEL = """
g (float[N,3,?] "in:0", float[N,M] b) => (float[N,flat] y, float[N,M] z, int64[3] sizes) {
  y = Flatten("in:0")
  z = Neg(b)
  sizes = Shape("in:0")
}"""


def declared(path="out.onnx"):
    graph = onnx.load(path).graph
    return {
        value.name: [
            d.dim_value if d.HasField("dim_value") else d.dim_param for d in value.type.tensor_type.shape.dim
        ]
        for value in (*graph.input, *graph.output)
    }


def test_input_shape_fixes_the_input_its_symbols_and_the_outputs(onnxhone):
    onnxhone.save(MODEL)
    report = onnxhone.report(*OPTIMIZE, "--input-shape", "in:0:2,3,4")
    assert declared() == {"in:0": [2, 3, 4], "b": [2, "M"], "y": [2, 12], "z": [2, "M"], "sizes": [3]}
    assert report["verdict"] == "equal"
    assert "Shape" not in report["ops_after"]


def test_dim_fixes_only_its_symbol(onnxhone):
    onnxhone.save(MODEL)
    assert onnxhone.report(*OPTIMIZE, "--dim", "M=5")["verdict"] == "equal"
    assert declared() == {
        "in:0": ["N", 3, ""],
        "b": ["N", 5],
        "y": ["N", "flat"],
        "z": ["N", 5],
        "sizes": [3],
    }


def test_sizes_pass_through_the_declarations_of_unknown_operators(onnxhone):
    onnxhone.save("g (float[N] x) => (float[K] y) <float[N] t> { t = custom.Probe(x) y = Neg(t) }")
    onnxhone(*OPTIMIZE, "--dim", "N=4")
    assert declared() == {"x": [4], "y": [4]}


def test_unknown_rank_takes_any_shape(onnxhone):
    onnxhone.save("g (float[] x, float[] s) => (float[] y) { y = Mul(x, s) }")
    onnxhone(*OPTIMIZE, "--input-shape", "x:2,5", "--input-shape", "s:")
    assert declared() == {"x": [2, 5], "s": [], "y": [2, 5]}


def test_other_commands_generate_inputs_of_that_shape(onnxhone):
    onnxhone.save(MODEL)
    report = onnxhone.report(
        "run", "model.onnx", "-o", "out.npz", "--input-shape", "in:0:6,3,9", "--dim", "M=2"
    )
    assert [entry["shape"] for entry in report["inputs"]] == [[6, 3, 9], [6, 2]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--input-shape in:1:2,3,4", 'no input "in:1". Did you mean "in:0"?'),
        ("--input-shape b:2", 'the input "b" is float32[N,M], of rank 2, not 1'),
        ("--input-shape in:0:2,4,4", 'axis 1 of the input "in:0" is fixed at 3, not 4'),
        ("--input-shape b:1,5 --input-shape in:0:2,3,4", "N is 1 by another flag"),
        ("--input-shape b:1,5 --dim M=6", "M is 6 by another flag"),
        ("--input-shape b:1,5 --input-shape b:1,5", '"b" is given twice'),
        ("--input-shape b", "expected NAME:SIZE,SIZE"),
        ("--input-shape b:1,-1", "expected a whole number"),
        ("--input-shape b:1,,2", "expected a whole number"),
        ("--input-shape in:0:2,3,4 --input in:0=x.npy", 'the data of the input "in:0" has the shape [2,3,5]'),
        ("--input-shape b:1,5 --input in:0=x.npy", "N = 2, but --input-shape asks for 1"),
        ("--dim n=1", 'no size "n". Did you mean "N"?'),
    ],
)
def test_sizes_that_do_not_fit_are_refused(onnxhone, flags, message):
    onnxhone.save(MODEL)
    np.save("x.npy", np.ones((2, 3, 5), np.float32))
    assert message in onnxhone.refusal(*OPTIMIZE, *flags.split())


def test_shape_must_fit_an_initializer_and_be_that_of_a_tensor(onnxhone):
    onnxhone.save("""g (float[N] k, seq(float[2]) s) => (float[N] y, int64 n) <float[2] k = {1, 2}> {
      y = Neg(k) n = SequenceLength(s) }""")
    assert "its initializer is float32[2]" in onnxhone.refusal(*OPTIMIZE, "--dim", "N=3")
    assert "not a tensor" in onnxhone.refusal(*OPTIMIZE, "--input-shape", "s:2")

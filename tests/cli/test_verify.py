import re

import numpy as np
import pytest


@pytest.fixture
def pair(onnxhone):
    """Saves two bodies from x to y, and gives the arguments that verify them."""

    def save(original, candidate):
        for name, body in (("a.onnx", original), ("b.onnx", candidate)):
            onnxhone.save(f"g (float[N,4] x) => (float[N,4] y) {{ {body} }}", name)
        return "verify", "a.onnx", "b.onnx"

    return save


def test_equal(onnxhone, pair):
    command = pair("y = Abs(x)", "n = Neg(x) y = Max(x, n)")
    assert onnxhone(*command).stdout.splitlines()[-1].startswith("verdict: equal")
    report = onnxhone.report(*command)
    assert (report["command"], report["verdict"], report["max_absolute_error"]) == ("verify", "equal", 0)


def test_different_names_the_output_and_its_error(onnxhone, pair):
    np.save("x.npy", np.array([[1, 2, -0.5, 4]], np.float32))
    command = *pair("y = Abs(x)", "y = Relu(x)"), "--input", "x=x.npy"
    lines = onnxhone(*command, status=1).stdout.splitlines()
    assert lines[1].split()[:3] == ["y", "0.5", "0.125"]
    assert lines[1].endswith("differs")
    assert lines[3].startswith("verdict: different, largest error 0.5")
    report = onnxhone.report(*command, status=1)
    assert report["verdict"] == "different"
    assert [(o["name"], o["agrees"], o["max_absolute_error"]) for o in report["outputs"]] == [
        ("y", False, 0.5)
    ]


def test_not_checked_names_the_operator(onnxhone, pair):
    command = pair("y = Abs(x)", "y = custom.Mystery(x)")
    assert "Mystery" in onnxhone(*command, status=3).stdout
    report = onnxhone.report(*command, status=3)
    assert (report["verdict"], report["max_absolute_error"]) == ("not_checked", None)


def test_models_with_other_interfaces_are_different(onnxhone):
    onnxhone.save("g (float[4] x) => (float[4] y) { y = Abs(x) }", "a.onnx")
    onnxhone.save("g (int32[4] x) => (int32[4] y) { y = Abs(x) }", "b.onnx")
    assert "interfaces" in onnxhone.report("verify", "a.onnx", "b.onnx", status=1)["reason"]


@pytest.mark.parametrize(
    ("flag", "value", "status"),
    [("--atol", "0.2", 0), ("--atol", "0.05", 1), ("--rtol", "0.02", 0), ("--rtol", "0.005", 1)],
)
def test_tolerances(onnxhone, pair, flag, value, status):
    command = pair("y = Identity(x)", "c = Constant<value = float {0.1}>() y = Add(x, c)")
    report = onnxhone.report(*command, "--range", "x=10:11", flag, value, status=status)
    assert report["max_absolute_error"] == pytest.approx(0.1, rel=1e-4)


def test_range_and_dim_bound_every_trial(onnxhone, pair):
    report = onnxhone.report(*pair("y = Abs(x)", "y = Relu(x)"), "--range", "x=0:5", "--dim", "N=7")
    assert {trial["inputs"] for trial in report["trials"]} == {"x float32[7,4]"}


def test_a_size_that_must_divide_stays_small(onnxhone):
    onnxhone.save("""
    g (float[4,S,4,4,M] x) => (float[?,12,4] y) <int64[3] shape = {-1, 12, 4}> { y = Reshape(x, shape) }""")
    trials = onnxhone.report("verify", "model.onnx", "model.onnx")["trials"]
    assert max(int(size) for trial in trials for size in re.findall(r"\d+(?=[],])", trial["inputs"])) < 20


@pytest.mark.parametrize(("steps", "verdict"), [(1, "equal"), (9, "different")])
def test_an_ulp_of_float16_ends_at_the_subnormal_numbers(onnxhone, steps, verdict):
    """The literals are bits, so they count in steps of the least number."""
    for name, shift in (("a.onnx", 0), ("b.onnx", steps)):
        onnxhone.save(
            f"""g (float16[40] x) => (float16[40] y) <float16 tiny = {{100}}, float16 shift = {{{shift}}}> {{
              whole = Round(x) small = Mul(whole, tiny) y = Add(small, shift) }}""",
            name,
        )
    report = onnxhone.report("verify", "a.onnx", "b.onnx", "--range", "x=1:5", status=int(verdict != "equal"))
    assert report["verdict"] == verdict

"""Plants faults in a small model, and shows that the benchmark's truth and its verdict can be relied on."""

import dataclasses

import numpy as np
import onnx
import onnx.parser
import pytest

import verdicts
from mutations import planting, scoring

MODEL = """
<ir_version: 9, opset_import: ["": 20]>
small (float[batch, 4, 6, 6] x) => (float[batch, 4, 6, 6] y) {
  convolved = Conv <pads = [1, 1, 1, 1]> (x, weight, bias)
  normalized = BatchNormalization (convolved, scale, shift, mean, variance)
  activated = Gelu (normalized)
  summed = Add (activated, x)
  pooled = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (summed)
  y = Softmax (pooled)
}
"""
KINDS = ["weight_scale", "gelu_form", "dropped_residual", "pool_kind", "flipped_kernel", "axis"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    model = onnx.parser.parse_model(MODEL)
    rng = np.random.default_rng(0)
    arrays = {name: rng.uniform(0.5, 1, 4) for name in ("bias", "scale", "shift", "mean", "variance")}
    arrays["weight"] = rng.uniform(-0.3, 0.3, (4, 4, 3, 3))
    for name, array in arrays.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array.astype(np.float32), name))
    path = tmp_path_factory.mktemp("mutations") / "small.onnx"
    onnx.save(model, path)
    return path


ENTRY = {"dims": [{"batch": 1}]}


@pytest.fixture(scope="module")
def planter(source):
    return planting.Planter(source, ENTRY, source.parent, 0)


@pytest.mark.parametrize(
    ("kind", "variant", "right_values"),
    [
        ("flipped_kernel", "kept", ["convolved"]),
        ("flipped_kernel", "renamed", ["convolved"]),
        ("flipped_kernel", "optimized_renamed", ["normalized"]),
        ("dropped_residual", "kept", ["summed", "pooled"]),
        ("dropped_residual", "optimized", ["summed", "pooled"]),
    ],
)
def test_the_right_layer_follows_fusing_and_dropping(planter, kind, variant, right_values):
    assert planter.attempt(kind, variant, 0).fault.right_values == right_values


def test_a_renamed_mutant_shares_only_its_interface(planter):
    attempt = planter.attempt("gelu_form", "renamed", 0)
    original, mutant = (
        {name for node in onnx.load(path).graph.node for name in (*node.input, *node.output)}
        for path in (attempt.original, attempt.mutant)
    )
    assert original & mutant == {"x", "y"}


def test_a_fault_at_another_layer_fails_the_benchmark(planter):
    report = verdicts.Report("different", "convolved")
    score = scoring.Score(planter.attempt("flipped_kernel", "kept", 0), report, report)
    assert scoring.passes([score])
    for other in (verdicts.Report("different", "normalized"), verdicts.Report("equal")):
        assert not scoring.passes([dataclasses.replace(score, by_layers=other)])


def test_the_verifier_locates_every_fault(source):
    attempts = planting.plant(source, ENTRY, 12, KINDS, source.parent, 0)
    assert [attempt.fault.outcome for attempt in attempts] == ["planted"] * 12
    scores = [scoring.score(attempt) for attempt in attempts]
    assert "\n".join(scoring.miss(score) for score in scores if not score.located) == ""

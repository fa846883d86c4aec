"""Holds the interpreter against onnxruntime on drawn operators, and shows that the comparison can fail."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from onnx import helper

from differential import campaign, catalog, compare, models, report, subject, tolerance
from differential.listed import departures, left_open
from differential.recipes import RECIPES

DRAWS = 5000


@pytest.fixture(scope="module")
def tally():
    return campaign.run(DRAWS)


def test_every_difference_is_listed(tally):
    assert "\n".join(report.unexplained(tally)) == ""


def test_no_recipe_is_vacuous(tally):
    assert [op for op in RECIPES if tally.agreed[op] < tally.drawn[op] / 5] == []
    assert tally.agreed.total() > 0.9 * DRAWS


def test_every_operator_of_onnxruntime_has_a_recipe():
    assert set(RECIPES) == set(catalog.operators())


def test_a_draw_depends_on_its_name_and_the_seed_alone():
    first, again, other = (models.build([campaign.make_draw("Conv", 3, seed)])[0] for seed in (0, 0, 1))
    assert first == again != other


def test_the_docs_show_the_listed_cases():
    page = (Path(__file__).parents[2] / "docs" / "correctness.md").read_text()
    for cases in (departures.CASES, left_open.CASES):
        assert f"\n\n{report.case_table(cases)}\n\n" in page + "\n"


@pytest.mark.parametrize(
    ("op", "attribute", "value", "kind"),
    [
        ("Gelu", "approximate", "tanh", "values"),
        ("InstanceNormalization", "epsilon", 1e-4, "values"),
        ("Resize", "cubic_coeff_a", -0.749, "values"),
        ("ReduceSum", "keepdims", 0, "shape"),
        ("EyeLike", "dtype", 1, "type"),
        ("Softmax", "axis", 9, "error"),
    ],
)
def test_a_wrong_default_is_found(monkeypatch, op, attribute, value, kind):
    run_model = subject.run_model

    def run_with_fault(model, feeds):
        for node in model.graph.node:
            if model.opset_import[0].version > 10 and attribute not in [a.name for a in node.attribute]:
                node.attribute.append(helper.make_attribute(attribute, value))
        return run_model(model, feeds)

    monkeypatch.setattr(subject, "run_model", run_with_fault)
    assert kind in {difference.kind for _, difference in campaign.run(60, ops=[op]).unexplained}


def test_a_crash_is_found_in_a_run_and_in_a_fold(monkeypatch):
    monkeypatch.setenv(
        "ONNXHONE", shlex.join([sys.executable, "-S", "-c", "import os; os.kill(os.getpid(), 9)"])
    )
    assert [difference.kind for _, difference in campaign.run(5, ops=["Not"]).unexplained] == ["crash"] * 6


@pytest.mark.parametrize(
    ("allowed", "dtype", "theirs", "ours", "agrees"),
    [
        (tolerance.BITWISE, "float32", 0.0, -0.0, False),
        (tolerance.EQUAL, "float32", 0.0, -0.0, True),
        (tolerance.EQUAL, "float16", 1, 1 + 2**-10, False),
        (tolerance.FUNCTION, "float16", 1, 1 + 2**-10, True),
        (tolerance.FUNCTION, "float16", 1, 1 + 2**-9, False),
        (tolerance.FUNCTION, "float32", 1, 1 + 2**-20, True),
        (tolerance.FUNCTION, "float32", 1, 1 + 2**-19, False),
        (tolerance.FUNCTION, "float32", 1e-9, 2e-9, False),
        (tolerance.FORMULA, "float32", 1e-9, 2e-9, True),
        (tolerance.CHAIN, "float64", 1, 1 + 2**-40, False),
        (tolerance.CHAIN, "float32", np.inf, 3e38, False),
        (tolerance.CHAIN, "float32", np.nan, np.inf, False),
        (tolerance.CHAIN, "float32", np.nan, np.nan, True),
        (tolerance.CHAIN, "int64", 2**60, 2**60 + 1, False),
    ],
)
def test_tolerances_follow_the_type_and_the_operation(allowed, dtype, theirs, ours, agrees):
    draw = campaign.make_draw("Identity", 0, 0)
    draw.tolerance, draw.magnitude = allowed, allowed.magnitude
    found = list(compare.differences(draw, np.array([theirs], dtype), np.array([ours], dtype), 0))
    assert (not found) == agrees

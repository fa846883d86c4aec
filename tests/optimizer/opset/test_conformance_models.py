"""Raises the conformance models of the onnx package, and compares the results with the recorded outputs.

Of each version of an operator that has a later one, it takes the first model.
ONNXHONE_ALL_MODELS=1 takes every model.
"""

import os

import onnx
import pytest

import conformance

LATEST = 27


def opset_of(model):
    return max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=0)


def sample():
    seen = set()
    for test in conformance.find_tests():
        if test.name in conformance.RANDOM_DRAWS or conformance.refused_operator(test):
            continue
        model = onnx.load(test / "model.onnx")
        opset = opset_of(model)
        operators = {node.op_type for node in model.graph.node if node.domain == ""}
        changed = {
            (operator, onnx.defs.get_schema(operator, opset).since_version)
            for operator in operators
            if onnx.defs.get_schema(operator).since_version > opset
        }
        if os.environ.get("ONNXHONE_ALL_MODELS") or changed - seen:
            yield test
        seen |= changed


@pytest.mark.parametrize("test", list(sample()), ids=lambda test: test.name)
def test_raised_model_gives_the_recorded_outputs(onnxhone, test, tmp_path):
    raised = tmp_path / "raised.onnx"
    onnxhone("optimize", test / "model.onnx", "-o", raised, "--opset", str(LATEST), "--no-verify")
    assert opset_of(onnx.load(raised)) == LATEST
    onnx.checker.check_model(raised, full_check=True)
    assert conformance.data_set_fault(raised, test / "test_data_set_0", tmp_path / "results") is None

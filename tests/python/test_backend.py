"""ONNX's own test runner, with the exceptions that bench/conformance.py has for the command line."""

import unittest
import warnings

import numpy as np
import onnx.backend.test
import pytest
from onnx import helper

import conformance
import onnxhone.backend

# The runner raises TypeError on a sequence that holds a scalar, whatever the backend.
SCALAR_ITEM = conformance.DATA / "node/test_loop16_seq_none"


def test_the_conformance_tests_pass():
    tests = {f"{test.name}_cpu": test for test in conformance.find_tests() if test != SCALAR_ITEM}
    with warnings.catch_warnings(action="ignore"):
        runner = onnx.backend.test.BackendTest(onnxhone.backend, __name__)
        cases = [case for case in runner.test_suite if case._testMethodName in tests]
        result = unittest.TestSuite(cases).run(unittest.TestResult())
    assert (result.testsRun, result.skipped) == (len(tests), [])
    assert {tests[case._testMethodName].name for case, _ in result.failures} == conformance.RANDOM_DRAWS
    refused = {test for test in tests.values() if conformance.refused_operator(test)}
    assert {tests[case._testMethodName] for case, _ in result.errors} == refused
    assert all("cannot run" in trace for _, trace in result.errors)


def test_the_one_that_the_runner_cannot_compare():
    model = onnx.load(SCALAR_ITEM / "model.onnx")
    inputs, outputs = (
        [
            conformance.read_output(SCALAR_ITEM / f"test_data_set_0/{side}_{i}.pb", v.type)
            for i, v in enumerate(values)
        ]
        for side, values in (("input", model.graph.input), ("output", model.graph.output))
    )
    assert conformance.difference(outputs, list(onnxhone.backend.run_model(model, inputs))) is None


def test_run_node():
    x = np.array([-1, 2], np.float32)
    outputs = onnxhone.backend.run_node(helper.make_node("Clip", ["x", "", "m"], ["y"]), [x, np.float32(1)])
    assert outputs["y"].tolist() == [-1, 1]


def test_only_the_cpu_is_supported():
    assert not onnxhone.backend.supports_device("CUDA:0")
    with pytest.raises(onnxhone.Error, match="CUDA"):
        onnxhone.backend.prepare(onnx.ModelProto(), "CUDA")

"""ONNX's conformance tests, through the program and its files."""

import numpy as np
import onnx.defs

import conformance
from support.program import Program


def test_all_pass_but_the_random_draws_and_the_operators_left_out():
    tests = conformance.find_tests()
    assert len(tests) == 1905
    failed = conformance.failures(tests)
    assert {test.name: fault for test, fault in failed.items() if not conformance.excuse(test, fault)} == {}
    refused = [conformance.refused_operator(test) for test in failed]
    assert (refused.count("ImageDecoder"), refused.count("Gradient")) == (9, 2)


def test_every_other_operator_runs_at_every_opset(tmp_path):
    listed = {(op["domain"], op["name"]): op["opsets"] for op in Program(tmp_path).report("ops")["operators"]}
    lacking = {
        schema.name
        for schema in onnx.defs.get_all_schemas_with_history()
        if not any(
            opsets["first"] <= schema.since_version <= opsets["last"]
            for opsets in listed.get((schema.domain or "ai.onnx", schema.name), [])
        )
    }
    assert lacking == set(conformance.REFUSED.values())


def test_comparison_finds_faults():
    ones = np.ones(2, np.float32)
    assert conformance.difference([ones, None], [ones * 1.0009, None]) is None
    for wrong in (ones * 1.0011, ones * np.nan, ones.astype(np.float64), ones[:1], [ones], None):
        assert conformance.difference(ones, wrong)
    assert conformance.difference([ones, ones], [ones])

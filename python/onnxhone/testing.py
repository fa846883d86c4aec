"""Assertions for the tests of your own passes and exports."""

from __future__ import annotations

import os
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Unpack

from . import OptimizeReport, VerificationError, VerifyReport, _core, optimize, verify
from ._models import Model
from ._options import OptimizeOptions, VerifyOptions

__all__ = ["assert_equivalent", "assert_optimizes_to"]


def failure_of(report: VerifyReport) -> AssertionError:
    if report.verdict == "not_checked":
        return AssertionError(f"the models could not be compared: {report.reason}")
    layer = report.first_difference
    place = f", first at the value {layer['value']!r} ({layer['op_type']})" if layer else ""
    return AssertionError(f"the models differ{place}\n\n{report}")


def assert_equivalent(
    original: Model,
    candidate: Model,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[VerifyOptions],
) -> VerifyReport:
    """Fails, with the first wrong layer, unless the outputs are shown to agree. See `verify` for options."""
    __tracebackhide__ = True
    report = verify(original, candidate, rtol=rtol, atol=atol, **options)
    if report.verdict == "different" and report.first_difference is None:
        options["layers"] = True
        raise failure_of(verify(original, candidate, rtol=rtol, atol=atol, **options))
    if not report:
        raise failure_of(report)
    return report


def assert_optimizes_to(
    model: Model, counts: Mapping[str, int], **options: Unpack[OptimizeOptions]
) -> OptimizeReport:
    """Fails unless the optimized model is verified, and has so many nodes of each operator in `counts`.

    The options are `optimize`'s. A faulty rewrite is not repaired: the failure names the first wrong layer.
    """
    __tracebackhide__ = True
    strict: OptimizeOptions = {"layers": True, "require_verified": True, "repair": False}
    try:
        with TemporaryDirectory() as folder:
            _, report = optimize(model, os.path.join(folder, "optimized.onnx"), **(strict | options))
    except VerificationError as error:
        raise failure_of(error.report) from None
    seen = {*report.ops_before, *report.ops_after}
    if unknown := [op for op in counts if op not in seen and not _core.is_operator(op.rpartition(".")[2])]:
        raise ValueError(f"{unknown[0]!r} is neither in the model nor a known operator")
    left = {op: report.ops_after.get(op, 0) for op in counts}
    if wrong := [f"{left[op]} {op}, not {count}" for op, count in counts.items() if left[op] != count]:
        raise AssertionError(f"the optimized model has {'; '.join(wrong)}\n\n{report}")
    return report

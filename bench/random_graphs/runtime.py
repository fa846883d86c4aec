"""onnxruntime, with its own rewrites off."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import onnx
import onnx.parser

import oracle
from differential import reference

# The tensors in a model's outputs, or why it did not run.
Run = list[np.ndarray] | reference.Refusal


def tensors_in(outputs: Any) -> list[np.ndarray]:
    """A sequence gives its length, then its items."""
    if isinstance(outputs, list):
        return [np.array(len(outputs)), *(tensor for item in outputs for tensor in tensors_in(item))]
    return [] if outputs is None else [np.asarray(outputs)]


def run_on(runner: Any, feeds: oracle.Feeds) -> Run:
    try:
        return tensors_in(runner.run(None, feeds))
    except Exception as error:  # onnxruntime's errors share no narrower base.
        return reference.Refusal(str(error))


def run(model: onnx.ModelProto, trials: Sequence[oracle.Feeds]) -> list[Run]:
    try:
        session = reference.session(model)
    except Exception as error:
        return [reference.Refusal(str(error))] * len(trials)
    return [run_on(session, feeds) for feeds in trials]


@cache
def newest_opset() -> int:
    def runs(opset: int) -> bool:
        text = f'<ir_version: 8, opset_import: ["" : {opset}]> g (float x) => (float y) {{ y = Identity(x) }}'
        return isinstance(run(onnx.parser.parse_model(text), [{"x": np.zeros((), np.float32)}])[0], list)

    return next(filter(runs, range(onnx.defs.onnx_opset_version(), 0, -1)))

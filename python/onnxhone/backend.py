"""onnxhone's interpreter as a backend for `onnx.backend.test`. This module needs the package onnx.

globals().update(onnx.backend.test.BackendTest(onnxhone.backend, __name__).test_cases)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend import base

from . import Error, Session, _core

__all__ = ["is_compatible", "prepare", "run_model", "run_node", "supports_device"]


class PreparedModel(base.BackendRep):
    def __init__(self, session: Session) -> None:
        self.session = session

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes the inputs by name, in the order of those that have no initializer, or as one array."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, Sequence) else [inputs]
            names = [port.name for port in self.session.get_inputs()]
            if len(values) != len(names):
                raise Error(f"the model takes {len(names)} inputs, not {len(values)}.")
            inputs = dict(zip(names, values, strict=True))
        feeds = {
            name: numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
            for name, value in inputs.items()
        }
        names = [port.name for port in self.session.get_outputs()]
        outputs: tuple[Any, ...] = base.namedtupledict("Outputs", names)(*self.session.run(None, feeds))
        return outputs


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
    return supports_device(device)


def prepare(model: onnx.ModelProto, device: str = "CPU", *, threads: int = 0, **kwargs: Any) -> PreparedModel:
    """The test runner passes its tolerances too, which mean nothing here."""
    if not supports_device(device):
        raise Error(f"onnxhone runs on the CPU, not on {device}.")
    return PreparedModel(Session(model, threads=threads))


def run_model(model: onnx.ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any) -> tuple[Any, ...]:
    return prepare(model, device, **kwargs).run(inputs)


def run_node(
    node: onnx.NodeProto,
    inputs: Sequence[Any],
    device: str = "CPU",
    outputs_info: object = None,
    *,
    opset_version: int | None = None,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Runs one node on arrays, one for each input that it names. The opset is by default our newest."""
    feeds = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in feeds.items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
    newest = max((s.since_version for s in onnx.defs.get_all_schemas() if s.domain == node.domain), default=1)
    model = helper.make_model(
        helper.make_graph([node], "node", declared, results),
        opset_imports=[helper.make_opsetid(node.domain, opset_version or min(newest, _core.latest_opset))],
    )
    return run_model(model, feeds, device, **kwargs)

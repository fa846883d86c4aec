"""What ONNX's schemas allow, and what onnxruntime has kernels for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnxruntime.capi import _pybind_state as runtime

Types = dict[str, list[np.dtype]]  # The choices for each type parameter.


@dataclass(frozen=True)
class Version:
    """One version of an operator."""

    op: str
    opsets: range
    inputs: dict[str, str]  # The type parameter of each.
    outputs: list[str]
    attributes: dict[str, Any]  # The default of each, or None.
    types: Types
    kernels: list[Types]


def element_types(names: Iterable[str]) -> list[np.dtype]:
    """The element types in names such as seq(tensor(float)), without the complex ones."""
    cores = {name.rstrip(")").rpartition("(")[2].upper() for name in names if "map" not in name}
    codes = sorted(onnx.TensorProto.DataType.Value(core) for core in cores if "COMPLEX" not in core)
    return [np.dtype(helper.tensor_dtype_to_np_dtype(code)) for code in codes]


def default_of(attribute: onnx.defs.OpSchema.Attribute) -> Any:
    value = helper.get_attribute_value(attribute.default_value) if attribute.default_value.type else None
    return value.decode() if isinstance(value, bytes) else value


def covers(versions: tuple[int, int], since: int) -> bool:
    """A kernel with no last version serves only its first."""
    first, last = versions
    return since == first or first < since <= last < 2**31 - 1


def describe(schema: onnx.defs.OpSchema, end: int, kernels: list[Any]) -> Version:
    types = {c.type_param_str: element_types(c.allowed_type_strs) for c in schema.type_constraints}
    types |= {i.type_str: element_types([i.type_str]) for i in schema.inputs if i.type_str not in types}
    return Version(
        schema.name,
        range(schema.since_version, end),
        {i.name: i.type_str for i in schema.inputs},
        [o.type_str for o in schema.outputs],
        {name: default_of(attribute) for name, attribute in schema.attributes.items()},
        types,
        [
            {name: element_types(names) for name, names in kernel.type_constraints.items()}
            for kernel in kernels
            if covers(kernel.version_range, schema.since_version)
        ],
    )


@cache
def operators() -> dict[str, list[Version]]:
    """The versions that onnxruntime may run: by a kernel, as a function body, or as it reads Constant."""
    schemas: dict[str, list[Any]] = defaultdict(list)
    kernels = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version)):
        if schema.domain == "":
            schemas[schema.name].append(schema)
    for kernel in runtime.get_all_opkernel_def():
        if kernel.domain == "" and kernel.provider == "CPUExecutionProvider":
            kernels[kernel.op_name].append(kernel)
    found = defaultdict(list)
    for op, history in schemas.items():
        kernels[op].sort(key=lambda kernel: sorted(kernel.type_constraints.items()))
        ends = [*(schema.since_version for schema in history[1:]), onnx.defs.onnx_opset_version() + 1]
        for schema, end in zip(history, ends, strict=True):
            version = describe(schema, end, kernels[op])
            has_body = schema.has_function or schema.has_context_dependent_function
            if not schema.deprecated and (version.kernels or has_body or op == "Constant"):
                found[op].append(version)
    return dict(found)

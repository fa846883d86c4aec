"""Test-data folders that hold tensors, maps and sequences, in the Python types that onnxruntime uses."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

import oracle


def encode(datum: Any, kind: onnx.TypeProto) -> onnx.TensorProto | onnx.MapProto:
    if not kind.HasField("map_type"):
        return numpy_helper.from_array(datum)
    dtype = helper.tensor_dtype_to_np_dtype(kind.map_type.value_type.tensor_type.elem_type)
    tensors = [numpy_helper.from_array(np.array(value, dtype)) for value in datum.values()]
    values = onnx.SequenceProto(elem_type=onnx.SequenceProto.TENSOR, tensor_values=tensors)
    if kind.map_type.key_type == onnx.TensorProto.STRING:
        return onnx.MapProto(
            key_type=kind.map_type.key_type, string_keys=map(str.encode, datum), values=values
        )
    return onnx.MapProto(key_type=kind.map_type.key_type, keys=list(datum), values=values)


def decode_map(proto: onnx.MapProto) -> dict[str | int, Any]:
    keys: list[str | int] = [*proto.keys, *(key.decode() for key in proto.string_keys)]
    values = (numpy_helper.to_array(value).item() for value in proto.values.tensor_values)
    return dict(zip(keys, values, strict=True))


def decode(content: bytes, kind: onnx.TypeProto) -> Any:
    if kind.HasField("map_type"):
        return decode_map(onnx.MapProto.FromString(content))
    if kind.HasField("sequence_type"):
        items = onnx.SequenceProto.FromString(content)
        return [*map(numpy_helper.to_array, items.tensor_values), *map(decode_map, items.map_values)]
    return numpy_helper.to_array(onnx.TensorProto.FromString(content))


def write_inputs(folder: Path, model: onnx.ModelProto, inputs: Sequence[Any]) -> None:
    folder.mkdir(exist_ok=True)
    for index, (datum, value) in enumerate(zip(inputs, model.graph.input, strict=True)):
        (folder / f"input_{index}.pb").write_bytes(encode(datum, value.type).SerializeToString())


def read_outputs(folder: Path, model: onnx.ModelProto) -> list[Any]:
    outputs = enumerate(model.graph.output)
    return [decode((folder / f"output_{index}.pb").read_bytes(), value.type) for index, value in outputs]


def as_arrays(datum: Any) -> Any:
    """Maps become an array of all keys and one of all values, to be judged like any other output."""
    if isinstance(datum, dict):
        return as_arrays([datum])
    if not isinstance(datum, list):
        return datum
    if datum and all(isinstance(item, dict) for item in datum):
        rows = [sorted(item.items()) for item in datum]
        return [np.array([entry[part] for row in rows for entry in row]) for part in (0, 1)]
    return [as_arrays(item) for item in datum]


def difference(expected: Any, actual: Any, tolerance: float) -> str | None:
    """`oracle.difference`, for maps too."""
    return oracle.difference(as_arrays(expected), as_arrays(actual), tolerance)

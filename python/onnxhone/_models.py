"""The three forms of a model."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import Error

if TYPE_CHECKING:
    import onnx

Path: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = "Path | bytes | onnx.ModelProto"


def is_path(model: object) -> bool:
    return isinstance(model, str | os.PathLike)


def source_of(model: Any) -> Path | bytes:
    """What the compiled module reads. The package onnx need not be installed, so it is not imported."""
    if isinstance(model, str | os.PathLike):
        return model
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if type(model).__name__ != "ModelProto":
        raise TypeError(f"a model is a path, bytes or an onnx.ModelProto, not {type(model).__name__}")
    from google.protobuf.message import EncodeError

    try:
        return bytes(model.SerializeToString())
    except (EncodeError, ValueError) as error:
        raise Error(
            "the model cannot be serialized, as none over 2 GB can. "
            "Save it with onnx.save(model, path, save_as_external_data=True), and give the path."
        ) from error


def check_output(model: Model, output: Path | None) -> None:
    if output is None and is_path(model):
        raise TypeError("a model that is given as a path comes back as a path. Name it with `output`.")


def in_form_of(model: Any, output: Path | None, content: bytes | None) -> Any:
    if output is not None:
        return output
    return content if isinstance(model, bytes | bytearray | memoryview) else type(model).FromString(content)

"""Turns a user's kernel and shape rule into what the compiled module calls."""

from __future__ import annotations

import operator
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _core
from ._arrays import code_of, decoded, dtype_of, pack_tensor, unpack
from ._errors import Error


def unpack_attribute(packed: Any) -> Any:
    if isinstance(packed, bytes):
        return decoded(packed)
    if isinstance(packed, list):
        return [unpack_attribute(item) for item in packed]
    return unpack(packed) if isinstance(packed, tuple) else packed


def call(function: Callable[..., Any], inputs: list[Any], attributes: dict[str, Any]) -> Any:
    return function(*inputs, **{name: unpack_attribute(packed) for name, packed in attributes.items()})


@contextmanager
def blaming(role: str) -> Iterator[None]:
    """Only the message of an exception gets through the interpreter, so it names the place."""
    try:
        yield
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
        place = f" at {frames[0].filename}:{frames[0].lineno}" if frames else ""
        raise Error(f"its {role} raised {type(error).__name__}{place}: {error}") from error


def kernel_callback(kernel: Callable[..., Any]) -> _core._Callback:
    def callback(inputs: list[Any], attributes: dict[str, Any]) -> list[Any]:
        with blaming("kernel"):
            answer = call(kernel, [unpack(packed) for packed in inputs], attributes)
        results = answer if isinstance(answer, tuple | list) else [answer]
        return [None if result is None else pack_tensor(result) for result in results]

    return callback


def unpack_type(code: int, shape: list[int | str]) -> tuple[np.dtype[Any], tuple[Any, ...]] | None:
    return (dtype_of(code), tuple(None if size == "" else size for size in shape)) if code else None


def pack_size(size: Any) -> int | str:
    return "" if size is None else size if isinstance(size, str) else int(np.int64(operator.index(size)))


def rule_callback(rule: Callable[..., Any]) -> _core._Callback:
    def callback(inputs: list[Any], attributes: dict[str, Any]) -> list[Any]:
        with blaming("shape rule"):
            answer = call(rule, [unpack_type(*packed) for packed in inputs], attributes)
            pairs = answer if isinstance(answer[0], tuple | list) else [answer]
            return [(code_of(np.dtype(dtype)), [pack_size(size) for size in shape]) for dtype, shape in pairs]

    return callback

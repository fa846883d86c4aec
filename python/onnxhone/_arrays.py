"""NumPy's arrays, to and from the packed form that the compiled module takes (python/core/data.cpp).

NumPy takes longer to import than all of onnxhone, so this module is imported where it is used.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import cache
from typing import Any

import numpy as np
import numpy.typing as npt

from ._errors import Error

# By their numbers in ONNX's TensorProto.DataType. Those from bfloat16 on are the package ml_dtypes'.
DTYPE_NAMES = (
    *("", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "object", "bool", "float16"),
    *("float64", "uint32", "uint64", "complex64", "complex128", "bfloat16", "float8_e4m3fn"),
    *("float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "uint4", "int4", "float4_e2m1fn"),
    *("float8_e8m0fnu", "uint2", "int2"),
)
STRING, FIRST_EXTRA = DTYPE_NAMES.index("object"), DTYPE_NAMES.index("bfloat16")
# The interpreter keeps these as whole bytes, with the sign extended.
WIDENED = {
    DTYPE_NAMES.index(f"{kind}{bits}"): np.dtype(f"{kind}8") for kind in ("int", "uint") for bits in (2, 4)
}


@cache
def code_of(dtype: np.dtype[Any]) -> int:
    if dtype.kind in "OSTU":
        return STRING
    if dtype.name not in DTYPE_NAMES:
        raise Error(f"ONNX has no element type for NumPy's {dtype}.")
    return DTYPE_NAMES.index(dtype.name)


@cache
def dtype_of(code: int) -> np.dtype[Any]:
    name = DTYPE_NAMES[code]
    if code < FIRST_EXTRA:
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise Error(f"NumPy has no {name}. Install the package ml_dtypes, which adds it.") from None
    scalar: type[np.generic] = getattr(ml_dtypes, name)
    return np.dtype(scalar)


def encoded(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    if isinstance(text, bytes):
        return bytes(text)
    raise Error(f"an array of objects must hold str or bytes, not {type(text).__name__}.")


def decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def pack_tensor(value: npt.ArrayLike) -> tuple[int, tuple[int, ...], Any]:
    """Shares the memory of an array that is in C order and in the machine's byte order."""
    array = np.asarray(value)
    code = code_of(array.dtype)
    if code == STRING:
        return code, array.shape, [encoded(text) for text in array.flat]
    dense = np.ascontiguousarray(array, WIDENED.get(code, array.dtype.newbyteorder("=")))
    return code, array.shape, dense.reshape(-1).view(np.uint8)


def pack(value: Any) -> Any:
    """None is an empty optional, a dict is a map, and a list of arrays or dicts is a sequence."""
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {"keys": pack_tensor(list(value)), "values": pack_tensor(list(value.values()))}
    if isinstance(value, list) and all(isinstance(item, np.ndarray | Mapping) for item in value):
        return [pack(item) for item in value]
    return pack_tensor(value)


def pack_feeds(feeds: Mapping[str, Any], tensors: Container[str] = ()) -> dict[str, Any]:
    """For the names in `tensors`, a list of arrays holds rows."""
    return {
        name: pack_tensor(value) if name in tensors and isinstance(value, list) else pack(value)
        for name, value in feeds.items()
    }


def unpack(packed: Any) -> Any:
    if packed is None:
        return None
    if isinstance(packed, list):
        return [unpack(item) for item in packed]
    if isinstance(packed, dict):
        return dict(zip(unpack(packed["keys"]).tolist(), unpack(packed["values"]).tolist(), strict=True))
    code, shape, elements = packed
    if code == STRING:
        return np.array([decoded(text) for text in elements], object).reshape(shape)
    dtype = dtype_of(code)
    return elements.view(WIDENED.get(code, dtype)).astype(dtype, copy=False).reshape(shape)

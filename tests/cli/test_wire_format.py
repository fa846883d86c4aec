"""Protobuf allows many encodings of one message. Each must give what the plain one gives."""

import struct
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.model_files import W, small

DATA = W.tobytes()


def varint(value, length=1):
    """With needless bytes of zeros, up to `length`."""
    length = max(length, -(-value.bit_length() // 7))
    return bytes(value >> 7 * i & 127 | (128 if i < length - 1 else 0) for i in range(length))


def number(key, value, length=1):
    return varint(key << 3, min(length, 5)) + varint(value, length)


def field(key, *parts, length=1):
    content = b"".join(parts)
    return varint(key << 3 | 2, length) + varint(len(content), length) + content


def group(key, *parts):
    return varint(key << 3 | 3) + b"".join(parts) + varint(key << 3 | 4)


def rest():
    """The model but for its weight. The graph that follows is merged with the one in here."""
    model = small()
    model.graph.ClearField("initializer")
    return model.SerializeToString()


def weight(*fields):
    return rest() + field(7, field(5, *fields))


def constant(*tensors):
    attribute = field(5, field(1, b"value"), number(20, 4), *(field(5, tensor) for tensor in tensors))
    return field(7, field(1, field(2, b"w"), field(4, b"Constant"), attribute)) + rest()


HEAD = field(8, b"w") + number(2, 1)
DIMS = number(1, 24) * 2
RAW = field(9, DATA)
ROW = number(1, 1) + field(9, DATA[:4])
UNKNOWN = group(99, number(1, 5), group(2, field(9, bytes(2000))))
ENCODINGS = {
    "packed sizes": weight(HEAD, field(1, varint(24) * 2), RAW),
    "sizes around the data": weight(number(1, 24), RAW, HEAD, field(1, varint(24))),
    "unpacked floats": weight(HEAD, DIMS, *(b"\x25" + struct.pack("<f", value) for value in W.flat)),
    "floats in pieces": weight(
        HEAD, DIMS, field(4, DATA[:1200]), b"\x25" + DATA[1200:1204], field(4, DATA[1204:])
    ),
    "last number counts": weight(number(2, 7), field(8, b"v"), RAW, HEAD, DIMS),
    "large data after large": weight(HEAD, DIMS, field(9, bytes(len(DATA))), RAW),
    "large data after small": weight(HEAD, DIMS, field(9, b"none"), RAW),
    "small data after large": weight(HEAD, RAW, ROW),
    "tensor in pieces": constant(HEAD + number(1, 24), RAW, number(1, 24)),
    "small piece after large": constant(HEAD + RAW, ROW),
    "long varints": rest()
    + field(7, field(5, HEAD, number(1, 24, 10) * 2, field(9, DATA, length=5), length=5)),
    "group in a tensor": weight(HEAD, UNKNOWN, DIMS, RAW),
    "group after the data": weight(HEAD, DIMS, RAW, UNKNOWN, field(9, DATA[::-1])),
    "group in the model": UNKNOWN + weight(HEAD, DIMS, RAW),
    "known number of another wire type": weight(HEAD, DIMS, RAW, number(9, 1)) + number(7, 1),
}


def rewritten(onnxhone, content):
    Path("in.onnx").write_bytes(content)
    onnxhone("rename", "in.onnx", "-o", "out.onnx")
    return onnx.load("out.onnx")


@pytest.mark.parametrize("content", ENCODINGS.values(), ids=ENCODINGS)
def test_encoding(onnxhone, content):
    assert rewritten(onnxhone, content) == rewritten(
        onnxhone, onnx.load_from_string(content).SerializeToString()
    )


def test_typed_fields_hold_what_raw_data_does(onnxhone):
    typed, raw = small(), small()
    for code in sorted(set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED, TensorProto.STRING}):
        kind = helper.tensor_dtype_to_np_dtype(code)
        values = np.array([1, -2, 0, 4, -1] if code != TensorProto.FLOAT8E8M0 else [1, 2, 4, 8, 16]).astype(
            kind
        )
        typed.graph.initializer.append(helper.make_tensor(f"t{code}", code, [5], values))
        assert not typed.graph.initializer[-1].raw_data
        raw.graph.initializer.append(numpy_helper.from_array(values, f"t{code}"))
    result = rewritten(onnxhone, typed.SerializeToString())
    assert [t.raw_data for t in result.graph.initializer] == [t.raw_data for t in raw.graph.initializer]

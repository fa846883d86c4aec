"""A small model to spoil or to make odd, and the commands that read it."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

# The weight is large enough to stay in the mapped file.
W = np.random.default_rng(0).standard_normal((24, 24), np.float32)
X = np.linspace(-1, 1, 48, dtype=np.float32).reshape(2, 24)
Y = np.maximum(X @ W, 0)
BODY = "a = Identity(x) b = MatMul(a, w) y = Relu(b)"
WRITERS = ["optimize", "rename", "infer-shapes", "extract", "expose"]


def small(body=BODY, signature="(float[N,24] x) => (float[N,24] y)", opsets='"" : 18', functions=""):
    text = f"<ir_version: 9, opset_import: [{opsets}]> g {signature} {{ {body} }} {functions}"
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(numpy_helper.from_array(W, "w"))
    return model


def refer(tensor, **entries):
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))


def external(location="w.bin", **entries):
    model = small()
    refer(model.graph.initializer[0], location=location, **entries)
    return model


def lay_out(files):
    """A content is bytes, a protobuf message, the Path that a link leads to, or a function that makes it."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())


def commands_reading(model, other):
    """Each way to read `model`, with `other` where two are needed."""
    return [
        *([name, model, "-o", "out.onnx"] for name in WRITERS),
        ["verify", model, other],
        ["verify", other, model],
        ["run", model, "-o", "out.npz"],
        ["bench", model, "--runs", "1"],
        ["ops", model],
        ["reduce", model, "--command", "! grep -q MatMul {}", "-o", "report"],
        ["inspect", model],
    ]

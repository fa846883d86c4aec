"""Exports a model from PyTorch, optimizes it in memory, and runs the result in onnxruntime."""

import onnxruntime
import torch

import onnxhone

layer = torch.nn.TransformerEncoderLayer(d_model=64, nhead=4, dim_feedforward=128, batch_first=True).eval()
tokens = torch.randn(2, 10, 64)
exported = torch.onnx.export(
    layer,
    (tokens,),
    input_names=["tokens"],
    dynamic_shapes=({0: "batch", 1: "length"},),
    optimize=False,
    verbose=False,
)

model, report = onnxhone.optimize(exported.model_proto, require_verified=True)
print(report)

tokens = torch.randn(3, 7, 64)
session = onnxruntime.InferenceSession(model.SerializeToString())
[result] = session.run(None, {"tokens": tokens.numpy()})
torch.testing.assert_close(torch.from_numpy(result), layer(tokens))
print("onnxruntime agrees with PyTorch")

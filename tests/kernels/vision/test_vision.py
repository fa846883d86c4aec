"""What ONNX's conformance data lacks or has only in miniature, against onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import oracle
from support.program import Program


def check(tmp_path, op, opset, inputs, **attributes):
    names = [f"x{i}" for i in range(len(inputs))]
    graph = helper.make_graph(
        [helper.make_node(op, names, ["y"], **attributes)],
        op,
        [],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None] * 4)],
        [numpy_helper.from_array(x.astype(np.float32), name) for x, name in zip(inputs, names, strict=True)],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    onnx.save(model, tmp_path / "model.onnx")
    Program(tmp_path)("run", "model.onnx", "-o", "out.npz")
    (expected,) = oracle.session(tmp_path / "model.onnx", threads=1).run(None, {})
    assert oracle.difference(expected, np.load(tmp_path / "out.npz")["y"], 1e-5) is None


@pytest.mark.parametrize("scale", [1.0, 0.5, 0.3])
@pytest.mark.parametrize("bins", [[1, 1], [2, 3], [7, 7]])
def test_max_roi_pool(tmp_path, bins, scale):
    rng = np.random.default_rng(0)
    regions = np.hstack([rng.integers(0, 2, (200, 1)), rng.integers(-20, 140, (200, 4)) / 2])
    inputs = [rng.normal(size=(2, 3, 60, 50)), regions]
    check(tmp_path, "MaxRoiPool", 1, inputs, pooled_shape=bins, spatial_scale=scale)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["bilinear", "nearest", "bicubic"])
def test_grid_sample_of_many_points(tmp_path, mode, padding):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(size=(2, 3, 5, 7)), rng.uniform(-3, 3, (2, 30, 31, 2))]
    check(tmp_path, "GridSample", 16, inputs, mode=mode, padding_mode=padding)


def test_deform_conv_of_several_bands_and_groups(tmp_path):
    rng = np.random.default_rng(0)
    shapes = [(2, 6, 50, 25), (4, 3, 3, 2), (2, 36, 25, 24), (4,), (2, 18, 25, 24)]
    window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    inputs = [rng.normal(size=shape) for shape in shapes]
    check(tmp_path, "DeformConv", 19, inputs, group=2, offset_group=3, **window)

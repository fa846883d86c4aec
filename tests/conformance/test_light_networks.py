"""The networks that the onnx package ships without their weights agree with onnxruntime.

As shipped, each weight repeats one number, so all classes get the same score whatever the input.
Here the weights vary.
"""

import math

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import conformance
import oracle
from support.program import Program

NETWORKS = sorted((conformance.DATA / "light").glob("*.onnx"))
# A weight is a run of this many random numbers, over and over, which keeps VGG's 574 MB out of the file.
# It is prime, so that the rows of a weight differ.
PERIOD = 10_007


def varied_weight(graph, name, shape, rng):
    """The nodes that make it. Vectors are positive, as variances must be; others keep the signal's scale."""
    size = math.prod(shape)
    is_vector = size == max(shape)
    deviation = math.sqrt(2 * shape[0] / size)
    run = rng.uniform(0.5, 1, PERIOD) if is_vector else rng.normal(0, deviation, PERIOD)
    parts = {"run": run.astype(np.float32), "repeats": [math.ceil(size / PERIOD)], "shape": shape}
    for part, values in parts.items():
        graph.initializer.append(numpy_helper.from_array(np.asarray(values), f"{name}.{part}"))
    return [
        helper.make_node("Tile", [f"{name}.run", f"{name}.repeats"], [f"{name}.long"]),
        helper.make_node("Slice", [f"{name}.long"], [f"{name}.flat"], starts=[0], ends=[size]),
        helper.make_node("Reshape", [f"{name}.flat", f"{name}.shape"], [name]),
    ]


def with_varied_weights(model, rng):
    """Also drops the last Softmax, which would hide all scores but the highest."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type == "ConstantOfShape":
            nodes += varied_weight(
                graph, node.output[0], numpy_helper.to_array(stored[node.input[0]]).tolist(), rng
            )
        elif node.op_type == "Softmax":
            nodes.append(helper.make_node("Identity", node.input, node.output))
        else:
            nodes.append(node)
    inputs = [value for value in graph.input if value.name not in stored]
    varied = helper.make_graph(nodes, graph.name, inputs, graph.output, graph.initializer)
    return helper.make_model(varied, ir_version=4, opset_imports=model.opset_import)


def test_all_nine_are_found():
    assert len(NETWORKS) == 9


@pytest.mark.parametrize("path", NETWORKS, ids=lambda path: path.stem)
def test_agrees_with_onnxruntime(tmp_path, path):
    rng = np.random.default_rng(0)
    model = with_varied_weights(onnx.load(path), rng)
    onnx.save(model, tmp_path / "model.onnx")
    (image,), (scores,) = model.graph.input, model.graph.output
    feeds, other_feeds = ({image.name: oracle.random_tensor(image, {}, rng, (-n, n))} for n in (100, 50))
    session = oracle.session(tmp_path / "model.onnx", threads=1)
    (expected,), (other,) = session.run(None, feeds), session.run(None, other_feeds)
    del session
    assert np.isfinite(expected).all()
    assert len(np.unique(expected)) > 500
    assert oracle.difference(expected, other, 1e-3), "the scores do not depend on the image"

    np.savez(tmp_path / "in.npz", **feeds)
    Program(tmp_path)("run", "model.onnx", "--inputs", "in.npz", "-o", "out.npz", "--threads", "1")
    with np.load(tmp_path / "out.npz") as actual:
        assert oracle.difference(expected, actual[scores.name], 1e-5) is None

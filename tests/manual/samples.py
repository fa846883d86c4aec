"""The files that the manual takes its reader to have."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from importers.sources import RECORDED, symbol, write
from support.program import EXAMPLE, HEADER

ROOT = Path(__file__).parents[2]

GATE = "g (float[2,3] x) => (float[2,3] y) {{ e = Exp(x) [gate] t = {}(e) y = Neg(t) }}"
GRAPHS = {
    "tanh.onnx": GATE.format("Tanh"),
    "sigmoid.onnx": GATE.format("Sigmoid"),
    "lacking.onnx": """g (float[2] x) => (float[2] y) {
        a = Relu(x) b = Gelu(a) c = custom.Probe(b) y = Relu(c) }""",
    "loop.onnx": """g (float x) => (float y) <int64 trips = {300000}> {
        y = Loop(trips, "", x) <body = b (int64 i, bool c, float s) => (bool c, float t) { t = Sin(s) }> }""",
    "doubling.onnx": """g (float[N,2] x) => (float[?,2] y) {
        a = Relu(x) b = Exp(a) c = Neg(b) d = Add(c, a) wide = Concat<axis = 0>(d, d) y = Tanh(wide) }""",
}
# Stands for a tool that refuses a model.
CHECK = """import sys, onnx
if any(node.op_type == "Softmax" for node in onnx.load(sys.argv[1]).graph.node):
    sys.exit("Invalid axis")
"""


def write_samples():
    for folder in ("examples", "dist"):
        Path(folder).symlink_to(ROOT / folder)
    classifier = EXAMPLE.read_text().replace("[1,1,28,28]", "[batch,1,28,28]").replace("[1,10]", "[batch,10]")
    onnx.save(onnx.parser.parse_model(classifier), "model.onnx")
    onnx.save(onnx.parser.parse_model(classifier.replace("Relu (norm2)", "Elu (norm2)")), "wrong.onnx")
    for name, graph in GRAPHS.items():
        onnx.save(onnx.parser.parse_model(HEADER + graph), name)
    np.save("digit.npy", np.random.default_rng(0).random((1, 1, 28, 28), np.float32))
    Path("check.py").write_text(CHECK)
    write_other_formats()


def write_other_formats():
    def write_case(name, *files):
        write(dict(zip(files, RECORDED[name].files.values(), strict=True)))
        return RECORDED[name]

    write_case("tensorflow/conv_valid", "frozen.pb")
    write_case("legacy/prior_box", "ssd.onnx")
    caffe = write_case("caffe/deconvolution", "deploy.prototxt", "weights.caffemodel")
    np.savez("recorded.npz", **caffe.inputs, **caffe.outputs)
    weights = {"arg:w": np.ones((1, 3, 1, 1), np.float32)}
    symbol("Convolution", ["data", "w"], weights, kernel="(1, 1)", num_filter="1", no_bias="True")
    Path("net.params").rename("net-0000.params")

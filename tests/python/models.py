"""Small models for the tests of the Python package."""

import onnx.parser

from support.program import HEADER


def parse(graph):
    return onnx.parser.parse_model(HEADER + graph)


def cluttered():
    return parse("""g (float[N,2,3] x) => (float[N,2,3] y) {
        a = Transpose<perm = [0, 2, 1]>(x)
        b = Relu(a)
        c = Transpose<perm = [0, 2, 1]>(b)
        y = Identity(c)
    }""")


def chain(middle):
    return parse(f"g (float[N,4] x) => (float[N,4] y) {{ a = Neg(x) b = {middle}(a) y = Exp(b) }}")


def endless():
    return parse("""g (float x) => (float y) <bool yes = {1}> {
        y = Loop("", yes, x) <body = b (int64 i, bool c, float s) => (bool c, float t) { t = Sin(s) }>
    }""")


def op_types(model):
    return [node.op_type for node in model.graph.node]


def shape_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]

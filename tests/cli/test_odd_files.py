"""Files that are unusual, but mean one thing. onnxruntime judges what each command makes of them."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import oracle
from support.model_files import WRITERS, W, X, Y, commands_reading, external, lay_out, refer, small

DATA = W.tobytes()
SHAPELY = "s = Shape(x) z = ConstantOfShape(s) a = Add(x, z) b = MatMul(a, w) y = Relu(b)"


def named(x, a, b, w, y):
    """The names need not be UTF-8, so they are put into the bytes."""
    marks = [bytes([letter]) * len(name) for letter, name in zip(b"XABWY", (x, a, b, w, y), strict=True)]
    model = small()
    identity, matmul, relu = model.graph.node
    model.graph.input[0].name = identity.input[0] = marks[0]
    identity.output[0] = matmul.input[0] = marks[1]
    matmul.name = matmul.output[0] = relu.input[0] = marks[2]
    model.graph.initializer[0].name = matmul.input[1] = marks[3]
    model.graph.output[0].name = relu.output[0] = marks[4]
    content = model.SerializeToString()
    for mark, name in zip(marks, (x, a, b, w, y), strict=True):
        content = content.replace(mark, name)
    return content


def stale():
    model = small(SHAPELY)
    declarations = (("a", 1, [7, 24]), ("b", 1, [1, 2, 3]), ("s", 1, [2]), ("w", 1, [5]), ("gone", 1, []))
    model.graph.value_info.extend(helper.make_tensor_value_info(*entry) for entry in declarations)
    return model


def with_ir_version(version):
    model = small()
    model.ir_version = version
    return model


def sparse(**entries):
    model = small()
    values = numpy_helper.from_array(W.ravel(), "w")
    if entries:
        refer(values, **entries)
    indices = numpy_helper.from_array(np.arange(W.size))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, W.shape))
    model.graph.ClearField("initializer")
    return model


def in_constant(model):
    if model.graph.sparse_initializer:
        attributes = {"sparse_value": model.graph.sparse_initializer.pop()}
    else:
        attributes = {"value": model.graph.initializer.pop()}
    model.graph.node.insert(0, helper.make_node("Constant", [], ["w"], **attributes))
    return model


def untyped_attributes():
    model = small("""t = Constant<value = bool {1}>() a = Flatten<axis = 1>(x) c = Transpose<perm = [0, 1]>(a)
        b = If(t) <then_branch = p () => (float[] u) { u = MatMul(c, w) }, else_branch = q () => (float[] v) {
        v = Neg(c) }> y = LeakyRelu<alpha = 0.0>(b)""")
    for node in model.graph.node:
        for attribute in node.attribute:
            attribute.ClearField("type")
    return model


def text(encoding, newline):
    lines = [
        "\ufeff# Größe: 😀",
        '<ir_version: 9, opset_import: ["" : 18]>',
        'g (float[N,24] x) => (float[N,24] y) <float[24,24] w = ["location" : "é😀.bin"]> {',
        "b = MatMul(x, w)  # The product.",
        "y = Relu(b) }",
    ]
    return {"in/m.onnxtxt": newline.join(lines).encode(encoding), "in/é😀.bin": DATA}


def cache(blobs):
    return {
        "hub/repo/snapshots/1/onnx/m.onnx": Path("../../../blobs/a"),
        "hub/repo/snapshots/1/onnx/w.bin": Path("../../../blobs/b"),
        **blobs,
    }


# The body's input `x` hides the model's, and the `b` within it is not the one that follows.
HIDDEN = """n = Constant<value = int64 {1}>() m = MatMul(x, w)
    l = Loop(n, "", m) <body = step (int64 i, bool c, float[N,24] x) => (bool d, float[N,24] b) {
        d = Identity(c) b = Relu(x) }>
    b = Identity(l) y = Clip(b, "", "")"""
# `low` is passed on by reference and has a default. `high` is left out at each level.
FUNCTIONS = """<domain: "f", opset_import: ["f" : 1]> Outer <slope: float = 0.0, unset> (u, high) => (v) {
        v = f.Inner<low: float = @slope, unset: int = @unset>(u, high) }
    <domain: "f", opset_import: ["" : 18]> Inner <low, unset> (u, high) => (v) {
        c = Clip(u, "", high) f = Flatten<axis: int = @unset>(c) v = LeakyRelu<alpha: float = @low>(f) }"""

MODELS = {
    "unsorted": small("y = Relu(b) b = MatMul(a, w) a = Identity(x)"),
    "names": named("entrée 0".encode(), b'a,"b"\\\n\0', b"\xff\x1b[0m\xc3", "../вес".encode(), b"/y/../%s"),
    "size -1": small(SHAPELY, "(float[-1,24] x) => (float[-1,-1] y)"),
    "stale value_info": stale(),
    "output with no shape": small(signature="(float[N,24] x) => (float[] y)"),
    "output with no type": small(signature="(float[N,24] x) => (y)"),
    "later IR version": with_ir_version(99),
    "opset twice": small(
        "b = MatMul(x, w) r = Relu(b) y = ReduceMax<noop_with_empty_axes = 1>(r)",
        opsets='"" : 18, "ai.onnx" : 13, "" : 14',
    ),
    "sparse": sparse(),
    "hidden names": small(HIDDEN),
    "references": small("b = MatMul(x, w) y = f.Outer(b)", opsets='"" : 18, "f" : 1', functions=FUNCTIONS),
    "untyped attributes": untyped_attributes(),
}
# The first file is the model.
FILES = {
    **{name: {"m.onnx": model} for name, model in MODELS.items()},
    "paths": {"мои 模型/a'$(b) \n\udcff.onnx": external("é \\ *.bin"), "мои 模型/é \\ *.bin": DATA},
    "data with notes": {
        "in/m.onnx": external("./a/../b//w.bin", offset=3, checksum="0" * 40, basepath="/"),
        "in/a": Path.mkdir,
        "in/b/w.bin": b"pad" + DATA + b"pad",
    },
    "data of a constant": {"in/m.onnx": in_constant(external()), "in/w.bin": DATA},
    "data of a sparse weight": {"in/m.onnx": sparse(location="w.bin"), "in/w.bin": DATA},
    "data of a sparse constant": {"in/m.onnx": in_constant(sparse(location="w.bin")), "in/w.bin": DATA},
    "linked folder": {"link/m.onnx": external(), "real/w.bin": DATA},
    "cache": cache({"hub/repo/blobs/a": external(), "hub/repo/blobs/b": DATA}),
    "cache with shared data": cache(
        {
            "hub/repo/blobs/a": external(),
            "hub/repo/blobs/b": Path("../../blobs/2e/2e"),
            "hub/blobs/2e/2e": DATA,
        }
    ),
    "cache with all shared": cache(
        {
            "hub/repo/blobs/a": Path("../../blobs/1f/1f"),
            "hub/repo/blobs/b": Path("../../blobs/2e/2e"),
            "hub/blobs/1f/1f": external(),
            "hub/blobs/2e/2e": DATA,
        }
    ),
    "UTF-8 with CRLF": text("utf-8", "\r\n"),
    "UTF-16 little-endian": text("utf-16-le", "\r\n"),
    "UTF-16 big-endian": text("utf-16-be", "\n"),
}


def assert_computes_y(path):
    model = onnx.load(path)
    # onnxruntime refuses what it does not know, and takes stale declarations at their word.
    model.ir_version = 9
    model.graph.ClearField("value_info")
    onnx.save(model, "judged.onnx")
    session = oracle.session(Path("judged.onnx"))
    y = session.run([model.graph.output[0].name], {session.get_inputs()[0].name: X})[0]
    np.testing.assert_allclose(y, Y, atol=1e-5)


@pytest.mark.parametrize("name", FILES)
def test_every_command_takes(onnxhone, name):
    if name == "linked folder":
        lay_out({"real": Path.mkdir, "link": Path("real")})
    lay_out({"plain.onnx": small(), **FILES[name]})
    for command in commands_reading(next(iter(FILES[name])), "plain.onnx"):
        report = onnxhone.report(*command)
        assert report.get("verdict", "equal") == "equal"
        if command[0] in WRITERS:
            assert_computes_y("out.onnx")


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    "files", [{"m.onnx": small()}, {"m.onnx": external("m.onnx.data"), "m.onnx.data": DATA}]
)
def test_output_onto_the_input(onnxhone, command, files):
    lay_out(files)
    onnxhone(command, "m.onnx", "-o", "./m.onnx")
    assert sorted(os.listdir()) == list(files)
    assert_computes_y("m.onnx")


def test_a_size_of_0_is_empty(onnxhone):
    lay_out({"m.onnx": small(SHAPELY, "(float[0,24] x) => (float[0,24] y)")})
    for command in commands_reading("m.onnx", "m.onnx"):
        onnxhone(*command)
    assert onnxhone.report("run", "m.onnx", "-o", "out.npz")["outputs"][0]["shape"] == [0, 24]


@pytest.mark.parametrize(
    "line",
    [f"{name} --input x=x.npy" for name in ("optimize --no-repair", "expose", "extract")]
    + [
        f"{name} --input-shape x:2,24"
        for name in ("optimize --no-repair", "expose", "extract", "infer-shapes")
    ],
)
def test_a_size_of_0_is_open_if_the_given_inputs_say_so(onnxhone, line):
    lay_out({"m.onnx": small(SHAPELY, "(float[0,24] x) => (float[0,24] y)")})
    np.save("x.npy", X)
    notes = onnxhone(*line.split(), "m.onnx", "-o", "out.onnx").stderr
    assert ("declared as 0" in notes) == line.startswith("optimize")
    onnx.checker.check_model("out.onnx", full_check=True)
    assert_computes_y("out.onnx")
    if not line.startswith("expose"):
        onnxhone("verify", "m.onnx", "out.onnx", "--input", "x=x.npy", "--layers")


@pytest.mark.parametrize("line", ["optimize", "optimize --rename", "extract", "expose", "infer-shapes"])
def test_training_info_stays_only_with_all_values(onnxhone, line):
    model = small()
    step = onnx.parser.parse_graph("step () => (float[24,24] new_w) { new_w = Gemm<transA = 1>(a, b, w) }")
    model.training_info.append(helper.make_training_info(step, [("w", "new_w")], None, None))
    lay_out({"m.onnx": model})
    notes = onnxhone(*line.split(), "m.onnx", "-o", "out.onnx").stderr
    stays = line in ("expose", "infer-shapes")
    assert list(onnx.load("out.onnx").training_info) == (list(model.training_info) if stays else [])
    assert ("no training_info" in notes) != stays


def test_sharding_names_only_values_of_its_node(onnxhone):
    model = small()
    model.ir_version = 11
    model.configuration.add(name="pair", num_devices=2)
    configuration = model.graph.node[1].device_configurations.add(configuration_id="pair", pipeline_stage=1)
    for name in ("a", "w", "b"):
        configuration.sharding_spec.add(tensor_name=name, device=[0, 1])
    lay_out({"m.onnx": model})
    onnxhone("optimize", "m.onnx", "-o", "out.onnx")
    result = onnx.load("out.onnx")
    del configuration.sharding_spec[0]
    assert list(result.graph.node[0].device_configurations) == [configuration]
    assert result.configuration == model.configuration


def test_untyped_lists_of_tensors_and_graphs_are_kept(onnxhone):
    model = small("y = custom.Odd(x)", opsets='"" : 18, "custom" : 1')
    body = onnx.parser.parse_graph("body () => (float[24,24] v) { v = Neg(w) }")
    body.node[0].ClearField("domain")
    tensor = helper.make_tensor("t", TensorProto.UINT8, [1], b"a", raw=True)
    typed = [helper.make_attribute("tensors", [tensor]), helper.make_attribute("graphs", [body])]
    model.graph.node[0].attribute.extend(typed)
    for attribute in model.graph.node[0].attribute:
        attribute.ClearField("type")
    lay_out({"m.onnx": model})
    onnxhone("infer-shapes", "m.onnx", "-o", "out.onnx")
    assert list(onnx.load("out.onnx").graph.node[0].attribute) == typed

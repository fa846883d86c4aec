"""verify --against, with onnxruntime as the other runtime."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import corpus
import oracle

GRAPH = "g (float[N,3] x) => (float[N,3] y) { a = Exp(x) b = Tanh(a) y = Neg(b) }"
X = np.linspace(-2, 1, 6, dtype=np.float32).reshape(2, 3)
AGAINST = "verify", "model.onnx", "--against"


def record(onnxhone, feeds):
    onnxhone("expose", "model.onnx", "-o", "exposed.onnx")
    session = oracle.session("exposed.onnx", threads=1)
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feeds), strict=True))


def save_folder(side, values, named=True):
    Path("data").mkdir(exist_ok=True)
    for i, (name, array) in enumerate(values.items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(array, name if named else None), f"data/{side}_{i}.pb")


def compared(report):
    return [layer["value"] for layer in report["layers"]]


@pytest.fixture
def values(onnxhone):
    onnxhone.save(GRAPH)
    return record(onnxhone, {"x": X})


def test_shufflenet_agrees_at_every_layer_and_a_planted_fault_is_located(onnxhone):
    corpus.build(corpus.DEFAULT_CORPUS / "shufflenet_v2.skeleton.gz", Path("model.onnx"))
    model = onnx.load("model.onnx")
    entry = json.loads((corpus.DEFAULT_CORPUS / "index.json").read_text())["shufflenet_v2"]
    feeds = next(corpus.feeds(model, entry))
    recorded = record(onnxhone, feeds)
    onnx.checker.check_model("exposed.onnx", full_check=True)
    assert set(recorded) == {name for node in model.graph.node for name in node.output}
    np.savez("run.npz", **feeds, **recorded)
    report = onnxhone.report(*AGAINST, "run.npz", "--threads", "1")
    assert {layer["status"] for layer in report["layers"]} == {"agrees"}
    computed = {name for node in model.graph.node if node.op_type != "Constant" for name in node.output}
    assert set(compared(report)) >= computed

    name = [node for node in model.graph.node if node.op_type == "Conv"][30].output[0]
    recorded[name][:, 5] *= np.float32(1.001)
    np.savez("run.npz", **feeds, **recorded)
    first = onnxhone.report(*AGAINST, "run.npz", "--threads", "1", status=1)["first_difference"]
    assert (first["value"], first["op_type"]) == (name, "Conv")


@pytest.mark.parametrize("named", [True, False])
def test_folder_of_the_exposed_model(onnxhone, values, named):
    save_folder("input", {"x": X}, named)
    save_folder("output", dict(reversed(values.items())) if named else values, named)
    assert compared(onnxhone.report(*AGAINST, "data")) == ["a", "b", "y"]
    save_folder("output", {**values, "b": values["b"] + np.float32(0.01)}, named)
    assert onnxhone.report(*AGAINST, "data", status=1)["first_difference"]["value"] == "b"


def test_folder_of_the_model_itself(onnxhone, values):
    save_folder("input", {"x": X}, named=False)
    save_folder("output", {"y": -values["y"]}, named=False)
    assert onnxhone.report(*AGAINST, "data", status=1)["first_difference"]["values"] == ["a", "b", "y"]
    Path("data/output_0.pb").rename("data/output_3.pb")
    assert "output_3.pb names no value" in onnxhone.refusal(*AGAINST, "data")


@pytest.mark.parametrize("target", ["data", "data.npz"])
def test_our_own_run_agrees(onnxhone, target):
    onnxhone.save("""g (float[2] x) => (float[4] y) {
        h = Cast<to = 16>(x) f = Cast<to = 1>(h) s = SequenceConstruct(f, x)
        y = ConcatFromSequence<axis = 0>(s) }""")
    onnxhone("run", "model.onnx", "--all", "-o", target)
    report = onnxhone.report(*AGAINST, target)
    assert {"h", "f", "y"} <= set(compared(report))
    assert not any("lacks" in note for note in report["notes"])


def test_a_sequence_is_known_by_its_name(onnxhone):
    onnxhone.save(
        "g (float[2] x) => (float[4] y) { s = SequenceConstruct(x, x) y = ConcatFromSequence<axis = 0>(s) }"
    )
    x = np.float32([1, 2])
    save_folder("input", {"x": x})
    Path("data/output_0.pb").write_bytes(onnx.numpy_helper.from_list([x, -x], "s").SerializeToString())
    assert onnxhone.report(*AGAINST, "data", status=1)["first_difference"]["value"] == "s"


def test_inputs_are_never_generated(onnxhone, values):
    np.savez("run.npz", **values)
    message = onnxhone.refusal(*AGAINST, "run.npz")
    assert 'lacks the input "x"' in message
    assert "--inputs" in message
    np.save("x.npy", X)
    onnxhone(*AGAINST, "run.npz", "--input", "x=x.npy")


def test_given_inputs_take_precedence_with_a_note(onnxhone, values):
    np.savez("run.npz", x=-X, **values)
    np.savez("inputs.npz", x=X)
    assert "recorded ones differ" in onnxhone(*AGAINST, "run.npz", "--inputs", "inputs.npz").stderr


def test_a_recorded_input_overrides_its_initializer(onnxhone):
    onnxhone.save("g (float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Neg(w) }")
    np.savez("run.npz", w=np.float32([3, 4]), y=np.float32([-3, -4]))
    onnxhone(*AGAINST, "run.npz")


def test_names_that_the_model_lacks(onnxhone, values):
    np.savez("run.npz", x=X, stranger=X, **values)
    assert '"stranger"' in onnxhone(*AGAINST, "run.npz").stderr
    np.savez("run.npz", values["y"], x=X)
    assert "holds no result of the model" in onnxhone.refusal(*AGAINST, "run.npz")


def test_a_corrupt_value_is_bad_input_and_leaves_no_dump(onnxhone, values):
    save_folder("input", {"x": X})
    save_folder("output", values)
    path = Path("data/output_2.pb")
    path.write_bytes(path.read_bytes()[:-5])
    assert "output_2.pb" in onnxhone.refusal(*AGAINST, "data", "--dump", "new/dump")


def test_dump_has_the_recorded_side(onnxhone, values):
    np.savez_compressed("run.npz", x=X, **values)
    onnxhone(*AGAINST, "run.npz", "--dump", "dump")
    layer = json.loads(Path("dump/index.json").read_text())["layers"][1]
    np.testing.assert_array_equal(np.load(f"dump/{layer['candidate']}"), values["b"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--against"),
        (["model.onnx", "--against", "run.npz"], "exclude each other"),
        (["--against", "missing.npz"], "missing.npz"),
        (["--against", "y.npy"], "holds one value"),
        (["--against", "model.onnx"], "not a .npz archive"),
    ],
)
def test_bad_usage(onnxhone, arguments, message):
    onnxhone.save(GRAPH)
    assert message in onnxhone.refusal("verify", "model.onnx", *arguments)

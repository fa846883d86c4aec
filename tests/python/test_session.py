import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import onnxhone as hone
from python.models import cluttered, endless, parse

PAIR = "g (float[N,?] x) => (float[N,?] y, float[N,?] z) { y = Neg(x) z = Abs(y) }"


def test_it_has_the_shape_of_onnxruntime():
    session = hone.Session(parse(PAIR))
    assert session.get_inputs() == [("x", "tensor(float)", ["N", None])]
    assert [port.name for port in session.get_outputs()] == ["y", "z"]
    x = np.array([[1, -2]], np.float32)
    np.testing.assert_array_equal(session.run(None, {"x": x}), [-x, abs(x)])
    np.testing.assert_array_equal(session.run(["z", "y", "z"], {"x": x}), [abs(x), -x, abs(x)])
    np.testing.assert_array_equal(x, [[1, -2]])
    with pytest.raises(hone.Error, match='no output "w"'):
        session.run(["w"], {"x": x})
    with pytest.raises(hone.Error, match='"x" is not given'):
        session.run(None, {})
    with pytest.raises(hone.Error, match="must be float32"):
        session.run(None, {"x": x[0]})


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.float64),
        lambda x: x.tolist(),
        lambda x: np.repeat(x, 2, 1)[:, ::2],
        lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    ],
)
def test_any_layout_gives_the_same(arrange):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.testing.assert_array_equal(hone.Session(parse(PAIR)).run(["y"], {"x": arrange(x)})[0], -x, strict=True)


def test_arrays_are_not_copied():
    addresses = []

    def spy(x):
        addresses.append(x.ctypes.data)
        return x

    model = parse("g (float[N] x) => (float[N] y) { a = custom.Spy(x) y = Neg(a) b = custom.Spy(y) }")
    model.graph.output.append(helper.make_tensor_value_info("b", TensorProto.FLOAT, ["N"]))
    x = np.ones(1000, np.float32)
    hone.register_operator("custom", "Spy", spy)
    try:
        y, _ = hone.Session(model).run(None, {"x": x})
    finally:
        hone.unregister_operator("custom", "Spy")
    assert addresses == [x.ctypes.data, y.ctypes.data]


def test_results_are_the_callers_own(tmp_path):
    graph = """g (float[2] x) => (float[2] same, float[2] w, float[2] fixed, float[2] y)
        <float[2] w = {1, 2}> { same = Identity(x) fixed = Neg(w) y = Add(x, w) }"""
    onnx.save(parse(graph), tmp_path / "model.onnx")
    session = hone.Session(tmp_path / "model.onnx")
    x = np.zeros(2, np.float32)
    kept = session.run(None, {"x": x})
    for output in session.run(None, {"x": x}):
        output[:] = 9
    for outputs in (kept, session.run(None, {"x": x})):
        np.testing.assert_array_equal(outputs, [[0, 0], [1, 2], [-1, -2], [1, 2]])


def test_strings_sequences_and_empty_tensors():
    session = hone.Session(
        parse("""g (string[N] s, seq(float[M]) q, float[M] x) => (string[N] t, seq(float[M]) r) {
            t = Identity(s) r = SequenceInsert(q, x) }""")
    )
    t, r = session.run(None, {"s": ["é", ""], "q": [], "x": np.zeros(0, np.float32)})
    assert t.tolist() == ["é", ""]
    assert [item.shape for item in r] == [(0,)]
    with pytest.raises(hone.Error, match="one type"):
        session.run(None, {"s": ["a"], "q": [np.zeros(1, np.float32), np.zeros(1)], "x": [1.0]})


def test_threads_share_a_session():
    session = hone.Session(cluttered())

    def run(count):
        return session.run(None, {"x": np.full((count, 2, 3), count, np.float32)})[0].sum()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(200))) == [6 * count**2 for count in range(200)]


def large_sum():
    return hone.Session(parse(PAIR), threads=2).run(["z"], {"x": np.ones((1000, 1000), np.float32)})[0].sum()


def test_a_forked_child_can_use_threads():
    assert large_sum() == 1e6
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_sum).get(timeout=120) == 1e6


@pytest.mark.parametrize(
    "work",
    [
        lambda: hone.Session(endless()).run(None, {"x": 1.0}),
        lambda: hone.verify(endless(), endless(), scale_limits=1e6),
    ],
)
def test_ctrl_c_stops_endless_work(work):
    """The timer's thread gets to send the signal only if the work has released the GIL."""
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    signal.signal(signal.SIGINT, former)


@pytest.mark.parametrize("padding", range(4))
@pytest.mark.parametrize("is_attribute", [False, True])
def test_the_file_may_change(tmp_path, padding, is_attribute):
    """Weights that the padding leaves aligned could be read where they lie."""
    model = parse("g (float[5000] x) => (float[5000] y) { y = Add(x, w) }")
    model.producer_name = "p" * (padding + 1)
    weight = onnx.numpy_helper.from_array(np.ones(5000, np.float32), "w")
    if is_attribute:
        model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["w"], value=weight))
    else:
        model.graph.initializer.append(weight)
    onnx.save(model, tmp_path / "model.onnx")
    session = hone.Session(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_bytes(bytes(model.ByteSize()))
    assert session.run(None, {"x": np.ones(5000, np.float32)})[0].sum() == 10000


def test_rows_may_be_a_list():
    [y] = hone.Session(cluttered()).run(None, {"x": list(np.ones((4, 2, 3), np.float32))})
    assert y.shape == (4, 2, 3)


def test_names_need_not_be_utf8():
    model = parse("g (float[1] inX) => (float[1] outX) { outX = Neg(inX) }").SerializeToString()
    session = hone.Session(model.replace(b"inX", b"in\xff").replace(b"outX", b"out\xff"))
    [given], [result] = session.get_inputs(), session.get_outputs()
    assert session.run([result.name], {given.name: [1.0]})[0].tolist() == [-1]
    with pytest.raises(TypeError, match="a name is a str"):
        session.run(None, {0: [1.0]})

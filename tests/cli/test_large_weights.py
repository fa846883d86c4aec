"""`optimize` on weights that are large enough for threads, for temporary files and for external data."""

import os
import resource
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

import oracle


def save(onnxhone, graph, **weights):
    model = onnxhone.save(graph)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    onnx.save(model, "model.onnx")


def test_bytes_are_the_same_at_every_thread_count_and_instruction_set(onnxhone):
    random = np.random.default_rng(0)
    shapes = {"a": (384, 1500), "b": (1500, 384), "image": (1, 32, 48, 48), "filters": (48, 32, 3, 3)}
    save(
        onnxhone,
        """g (float[1] x) => (float[384,384] product, float[1,384] row, float[1,48,46,46] features,
            float[1,1] total, float[1,1500] columns, float[384,1] rows, float[384,1500] shares)
        <int64[1] first = {0}> {
          p = MatMul(a, b) product = Mul(x, p)
          c = ReduceSum(a, first) columns = Mul(x, c)
          v = MatMul(c, b) row = Mul(x, v)
          f = Conv(image, filters) g = Erf(f) features = Mul(x, g)
          e = Exp(b) t = ReduceSum(e) total = Mul(x, t)
          h = Tanh(a) r = ReduceMean<axes = [1]>(h) rows = Mul(x, r)
          s = Softmax(a) shares = Mul(x, s) }""",
        **{name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()},
    )
    results = set()
    # The empty name stands for the best that the processor has.
    for isa in ("baseline", "avx2" if "avx2" in Path("/proc/cpuinfo").read_text() else "", ""):
        for threads in ("1", "2", "7"):
            flags = ("--no-verify", "--threads", threads, "--max-growth", "10000000")
            onnxhone(
                "optimize", "model.onnx", "-o", "out.onnx", *flags, env={**os.environ, "ONNXHONE_ISA": isa}
            )
            results.add(Path("out.onnx").read_bytes())
    assert len(results) == 1
    assert oracle.op_counts(onnx.load("out.onnx")) == {"Mul": 7}


def test_rewritten_weights_may_be_larger_than_the_memory(onnxhone):
    count, side = 96, 1024
    base = np.random.default_rng(0).standard_normal((side, side), np.float32)
    layers = " ".join(f"t{i} = Transpose(w{i}) h{i + 1} = Pow(h{i}, t{i})" for i in range(count))
    graph = f"g (float[1] h0) => (float[{side},{side}] h{count}) {{ {layers} }}"
    save(onnxhone, graph, **{f"w{i}": base + i for i in range(count)})

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (count * base.nbytes * 3 // 4,) * 2)

    Path("scratch").mkdir()
    settings = {"env": {**os.environ, "TMPDIR": "scratch"}}
    # A sanitizer reserves terabytes.
    if b"__asan_init" not in Path(oracle.program()[-1]).read_bytes():
        settings["preexec_fn"] = limit_memory
    onnxhone("optimize", "model.onnx", "-o", "out.onnx", "--no-verify", "--threads", "1", **settings)
    weights = {tensor.name: tensor for tensor in onnx.load("out.onnx").graph.initializer}
    assert all(np.array_equal(numpy_helper.to_array(weights[f"t{i}"]), base.T + i) for i in range(count))
    assert not any(Path("scratch").iterdir())
    for model in Path().glob("*.onnx"):
        model.unlink()


def field_start(number, start, missing):
    """A length-delimited protobuf field without its last `missing` bytes."""
    length = len(start) + missing
    varint = [length >> shift & 127 | 128 * (shift < 28) for shift in range(0, 35, 7)]
    return bytes([number << 3 | 2, *varint]) + start


def test_result_over_2_gb_goes_to_external_data_with_a_note(onnxhone):
    size = 1 << 31
    onnxhone.save("g (int64[1] i) => (uint8[1] y) { y = Gather(w, i) }")
    weight = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[size]).SerializeToString()
    # A second `graph` field adds to the first. Its last bytes are those of the weight: a hole in the file.
    start = field_start(7, field_start(5, weight + field_start(9, b"", size), size), size)
    with open("model.onnx", "ab") as file:
        file.write(start)
        file.truncate(file.tell() + size - 1)
        file.write(b"\x07")
    report = onnxhone.report("optimize", "model.onnx", "-o", "out.onnx", "--no-verify")
    assert report["data_file"] == "out.onnx.data"
    assert any("over 2 GB" in note and "out.onnx.data" in note for note in report["notes"])
    assert oracle.session(Path("out.onnx")).run(None, {"i": np.array([size - 1])})[0] == [7]
    Path("out.onnx.data").unlink()

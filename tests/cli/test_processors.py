"""The program on older processors, which QEMU stands in for, and with each build of the tuned loops."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import oracle

# The same operators twice: on the input, where verification runs them, and on weights, where they are folded.
LAYERS = """$c = Conv<pads=[1,1,1,1]>($x, filters) $n = BatchNormalization($c, scale, shift, shift, scale)
            $e = Erf($n) $m = MatMul($e, matrix) $s = Softmax($m) $p = Mul($s, $m)
            $y = ReduceSum($p, axes)"""
NETWORK = f"""g (float[1,5,19,19] a_x) => (float[1,8,1,37] y) <int64[1] axes = {{2}}>
              {{ {LAYERS.replace("$", "a_")} {LAYERS.replace("$", "b_")} y = Add(a_y, b_y) }}"""
WEIGHTS = {"b_x": (1, 5, 19, 19), "filters": (8, 5, 3, 3), "matrix": (19, 37), "scale": (8,), "shift": (8,)}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "ONNXHONE_ISA"}


@pytest.fixture
def native(onnxhone):
    """The bytes of the optimized model."""
    model = onnxhone.save(NETWORK)
    rng = np.random.default_rng(0)
    for name, shape in WEIGHTS.items():
        weight = rng.uniform(0.5 if name == "scale" else -1, 1, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    onnx.save(model, "model.onnx")
    report = onnxhone.report("optimize", "model.onnx", "-o", "native.onnx", "--require-verified")
    assert (report["ops_before"]["Conv"], report["ops_after"]["Conv"]) == (2, 1)
    return Path("native.onnx").read_bytes()


@pytest.fixture
def qemu():
    if platform.machine() != "x86_64":
        pytest.skip("the program is not built for x86-64")
    if b"__asan_init" in Path(oracle.program()[-1]).read_bytes():
        pytest.skip("QEMU cannot map the shadow memory of AddressSanitizer")
    program = shutil.which("qemu-x86_64")
    if not program:
        assert not os.environ.get("CI"), "CI must install QEMU"
        pytest.skip("the tests on older processors need qemu-x86_64, which is not on the PATH")
    return program


@pytest.mark.parametrize(("processor", "isa"), [("Nehalem", "baseline"), ("Haswell", "avx2")])
def test_older_processor_writes_and_verifies_the_same_bytes(qemu, native, processor, isa):
    def report(*arguments):
        line = [qemu, "-cpu", processor, oracle.program()[-1], *arguments, "--json", "-"]
        done = subprocess.run(line, capture_output=True, text=True, env=ENVIRONMENT, timeout=300)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert report("optimize", "model.onnx", "-o", "out.onnx")["verdict"] == "equal"
    assert Path("out.onnx").read_bytes() == native
    # Only repeated runs pack their weights.
    assert report("bench", "model.onnx", "--runs", "1")["instruction_set"] == isa


@pytest.mark.parametrize("threads", ["1", "3"])
def test_baseline_loops_write_the_same_bytes_on_any_threads(onnxhone, native, threads):
    flags = "--require-verified", "--threads", threads
    onnxhone(
        "optimize", "model.onnx", "-o", "out.onnx", *flags, env={**ENVIRONMENT, "ONNXHONE_ISA": "baseline"}
    )
    assert Path("out.onnx").read_bytes() == native

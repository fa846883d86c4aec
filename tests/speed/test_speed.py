"""The arithmetic and the tables of bench/speed, on made-up figures."""

import shlex
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from capped import Tool
from speed import __main__ as command
from speed import float64, gemm, interpreter, large, markdown, optimizer, processes, runs, scale, startup
from speed.processes import UNVERIFIED
from speed.samples import OURS, REFERENCE, Sample, Series, alternate
from speed.section import Setup

FAILED = Sample({"s": 0.001, "ms": 0.001}, "exit 2")


def ms(value):
    return Sample({"ms": value})


def process(seconds, megabytes=100):
    return Sample({"s": seconds, "MB": megabytes, "anonymous MB": megabytes})


def verdicts(module, results):
    return [target.met for target in module.targets(results)]


def test_sides_take_turns_and_keep_the_least_of_each_figure():
    order = []
    samples = {"a": [process(3, 10), process(1, 30), process(2, 20)], "b": [process(1), FAILED]}

    def take(side):
        order.append(side)
        return samples[side].pop(0)

    assert alternate({"a": lambda: take("a"), "b": lambda: take("b")}, 3) == {
        "a": process(1, 10),
        "b": FAILED,
    }
    assert order == ["a", "b", "a", "b", "a"]


def test_mean_is_geometric_and_a_failure_cannot_improve_it():
    results = {"a": {"x": ms(1), "y": ms(4)}, "b": {"x": ms(8), "y": ms(8)}}
    series = Series.of_ratios(results, "x", "y", "ms")
    assert markdown.mean_and_worst(series) == "0.500; worst 1.00 (b)"
    assert series.at_most(series.mean(), 0.6)
    results["b"]["x"] = FAILED
    series = Series.of_ratios(results, "x", "y", "ms")
    assert markdown.mean(series) == "0.250 (1 of 2 measured)"
    assert not series.at_most(series.mean(), 0.6)


def test_numbers_have_three_digits_and_no_exponent():
    values = [None, 0, 0.0312, 0.9996, 1.234, 99.96, 1234.5]
    assert [markdown.number(v) for v in values] == ["-", "0", "0.031", "1.00", "1.23", "100", "1,234"]


def test_optimizer_is_held_to_time_and_memory_apart():
    sides = {
        UNVERIFIED: process(0.4, 120),
        OURS: process(2.8),
        REFERENCE: process(2, 200),
        "copy": process(0.1),
    }
    time, memory, verified = optimizer.targets({"m": sides})
    assert (time.measured, time.peers) == ("0.200 (0.400 s)", "onnxruntime 1 (2.00 s), copy 0.050")
    assert (time.met, memory.met, verified.met) == (True, False, True)


@pytest.mark.parametrize(
    ("ratios", "met"),
    [
        ((0.5, 1.4), [True, True]),
        ((0.5, 1.6), [False, True]),
        ((1.1, 1.1), [False, True]),
        ((1, 1.4), [False, False]),
    ],
)
def test_interpreter_is_held_to_its_mean_and_as_written_to_its_worst(ratios, met):
    contests = [interpreter.contest(graph, 2) for graph in (interpreter.WRITTEN, interpreter.OPTIMIZED)]
    results = {
        f"m{i}": {interpreter.side(r, c): ms(t) for c in contests for r, t in ((OURS, ratio), (REFERENCE, 1))}
        for i, ratio in enumerate(ratios)
    }
    assert verdicts(interpreter, results) == met


def test_gemm_is_held_to_its_worst_large_shape():
    name = "matrix_product<float, Layout::packed>/threads:1/m:{}/k:768/n:3072"
    listing = "\n".join(name.format(m) + "/real_time" for m in (37, 384))
    assert gemm.large_shapes(listing) == {name.format(384): (384, 768, 3072)}

    def rates(*ours):
        return {str(r): {OURS: Sample({gemm.UNIT: r}), gemm.PEAK: Sample({gemm.UNIT: 100})} for r in ours}

    assert [verdicts(gemm, rates(*ours)) for ours in ((91, 99), (89, 99), ())] == [[True], [False], [False]]


def test_stress_suites_and_start_up_keep_their_limits():
    sides = {OURS: process(9), UNVERIFIED: process(1.9), REFERENCE: FAILED}
    assert verdicts(scale, {"a": sides}) == [True, True]
    assert verdicts(scale, {"a": sides, "b": sides | {UNVERIFIED: process(2.1)}}) == [True, False]
    assert verdicts(scale, {"a": sides, "b": sides | {OURS: FAILED}}) == [False, True]
    assert [verdicts(large, {"a": {OURS: process(1, mb)}}) for mb in (599, 601)] == [[True], [False]]
    assert [verdicts(startup, {"a": {OURS: process(s)}}) for s in (0.049, 0.051)] == [[True], [False]]


def test_saved_figures_give_the_page_and_the_exit_status(tmp_path):
    results = {"a|b": {"float32": ms(2), "float64": ms(4)}, "c": {"float32": ms(8), "float64": FAILED}}
    command.save(tmp_path / "figures.json", "On a machine.", {float64.SECTION.name: results})
    flags = ["--only", "float64", "--load", tmp_path / "figures.json"]
    line = [sys.executable, "-m", "speed", tmp_path / "models", *flags]
    done = subprocess.run(line, cwd=Path(command.__file__).parents[1], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.split("\n\n") == [
        "## Targets",
        "On a machine.",
        "| What | Measured | Target | Met | Peers |\n"
        "|---|---|---|---|---|\n"
        "| A float64 run, over the float32 run | 2.00 (1 of 2 measured); worst 2.00 (a\\|b) "
        "| Mean at most 2.5 | **no** |  |",
        "## Runs in float64",
        "| Time, ms | float32 | float64 | Ratio |\n"
        "|---|---:|---:|---:|\n"
        "| a\\|b | 2.00 | 4.00 | 2.00 |\n"
        "| c | 8.00 | - | - |\n"
        "| Geometric mean | 4.00 | 4.00 (1 of 2 measured) | 2.00 (1 of 2 measured) |",
        "- c, float64: exit 2\n",
    ]


def test_small_model_is_measured_on_every_side_unless_its_outputs_disagree(tmp_path, monkeypatch):
    model = tmp_path / "digits.onnx"
    onnx.save(startup.mnist(), model)
    setup = Setup(lambda: {model: {"dims": [{}]}}, threads=[1], rounds=1, peers=[])
    monkeypatch.setattr(runs, "MOST_RUNS", 3)
    for section in (optimizer.SECTION, interpreter.SECTION, float64.SECTION):
        assert markdown.faults(section.run(setup)) == ""
    right = runs.Trial.outputs_of_onnxruntime
    monkeypatch.setattr(runs.Trial, "outputs_of_onnxruntime", lambda *given: {"y": right(*given)["y"] + 1})
    assert markdown.faults(interpreter.SECTION.run(setup)).count("y: 10 of 10 values differ") == 2


def test_anonymous_memory_leaves_out_a_mapped_file(tmp_path, monkeypatch):
    weights = tmp_path / "weights"
    weights.write_bytes(b"w" * (64 << 20))
    script = (
        "import mmap, sys, time; file = open(sys.argv[2]); own = b'x' * (32 << 20);"
        "mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ); mapped.find(b'x'); time.sleep(0.5)"
    )
    monkeypatch.setenv("ONNXHONE", shlex.join([sys.executable, "-c", script]))
    figures = processes.optimize(Tool(OURS, 60, 1000, ()), weights).figures
    assert 32 < figures["anonymous MB"] < 64 < 96 < figures["MB"]

"""What all commands share: help, the terminal, and the refusal of bad input."""

import contextlib
import os
import pty
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

MODEL = "g (float[N,3] x, int32[N,3] i) => (float[N,3] y) { f = Cast<to = 1>(i) y = Add(x, f) }"
# Each ends before the model under test.
COMMANDS = {
    "optimize": ["optimize", "-o", "out.onnx"],
    "verify": ["verify", "model.onnx"],
    "import": ["import", "-o", "out.onnx"],
    "run": ["run", "-o", "out.npz"],
    "expose": ["expose", "-o", "out.onnx"],
    "infer-shapes": ["infer-shapes", "-o", "out.onnx"],
    "rename": ["rename", "-o", "out.onnx"],
    "extract": ["extract", "-o", "out.onnx"],
    "bench": ["bench", "--runs", "2"],
    "reduce": ["reduce", "--command", "! grep -q Add {}", "-o", "report"],
    "ops": ["ops"],
}
NAMES = [
    "optimize",
    "verify",
    "import",
    "reduce",
    "run",
    "expose",
    "infer-shapes",
    "rename",
    "extract",
    "bench",
    "inspect",
    "rules",
    "ops",
]
MANUAL = "".join(
    (Path(__file__).parents[2] / "docs" / page).read_text() for page in ("command-line.md", "reports.md")
)
RUNNING = {
    name: command
    for name, command in COMMANDS.items()
    if name not in ("import", "infer-shapes", "ops", "rename")
}

every_running_command = pytest.mark.parametrize("command", RUNNING.values(), ids=RUNNING)


@pytest.fixture(autouse=True)
def model(onnxhone):
    return onnxhone.save(MODEL)


def test_help_lists_the_commands(onnxhone):
    assert re.findall(r"^  (\w[\w-]*)  +[A-Z]", onnxhone("--help").stdout, re.M) == NAMES


@pytest.mark.parametrize("name", ["M.ONNXTXT", "m.OnnxText"])
def test_text_extension_in_any_letter_case(onnxhone, name):
    onnxhone("optimize", "model.onnx", "-o", name)
    assert "opset_import" in Path(name).read_text()
    onnxhone("verify", "model.onnx", name)


def test_version_needs_no_environment(onnxhone):
    assert re.fullmatch(r"onnxhone \d+\.\d+\.\d+\n", onnxhone("--version", env={}).stdout)


# Those of `import` are in tests/importers.
@pytest.mark.parametrize("name", [name for name in NAMES if name != "import"])
def test_examples_in_the_help_work(onnxhone, name):
    onnxhone.save("g (float[batch,sequence] image) => (float[batch,sequence] y) { y = Relu(image) }")
    for copy in ("optimized.onnx", "quantized.onnx"):
        shutil.copy("model.onnx", copy)
    onnxhone.save(
        "g (float[batch,sequence] image) => (float[batch,sequence] y) { y = Abs(image) }", "wrong.onnx"
    )
    Path("check").write_text("#!/bin/sh\necho Bad axis; exit 1")
    Path("check").chmod(0o755)
    image = np.ones((2, 3), np.float32)
    np.save("cat.npy", image)
    np.savez("sample.npz", image=image)
    examples = re.findall(rf"^  onnxhone ({name}\b.*)$", onnxhone(name, "--help").stdout, re.M)
    assert examples
    for example in examples:
        onnxhone(*shlex.split(example))


@pytest.mark.parametrize("name", NAMES)
def test_manual_has_every_flag_and_key(onnxhone, name):
    flags = re.findall(r"--[a-z-]+", onnxhone(name, "--help").stdout)
    command = {**COMMANDS, "inspect": ["inspect"]}.get(name)
    keys = onnxhone.report(*command, "model.onnx") if command else onnxhone.report(name)
    assert [word for word in [*flags, *keys] if not re.search(rf"[` ]{word}[` ]", MANUAL)] == []


@every_running_command
def test_progress_shows_on_a_terminal_only(onnxhone, command):
    assert onnxhone(*command, "model.onnx").stderr == ""
    screen, terminal = pty.openpty()
    output = onnxhone(*command, "model.onnx", stderr=terminal, text=False).stdout
    os.close(terminal)
    shown = b""
    # Linux ends a closed terminal's text with an error.
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"%" in shown
    assert b"\n" not in shown
    assert shown.endswith(b"\r\x1b[K")
    assert b"\r" not in output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no command"),
        ("optimise model.onnx", '"optimise" is not a command'),
        ("optimize model.onnx", "--output is required"),
        ("verify model.onnx", "B is required"),
        ("bench model.onnx --fast", "--fast"),
        ("bench model.onnx --runs 0", '--runs: expected a whole number from 1 to 2147483647, not "0"'),
        ("bench model.onnx --threads 2x", "--threads: expected a whole number"),
        ("bench model.onnx --dim N", "--dim: expected NAME=SIZE"),
        ("bench model.onnx --dim N=-1", "--dim: expected a whole number"),
        ("bench model.onnx --dim N=1 --dim N=2", '"N" is given twice'),
        ("bench model.onnx --range x=1", "--range: expected LOW:HIGH"),
        ("bench model.onnx --range x=0:inf", "finite"),
        ("verify model.onnx model.onnx --atol -1", "--atol: expected 0 or more"),
        ("optimize model.onnx -o out.onnx --no-verify --require-verified", "exclude each other"),
        ("optimize model.onnx -o ''", "the path is empty"),
        ("optimize model.onnx -o -", "Only --json takes -"),
        ("optimize model.onnx -o .", "is a folder"),
        ("optimize model.onnx -o absent/out.onnx", "absent/out.onnx"),
        ("optimize model.onnx -o out.onnx --json absent/report.json", "absent/report.json"),
        ("optimize model.onnx -o out.onnx --json ./model.onnx", "--json would overwrite model.onnx"),
        ("optimize model.onnx -o out.onnx --json out.onnx", "--json would overwrite out.onnx"),
        ("optimize model.onnx -o /dev/stdout --json -", "cannot hold both"),
        ("run model.onnx -o out.npy", "Name an .npz file or a folder"),
        ("run model.onnx -o model.onnx", "is a file, not a folder"),
        ("run model.onnx -o out.npz --precision half", "expected model or float64"),
    ],
)
def test_wrong_usage(onnxhone, line, cause):
    assert cause in onnxhone.refusal(*shlex.split(line))


@every_running_command
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--input z=x.npy", 'no input "z". Its inputs are: "x", "i"'),
        ("--inputs unnamed.npz", 'no input "arr_0"'),
        ("--input x=absent.npy", "absent.npy"),
        ("--input x=cut.npy", "cut.npy"),
        ("--input x=wide.npy", "must be float32[N,3], not float32[2,4]"),
        ("--input i=x.npy", "must be int32[N,3], not float32[2,3]"),
        ("--input i=huge.npy", "would change the value"),
        ("--inputs x.npy", "--input NAME=FILE"),
        ("--inputs .", "no input_0.pb"),
        ("--dim M=2", 'no size "M"'),
        ("--dim N=5 --input x=x.npy", "N"),
        ("--range z=0:1", 'no input "z"'),
        ("--range x=2:1", "from 2 to 1"),
    ],
)
def test_bad_inputs(onnxhone, command, flags, cause):
    x = np.ones((2, 3), np.float32)
    np.save("x.npy", x)
    np.savez("unnamed.npz", x)
    np.save("wide.npy", np.ones((2, 4), np.float32))
    np.save("huge.npy", np.full((2, 3), 2**40))
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-4])
    assert cause in onnxhone.refusal(*command, "model.onnx", *flags.split())


# `expose` and `extract` run a model only where inference leaves a gap.
@pytest.mark.parametrize("name", [name for name in RUNNING if name not in ("expose", "extract")])
def test_unknown_instruction_set(onnxhone, name):
    command = RUNNING[name]
    assert "ONNXHONE_ISA" in onnxhone.refusal(*command, "model.onnx", env={"ONNXHONE_ISA": "mmx"})


@pytest.mark.parametrize(
    "line",
    [
        "verify a.onnx --against data --json data/output_0.pb",
        "verify a.onnx --against data --json data/notes.json",
        "verify a.onnx --against data --html data/notes.html",
        "verify a.onnx a.onnx --json weights.bin",
        "run a.onnx -o out.npz --inputs data --json data/notes.json",
        "bench a.onnx --inputs data --json data/input_0.pb",
        "optimize a.onnx -o out.onnx --inputs data --html data/notes.html",
    ],
)
def test_a_report_replaces_no_input(onnxhone, line):
    onnxhone.save("g (float[2] x) => (float[2] y) { y = Neg(x) }", "a.onnx")
    (onnxhone.folder / "data").mkdir()
    for name in "data/input_0.pb", "data/output_0.pb", "data/notes.json", "data/notes.html", "weights.bin":
        (onnxhone.folder / name).write_text("precious")
    assert "would overwrite" in onnxhone.refusal(*line.split())


@pytest.mark.parametrize(
    "line",
    [
        "run a.onnx --inputs all.npz -o ./all.npz",
        "run a.onnx --input x=data/output_0.pb -o data",
        "optimize a.onnx --inputs all.npz -o all.npz",
        "expose a.onnx --inputs data -o data/input_0.pb",
        "extract a.onnx --input x=data/input_0.pb -o data/input_0.pb",
        "verify a.onnx a.onnx --input x=dump/00000_y.original.npy --dump dump",
    ],
)
def test_a_result_replaces_no_input_data(onnxhone, line):
    onnxhone.save("g (float[2] x) => (float[2] y) { y = Neg(x) }", "a.onnx")
    onnxhone("run", "a.onnx", "--all", "-o", "all.npz")
    onnxhone("verify", "a.onnx", "a.onnx", "--dump", "dump")
    for inputs in [], ["--inputs", "data"], ["--input", "x=data/input_0.pb"]:
        onnxhone("run", "a.onnx", "-o", "data", *inputs)
    assert "which this command reads" in onnxhone.refusal(*line.split())


def test_a_report_replaces_an_earlier_one(onnxhone):
    onnxhone("rules", "--json", "report")
    before = onnxhone.files()
    onnxhone("ops", "--json", "report")
    assert onnxhone.files()["report"] != before["report"]

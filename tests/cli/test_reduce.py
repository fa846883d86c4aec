import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import oracle

UNARY = ["Sin", "Neg", "Cos", "Abs", "Tanh", "Atan"]

# Checks what it is given, and then fails if `condition` holds.
CHECKER = """
import sys
from pathlib import Path

import numpy as np
import onnx

model = onnx.load(sys.argv[1])
graph, ops = model.graph, [node.op_type for node in model.graph.node]
try:
    onnx.checker.check_model(model, full_check=True)
except Exception as error:
    Path("invalid.txt").write_text(str(error))
{statements}
"""


def chain(ops, signature="(float[N,4] x) => (float[N,4] y)", stem="v"):
    names = ["x", *(f"{stem}{i}" for i in range(len(ops) - 1)), "y"]
    nodes = " ".join(f"{names[i + 1]} = {op}({names[i]})" for i, op in enumerate(ops))
    return f"g {signature} {{ {nodes} }}"


def ops_of(path):
    onnx.checker.check_model(path, full_check=True)
    return [node.op_type for node in onnx.load(path).graph.node]


def first_input(folder="out"):
    return onnx.numpy_helper.to_array(onnx.load_tensor(f"{folder}/inputs/input_0.pb"))


def shell(line):
    program = shlex.join(oracle.program())
    return subprocess.run(line.replace("onnxhone verify", f"{program} verify"), shell=True).returncode


@pytest.fixture
def by_command(onnxhone):
    def reduce(command, *flags, folder="out"):
        return onnxhone.report("reduce", "model.onnx", "--command", command, "-o", folder, *flags)

    return reduce


@pytest.fixture
def by_script(by_command):
    def reduce(statements, *flags):
        Path("check.py").write_text(CHECKER.format(statements=statements))
        report = by_command(f"{shlex.quote(sys.executable)} check.py {{}} {{npz}}", *flags)
        assert not Path("invalid.txt").exists()
        return report

    return reduce


@pytest.fixture
def by_pair(onnxhone):
    def reduce(original, candidate, *flags):
        onnxhone.save(original, "a.onnx")
        onnxhone.save(candidate, "b.onnx")
        report = onnxhone.report("reduce", "a.onnx", "b.onnx", "-o", "out", *flags)
        assert shell(report["reproduce"]) == 1
        return ops_of("out/a.onnx"), ops_of("out/b.onnx")

    return reduce


def test_one_node_among_many_is_found_by_halving_with_its_real_input(onnxhone, by_command):
    onnxhone.save(chain(["Neg"] * 41 + ["Erf"] + ["Sin"] * 22))
    x = np.arange(8, dtype=np.float32).reshape(2, 4)
    np.save("x.npy", x)
    report = by_command("! grep -q Erf {}", "--input", "x=x.npy")
    assert ops_of("out/model.onnx") == ["Erf"]
    assert np.array_equal(first_input(), -x)
    assert onnx.load("out/model.onnx").graph.input[0].type.tensor_type.shape.dim[0].dim_param == "N"
    assert [report["models"][0][key] for key in ("nodes_before", "nodes_after")] == [64, 1]
    assert report["tries"] <= 14
    assert (report["fault"], report["notes"]) == ("exit status 1", [])
    assert subprocess.run(["sh", "out/reproduce.sh"]).returncode == 1


def test_nodes_between_two_culprits_go(onnxhone, by_command):
    onnxhone.save(chain([*UNARY, "Erf", *UNARY, "Sigmoid", *UNARY]))
    by_command("! { grep -q Erf {} && grep -q Sigmoid {}; }")
    assert ops_of("out/model.onnx") == ["Erf", "Sigmoid"]


def test_a_fault_that_depends_on_the_data(onnxhone, by_script):
    onnxhone.save(chain(["Sqrt", "Neg", "Sqrt", "Sin"]))
    by_script(
        "from onnx.reference import ReferenceEvaluator\n"
        "feeds = dict(np.load(sys.argv[2]))\n"
        "has_nan = lambda arrays: any(np.isnan(array).any() for array in arrays)\n"
        "sys.exit(int(has_nan(ReferenceEvaluator(model).run(None, feeds)) and not has_nan(feeds.values())))",
        *("--range", "x=1:2"),
    )
    assert [node.output for node in onnx.load("out/model.onnx").graph.node] == [["v2"]]
    assert (np.load("out/inputs.npz")["v1"] < 0).all()


def test_captures_weights_and_functions_stay_only_if_needed(onnxhone, by_command):
    onnxhone.save("""
        g (float[4] x, bool c) => (float[4] y) <float[4] u = {1, 2, 3, 4}, float[4] w = {5, 6, 7, 8}> {
          a = Add(x, u)
          b = custom.Unused(a)
          d = If(c) <then_branch = yes () => (float[4] p) { q = custom.Outer(b) p = Mul(q, w) },
                     else_branch = no () => (float[4] r) { r = Erf(a) }>
          y = Sin(d)
        }
        <domain: "custom", opset_import: ["" : 17]> Unused (i) => (o) { o = Cos(i) }
        <domain: "custom", opset_import: ["" : 17]> Inner (i) => (o) { o = Abs(i) }
        <domain: "custom", opset_import: ["custom" : 1]> Outer (i) => (o) { o = custom.Inner(i) }""")
    by_command("! grep -q Erf {}")
    model = onnx.load("out/model.onnx")
    assert ops_of("out/model.onnx") == ["If"]
    assert {value.name for value in model.graph.input} == {"a", "b", "c"}
    assert [weight.name for weight in model.graph.initializer] == ["w"]
    assert [function.name for function in model.functions] == ["Inner", "Outer"]
    onnxhone("run", "out/model.onnx", "--inputs", "out/inputs", "-o", "run.npz")


def test_a_known_shape_operand_becomes_an_initializer(onnxhone, by_command):
    onnxhone.save("g (float[6] x, float[2,3] like) => (float[2,3] y) { s = Shape(like) y = Reshape(x, s) }")
    by_command("! grep -q Reshape {}")
    graph = onnx.load("out/model.onnx").graph
    assert [value.name for value in graph.input] == ["x"]
    assert onnx.numpy_helper.to_array(graph.initializer[0]).tolist() == [2, 3]


def test_a_node_that_no_output_needs_can_be_the_culprit(onnxhone, by_command):
    onnxhone.save("g (float[4] x) => (float[4] y) { a = Sin(x) dead = Erf(a) y = Cos(a) }")
    by_command("! grep -q Erf {}")
    assert ops_of("out/model.onnx") == ["Erf"]


def test_a_failure_that_no_cut_keeps_leaves_the_model_whole(onnxhone, by_command):
    onnxhone.save("g (float[4] x, float spare) => (float[4] y) { a = Sin(x) y = Cos(a) }")
    assert "left whole" in by_command("! grep -q spare {}")["notes"][0]
    assert ops_of("out/model.onnx") == ["Sin", "Cos"]


def test_values_after_an_unknown_operator_are_made_up(onnxhone, by_script):
    onnxhone.save("""g (float[N,4] x) => (float[N,4] y) <float[N,4] b> {
        a = Sin(x) b = custom.Mystery(a) c = Neg(b) d = Erf(c) y = Cos(d) }""")
    report = by_script('sys.exit("Erf" in ops)', "--dim", "N=3")
    assert ops_of("out/model.onnx") == ["Erf"]
    assert first_input().shape == (3, 4)
    assert "Mystery" in report["notes"][0]


def test_a_value_of_unknown_type_is_not_cut(onnxhone, by_command):
    onnxhone.save(chain(["Sin", "Cos", "custom.Mystery", "Neg"]))
    by_command("! grep -q Mystery {}")
    assert ops_of("out/model.onnx") == ["Mystery", "Neg"]


def test_a_node_that_fails_here_too(onnxhone, by_command):
    onnxhone.save("""g (float[4] x) => (float y) <int64 nine = {9}> {
        a = Sin(x) b = Gather(a, nine) y = Cos(b) }""")
    by_command(
        shlex.join([*oracle.program(), "run"]) + " {} --inputs {inputs} -o run.npz", "--match", "Gather"
    )
    assert "Sin" not in ops_of("out/model.onnx")


def test_the_failure_stays_the_same(onnxhone, by_command):
    onnxhone.save(chain(["Sin", "Erf", "Cos", "Sigmoid"]))
    by_command("grep -q Sigmoid {} && kill -s SEGV $$; grep -q Erf {} && exit 3; true")
    assert ops_of("out/model.onnx") == ["Sigmoid"]
    by_command("grep -q Sigmoid {} && echo bad gate >&2; exit 1", "--match", "bad gate")
    assert ops_of("out/model.onnx") == ["Sigmoid"]
    assert Path("out/output.txt").read_text() == "bad gate\n"
    assert "--match" in by_command("false {}")["notes"][0]


def test_a_hang_is_a_failure_and_its_processes_are_stopped(onnxhone, by_command):
    onnxhone.save(chain(["Erf", "Sin"]))
    report = by_command("if grep -q Erf {}; then (sleep 2; touch survivor) & sleep 60; fi", "--timeout", "1")
    assert (report["fault"], ops_of("out/model.onnx")) == ("a timeout", ["Erf"])
    time.sleep(1.5)
    assert not Path("survivor").exists()


@pytest.mark.parametrize("placeholder", ["{}", "'{}'", '"{}"'])
def test_paths_reach_the_command_as_they_are(onnxhone, by_command, monkeypatch, placeholder):
    onnxhone.save(chain(["Sin", "Erf"]))
    odd = """it's a "$HOME" `x` \\ {}"""
    Path(odd + "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", odd + "tmp")
    report = by_command(f"grep -q Erf {placeholder} && exit 7", folder=odd)
    assert ops_of(f"{odd}/model.onnx") == ["Erf"]
    assert shell(report["reproduce"]) == 7
    assert os.listdir(odd + "tmp") == []


def test_a_pair_is_cut_to_the_wrong_node_with_its_real_input(by_pair):
    np.save("x.npy", np.float32([[1, 2, 3, 4]]))
    original, candidate = (chain(["Neg", "Sin", op, *UNARY]) for op in ("Erf", "Tanh"))
    assert by_pair(original, candidate, "--input", "x=x.npy") == (["Erf"], ["Tanh"])
    np.testing.assert_allclose(first_input(), np.sin([[-1, -2, -3, -4]]), rtol=1e-6)


def test_a_dropped_operand_needs_no_common_ancestor(by_pair):
    graph = "g (float[4] x) => (float[4] y) {{ a = Sin(x) b = Cos(a) c = Tanh(b) d = {} y = Atan(d) }}"
    assert by_pair(graph.format("Add(a, c)"), graph.format("Identity(c)")) == (["Add"], ["Identity"])


def test_a_candidate_that_fails_to_run(by_pair):
    graph = """g (float[4] x) => (float[1] y) <int64[1] at = {{{}}}> {{
        a = Sin(x) b = Cos(a) c = Gather(b, at) y = Atan(c) }}"""
    assert "Sin" not in by_pair(graph.format(3), graph.format(4))[1]


def test_tolerances_reach_the_command_that_reproduces(by_pair):
    original, candidate = chain(["Neg", "Abs", "Neg"]), chain(["Neg", "Relu", "Neg"])
    assert by_pair(original, candidate, "--atol", "0.01") == (["Abs"], ["Relu"])
    assert Path("out/reproduce.sh").read_text().endswith("--atol 0.01\n")


def test_a_renamed_candidate(by_pair):
    original = chain([*UNARY, "Erf", *UNARY])
    candidate = chain([*UNARY, "Sigmoid", *UNARY], stem="other")
    assert by_pair(original, candidate) == (["Erf"], ["Sigmoid"])


def test_a_factor_that_has_moved_is_not_the_fault(by_pair):
    graph = """g (float[3,2] x) => (float[3,2] y) <float[2,2] u = {{{}}}, float[2,2] w = {{{}}}> {{
        a = MatMul(x, u) b = Relu(a) c = MatMul(b, w) d = {}(c) y = Neg(d) }}"""
    original = graph.format("2, 4, -6, 8", "1, 2, 3, -4", "Sin")
    candidate = graph.format("1, 2, -3, 4", "2, 4, 6, -8", "Cos")
    assert by_pair(original, candidate) == (["Sin"], ["Cos"])


def test_a_fault_that_no_output_shows_needs_layers(onnxhone, by_pair):
    graph = "g (float[4] x) => (float[4] y) {{ a = {}(x) b = Neg(a) c = Relu(b) y = Add(x, c) }}"
    original, candidate = graph.format("Tanh"), graph.format("Atan")
    assert by_pair(original, candidate, "--layers", "--range", "x=1:2") == (["Tanh"], ["Atan"])
    assert "try --layers" in onnxhone.refusal("reduce", "a.onnx", "b.onnx", "--range", "x=1:2", "-o", "out")


def test_a_candidate_in_another_layout_gets_transposes(by_pair):
    original = "g (float[2,3,4] x) => (float[2,3,4] y) { a = Sin(x) b = Erf(a) c = Cos(b) y = Atan(c) }"
    candidate = """g (float[2,3,4] x) => (float[2,3,4] y) {
        t = Transpose<perm = [1, 2, 0]>(x) a = Sin(t) b = Tanh(a) c = Cos(b) d = Atan(c)
        y = Transpose<perm = [2, 0, 1]>(d) }"""
    assert by_pair(original, candidate) == (["Erf"], ["Transpose", "Tanh", "Transpose"])
    session = onnxruntime.InferenceSession("out/b.onnx")
    np.testing.assert_allclose(session.run(None, {"a": first_input()})[0], np.tanh(first_input()), rtol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.onnx"], "verify as equal"),
        (["unknown.onnx"], "cannot be checked"),
        (["integer.onnx"], "interfaces"),
        ([], "either a second model or --command"),
        (["model.onnx", "--command", "false {}"], "not both"),
        (["model.onnx", "--match", "text"], "go with --command"),
        (["--command", "false {}", "--atol", "1"], "go with a second model"),
        (["--command", "false"], "has no {}"),
        (["--command", "true {}"], "succeeds on the whole model"),
        (["--command", "./absent {}"], "cannot be started"),
        (["--command", "echo other; false {}", "--match", "text"], 'last line is "other"'),
        (["--command", "false {}", "--timeout", "0"], "more than 0"),
    ],
)
def test_refusals(onnxhone, arguments, message):
    onnxhone.save(chain(["Sin"]))
    onnxhone.save("g (float[2,4] x) => (float[2,4] y) { y = custom.Mystery(x) }", "unknown.onnx")
    onnxhone.save("g (int32[4] x) => (int32[4] y) { y = Abs(x) }", "integer.onnx")
    assert message in onnxhone.refusal("reduce", "model.onnx", *arguments, "-o", "out")


def test_the_folder_must_not_hold_the_inputs(onnxhone, by_command):
    onnxhone.save(chain(["Erf"]))
    command = "reduce", "model.onnx", "--command", "! grep -q Erf {}"
    assert "holds the input model.onnx" in onnxhone.refusal(*command, "-o", ".")
    onnxhone(*command, "-o", "out")
    assert "holds the input" in onnxhone.refusal(*command, "--inputs", "out/inputs", "-o", "out")
    assert "holds the input" in onnxhone.refusal("reduce", "model.onnx", "out/model.onnx", "-o", "out")

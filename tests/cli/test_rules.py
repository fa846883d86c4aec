"""The list of rules, the choice among them, and the account of what they did."""

import re
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).parents[2]
OPTIMIZE = ("optimize", "model.onnx", "-o", "out.onnx")

# One chance each for remove-no-op (cleanup), merge-transposes (layout) and swap-branches (control).
THREE_CHANCES = """
g (float[2,3,4] x, bool c) => (float[4,2,3] y) {
  same = Identity(x)
  a = Transpose<perm = [1,0,2]>(same)
  b = Transpose<perm = [2,1,0]>(a)
  d = Not(c)
  y = If(d) <then_branch = t () => (float[4,2,3] p) { p = Abs(b) },
             else_branch = e () => (float[4,2,3] q) { q = Exp(b) }>
}"""

SCALED_CONV = """
g (float[1,2,5] x) => (float[1,2,5] y) <float[2,2,1] w = {0.3, -1.7, 0.9, 1.1}, float[2,1] k = {0.7, 1.3}> {
  c = Conv(x, w)
  same = Identity(c)
  y = Mul(same, k)
}"""


def test_page_is_current(onnxhone):
    is_current = (ROOT / "docs" / "rules.md").read_text() == onnxhone("rules", "--markdown").stdout
    assert is_current, "Regenerate it: ./dev run rules --markdown > docs/rules.md"


def test_every_rule_has_a_case_that_fires_and_one_that_stays(onnxhone):
    folder = ROOT / "tests" / "optimizer" / "rules"
    names = {rule["name"] for rule in onnxhone.report("rules")["rules"]}
    for pattern in ("fires*", "stays*"):
        assert {path.parent.name for path in folder.glob(f"*/{pattern}.onnxtxt")} == names


def test_list_gives_families_formulas_and_profiles(onnxhone):
    report = onnxhone.report("rules")
    rules = {rule["name"]: rule for rule in report["rules"]}
    assert [profile["name"] for profile in report["profiles"]][:2] == ["default", "exact"]
    assert rules["swap-branches"]["family"] == "control"
    assert rules["swap-branches"]["formula"].startswith("If(Not(c))")
    assert "exact" in rules["swap-branches"]["profiles"]
    assert "exact" not in rules["fold-channel-step"]["profiles"]
    assert not rules.keys() & {rule["family"] for rule in rules.values()}
    assert re.search(r"^swap-branches +control +default,exact\S* +If\(Not", onnxhone("rules").stdout, re.M)


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        ("", {"Transpose": 1}),
        ("--skip swap-branches", {"Transpose": 1, "Not": 1}),
        ("--skip control,remove-no-op --only cleanup,control", {"Transpose": 2, "Not": 1, "Identity": 1}),
        ("--skip remove-no-op@0", {"Transpose": 1, "Identity": 1}),
        ("--skip remove-no-op@1", {"Transpose": 1}),
        ("--only control", {"Transpose": 2, "Identity": 1}),
        ("--only swap-branches --only remove-no-op", {"Transpose": 2}),
    ],
)
def test_skip_and_only_take_rules_and_families(onnxhone, flags, left):
    onnxhone.save(THREE_CHANCES)
    assert onnxhone.report(*OPTIMIZE, *flags.split())["ops_after"] == {"If": 1, "Abs": 1, "Exp": 1, **left}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            "--skip swap-brnaches",
            '--skip: no rule or family is called "swap-brnaches". Did you mean "swap-branches"?',
        ),
        ("--only cleanup,Contrl", 'Did you mean "control"?'),
        ("--only invariants", 'Did you mean "hoist-invariants"?'),
        ("--skip qqq", '"qqq". `onnxhone rules` lists them.'),
        ("--skip cleanup,", 'no rule or family is called "". `onnxhone rules`'),
        ("--skip cleanup@1", 'no rule is called "cleanup"'),
        ("--skip remove-no-op@same", "must be RULE, or RULE@SITE"),
        ("--profile exakt", 'Did you mean "exact"? The profiles are: default, exact'),
        ("--profile exact --only fold-channel-step", "is not in the profile exact"),
    ],
)
def test_wrong_names_are_refused(onnxhone, flags, message):
    onnxhone.save(THREE_CHANCES)
    assert message in onnxhone.refusal(*OPTIMIZE, *flags.split())


def test_right_result_needs_no_repair(onnxhone):
    onnxhone.save(THREE_CHANCES)
    for flags in ([], ["--no-repair"]):
        report = onnxhone.report(*OPTIMIZE, *flags)
        assert (report["verdict"], report["repairs"], report["repair_failure"]) == ("equal", [], None)


def test_layers_need_verification(onnxhone):
    onnxhone.save(THREE_CHANCES)
    assert "exclude each other" in onnxhone.refusal(*OPTIMIZE, "--layers", "--no-verify")


def test_exact_profile_leaves_out_rules_that_round(onnxhone):
    onnxhone.save(SCALED_CONV)
    assert onnxhone.report(*OPTIMIZE)["ops_after"] == {"Conv": 1}
    report = onnxhone.report(*OPTIMIZE, "--profile", "exact")
    assert report["ops_after"] == {"Conv": 1, "Mul": 1}
    assert (report["profile"], report["verdict"], report["max_absolute_error"]) == ("exact", "equal", 0)


def test_exact_profile_holds_where_constants_come_from_shapes(onnxhone):
    """The original computes at run time what the result has folded, and processors round differently."""
    onnxhone.save("""
    g (float[48,48] x) => (float[48,48] y) <float start = {0.37}, float step = {0.013}> {
      count = Size(x)
      n = Cast<to = 1>(count)
      span = Mul(n, step)
      end = Add(start, span)
      shifted = Sub(end, step)
      line = Range(step, shifted, step)
      zero = Constant<value_ints = [0]>()
      all = Constant<value_ints = [2304]>()
      part = Slice(line, zero, all)
      shape = Shape(x)
      square = Reshape(part, shape)
      waves = Sin(square)
      curve = Tanh(waves)
      product = MatMul(curve, waves)
      y = Mul(x, product)
    }""")
    report = onnxhone.report(*OPTIMIZE, "--profile", "exact")
    assert (report["ops_after"], report["verdict"], report["max_absolute_error"]) == ({"Mul": 1}, "equal", 0)


def test_explanation_gathers_nodes_by_rule_and_reason(onnxhone):
    steps = "".join(
        f"[copy{i}] same{i} = Identity(v{i})  [fill{i}] big{i} = Expand(k{i}, shape)\n"
        f"v{i + 1} = custom.Use(same{i}, big{i})\n"
        for i in range(5)
    )
    constants = "".join(f", float[{i + 1},1] k{i} = {{{', '.join(['2'] * (i + 1))}}}" for i in range(5))
    onnxhone.save(f"g (float[2] v0) => (float[2] v5) <int64[1] shape = {{1000000}}{constants}> {{ {steps} }}")
    assert onnxhone.report(*OPTIMIZE)["explanation"] is None

    explanation = onnxhone.report(*OPTIMIZE, "--explain")["explanation"]
    copies = [f'node "copy{i}" (Identity)' for i in range(5)]
    assert explanation["fired"] == [{"rule": "remove-no-op", "nodes": copies}]
    (near,) = (entry for entry in explanation["near_matches"] if entry["rule"] == "fold-constants")
    assert near["nodes"] == [f'node "fill{i}" (Expand)' for i in range(5)]
    assert "--max-growth" in near["reason"]

    text = onnxhone(*OPTIMIZE, "--explain").stdout
    assert f"remove-no-op, 5 times\n      at {copies[0]}, {copies[1]} and 3 more\n" in text
    assert "fold-constants, 5 times: it would grow the file" in text


def test_inlined_values_are_named_after_their_call_and_give_way(onnxhone):
    onnxhone.save("""
    g (float[2] x) => (float[2] y) <bool on = {1}> {
      [first] a = custom.F(x)
      b = custom.F(a)
      c = custom.F(b)
      d = If(on) <then_branch = t () => (float[2] p) { own = Abs(c) late = Exp(own) p = Neg(late) },
                  else_branch = e () => (float[2] q) { own = Neg(c) q = Exp(own) }>
      late = Tanh(d)
      y = Erf(late)
    }
    <domain: "custom", opset_import: ["" : 17]> F (v) => (r) { t = Sin(v) r = Cos(t) }""")
    onnxhone(*OPTIMIZE)
    result = onnx.load("out.onnx")
    names = [node.output[0] for node in result.graph.node]
    assert names == ["first/t", "a", "F/t", "b", "F/t_1", "c", "own", "late_1", "d", "late", "y"]
    assert not result.functions


def test_calls_that_double_forty_times_are_left_alone(onnxhone):
    head = '<domain: "custom", opset_import: ["" : 17, "custom" : 1]>'
    levels = "".join(
        f"{head} F{i} (v) => (r) {{ t = custom.F{i + 1}(v) r = custom.F{i + 1}(t) }}\n" for i in range(40)
    )
    onnxhone.save(
        f"g (float[2] x) => (float[2] y) {{ y = custom.F0(x) }} {levels}"
        f"{head} F40 (v) => (r) {{ r = Sin(v) }}"
    )
    report = onnxhone.report(*OPTIMIZE, "--no-verify", "--explain")
    assert report["ops_after"] == report["ops_before"]
    assert [entry["rule"] for entry in report["explanation"]["near_matches"]] == ["inline-function"]


def test_invariants_leave_the_body(onnxhone):
    onnxhone.save("""
    g (float[2] x, int64 n) => (float[2] y) {
      y = Loop(n, , x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {
        d = Identity(c) e = Exp(x) w = Mul(v, e) }>
    }""")
    onnxhone(*OPTIMIZE)
    exp, loop = onnx.load("out.onnx").graph.node
    assert (exp.op_type, exp.output) == ("Exp", ["e"])
    assert [node.op_type for node in loop.attribute[0].g.node] == ["Identity", "Mul"]

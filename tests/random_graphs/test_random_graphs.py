"""Optimizes random graphs, and shows that each check on the results can fail."""

from collections import Counter
from contextlib import closing

import onnx
import pytest

import cases
from random_graphs import campaign, generator, judge, motifs, sample
from random_graphs.driver import Crash, Driver
from support.program import HEADER, Program

GRAPHS = 400

CHAIN = """
g (float[N,3] x) => (float[3,N] y) <float a = {0.3}, float b = {1.7}> {
  t = Tanh(x)
  scaled = Mul(t, a)
  twice = Mul(scaled, b)
  sines = Sin(twice)
  y = Transpose(sines)
}"""


class FaultyDriver(Driver):
    """Spoils each result."""

    def __init__(self, folder, spoil):
        super().__init__(folder)
        self.spoil = spoil

    def optimize(self, model, profile, max_growth):
        content, report = super().optimize(model, profile, max_growth)
        result = onnx.ModelProto.FromString(content)
        self.spoil(result.graph, report)
        return result.SerializeToString(), report


def sample_of(text, folder):
    path = folder / "given.onnxtxt"
    path.write_text(HEADER + text)
    return sample.finish(motifs.read(path), [{"N": 50}, {"N": 0}])


def swap_sines(graph, _):
    for node in graph.node:
        node.op_type = node.op_type.replace("Sin", "Cos")


def nudge_weights(graph, _):
    for tensor in graph.initializer:
        tensor.CopyFrom(
            onnx.helper.make_tensor(tensor.name, 1, [], [onnx.numpy_helper.to_array(tensor) * 1.0001])
        )


def test_no_graph_fails_and_most_rules_fire(tmp_path):
    outcomes = dict(campaign.run(campaign.Campaign(), range(GRAPHS)))
    assert {number: outcome.failure for number, outcome in outcomes.items() if outcome.failure} == {}
    assert sum(not outcome.excuses for outcome in outcomes.values()) > 0.8 * GRAPHS
    fired = Counter(rule for outcome in outcomes.values() for rule in outcome.fired)
    assert len(fired) > 0.75 * len(Program(tmp_path).report("rules")["rules"])


def test_every_rule_has_motifs(tmp_path):
    fired = set()
    with closing(Driver(tmp_path)) as driver:
        for motif in (motif for family in motifs.families() for motif in family):
            model = motif.copy().model
            model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in motif.outputs)
            for profile in ("default", "npu"):
                fired.update(
                    driver.optimize(model.SerializeToString(), profile, motif.max_growth)[1]["rewrites"]
                )
    assert fired == {rule["name"] for rule in Program(tmp_path).report("rules")["rules"]}


def test_a_graph_depends_on_its_number_and_the_seed_alone():
    first, other, again = (generator.generate(seed, 3).model for seed in (0, 1, 0))
    assert first == again != other


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (swap_sines, "wrong"),
        (nudge_weights, "wrong"),
        (lambda graph, _: graph.node.reverse(), "invalid"),
        (lambda graph, _: graph.output.append(graph.input[0]), "interface"),
        (lambda _, report: report["rewrites"].update({"remove-no-op": 1}), "unsettled"),
    ],
)
def test_a_fault_is_found(tmp_path, spoil, kind):
    with closing(FaultyDriver(tmp_path, spoil)) as driver:
        assert judge.Judge(driver, sample_of(CHAIN, tmp_path)).run().failure.kind == kind


def test_rounding_before_a_step_is_counted_apart(tmp_path):
    graph = """
    g (int64[N] i) => (float[N] y) <float k = {41}> {
      x = Cast<to = 1>(i)
      less = Div(x, k)
      again = Mul(less, k)
      y = Floor(again)
    }"""
    with closing(Driver(tmp_path)) as driver:
        outcome = judge.Judge(driver, sample_of(graph, tmp_path)).run()
    assert (outcome.failure, outcome.excuses) == (None, {judge.ROUNDING})


def test_a_failure_shrinks_to_a_case(tmp_path):
    path = tmp_path / "case.onnxtxt"
    failing = sample_of(CHAIN, tmp_path)
    with closing(FaultyDriver(tmp_path, swap_sines)) as driver:
        campaign.write_case(driver, failing, judge.Judge(driver, failing).run().failure, path)
    assert [node.op_type for node in cases.Case(path).model.graph.node] == ["Sin"]
    assert cases.verdict(path, "onnxhone") == ("passed", "")


def test_the_driver_starts_again_after_a_crash(tmp_path):
    model = sample_of(CHAIN, tmp_path).model.SerializeToString()
    with closing(Driver(tmp_path)) as driver:
        with pytest.raises(Crash, match="status"):
            driver.optimize(b"no model", "default", 0)
        assert driver.optimize(model, "default", 0)[1]["rewrites"]

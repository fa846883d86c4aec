// Self-repair, with rules that are wrong on purpose.
#include "api/repair.h"

#include <doctest/doctest.h>

#include "api/json.h"
#include "api/optimize.h"
#include "api/text/optimization.h"
#include "ir/clone.h"
#include "optimizer/profiles.h"
#include "optimizer/rule.h"
#include "tests/support/snippets.h"

namespace onnxhone {
namespace {

using doctest::Contains;
using testing::snippet;

template <Op op>
Outcome turn_into(const Node& node, Patch& patch) {
  return patch.replace(node, patch.add(op, {node.input(0)}));
}

// Relu(x) -> Reshape(Abs(x), [1, 8]), which fails unless x has one row.
Outcome assume_one_row(const Node& node, Patch& patch) {
  return patch.replace(node,
                       patch.add(Op::Reshape, {patch.add(Op::Abs, {node.input(0)}), patch.ints({1, 8})}));
}

// Right only where the input is not negative.
Rule relu_to_abs() { return {"relu-to-abs", "", {Op::Relu}, turn_into<Op::Abs>, Stage::clean}; }

Rule sin_to_cos(std::string_view name = "sin-to-cos") {
  return {name, "", {Op::Sin}, turn_into<Op::Cos>, Stage::simplify};
}

// The rules of the clean-up, which are right, and these.
api::Optimized optimize_with(const Rules& faulty, Model model, api::OptimizeOptions options = {}) {
  Rules rules = default_rules();
  std::erase_if(rules, [](const Rule& rule) { return rule.family != "cleanup"; });
  rules.insert(rules.end(), faulty.begin(), faulty.end());
  options.optimizer.rules = &rules;
  options.threads = 1;
  return api::optimize(std::move(model), options);
}

// As in: relu-to-abs@3 sin-to-cos
std::string bans_of(const api::RepairReport& report) {
  Strings bans;
  for (const api::Repair& repair : report.repairs) bans.push_back(api::ban_text(repair.ban));
  return join(bans, " ");
}

// Abs may stand for the first and the last Relu, but not for the second.
Model three_rectifiers() {
  return snippet(17, R"(a = Exp(x) b = Relu(a) c = Identity(x) d = Relu(c) e = Add(b, d) f = Identity(e)
                        g = Relu(f) y = Sqrt(g))",
                 "float[N,8] x");
}

TEST_CASE("a faulty rewrite is left out, and all others are kept") {
  Model model = three_rectifiers();
  SUBCASE("among nodes without names") {}
  SUBCASE("among nodes of one name") {
    for (const Node& node : model.graph->nodes()) model.graph->edit(node).name = "twin";
  }
  const auto [result, report] = optimize_with({relu_to_abs()}, std::move(model));
  REQUIRE(result.has_value());
  CHECK(to_text(report.verification.verdict) == "equal");
  CHECK(report.verification.trials.size() > 1);
  CHECK(bans_of(report.repair) == "relu-to-abs@3");
  CHECK(report.rewrites.at("relu-to-abs") == 2);
  CHECK(report.ops_after == OpCounts{{"Abs", 2}, {"Add", 1}, {"Exp", 1}, {"Relu", 1}, {"Sqrt", 1}});
}

TEST_CASE("a renamed result is repaired, and its wrong layer is shown under both names") {
  api::OptimizeOptions options{.rename = true, .layers = LayerOptions{}};
  const auto [result, report] = optimize_with({relu_to_abs()}, three_rectifiers(), options);
  REQUIRE(result.has_value());
  CHECK(bans_of(report.repair) == "relu-to-abs@3");
  CHECK(result->graph->outputs()[0]->name == "global_out");

  options.repair = false;
  const api::OptimizeReport wrong = optimize_with({relu_to_abs()}, three_rectifiers(), options).report;
  REQUIRE(wrong.neighbourhood.has_value());
  CHECK(wrong.verification.layers->first_difference()->value == "d");
  CHECK(wrong.verification.layers->first_difference()->candidate_value == "Abs_1_out0");
}

TEST_CASE("the user learns of the rule, the node and a flag that gives the same bytes") {
  const auto [repaired, report] = optimize_with({relu_to_abs()}, three_rectifiers());
  const std::string text = api::repairs_text(report.repair);
  CHECK(text == Contains(R"(the rule relu-to-abs failed on node of "d" (Relu), and was left out there)"));
  CHECK(text == Contains("Add --skip relu-to-abs@3 for"));
  CHECK(api::to_json(report) == Contains(R"("skip": "relu-to-abs@3")"));

  const auto [skipped, second] =
      optimize_with({relu_to_abs()}, three_rectifiers(), {.skip = {"relu-to-abs@3"}, .repair = false});
  REQUIRE((repaired && skipped));
  CHECK(serialize_model(*skipped) == serialize_model(*repaired));
}

TEST_CASE("a ban for --skip must name a rule and a site") {
  const auto skip = [](std::string entry) {
    api::optimize(three_rectifiers(), {.skip = {std::move(entry)}});
  };
  CHECK_THROWS_WITH(skip("nothing@3"), Contains(R"(no rule is called "nothing")"));
  for (const char* entry : {"merge-abs@", "merge-abs@-1", "merge-abs@1x", "merge-abs@4294967296"})
    CHECK_THROWS_WITH(skip(entry), Contains("must be RULE, or RULE@SITE"));
}

TEST_CASE("several faulty rewrites are left out one by one") {
  const auto [result, report] = optimize_with(
      {relu_to_abs(), sin_to_cos()}, snippet(17, "a = Sin(x) b = Relu(x) y = Add(a, b)", "float[N,8] x"));
  CHECK(result.has_value());
  CHECK(bans_of(report.repair) == "relu-to-abs@1 sin-to-cos@0");
  CHECK(report.rewrites.empty());
}

TEST_CASE("a rule that fails again is left out everywhere") {
  std::string nodes;
  for (int i = 0; i < 300; ++i) nodes += text_of("x", i + 1, " = Sin(x", i, ") ");
  const auto [result, report] = optimize_with({sin_to_cos()}, snippet(17, nodes, "float[8] x0"));
  CHECK(result.has_value());
  CHECK(bans_of(report.repair) == "sin-to-cos@0 sin-to-cos");
  CHECK(api::repairs_text(report.repair) == Contains("Add --skip sin-to-cos for"));
  CHECK(report.ops_after == OpCounts{{"Sin", 300}});
}

TEST_CASE("a rewrite after which the model cannot run is left out") {
  const Rule rule{"assume-one-row", "", {Op::Relu}, assume_one_row, Stage::clean};
  const auto [result, report] = optimize_with({rule}, snippet(17, "a = Exp(x) y = Relu(a)", "float[N,8] x"));
  CHECK(result.has_value());
  REQUIRE(bans_of(report.repair) == "assume-one-row@1");
  CHECK(report.repair.repairs[0].cause == Contains("Reshape"));
}

TEST_CASE("a faulty rewrite in a branch is left out") {
  const auto [result, report] = optimize_with({sin_to_cos()}, snippet(17, R"(y = If(c) <
      then_branch = t () => (float[8] u) { u = Exp(x) }, else_branch = e () => (float[8] v) { v = Sin(x) }>)",
                                                                      "bool c, float[8] x"));
  CHECK(result.has_value());
  REQUIRE(report.repair.repairs.size() == 1);
  CHECK(report.repair.repairs[0].node == R"(node of "v" (Sin))");
}

TEST_CASE("a model without inputs is repaired") {
  const Rules rules{sin_to_cos()};
  const auto [result, report] =
      api::optimize(snippet(17, "y = Sin(w)", "float[2] w = {1, 2}"), {.optimizer = {.rules = &rules}});
  CHECK(result.has_value());
  CHECK(bans_of(report.repair) == "sin-to-cos@0");
}

TEST_CASE("the search gives up on too many faults, and nothing is handed out") {
  Strings names;
  for (size_t i = 0; i <= api::max_repairs; ++i) names.push_back(text_of("rule-", i));
  Rules rules;
  for (const std::string& name : names) rules.push_back(sin_to_cos(name));
  const auto [result, report] = optimize_with(rules, snippet(17, "y = Sin(x)", "float[8] x"));
  CHECK_FALSE(result.has_value());
  CHECK(to_text(report.verification.verdict) == "different");
  CHECK(report.repair.repairs.size() == api::max_repairs);
  CHECK(report.repair.failure == Contains("gave up"));
  CHECK_FALSE(api::repairs_text(report.repair) == Contains("--skip"));
}

TEST_CASE("a fault in raising the opset is laid to no rule") {
  const Model original = snippet(13, "a = Identity(x) y = Sin(a)", "float[8] x");
  api::Recipe recipe{.opset = 17};
  recipe.raise = [](Model, int opset) { return snippet(opset, "a = Identity(x) y = Cos(a)", "float[8] x"); };
  api::Candidate candidate = api::make_candidate(clone(original), recipe);
  REQUIRE_FALSE(candidate.result.log.empty());
  Verification verification = api::verify_candidate(original, candidate, {});

  const api::RepairReport report = api::repair(original, recipe, {}, candidate, verification);
  CHECK(report.repairs.empty());
  CHECK(report.failure == Contains("raising the opset to 17 makes the difference"));
  CHECK(to_text(verification.verdict) == "different");
}

TEST_CASE("the search takes inputs of any kind") {
  const auto [result, report] =
      optimize_with({sin_to_cos()}, snippet(18, R"(h = OptionalHasElement(o) n = SequenceLength(s) a = Sin(x)
                                                   b = CastLike(n, a) y = Where(h, b, a))",
                                            "optional(float[K]) o, seq(float[M]) s, float[?] x"));
  CHECK(result.has_value());
  CHECK(bans_of(report.repair) == "sin-to-cos@2");
}

TEST_CASE("with layers, a fault that no output shows is repaired too") {
  // What is left of the fault in `c` is lost in the rounding of the sum.
  const Model model = snippet(17, "a = Sin(x) b = Exp(a) c = Mul(b, tiny) d = Exp(x) y = Add(c, d)",
                              "float[N,8] x, float tiny = {1e-20}");
  CHECK(optimize_with({sin_to_cos()}, clone(model)).report.repair.repairs.empty());

  const auto [result, report] = optimize_with({sin_to_cos()}, clone(model), {.layers = LayerOptions()});
  CHECK(result.has_value());
  CHECK(bans_of(report.repair) == "sin-to-cos@0");
  REQUIRE(report.verification.layers.has_value());
  CHECK(report.verification.layers->first_difference() == nullptr);
}

TEST_CASE("layers pair by the rewrites, where a value has changed its name") {
  // The Identity takes the name `a`, and then gives way to a value that the original does not have.
  const auto wrap = [](const Node& node, Patch& patch) {
    return patch.replace(node, patch.add(Op::Identity, {patch.add(Op::Sum, node.inputs())}));
  };
  const auto [result, report] = optimize_with(
      {{"wrap", "", {Op::Add}, wrap, Stage::simplify}},
      snippet(17, "a = Add(x, z) y = Sin(a)", "float[8] x, float[8] z"), {.layers = LayerOptions()});
  REQUIRE(report.verification.layers.has_value());
  const Layer& first = report.verification.layers->layers.at(0);
  CHECK(text_of(first.value, " ", first.candidate_value, " ", to_text(first.pairing)) == "a a_1 rewrite");
}

TEST_CASE("progress never goes back during a repair") {
  std::vector<double> shares;
  api::OptimizeOptions options;
  options.progress = [&](std::string_view, double share_done) { shares.push_back(share_done); };
  CHECK(optimize_with({relu_to_abs()}, three_rectifiers(), options).report.repair.repairs.size() == 1);
  CHECK(std::ranges::is_sorted(shares));
}

}  // namespace
}  // namespace onnxhone

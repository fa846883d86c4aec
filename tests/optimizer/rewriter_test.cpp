// What the rewriter guarantees, whatever the rules propose.
#include <doctest/doctest.h>

#include "ir/load.h"
#include "ir/save.h"
#include "optimizer/optimize.h"
#include "optimizer/profiles.h"
#include "optimizer/rule.h"

namespace onnxhone {
namespace {

using Apply = Outcome (*)(const Node&, Patch&);

Model model_of(std::string_view graph) {
  return parse_model(text_of(R"(<ir_version: 8, opset_import: ["" : 13]>)", graph));
}

OptimizerResult apply_on(Op root, Apply apply, Model& model) {
  const Rules rules{{"probe", "", {root}, apply, Stage::clean, Accuracy::exact}};
  return optimize(model, {.rules = &rules, .trace_values = true});
}

// As in: a=Relu(x) y=Neg(a)
std::string nodes_of(const Model& model) {
  Strings lines;
  for (const Node& node : model.graph->nodes()) {
    Strings inputs;
    for (const Value* input : node.inputs()) inputs.push_back(input->name);
    lines.push_back(text_of(node.output().name, "=", node.op_type(), "(", join(inputs, ","), ")"));
  }
  return join(lines, " ");
}

// As in: b>a c>y
std::string aliases_in(std::string_view graph) {
  Model model = model_of(graph);
  Strings pairs;
  for (const auto& [before, after] : optimize(model, {.trace_values = true}).aliases)
    pairs.push_back(text_of(before, ">", after));
  return join(pairs, " ");
}

Outcome neg_to_sin(const Node& node, Patch& patch) {
  return patch.replace(node, patch.add(Op::Sin, {node.input(0)}));
}

Outcome sin_to_cos(const Node& node, Patch& patch) {
  return patch.replace(node, patch.add(Op::Cos, {node.input(0)}));
}

struct Run {
  std::string nodes;
  std::vector<Rewrite> log;
};

// Turns two Negs of one name into Sin, and then into Cos.
Run run_in_two_steps(OptimizerOptions options) {
  const Rules rules{{"first", "", {Op::Neg}, neg_to_sin, Stage::clean, Accuracy::exact},
                    {"second", "", {Op::Sin}, sin_to_cos, Stage::clean, Accuracy::exact}};
  options.rules = &rules;
  Model model = model_of("g (float[2] x) => (float[2] y) { a = Neg(x) y = Neg(a) }");
  for (const Node& node : model.graph->nodes()) model.graph->edit(node).name = "twin";
  const OptimizerResult result = optimize(model, options);
  return {nodes_of(model), result.log};
}

// The reason for which the patch on the Neg is refused. The model must be as if no rule had run.
std::string refusal_of(Apply apply) {
  constexpr std::string_view graph = R"(
    g (float[2,3] x) => (float[2,3] y, float[2,3] z) {
      a = Relu(x)
      b = Neg(a)
      y = Exp(b)
      z = Abs(a)
    })";
  Model model = model_of(graph);
  Model untouched = model_of(graph);
  const OptimizerResult result = apply_on(Op::Neg, apply, model);
  apply_on(Op::Det, apply, untouched);
  CHECK(result.log.empty());
  CHECK(serialize_model(model) == serialize_model(untouched));
  REQUIRE(result.near_matches.size() == 1);
  return result.near_matches[0].reason;
}

TEST_CASE("a patch that changes a shape or a type is refused") {
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          return patch.replace(node, patch.add(Op::Transpose, {node.input(0)}));
        }) == "it would turn float32[2,3] into float32[3,2]");
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          return patch.replace(node, patch.add(Op::IsNaN, {node.input(0)}));
        }) == doctest::Contains("it would turn float32[2,3] into bool"));
}

TEST_CASE("a patch that swallows a value with another reader is refused") {
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          const Node& relu = *node.input(0).producer();
          patch.absorb(relu);
          return patch.replace(node, patch.add(Op::Sin, {relu.input(0)}));
        }) == doctest::Contains("has another reader"));
}

TEST_CASE("a patch that would make a cycle is refused") {
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          return patch.replace(node, patch.add(Op::Sin, {node.output().sole_reader()->output()}));
        }) == "it needs a value that is computed later");
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          return patch.replace(node, patch.add(Op::Sin, {node.output()}));
        }) == "it reads a value that it replaces");
}

TEST_CASE("a patch that the opset cannot hold is refused") {
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          return patch.replace(node, patch.add(Op::Gelu, {node.input(0)}));
        }) == "opset 13 has no Gelu");
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          const Value& whole = patch.add(Op::Cast, {node.input(0)}, {{"to", 6}});
          return patch.replace(node, patch.add(Op::Cast, {patch.add(Op::Relu, {whole})}, {{"to", 1}}));
        }) == "Relu does not take int32 at opset 13");
}

TEST_CASE("a patch that must shrink the graph is refused if it does not") {
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          patch.require_fewer_nodes();
          return patch.replace(node, patch.add(Op::Sin, {node.input(0)}));
        }) == "it would not leave fewer nodes");
}

TEST_CASE("a rule that declines leaves nothing of what it staged") {
  CHECK(refusal_of([](const Node& node, Patch& patch) {
          patch.add(Op::Add, {node.input(0), patch.scalar(1, ElementType::float32)});
          return declined("on second thought");
        }) == "on second thought");
}

TEST_CASE("a new value takes the name of the one that it replaces, and new constants are folded") {
  Model model = model_of("g (float[2] x) => (float[2] y) { a = Neg(x) y = Exp(a) }");
  const OptimizerResult result = apply_on(
      Op::Neg,
      [](const Node& node, Patch& patch) {
        const Value& factor = patch.add(Op::Neg, {patch.scalar(1, ElementType::float32)});
        return patch.replace(node, patch.add(Op::Mul, {node.input(0), factor}));
      },
      model);
  CHECK(nodes_of(model) == "a=Mul(x,a_1) y=Exp(a)");
  REQUIRE(model.graph->initializers().size() == 1);
  CHECK(identical(*model.graph->initializers()[0]->constant(), Tensor::scalar(-1.0F)));
  CHECK(result.log.size() == 1);
  CHECK(result.aliases.empty());
}

TEST_CASE("the result says which value stands for which") {
  CHECK(aliases_in(
            "g (float[2] x) => (float[2] y) { a = Neg(x) b = Identity(a) c = Exp(b) y = Identity(c) }") ==
        "b>a c>y");
  // b gives way to a, which then takes the name of the output.
  CHECK(aliases_in("g (float[2] x) => (float[2] y) { a = Exp(x) b = Identity(a) y = Identity(b) }") ==
        "a>y b>y");
  // Nothing stands for a, so nothing does for b.
  CHECK(aliases_in("g (float[2] x) => (float[2] y) { a = Neg(x) b = Identity(a) c = Neg(b) y = Exp(c) }") ==
        "c>x");
}

TEST_CASE("a value of a body is not taken for its namesake in the main graph") {
  CHECK(aliases_in(R"(g (float[2] x, bool c) => (float[2] y) {
    r = If(c) <then_branch = t () => (float[2] u) { a = Identity(x) u = Exp(a) },
               else_branch = e () => (float[2] v) { v = Sin(x) }>
    a = Cos(r)
    y = Tan(a)
  })") == "");
}

TEST_CASE("the rewriter stops after the n-th rewrite") {
  CHECK(run_in_two_steps({.max_rewrites = 0}).nodes == "a=Neg(x) y=Neg(a)");
  CHECK(run_in_two_steps({.max_rewrites = 1}).nodes == "a=Sin(x) y=Neg(a)");
  CHECK(run_in_two_steps({.max_rewrites = 3}).nodes == "a=Cos(x) y=Sin(a)");
  CHECK(run_in_two_steps({.max_rewrites = 9}).nodes == "a=Cos(x) y=Cos(a)");
}

TEST_CASE("a ban finds its node, old or new, whatever the names and the other bans") {
  const std::vector<Rewrite> log = run_in_two_steps({}).log;
  REQUIRE(log.size() == 4);
  const Ban on_old{"first", log[0].site}, on_new{"second", log[3].site};
  CHECK(run_in_two_steps({.bans = {on_old}}).nodes == "a=Neg(x) y=Cos(a)");
  CHECK(run_in_two_steps({.bans = {on_new}}).nodes == "a=Cos(x) y=Sin(a)");
  CHECK(run_in_two_steps({.bans = {on_old, on_new}}).nodes == "a=Neg(x) y=Sin(a)");
  CHECK(run_in_two_steps({.bans = {Ban{"second"}}}).nodes == "a=Sin(x) y=Sin(a)");
}

TEST_CASE("a ban passes to a changed copy of its node") {
  const Apply skip_abs = [](const Node& node, Patch& patch) {
    const Node* abs = node.input(0).producer_if(Op::Abs);
    return abs ? patch.replace(node, patch.copy(node, 0, abs->input(0))) : no_match;
  };
  const Rules rules{{"banned", "", {Op::Neg}, neg_to_sin, Stage::clean, Accuracy::exact},
                    {"skip-abs", "", {Op::Neg}, skip_abs, Stage::clean, Accuracy::exact}};
  Model model = model_of("g (float[2] x) => (float[2] y) { a = Abs(x) y = Neg(a) }");
  optimize(model, {.rules = &rules, .bans = {{"banned", 1}}});
  CHECK(nodes_of(model) == "y=Neg(x)");
}

TEST_CASE("a rule that never settles is stopped") {
  Model model = model_of("g (float[2] x) => (float[2] y) { y = Neg(x) }");
  const OptimizerResult result = apply_on(
      Op::Neg,
      [](const Node& node, Patch& patch) { return patch.replace(node, patch.copy(node, node.inputs())); },
      model);
  CHECK_FALSE(result.converged);
  CHECK(nodes_of(model) == "y=Neg(x)");
}

TEST_CASE("a fold that is too costly is refused before its first nodes are computed") {
  Model model = model_of("g (float[1] x) => (float[1] y) { y = Neg(x) }");
  const Apply product_of_failing_node = [](const Node& node, Patch& patch) {
    const Value& rows = patch.constant(Tensor::list(Ints(3000, 7)));
    const Value& out_of_range =
        patch.add(Op::Gather, {patch.constant(Tensor::zeros(ElementType::float32, {1, 3000})), rows});
    const Value& product = patch.add(Op::MatMul, {out_of_range, out_of_range});
    return patch.replace(
        node, patch.add(Op::Add, {node.input(0), patch.add(Op::ReduceSum, {product}, {{"keepdims", 0}})}));
  };
  const OptimizerResult result = apply_on(Op::Neg, product_of_failing_node, model);
  REQUIRE(result.near_matches.size() == 1);
  CHECK(result.near_matches[0].reason.starts_with("folding MatMul would pass the limit"));
}

TEST_CASE("a node with many inputs is not visited again for each of them") {
  constexpr int count = 200;
  std::string nodes, inputs = "a0";
  for (int i = 1; i < count; ++i) {
    nodes += text_of("a", i, " = Neg(a", i - 1, ") ");
    inputs += text_of(", a", i);
  }
  Model model = model_of(text_of("g (float[2] a0) => (float[2] y) {", nodes, "y = Sum(", inputs, ") }"));
  static int visits = 0;
  const Apply count_visit = [](const Node&, Patch&) {
    ++visits;
    return no_match;
  };
  const Rules rules{{"probe", "", {Op::Sum}, count_visit, Stage::clean, Accuracy::exact},
                    {"change", "", {Op::Neg}, neg_to_sin, Stage::simplify, Accuracy::exact}};
  CHECK(optimize(model, {.rules = &rules}).log.size() == count - 1);
  // At the start, after the changes, and in the last sweep.
  CHECK(visits == 3);
}

TEST_CASE("equal constants are merged among many that begin alike") {
  constexpr int count = 24, kinds = 12;
  Model model = model_of("g (float[100] x) => (float[100] y) { y = Sum(x) }");
  for (int i = 0; i < count; ++i) {
    Floats mask(100);
    mask.back() = static_cast<float>(1 + i % kinds);
    const Value& constant = model.graph->add_initializer(text_of("mask", i), Tensor::list(mask));
    model.graph->edit(model.graph->nodes().front()).add_input(&constant);
  }
  Rules rules = default_rules();
  std::erase_if(rules, [](const Rule& rule) { return rule.name != "merge-equal-constants"; });
  optimize(model, {.rules = &rules});
  CHECK(model.graph->initializers().size() == kinds);
  for (int i = 0; i < count; ++i)
    CHECK(model.graph->nodes().front().input(1 + i).name == text_of("mask", i % kinds));
}

TEST_CASE("an initializer that is also an input folds only when it is frozen") {
  constexpr std::string_view graph =
      "g (float[2] x, float[2] k = {1, 2}) => (float[2] y) { n = Neg(k) y = Mul(x, n) }";
  Model model = model_of(graph);
  CHECK(optimize(model).overridable_initializers == 1);
  CHECK(nodes_of(model) == "n=Neg(k) y=Mul(x,n)");

  Model frozen = model_of(graph);
  optimize(frozen, {.freeze_initializers = true});
  CHECK(nodes_of(frozen) == "y=Mul(x,n)");
  CHECK(frozen.graph->inputs().size() == 1);
}

}  // namespace
}  // namespace onnxhone

#include "ir/cut.h"

#include <doctest/doctest.h>

#include "ir/load.h"
#include "ir/save.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

constexpr std::string_view text = R"(<ir_version: 9, opset_import: ["" : 18]>
g (float[4] x, bool c, float[2] bias) => (float[2] y)
  <float[2] bias = {1, 2}, float[2] w = {3, 4}, float[2] a, float[2] b, float[2] d> {
  a, b = Split<num_outputs = 2>(x)
  d = Add(a, bias)
  untyped = Mul(d, w)
  y = If(c) <then_branch = yes () => (p) { p = Neg(untyped) }, else_branch = no () => (q) { q = Neg(b) }>
})";

Values named(const Model& model, const Strings& names) {
  Values found;
  for (const std::string& name : names) {
    for_each_value(*model.graph, [&](const Value& value) {
      if (value.name == name) found.push_back(&value);
    });
  }
  return found;
}

std::string names_of(const Values& values) {
  Strings names;
  for (const Value* value : values) names.push_back(value->name);
  return join(names, " ");
}

TEST_CASE("a cut that is not closed names what is missing, captures included") {
  const Model model = parse_model(text);
  const Cut cut{named(model, {"d", "a"}), named(model, {"y"})};
  const Reach reach = reach_of(*model.graph, cut);
  CHECK(reach.nodes.size() == 3);
  CHECK(names_of(reach.inputs) == "d");
  CHECK(names_of(reach.weights) == "w");
  CHECK(names_of(reach.missing) == "x c");
  CHECK_THROWS_WITH(cut_out(model, cut), R"(the outputs also depend on "x", "c".)");
}

TEST_CASE("a node may be kept for one result while another is an input") {
  const Model model = parse_model(text);
  const Cut cut{named(model, {"x", "a"}), named(model, {"b", "d"})};
  const Model part = deserialize_model(serialize_model(cut_out(model, cut)));
  CHECK(names_of(part.graph->inputs()) == "x a bias");
  CHECK(names_of(part.graph->initializers()) == "bias");
  CHECK(names_of(part.graph->outputs()) == "b d");
  CHECK(part.graph->nodes().back().input(0).is_input());
}

TEST_CASE("a weight may become an input, and a value a weight") {
  const Model model = parse_model(text);
  const Cut cut{
      named(model, {"bias"}), named(model, {"d"}), {{named(model, {"a"})[0], Tensor::list<float>({5, 6})}}};
  const Model part = cut_out(model, cut);
  CHECK(names_of(part.graph->required_inputs()) == "bias");
  CHECK(names_of(part.graph->initializers()) == "a");
  CHECK(part.graph->nodes().size() == 1);
}

TEST_CASE("a value of unknown type cannot be an input") {
  const Model model = parse_model(text);
  CHECK_THROWS_WITH(cut_out(model, {named(model, {"untyped", "b", "c"}), named(model, {"y"})}),
                    R"(the type of "untyped" is unknown, so it cannot be an input.)");
}

}  // namespace
}  // namespace onnxhone

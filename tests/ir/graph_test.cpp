// Editing graphs, walking them, copying them and settling their names.
#include <random>

#include <doctest/doctest.h>

#include "ir/clone.h"
#include "ir/load.h"
#include "ir/names.h"
#include "ir/save.h"
#include "ir/traversal.h"

namespace onnxhone {
namespace {

Model model_of(std::string_view graph) {
  return parse_model(text_of(R"(<ir_version: 9, opset_import: ["" : 18, "local" : 1]> g )", graph));
}

constexpr std::string_view branching = R"((float x, bool c) => (float y, float a) <float w = {1}> {
  a = Sin(x)
  b = Add(a, a)
  y = If(c) <then_branch = yes () => (p) { p = Mul(a, w) }, else_branch = no () => (q) { q = Neg(b) }>
})";

// The first in the order of a walk.
Value& named(Model& model, std::string_view name) {
  Values found;
  for_each_graph(*model.graph, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (value.name == name) found.push_back(&value);
    });
  });
  return model.graph->edit(*found.at(0));
}

const Node& producer_of(Model& model, std::string_view name) { return *named(model, name).producer(); }

std::string names_of(const Values& values) {
  Strings names;
  for (const Value* value : values) names.push_back(value ? value->name : "");
  return join(names, ",");
}

// As in "a=Sin(x) y=If(c){p=Mul(a,w) >p}{...} >y".
std::string outline(const Graph& graph) {
  std::string text;
  for (const Node& node : graph.nodes()) {
    text += text_of(names_of(node.outputs()), "=", node.op_type(), "(", names_of(node.inputs()), ")");
    for (const Graph* body : node.bodies()) text += '{' + outline(*body) + '}';
    text += ' ';
  }
  return text + '>' + names_of(graph.outputs());
}

std::string settled(Model& model) {
  settle_names(model);
  return outline(*deserialize_model(serialize_model(model)).graph);
}

// The use lists hold exactly the inputs of the attached nodes, and `precedes` agrees with the list.
bool is_consistent(const Graph& root) {
  std::map<const Value*, size_t> readers;
  bool consistent = true;
  for_each_graph(root, [&](const Graph& graph) {
    const Node* previous = nullptr;
    const auto visit = [&](const Node& node) {
      consistent &= !previous || (previous->precedes(node) && !node.precedes(*previous));
      previous = &node;
      for (const Value* input : node.inputs()) ++readers[input];
    };
    std::ranges::for_each(graph.nodes(), visit);
    visit(graph.sink());
  });
  for_each_graph(root, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      consistent &= value.uses().size() == readers[&value];
      bool is_output = false;
      for (const auto [node, index] : value.uses()) {
        consistent &= node->is_attached() && node->inputs()[index] == &value;
        is_output |= node->is_sink();
      }
      consistent &= value.is_output() == is_output;
    });
  });
  return consistent;
}

TEST_CASE("uses include captures and outputs") {
  Model model = model_of(branching);
  CHECK(is_consistent(*model.graph));
  CHECK(named(model, "a").uses().size() == 4);
  CHECK(named(model, "b").sole_reader() == &producer_of(model, "q"));
  CHECK_FALSE(named(model, "y").sole_reader());
  CHECK(names_of(captures(producer_of(model, "y"))) == "a,w,b");
  CHECK(ancestor_in(*model.graph, producer_of(model, "p")) == &producer_of(model, "y"));
  CHECK(is_available_at(named(model, "b"), producer_of(model, "p")));
  CHECK_FALSE(is_available_at(named(model, "y"), producer_of(model, "p")));
  CHECK_FALSE(is_available_at(named(model, "p"), producer_of(model, "q")));

  model.graph->replace_uses(named(model, "a"), named(model, "x"));
  model.graph->erase(producer_of(model, "a"));
  CHECK(outline(*model.graph) == "b=Add(x,x) y=If(c){p=Mul(x,w) >p}{q=Neg(b) >q} >y,x");
  CHECK(is_consistent(*model.graph));
}

TEST_CASE("a node reads nothing, not even through its bodies, unless it is attached") {
  Model model = model_of(branching);
  Graph& graph = *model.graph;
  const Node& original = producer_of(model, "y");
  const Value& w = named(model, "w");
  graph.discard(Cloner().clone(original, graph));
  Node& copy = Cloner().clone(original, graph);
  CHECK(w.uses().size() == 1);
  graph.insert(copy, original);
  CHECK(w.uses().size() == 2);
  CHECK(is_consistent(graph));

  graph.set_outputs({&named(model, "b")});
  graph.erase(original);
  graph.erase(copy);
  CHECK_FALSE(w.is_used());
  graph.sweep();
  CHECK(graph.initializers().empty());
  CHECK(is_consistent(graph));
}

TEST_CASE("an initializer that is an input is a default, until it is taken off the inputs") {
  Model model = model_of("(float d = {1}, float x) => (float x) {}");
  Graph& graph = *model.graph;
  CHECK_FALSE(named(model, "d").constant());
  graph.sweep();
  CHECK(names_of(clone(model).graph->inputs()) == "d,x");
  graph.set_inputs(graph.required_inputs());
  CHECK(named(model, "d").constant());
  graph.sweep();
  CHECK(graph.initializers().empty());
}

TEST_CASE("random edits keep the use lists and the order") {
  Model model = model_of("(float x) => (float y) { y = Abs(x) }");
  Graph& graph = *model.graph;
  const Value* x = graph.inputs()[0];
  std::mt19937 random(1);
  std::vector<const Node*> nodes{&graph.nodes().front()};
  for (int step = 0; step < 3000; ++step) {
    // Many insertions at one place use up the numbers there.
    const size_t chosen = step % 1000 < 500 ? nodes.size() - 1 : random() % nodes.size();
    const Node& node = *nodes[chosen];
    const Value& other = nodes[random() % nodes.size()]->output();
    const Value* earlier = is_available_at(other, node) ? &other : x;
    if (random() % 4 == 0 && nodes.size() > 1) {
      graph.replace_uses(node.output(), *earlier);
      graph.erase(node);
      std::erase(nodes, &node);
    } else {
      Node& added = graph.create(graph.opsets().schema(Op::Add), {earlier, &node.input(0)});
      graph.insert(added, node);
      graph.edit(node).set_input(0, &added.add_output("v"));
      nodes.push_back(&added);
    }
    if (step % 100 == 99) REQUIRE(is_consistent(graph));
  }
  CHECK(graph.nodes().size() == nodes.size());
}

TEST_CASE("a call's attributes and inputs take the place of a function's") {
  const Model model = model_of(R"((float x) => (y) { y = local.F<a = 3.0>(x) }
    <domain: "local", opset_import: ["" : 18]> F <a, b = 0.25, c> (v, low) => (r, unused) {
      s = HardSigmoid<alpha: float = @a, beta: float = @b>(v)
      unused = Elu<alpha: float = @c>(s)
      r = Clip(s, low) })");
  const Node& call = model.graph->nodes().front();
  const auto body = instantiate(*model.function_for(call), call);
  CHECK(outline(*body) == "s=HardSigmoid(v) unused=Elu(s) r=Clip(s,) >r");
  CHECK(body->nodes().front().get<float>("alpha") == 3);
  CHECK(body->nodes().front().get<float>("beta") == 0.25);
  CHECK(std::next(body->nodes().begin())->attributes.empty());
  CHECK(is_consistent(*body));
}

TEST_CASE("names that ONNX allows are left alone") {
  Model model = model_of(R"((float x, bool c) => (y) {
    a = If(c) <then_branch = yes () => (t) { t = Abs(x) }, else_branch = no () => (t) { t = Neg(x) }>
    t = Loop("", c, a) <body = step (i, c, x) => (d, e) { d = Not(c) e = Cos(x) }>
    y, "" = Dropout(t) })");
  const std::string before = serialize_model(model);
  settle_names(model);
  CHECK(serialize_model(model) == before);
}

TEST_CASE("of values with one name, an input or output keeps it, or else the first") {
  Model model = model_of(
      "(float x) => (y) { [n] a = Sin(x) [n] b = Cos(a) [n_1] c = Tan(b) y_1 = Neg(c) y = Abs(y_1) }");
  SUBCASE("interface") {
    named(model, "a").name = "y";
    named(model, "b").name = "x";
    CHECK(settled(model) == "y_2=Sin(x) x_1=Cos(y_2) c=Tan(x_1) y_1=Neg(c) y=Abs(y_1) >y");
  }
  SUBCASE("inner values and nodes") {
    named(model, "b").name = "a";
    named(model, "c").name = "";
    CHECK(settled(model) == "a=Sin(x) a_1=Cos(a) value_1=Tan(a_1) y_1=Neg(value_1) y=Abs(y_1) >y");
    CHECK(producer_of(model, "a").name == "n");
    CHECK(producer_of(model, "a_1").name == "n_2");
  }
}

TEST_CASE("a body neither redefines nor hides what it needs, and has outputs of its own") {
  Model model = model_of(R"((float x, bool c) => (y, z) { a = Sin(x)
    y, z = Loop("", c, a, a) <body = step (i, go, u, v) => (c, e, e) { e = Add(u, a) }> })");
  named(model, "u").name = "a";
  named(model, "e").name = "x";
  CHECK(settled(model) ==
        "a=Sin(x) y,z=Loop(,c,a,a){x_1=Add(a_1,a) c_1=Identity(c) x_2=Identity(x_1) >c_1,x_1,x_2} >y,z");
  CHECK(is_consistent(*model.graph));
}

}  // namespace
}  // namespace onnxhone

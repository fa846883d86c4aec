#include "interpreter/least_sizes.h"

#include <ranges>
#include <unordered_set>

namespace onnxhone {
namespace {

// A bound is found by ruling out one value after the other, up to this.
constexpr int64_t highest_bound = 1024;

// The sizes of its result that the node fails without.
Dims nonzero_sizes(const Node& node) {
  const Dims* shape = node.output_count() > 0 ? node.output().shape() : nullptr;
  if (!shape) return {};
  if (node.is(Op::Conv) && shape->size() > 2) return {shape->begin() + 2, shape->end()};
  if (!node.is(Op::Reshape) || !node.has_input(1)) return {};
  const Dims operand = elements_of(node.input(1).fact).value_or(Dims{});
  const auto left_over = std::ranges::find(operand, Dim(-1));
  if (left_over == operand.end() || operand.size() != shape->size()) return {};
  Dims others = *shape;
  others.erase(others.begin() + (left_over - operand.begin()));
  return others;
}

// Those that are not yet shown to be positive. A runtime may skip a node that the outputs do not need.
Dims nonzero_sizes(const Graph& graph) {
  const auto is_open = [](const Dim& size) { return !size.is_constant() && !below(0, size); };
  const auto has_open = [&](const Node& node) { return std::ranges::any_of(nonzero_sizes(node), is_open); };
  if (std::ranges::none_of(graph.nodes(), has_open)) return {};
  Dims sizes;
  std::unordered_set<size_t> hashes;
  std::unordered_set<const Value*> needed(graph.outputs().begin(), graph.outputs().end());
  for (const Node& node : graph.nodes() | std::views::reverse) {
    if (std::ranges::none_of(node.outputs(), [&](const Value* output) { return needed.contains(output); }))
      continue;
    needed.insert(node.inputs().begin(), node.inputs().end());
    for (const Dim& size : nonzero_sizes(node)) {
      if (hashes.insert(size.hash()).second && is_open(size)) sizes.push_back(size);
    }
  }
  return sizes;
}

bool rules_out(const Dim& nonzero, const Dim& symbol, int64_t value) {
  try {
    return at_most(nonzero.substitute([&](const Dim& other) { return other == symbol ? value : other; }), 0);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool find_least_sizes(Graph& main_graph, Inference& inference) {
  const auto has_symbols = [](const Value* input) { return input->shape() && !input->type().static_shape(); };
  if (std::ranges::none_of(main_graph.inputs(), has_symbols)) return false;
  const Dims nonzero = nonzero_sizes(main_graph);
  bool found = false;
  const auto bounded = [&](const Dim& symbol) {
    const auto known = static_cast<int64_t>(symbol.range().low);
    int64_t least = known;
    for (const Dim& size : nonzero) {
      while (least < highest_bound && rules_out(size, symbol, least)) ++least;
    }
    found = found || least > known;
    return bounded_below(symbol, least);
  };
  for (const Value* input : main_graph.inputs()) {
    main_graph.edit(*input).fact.type =
        map_sizes(input->type(), [&](const Dim& size) { return size.substitute(bounded); });
  }
  if (!found) return false;
  for (const Node& node : main_graph.nodes()) inference.infer(node);
  return true;
}

}  // namespace onnxhone

#include "interpreter/positive_sizes.h"

#include <ranges>
#include <unordered_set>

#include "ir/positive_symbol.h"

namespace onnxhone {
namespace {

// The sizes that must not be 0 for the outputs to be computed. A runtime may skip a node that they do not
// need.
Dims nonzero_sizes(const Graph& graph) {
  Dims sizes;
  std::unordered_set<const Value*> needed(graph.outputs().begin(), graph.outputs().end());
  for (const Node& node : graph.nodes() | std::views::reverse) {
    if (std::ranges::none_of(node.outputs(), [&](const Value* output) { return needed.contains(output); }))
      continue;
    needed.insert(node.inputs().begin(), node.inputs().end());
    if (!node.is(Op::Reshape) || !node.has_input(1) || !node.output().shape()) continue;
    const Dims operand = elements_of(node.input(1).fact).value_or(Dims{});
    if (std::ranges::count(operand, Dim(-1)) == 0) continue;
    for (size_t axis = 0; axis < operand.size(); ++axis) {
      const Dim& size = node.output().shape()->at(axis);
      if (operand[axis] != -1 && !below(0, size) && std::ranges::count(sizes, size) == 0)
        sizes.push_back(size);
    }
  }
  return sizes;
}

bool vanishes_with(const Dim& size, const Dim& symbol) {
  try {
    return size.substitute([&](const Dim& other) { return other == symbol ? 0 : other; }) == 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool find_positive_sizes(Graph& main_graph, Inference& inference) {
  const auto has_symbols = [](const Value* input) { return input->shape() && !input->type().static_shape(); };
  if (std::ranges::none_of(main_graph.inputs(), has_symbols)) return false;
  const Dims nonzero = nonzero_sizes(main_graph);
  bool found = false;
  const auto marked = [&](const Dim& symbol) {
    const auto needs_it = [&](const Dim& size) { return vanishes_with(size, symbol); };
    if (below(0, symbol) || std::ranges::none_of(nonzero, needs_it)) return symbol;
    found = true;
    return as_positive(symbol);
  };
  for (const Value* input : main_graph.inputs()) {
    main_graph.edit(*input).fact.type =
        map_sizes(input->type(), [&](const Dim& size) { return size.substitute(marked); });
  }
  if (!found) return false;
  for (const Node& node : main_graph.nodes()) inference.infer(node);
  return true;
}

}  // namespace onnxhone

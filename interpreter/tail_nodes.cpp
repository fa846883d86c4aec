#include "interpreter/tail_nodes.h"

#include <limits>

#include "ir/convert.h"
#include "ir/signature.h"

namespace onnxhone {
namespace {

// A bias, a residual and a clamp.
constexpr size_t longest_tail = 3;

std::optional<double> constant_bound(const Node& clip, std::string_view name) {
  const Parameter bound = find_parameter(clip, name);
  if (bound.attribute) return to_double(to_tensor(*bound.attribute));
  const Tensor* tensor = bound.input ? clip.input(*bound.input).constant() : nullptr;
  if (!tensor || tensor->rank() != 0 || !is_ordinary_float(tensor->type())) return std::nullopt;
  return to_double(*tensor);
}

std::optional<TailNode> tail_node_after(const Model& model, const Value& value) {
  const Node* reader = value.sole_reader();
  if (!reader || &reader->graph() != &value.graph() || model.function_for(*reader)) return std::nullopt;
  const int input = value.uses().front().index;
  // An Add that has this attribute is of an opset that lines up its operands in another way.
  if (reader->is(Op::Add) && !reader->attribute("broadcast"))
    return TailNode{reader, input, &reader->input(1 - input)};
  if (reader->is(Op::Relu)) return TailNode{reader, 0, nullptr, {0, std::numeric_limits<double>::infinity()}};
  if (!reader->is(Op::Clip) || input != 0) return std::nullopt;
  const std::optional<double> low = constant_bound(*reader, "min");
  const std::optional<double> high = constant_bound(*reader, "max");
  return low && high ? std::optional(TailNode{reader, 0, nullptr, {*low, *high}}) : std::nullopt;
}

}  // namespace

std::vector<TailNode> tail_nodes_of(const Model& model, const Node& node,
                                    FunctionRef<bool(const Value&)> is_ready) {
  std::vector<TailNode> nodes;
  for (const Node* last = &node; nodes.size() < longest_tail; last = nodes.back().node) {
    const std::optional<TailNode> next = tail_node_after(model, last->output());
    if (!next || (next->addend && !is_ready(*next->addend))) break;
    nodes.push_back(*next);
  }
  return nodes;
}

}  // namespace onnxhone

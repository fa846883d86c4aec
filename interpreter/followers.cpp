#include "interpreter/followers.h"

#include <limits>

#include "ir/convert.h"
#include "ir/signature.h"

namespace onnxhone {
namespace {

// A bias, a residual and a clamp.
constexpr size_t most_followers = 3;

std::optional<double> constant_bound(const Node& clip, std::string_view name) {
  const Parameter bound = find_parameter(clip, name);
  if (bound.attribute) return to_double(to_tensor(*bound.attribute));
  const Tensor* tensor = bound.input ? clip.input(*bound.input).constant() : nullptr;
  if (!tensor || tensor->rank() != 0 || !is_ordinary_float(tensor->type())) return std::nullopt;
  return to_double(*tensor);
}

std::optional<Follower> follower_of(const Model& model, const Value& value) {
  const Node* reader = value.sole_reader();
  if (!reader || &reader->graph() != &value.graph() || model.function_for(*reader)) return std::nullopt;
  const int input = value.uses().front().index;
  // An Add that has this attribute is of an opset that lines up its operands in another way.
  if (reader->is(Op::Add) && !reader->attribute("broadcast"))
    return Follower{reader, input, &reader->input(1 - input)};
  if (reader->is(Op::Relu)) return Follower{reader, 0, nullptr, {0, std::numeric_limits<double>::infinity()}};
  if (!reader->is(Op::Clip) || input != 0) return std::nullopt;
  const std::optional<double> low = constant_bound(*reader, "min");
  const std::optional<double> high = constant_bound(*reader, "max");
  return low && high ? std::optional(Follower{reader, 0, nullptr, {*low, *high}}) : std::nullopt;
}

}  // namespace

std::vector<Follower> followers_of(const Model& model, const Node& node,
                                   FunctionRef<bool(const Value&)> is_ready) {
  std::vector<Follower> followers;
  for (const Node* last = &node; followers.size() < most_followers; last = followers.back().node) {
    const std::optional<Follower> next = follower_of(model, last->output());
    if (!next || (next->addend && !is_ready(*next->addend))) break;
    followers.push_back(*next);
  }
  return followers;
}

}  // namespace onnxhone

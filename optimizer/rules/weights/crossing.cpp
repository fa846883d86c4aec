#include "optimizer/rules/weights/crossing.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/movement/pad.h"
#include "kernels/movement/transpose.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

// The map for the same elements in another shape, where one axis holds the channels, perhaps among more.
std::optional<ChannelMap> reshaped(const ChannelMap& map, std::span<const Dim> from,
                                   std::span<const Dim> to) {
  constexpr int64_t most_channels = 1 << 20;
  const int64_t channels = std::ssize(map.scale);
  const Dim outer = product(from.first(*map.axis));
  const Dim inner = product(from.subspan(*map.axis + 1));
  for (int64_t axis = 0; axis < std::ssize(to); ++axis) {
    const int64_t size = to[axis].constant().value_or(0);
    if (size == channels && product(to.first(axis)) == outer) return ChannelMap{axis, map.scale, map.shift};
    const Dim stride = product(to.subspan(axis + 1));
    if (size == 0 || size > most_channels || stride == 0) continue;
    // Each channel takes this many positions in a row.
    const int64_t run = exact_quotient(inner, stride).value_or(0).constant().value_or(0);
    if (run <= 0 || run > size || size % (run * channels) != 0) continue;
    ChannelMap wider{axis, Numbers(size), Numbers(size)};
    for (int64_t i = 0; i < size; ++i) {
      wider.scale[i] = map.scale[i / run % channels];
      wider.shift[i] = map.shift[i / run % channels];
    }
    return wider;
  }
  return std::nullopt;
}

ChannelMap transposed(ChannelMap map, const Ints& order, Towards side) {
  map.axis =
      side == Towards::input ? order.at(*map.axis) : std::ranges::find(order, *map.axis) - order.begin();
  return map;
}

bool adds_only_zeros_or_copies(const Node& pad) {
  if (pad_mode(pad) != PadMode::constant) return true;
  const Tensor value = pad_value(Query(pad));
  return value && to_double(value) == 0;
}

bool commutes(const Node& node, const ChannelMap& map) {
  const bool has_range = !is_half(node.output().element_type());
  switch (node.op()) {
    case Op::DepthToSpace:
    case Op::Expand:
    case Op::Flatten:
    case Op::Gather:
    case Op::GatherElements:
    case Op::GatherND:
    case Op::Reshape:
    case Op::Slice:
    case Op::SpaceToDepth:
    case Op::Squeeze:
    case Op::Tile:
    case Op::Transpose:
    case Op::Unsqueeze: return !map.axis;
    case Op::Pad: return map.is_one_factor() && adds_only_zeros_or_copies(node);
    case Op::Neg: return !map.shifts();
    case Op::Relu: return !map.shifts() && std::ranges::min(map.scale) > 0;
    case Op::GlobalAveragePool: return has_range && map.runs_along(1);
    case Op::RotaryEmbedding: return may_cross_arithmetic(map, node.output().element_type());
    default: return false;
  }
}

bool has_operand(const Node* node, bool (*test)(const Value&)) {
  return node && std::ranges::any_of(node->inputs(), [&](const Value* input) { return test(*input); });
}

// 1 + Erf(...) or 1 + Tanh(...)
bool is_gelu_gate(const Value& value) {
  return has_operand(value.producer_if(Op::Add), [](const Value& term) {
    return term.producer_if(Op::Erf) || term.producer_if(Op::Tanh);
  });
}

bool is_gated(const Value& value) { return has_operand(value.producer_if(Op::Mul), is_gelu_gate); }

// A square root or its inverse.
bool is_root(const Value& value) {
  if (const Node* inverse = value.producer_if(Op::Reciprocal)) return inverse->input(0).producer_if(Op::Sqrt);
  if (const Node* inverse = value.producer_if(Op::Div)) return inverse->input(1).producer_if(Op::Sqrt);
  return value.producer_if(Op::Sqrt) || value.producer_if(Op::Pow);
}

bool is_normalized(const Value& value) {
  const Node* cast = value.producer_if(Op::Cast);
  const Node* node = (cast ? cast->input(0) : value).producer();
  return node && (node->is(Op::Div) || node->is(Op::Mul)) && has_operand(node, is_root);
}

}  // namespace

std::optional<ChannelMap> carried_across(const Node& node, const ChannelMap& map, Towards side) {
  if (commutes(node, map)) return map;
  if (!map.axis || !(node.is(Op::Transpose) || is_reshaping(node))) return std::nullopt;
  const Dims* input = node.input(0).shape();
  const Dims* result = node.output().shape();
  if (!input || !result) return std::nullopt;
  if (node.is(Op::Transpose)) return transposed(map, permutation(Query(node)), side);
  return side == Towards::input ? reshaped(map, *result, *input) : reshaped(map, *input, *result);
}

bool may_cross_arithmetic(const ChannelMap& map, ElementType type) {
  constexpr double largest_factor = 0x1p16;
  const double size = std::abs(map.scale[0]);
  return map.is_one_factor() && !is_half(type) && size <= largest_factor && size >= 1 / largest_factor;
}

bool is_half_of_gelu(const Node& node) {
  const std::optional<ChannelStep> step = as_channel_step(node);
  if (!step || !step->is_one_factor() || step->scale[0] != 0.5) return false;
  const Node* reader = node.output().sole_reader();
  return is_gelu_gate(step->x) || is_gated(step->x) || (reader && is_gated(reader->output()));
}

bool ends_normalization(const Node& node) {
  const auto is_weighted = [](const Value& value) {
    return has_operand(value.producer_if(Op::Mul), is_normalized);
  };
  return (node.is(Op::Mul) && is_weighted(node.output())) ||
         (node.is(Op::Add) && has_operand(&node, is_weighted));
}

}  // namespace onnxhone

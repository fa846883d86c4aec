#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {
namespace {

std::optional<Leg> constant_reshape(const Dims& from, const Dims& to, int opset) {
  constexpr int64_t copied = 0;
  constexpr int64_t inferred = -1;
  const std::optional<Ints> sizes = to_constants(to);
  if (sizes && element_count(*sizes) == 0 && opset >= 14)
    return Leg{Op::Reshape, {{"shape", *sizes}, {"allowzero", 1}}};

  Ints operand;
  // -1 divides by the other sizes, so it fails where one of them is 0.
  bool may_be_zero = false;
  for (size_t axis = 0; const Dim& size : to) {
    const bool copies = axis < from.size() && from[axis] == size;
    operand.push_back(size.constant() > 0 ? *size.constant() : copies ? copied : inferred);
    may_be_zero = may_be_zero || (operand.back() == copied && !below(0, size));
    ++axis;
  }
  if (std::ranges::count(operand, inferred) > (may_be_zero ? 0 : 1)) return std::nullopt;
  return Leg{Op::Reshape, {{"shape", operand}}};
}

// The axes of size 1 without which `longer` is `shorter`.
std::optional<Ints> extra_axes(const Dims& longer, const Dims& shorter) {
  Ints axes;
  auto next = shorter.begin();
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (next != shorter.end() && longer[axis] == *next) {
      ++next;
    } else if (longer[axis] == 1) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == shorter.end() ? std::optional(axes) : std::nullopt;
}

}  // namespace

const Value& follow(Patch& patch, const Value& x, const Route& route) {
  const Value* value = &x;
  for (const Leg& leg : route) value = &patch.add(leg.op, {value}, leg.parameters);
  return *value;
}

std::optional<Route> reshaping_route(const Dims& from, const Dims& to, int opset) {
  if (from == to) return Route{};
  if (const std::optional<Leg> reshape = constant_reshape(from, to, opset)) return Route{*reshape};
  if (const std::optional<Ints> axes = extra_axes(from, to)) return Route{{Op::Squeeze, {{"axes", *axes}}}};
  if (const std::optional<Ints> axes = extra_axes(to, from)) return Route{{Op::Unsqueeze, {{"axes", *axes}}}};
  const std::span<const Dim> sizes = from;
  for (int64_t axis = 0; to.size() == 2 && axis <= std::ssize(from); ++axis) {
    if (to == Dims{product(sizes.first(axis)), product(sizes.subspan(axis))})
      return Route{{Op::Flatten, {{"axis", axis}}}};
  }
  return std::nullopt;
}

const Value* reshape_by_constant(Patch& patch, const Value& x, const Dims& shape) {
  const std::optional<Leg> reshape = constant_reshape(x.shape() ? *x.shape() : Dims{}, shape, patch.opset());
  return reshape ? &follow(patch, x, {*reshape}) : nullptr;
}

const Value* in_shape(Patch& patch, const Value& x, const Dims& shape) {
  if (!x.shape()) return reshape_by_constant(patch, x, shape);
  const std::optional<Route> route = reshaping_route(*x.shape(), shape, patch.opset());
  return route ? &follow(patch, x, *route) : nullptr;
}

}  // namespace onnxhone

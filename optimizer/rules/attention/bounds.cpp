#include "optimizer/rules/attention/bounds.h"

#include <cmath>
#include <limits>

#include "ir/convert.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

using Range = Dim::Range;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Range unbounded{-infinity, infinity};
constexpr int max_depth = 10;
constexpr int64_t max_scanned_elements = 1 << 22;

Range hull(std::span<const double> numbers) {
  if (numbers.empty() || std::ranges::any_of(numbers, [](double x) { return std::isnan(x); }))
    return unbounded;
  const auto [low, high] = std::ranges::minmax(numbers);
  return {low, high};
}

// A result that the type cannot hold becomes infinite.
Range fitted(const Range& range, ElementType type) {
  const double largest = type == ElementType::float16 ? 65504 : std::numeric_limits<float>::max();
  return range.low >= -largest && range.high <= largest ? range : unbounded;
}

Range combine(Op op, const Range& a, const Range& b) {
  if (op == Op::Add) return hull(std::array{a.low + b.low, a.high + b.high});
  if (op == Op::Sub) return hull(std::array{a.low - b.high, a.high - b.low});
  return hull(std::array{a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
}

Range bounds_within(const Value& value, int depth) {
  const ElementType type = value.element_type();
  if (type == ElementType::boolean) return {0, 1};
  if (is_integer(type)) return {-0x1p64, 0x1p64};
  if (type != ElementType::float32 && type != ElementType::float16) return unbounded;
  if (const Tensor* tensor = value.constant())
    return tensor->size() <= max_scanned_elements ? hull(to_doubles(*tensor)) : unbounded;
  const Node* node = value.producer();
  if (!node || depth == 0) return unbounded;
  const auto input = [&](int index) { return bounds_within(node->input(index), depth - 1); };
  switch (node->op()) {
    case Op::Expand:
    case Op::Gather:
    case Op::Slice:
    case Op::Tile:
    case Op::Transpose: return input(0);
    case Op::Sigmoid:
    case Op::Tanh: return {-1, 1};
    case Op::Cast: return fitted(input(0), type);
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return fitted(combine(node->op(), input(0), input(1)), type);
    case Op::Where: {
      const Range a = input(1);
      const Range b = input(2);
      return {std::min(a.low, b.low), std::max(a.high, b.high)};
    }
    default: return is_reshaping(*node) ? input(0) : unbounded;
  }
}

}  // namespace

Dim::Range element_bounds(const Value& value) { return bounds_within(value, max_depth); }

}  // namespace onnxhone

// Clamps in a row are one: clamp(clamp(x, a, b), c, d)  ->  Clip(x, clamp(a, c, d), clamp(b, c, d))
#include "optimizer/rules/algebra/clamp.h"

#include <cmath>
#include <limits>

#include "ir/convert.h"
#include "kernels/math/activations.h"
#include "optimizer/match.h"
#include "optimizer/rules/algebra/family.h"

namespace onnxhone {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::optional<Clamp> from_clip(const Node& node) {
  const Query clip(node);
  const auto bound = [&](std::string_view name, double fallback) {
    if (!clip.has(name)) return fallback;
    const Tensor given = clip.constant(name);
    return given ? to_double(given) : std::numeric_limits<double>::quiet_NaN();
  };
  const double limit = largest_finite(node.input(0).element_type());
  const double low = bound("min", -limit), high = bound("max", limit);
  if (std::isnan(low) || std::isnan(high)) return std::nullopt;
  return Clamp{node.input(0), std::min(low, high), high};
}

std::optional<Clamp> from_extreme(const Node& node) {
  const std::optional<WithConstant> operands = split_off_constant(node);
  const std::optional<double> bound = operands ? uniform_value(operands->constant) : std::nullopt;
  if (!bound || std::isnan(*bound) || !have_same_shape(operands->variable, node.output()))
    return std::nullopt;
  return node.is(Op::Max) ? Clamp{operands->variable, *bound, infinity}
                          : Clamp{operands->variable, -infinity, *bound};
}

Outcome merge_clamps(const Node& node, Patch& patch) {
  const std::optional<Clamp> outer = as_clamp(node);
  const std::optional<Clamp> inner =
      outer && outer->x.producer() ? as_clamp(*outer->x.producer()) : std::nullopt;
  if (!inner) return no_match;
  const double low = std::clamp(inner->low, outer->low, outer->high);
  const double high = std::clamp(inner->high, outer->low, outer->high);
  if (low == inner->low && high == inner->high) return patch.replace(node, outer->x);

  const ElementType type = node.output().element_type();
  if (type != ElementType::float32 && patch.opset() < 12)
    return declined("runtimes clip only float32 at this opset");
  if (!outer->x.sole_reader()) return declined("the first has another reader");
  if (patch.opset() < 11) {
    const Attributes bounds{{"min", static_cast<float>(low)}, {"max", static_cast<float>(high)}};
    return patch.replace(node, patch.add(Op::Clip, {inner->x}, bounds));
  }
  return patch.replace(node,
                       patch.add(Op::Clip, {inner->x, patch.scalar(low, type), patch.scalar(high, type)}));
}

}  // namespace

std::optional<Clamp> as_clamp(const Node& node) {
  if (node.output_count() != 1 || !is_ordinary_float(node.output().element_type())) return std::nullopt;
  if (node.is(Op::Relu)) return Clamp{node.input(0), 0, infinity};
  if (node.is(Op::Clip)) return from_clip(node);
  return node.is(Op::Max) || node.is(Op::Min) ? from_extreme(node) : std::nullopt;
}

Rules clamp_rules() {
  return {{"merge-clamps",
           "two of Relu, Clip, and Max or Min with a number -> one Clip",
           {Op::Relu, Op::Clip, Op::Max, Op::Min},
           merge_clamps,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone

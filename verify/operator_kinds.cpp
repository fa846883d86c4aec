#include "verify/operator_kinds.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/generators/cast.h"
#include "kernels/registry.h"
#include "verify/comparison.h"
#include "verify/nodes.h"
#include "verify/unfusing.h"

namespace onnxhone {
namespace {

using enum Op;

bool has_trait(const Node& node, Trait any_of) {
  const Operator* op = find_operator(node.schema());
  return op && op->has(any_of);
}

// A cast to a narrower float is rounding like any other, unless all that follows is a cast back.
bool cast_decides(const Node& node, std::span<const Datum> inputs) {
  if (node.is(CastLike)) return inputs[1].is_tensor() && !is_ordinary_float(inputs[1].tensor().type());
  const ElementType target = cast_target(node);
  const Node* reader = node.output().sole_reader();
  return !is_ordinary_float(target) || (is_half(target) && reader && reader->is(Cast));
}

// What an Add or a Sub adds to its other operand, if that is a constant so large that the sum has no
// fraction.
std::optional<double> rounding_offset(const Node& node) {
  if (!is_any(node, {Add, Sub})) return std::nullopt;
  for (int i = node.is(Sub) ? 1 : 0; i < node.input_count(); ++i) {
    const Tensor term = node.has_input(i) ? literal_of(node.input(i)) : Tensor();
    if (!term || term.size() != 1 || !is_ordinary_float(term.type())) continue;
    const double offset = to_double(term);
    if (std::abs(offset) * epsilon_of(term.type()) >= 1) return node.is(Sub) ? -offset : offset;
  }
  return std::nullopt;
}

// (x + 2^23) - 2^23 is a way to write Round(x). More precision would make it x, which is not more exact.
bool is_rounding_idiom(const Node& first, const Node& second) {
  const std::optional<double> offset = rounding_offset(first);
  return offset && rounding_offset(second) == -*offset;
}

bool begins_rounding_idiom(const Node& node) {
  return rounding_offset(node) && std::ranges::any_of(node.output().uses(), [&](const Use& use) {
           return is_rounding_idiom(node, *use.node);
         });
}

bool other_domain_decides(const Node& node) {
  if (node.schema().domain == unfused_domain) return false;
  const std::string& name = node.op_type();
  return name.starts_with("TreeEnsemble") || name.ends_with("Classifier") || name == "Binarizer" ||
         name.ends_with("Encoder") || (name == "SVMRegressor" && node.flag("one_class")) ||
         name == "ThresholdedRelu" || name.starts_with("DynamicQuantize") || name == "QuantizeLinear" ||
         name.starts_with("QLinear") || (name == "QGemm" && node.has_input(7));
}

}  // namespace

bool moves_input(const Node& node, int input) {
  if (input == 0 && node.is(Identity)) return true;
  return has_trait(node,
                   input == 0 ? Trait::moves_first_input | Trait::moves_all_inputs : Trait::moves_all_inputs);
}

bool is_random(const Node& node) {
  const Operator* op = find_operator(node.schema());
  return op && op->is_random && op->is_random(node);
}

bool makes_decision(const Node& node, std::span<const Datum> inputs) {
  if (is_random(node)) return true;
  if (std::ranges::none_of(inputs, is_real)) return false;
  switch (node.op()) {
    case Add:
    case Sub: return begins_rounding_idiom(node);
    case Cast:
    case CastLike: return cast_decides(node, inputs);
    case MaxPool: return node.has_output(1) && node.output(1).is_used();
    case GridSample: return node.get<std::string>("mode", "") == "nearest";
    case Other: return other_domain_decides(node);
    default:
      return is_any(node, {ArgMax,
                           ArgMin,
                           TopK,
                           Hardmax,
                           Round,
                           Floor,
                           Ceil,
                           Sign,
                           Mod,
                           Equal,
                           Less,
                           LessOrEqual,
                           Greater,
                           GreaterOrEqual,
                           NonMaxSuppression,
                           NonZero,
                           Unique,
                           QuantizeLinear,
                           DynamicQuantizeLinear,
                           QLinearConv,
                           QLinearMatMul,
                           ThresholdedRelu,
                           Shrink,
                           BitCast,
                           Range,
                           Resize,
                           Upsample,
                           RoiAlign,
                           MaxRoiPool});
  }
}

bool decides_on(const Node& node, int input) {
  if (is_any(node, {RandomNormalLike, RandomUniformLike})) return false;
  if (node.is(CastLike)) return input == 0;
  return input > 0 || only_decides(node);
}

bool only_decides(const Node& node) {
  return !is_any(node, {Resize, Upsample, GridSample, RoiAlign, MaxRoiPool});
}

bool rounds_input(const Node& node, int input) {
  const Node* producer = node.has_input(input) ? node.input(input).producer() : nullptr;
  if (producer && is_rounding_idiom(*producer, node)) return false;
  if (is_any(node, {Add, Sub, Mul, Div, Sum, Mean})) return true;
  return input == 0 && find_operator(node.schema()) && !moves_input(node, 0) &&
         !has_trait(node, Trait::self_typed | Trait::ignores_elements) &&
         !is_any(node, {Cast, CastLike, Neg, Abs, Relu, Clip, Min, Max, MaxPool, Pad, Dropout, OneHot});
}

}  // namespace onnxhone

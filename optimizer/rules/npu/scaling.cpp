#include "optimizer/rules/npu/scaling.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/registry.h"
#include "optimizer/digits.h"
#include "optimizer/match.h"
#include "optimizer/rules/algebra/clamp.h"

namespace onnxhone {
namespace {

// Whether the type holds the numbers with all but one of its digits.
bool holds_well(ElementType type, const Numbers& numbers) {
  const auto is_near = [&](double exact, double stored) {
    return std::abs(stored - exact) <= std::ldexp(std::abs(exact), 1 - digits(type));
  };
  return std::ranges::equal(numbers, to_doubles(converted(Tensor::list(numbers), type)), is_near);
}

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5;
}

// How many values a search along the graph looks at.
constexpr size_t most_followed = 32;

// Whether the node's result jumps at some values of its input.
bool is_stepwise(const Node& node) {
  using enum Op;
  constexpr Op stepwise[] = {Floor, Ceil, Round, Equal, Less, LessOrEqual, Greater, GreaterOrEqual};
  return std::ranges::count(stepwise, node.op()) > 0 ||
         (node.is(Cast) && is_integer(node.output().element_type()));
}

bool moves(const Node& node, int input) {
  const Operator* op = find_operator(node.schema());
  return op && (op->has(Trait::moves_all_inputs) || (input == 0 && op->has(Trait::moves_first_input)));
}

// Whether an exact number in this input may well give an exact number in the result.
bool passes_on(const Node& node, int input) {
  using enum Op;
  switch (node.op()) {
    case Abs:
    case Clip:
    case Max:
    case Min:
    case Neg:
    case Relu:
    case Where: return true;
    case Cast: return is_float(node.output().element_type());
    case Add:
    case Div:
    case Mul:
    case Sub: return split_off_constant(node).has_value();
    default: return moves(node, input);
  }
}

bool is_truncated(const Value& quotient) {
  std::vector<const Value*> reached{&quotient};
  for (size_t i = 0; i < std::min(reached.size(), most_followed); ++i) {
    for (const Use& use : reached[i]->uses()) {
      if (use.node->is_sink()) continue;
      if (is_stepwise(*use.node)) return true;
      if (passes_on(*use.node, use.index))
        std::ranges::copy(use.node->outputs(), std::back_inserter(reached));
    }
  }
  return false;
}

// Whether a Max, Clip or Add keeps the divisor from 0 by a constant whose reciprocal is infinite.
bool has_tiny_floor(const Value& divisor) {
  const Node* source = divisor.producer();
  for (size_t i = 0; i < most_followed && source && moves(*source, 0); ++i)
    source = source->input(0).producer();
  if (!source) return false;
  Numbers floors;
  if (const std::optional<Clamp> clamp = as_clamp(*source)) {
    floors = {clamp->low};
  } else if (source->is(Op::Add) || (source->is(Op::Max) && source->input_count() == 2)) {
    if (const auto operands = split_off_constant(*source))
      floors = to_doubles(*operands->constant.constant());
  }
  std::erase(floors, 0.0);
  for (double& floor : floors) floor = 1 / floor;
  return std::ranges::any_of(to_doubles(converted(Tensor::list(floors), divisor.element_type())),
                             [](double reciprocal) { return std::isinf(reciprocal); });
}

bool is_cast_size(const Value& value) {
  const Node* cast = value.producer_if(Op::Cast);
  return cast && !cast->input(0).fact.elements.empty();
}

}  // namespace

std::optional<int64_t> channel_count(const Value& x) {
  const std::optional<int64_t> count = x.rank() >= 2 ? (*x.shape())[1].constant() : std::nullopt;
  return count > 0 ? count : std::nullopt;
}

const Value& normalized(Patch& patch, const Value& x, const ChannelMap& map, int64_t channels) {
  constexpr int64_t most_channels = 1 << 24;
  require(channels <= most_channels, "there are over ", most_channels, " channels");
  const auto list = [&](const Numbers& numbers) {
    return &patch.constant(converted(Tensor::list(for_each_channel(numbers, channels)), x.element_type()));
  };
  return patch.add(Op::BatchNormalization, {x, list(map.scale), list(map.shift), list({0}), list({1})},
                   {{"epsilon", 0.0F}});
}

std::string_view type_obstacle(const Node& node) {
  const ElementType type = node.output().element_type();
  if (is_ordinary_float(type)) return {};
  return is_integer(type) ? "it is integer arithmetic" : "the type of its operands is not known";
}

std::string_view reciprocal_obstacle(const Node& division) {
  if (const Tensor* divisor = division.input(1).constant()) {
    Numbers numbers = to_doubles(*divisor);
    // A product with their reciprocals is the quotient, to the bit.
    std::erase_if(numbers, [](double number) { return number == 0 || !std::isfinite(number); });
    for (double& number : numbers) number = 1 / number;
    if (!holds_well(divisor->type(), numbers))
      return "the reciprocal of the divisor is out of the type's range";
    if (std::ranges::all_of(numbers, is_power_of_two)) return {};
  }
  if (has_tiny_floor(division.input(1))) return "the least value of the divisor has no finite reciprocal";
  // 41 * (1 / 41) is below 1 in float32.
  const auto is_size_or_constant = [](const Value* input) {
    return input->constant() || is_cast_size(*input);
  };
  if (is_truncated(division.output()) || std::ranges::all_of(division.inputs(), is_size_or_constant))
    return "the quotient is rounded, compared or made of sizes, and a product could miss a whole number";
  return {};
}

bool carries_exact_quotient(const Node& step) {
  if (!is_truncated(step.output())) return false;
  std::vector<const Node*> reached{&step};
  for (size_t i = 0; i < std::min(reached.size(), most_followed); ++i) {
    const Node& node = *reached[i];
    for (int input = 0; input < node.input_count(); ++input) {
      const Node* source = node.has_input(input) ? node.input(input).producer() : nullptr;
      if (!source || !passes_on(node, input)) continue;
      if (source->is(Op::Div) && !reciprocal_obstacle(*source).empty()) return true;
      reached.push_back(source);
    }
  }
  return false;
}

}  // namespace onnxhone

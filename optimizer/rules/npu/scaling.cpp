#include "optimizer/rules/npu/scaling.h"

#include <cmath>

#include "ir/convert.h"
#include "optimizer/digits.h"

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

bool truncates(const Use& use) {
  const Node& reader = *use.node;
  return reader.is(Op::Floor) || reader.is(Op::Ceil) ||
         (reader.is(Op::Cast) && is_integer(reader.output().element_type()));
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
  // 41 * (1 / 41) is below 1 in float32.
  const auto is_size_or_constant = [](const Value* input) {
    return input->constant() || is_cast_size(*input);
  };
  if (std::ranges::any_of(division.output().uses(), truncates) ||
      std::ranges::all_of(division.inputs(), is_size_or_constant))
    return "the quotient is truncated or made of sizes, and a product could miss a whole number";
  return {};
}

}  // namespace onnxhone

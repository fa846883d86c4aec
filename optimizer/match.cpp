#include "optimizer/match.h"

#include <cstring>

#include "ir/convert.h"
#include "kernels/operands.h"

namespace onnxhone {

detail::InputFacts::InputFacts(const Node& node) : facts(input_facts(node)) {}

bool have_same_shape(const Value& a, const Value& b) {
  return a.shape() && b.shape() && *a.shape() == *b.shape();
}

std::optional<double> uniform_value(const Value& value) {
  const Tensor* tensor = value.constant();
  const ElementType type = value.element_type();
  if (!tensor || tensor->size() == 0 || !(is_float(type) || is_integer(type) || type == ElementType::boolean))
    return std::nullopt;
  // All elements are equal if the bytes match themselves, shifted by one element.
  const std::span<const std::byte> bytes = tensor->bytes();
  const size_t step = byte_size(type);
  if (std::memcmp(bytes.data(), bytes.data() + step, bytes.size() - step) != 0) return std::nullopt;
  return to_double(tensor->part(0, {}));
}

bool broadcasts_into(const Value& operand, const Dims& shape) {
  const Dims* sizes = operand.shape();
  return sizes && sizes->size() <= shape.size() &&
         std::ranges::equal(*sizes, std::span(shape).last(sizes->size()),
                            [](const Dim& size, const Dim& target) { return size == 1 || size == target; });
}

std::optional<WithConstant> split_off_constant(const Node& node) {
  if (node.input_count() != 2 || !node.has_input(0) || !node.has_input(1)) return std::nullopt;
  const bool first = node.input(0).constant() != nullptr;
  if (first == (node.input(1).constant() != nullptr)) return std::nullopt;
  return WithConstant{node.input(first ? 1 : 0), node.input(first ? 0 : 1), first};
}

bool is_reshaping(const Node& node) {
  return node.is(Op::Reshape) || node.is(Op::Flatten) || node.is(Op::Squeeze) || node.is(Op::Unsqueeze);
}

}  // namespace onnxhone

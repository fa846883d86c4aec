#include "kernels/quantized/operands.h"

namespace onnxhone {
namespace {

// Undefined if it is left out or not known.
ElementType type_at(const ShapeCall& call, int input) {
  return call.has_input(input) ? call.element_type(input) : ElementType::undefined;
}

}  // namespace

bool may_be_single(const Dims& shape) { return shape.empty() || (shape.size() == 1 && !differ(shape[0], 1)); }

void check_single(const ShapeCall& call, std::initializer_list<int> inputs) {
  for (const int input : inputs) {
    if (!call.has_input(input)) continue;
    require(may_be_single(call.shape(input)), "input ", input, " must be a scalar, not ", call.type(input));
  }
}

void check_element_type(const ShapeCall& call, int input, ElementType type) {
  const ElementType given = type_at(call, input);
  require(given == type || given == ElementType::undefined || type == ElementType::undefined, "input ", input,
          " must be ", type, ", not ", given);
}

void check_levels(const ShapeCall& call, int levels, int zero) {
  using enum ElementType;
  const ElementType type = type_at(call, levels);
  const Schema& schema = call.node().schema();
  const bool allowed = type == undefined || type == int8 || type == uint8 ||
                       (schema.is_defined() && schema.input(levels)->takes(type));
  require(allowed, "input ", levels, " must be quantized to 8 bits, but is ", type);
  check_element_type(call, zero, type);
}

Levels levels_of(const KernelCall& call, int levels, int zero) {
  const Tensor& data = call.input(levels);
  return {data, call.has_input(zero) ? call.input(zero) : Tensor::zeros(data.type(), {})};
}

}  // namespace onnxhone

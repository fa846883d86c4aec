#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {

const Value* reshape_by_constant(Patch& patch, const Value& x, const Dims& shape) {
  constexpr int64_t copied = 0;
  constexpr int64_t inferred = -1;
  const std::optional<Ints> sizes = to_constants(shape);
  if (sizes && element_count(*sizes) == 0 && patch.opset() >= 14) {
    return &patch.add(Op::Reshape, {x}, {{"shape", *sizes}, {"allowzero", 1}});
  }

  Ints operand;
  // -1 divides by the other sizes, so it fails where one of them is 0.
  bool may_be_zero = false;
  for (size_t axis = 0; const Dim& size : shape) {
    const bool copies = x.shape() && axis < x.shape()->size() && (*x.shape())[axis] == size;
    operand.push_back(size.constant() > 0 ? *size.constant() : copies ? copied : inferred);
    may_be_zero = may_be_zero || (operand.back() == copied && !below(0, size));
    ++axis;
  }
  if (std::ranges::count(operand, inferred) > (may_be_zero ? 0 : 1)) return nullptr;
  return &patch.add(Op::Reshape, {x}, {{"shape", operand}});
}

}  // namespace onnxhone

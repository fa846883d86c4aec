#include "kernels/ml/operands.h"

#include "ir/convert.h"
#include "ir/signature.h"

namespace onnxhone::ml {

Tensor any_list(const Node& node, Names names) {
  Tensor found = Tensor::list(Floats());
  for (const std::string_view name : names) {
    const Attribute* attribute = node.attribute(name);
    if (!attribute) continue;
    const Tensor list = to_tensor(*attribute);
    require(list.size() == 0 || found.size() == 0, "only one of ", join(names, ", "), " may be given");
    if (found.size() == 0) found = converted(list, list.type()).reshaped({list.size()});
  }
  return found;
}

Tensor required_list(const Node& node, Names names) {
  Tensor list = any_list(node, names);
  require(list.size() > 0, "it needs ", join(names, " or "));
  return list;
}

void require_length(std::string_view name, size_t length, int64_t expected) {
  require(static_cast<int64_t>(length) == expected, name, " must have ", expected, " elements, not ", length);
}

Batch batch_of(const Dims& shape) {
  require(shape.size() == 1 || shape.size() == 2, "the input must have rank 1 or 2, not ", shape.size());
  return {shape.size() == 2 ? shape.front() : Dim(1), shape.back()};
}

Tensor feature_matrix(const KernelCall& call) {
  const Tensor& x = call.input(0);
  return converted_in(call, x, ElementType::float64).reshaped({x.rank() == 2 ? x.dim(0) : 1, x.dim(-1)});
}

Tensor converted_in(const KernelCall& call, const Tensor& source, ElementType type) {
  if (source.type() == type) return source;
  require(source.type() != ElementType::string && type != ElementType::string, "expected ", type, ", not ",
          source.type());
  Tensor result = call.temporary(type, source.shape());
  convert_into(source, result);
  return result;
}

}  // namespace onnxhone::ml

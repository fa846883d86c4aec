#include "kernels/kernel_call.h"

#include "ir/convert.h"
#include "ir/signature.h"

namespace onnxhone {

const Datum& KernelCall::datum(int index) const {
  require(has_input(index), "input ", index, " is missing");
  return inputs_[index];
}

Tensor KernelCall::parameter(std::string_view name) const {
  const Parameter found = find_parameter(node_, name);
  if (found.attribute) return to_tensor(*found.attribute);
  return found.input ? input(*found.input) : Tensor();
}

std::optional<Ints> KernelCall::ints(std::string_view name) const {
  const Tensor tensor = parameter(name);
  return tensor ? std::optional(to_ints(tensor)) : std::nullopt;
}

Shape KernelCall::output_shape(int index) const {
  std::optional<Shape> shape = output_types_[index].static_shape();
  if (!shape) throw std::logic_error("the shape rule of " + node_.op_type() + " left a size open");
  return std::move(*shape);
}

Tensor& KernelCall::output(int index, Shape shape) {
  outputs_[index] = temporary(output_type(index), std::move(shape));
  return outputs_[index].tensor();
}

Tensor& KernelCall::output_in_place(std::initializer_list<int> candidate_inputs) {
  Shape shape = output_shape(0);
  for (const int index : candidate_inputs) {
    const Tensor& candidate = input(index);
    if (candidate.is_sole_owner() && candidate.type() == output_type(0) &&
        candidate.size() == element_count(shape)) {
      outputs_[0] = candidate.reshaped(std::move(shape));
      return outputs_[0].tensor();
    }
  }
  return output(0, std::move(shape));
}

}  // namespace onnxhone

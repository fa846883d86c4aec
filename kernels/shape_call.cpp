#include "kernels/shape_call.h"

#include <bit>

#include "ir/convert.h"
#include "ir/limits.h"
#include "ir/signature.h"

namespace onnxhone {

ShapeCall::ShapeCall(const Node& node, std::span<const Fact* const> inputs, const BodyInference* infer_body)
    : node_(node), inputs_(inputs), infer_body_(infer_body) {
  check_tied_inputs();
  for (int i = 0; i < node.output_count(); ++i) outputs_.push_back(tied_type(i));
}

void ShapeCall::check_tied_inputs() const {
  const Schema& schema = node_.schema();
  for (int i = 0; i < input_count() && schema.is_defined(); ++i) {
    const Schema::Formal& formal = *schema.input(i);
    if (!has_input(i) || !formal.tensors_only) continue;
    require(type(i).kind == Type::Kind::tensor || type(i).kind == Type::Kind::unknown, "its input \"",
            formal.name, "\" must be a tensor, not ", type(i));
    if (formal.type_variable.empty() || element_type(i) == ElementType::undefined) continue;
    for (int j = 0; j < i; ++j) {
      if (!has_input(j) || schema.input(j)->type_variable != formal.type_variable) continue;
      require(element_type(j) == element_type(i) || element_type(j) == ElementType::undefined, "inputs ", j,
              " and ", i, " must have one element type, not ", element_type(j), " and ", element_type(i));
      break;
    }
  }
}

Type ShapeCall::tied_type(int output) const {
  const Schema& schema = node_.schema();
  if (!schema.is_defined()) return Type::tensor(has_input(0) ? element_type(0) : ElementType::undefined);
  const Schema::Formal& formal = *schema.output(output);
  if (formal.tensors_only && formal.element_types.count() == 1) {
    return Type::tensor(element_type_from_code(std::countr_zero(formal.element_types.to_ulong())));
  }
  for (int i = 0; i < input_count() && !formal.type_variable.empty(); ++i) {
    if (!has_input(i) || schema.input(i)->type_variable != formal.type_variable) continue;
    if (type(i).kind == Type::Kind::tensor && element_type(i) != ElementType::undefined)
      return Type::tensor(element_type(i));
  }
  return formal.tensors_only ? Type::tensor(ElementType::undefined) : Type{};
}

const Fact& ShapeCall::fact(int index) const {
  require(has_input(index), "input ", index, " is missing");
  return *inputs_[index];
}

const Fact& ShapeCall::read(int index) const {
  if (index < 64) read_ |= uint64_t{1} << index;
  return fact(index);
}

const Dims& ShapeCall::shape(int index) const {
  require(type(index).shape.has_value(), "input ", index, " must be a tensor, not ", type(index));
  return *type(index).shape;
}

const Tensor* ShapeCall::constant(int index) const {
  return read(index).constant ? &fact(index).constant : nullptr;
}

std::optional<Dims> ShapeCall::elements(int index) const { return elements_of(read(index), true); }

bool ShapeCall::has(std::string_view parameter) const {
  return static_cast<bool>(find_parameter(node_, parameter));
}

Tensor ShapeCall::constant(std::string_view parameter) const {
  const auto [attribute, input] = find_parameter(node_, parameter);
  if (attribute) return to_tensor(*attribute);
  return input ? read(*input).constant : Tensor();
}

std::optional<Ints> ShapeCall::ints(std::string_view parameter) const {
  const Tensor tensor = constant(parameter);
  return tensor ? std::optional(to_ints(tensor)) : std::nullopt;
}

std::optional<Dims> ShapeCall::elements(std::string_view parameter) const {
  if (const std::optional<Ints> known = ints(parameter)) return to_dims(*known);
  const std::optional<int> input = find_parameter(node_, parameter).input;
  return input ? elements(*input) : std::nullopt;
}

std::vector<Fact> ShapeCall::infer_body(std::string_view attribute, std::vector<Fact> inputs) const {
  if (!infer_body_) throw std::logic_error("an operator with bodies must be self-typed");
  return (*infer_body_)(node_.body(attribute), std::move(inputs));
}

void ShapeCall::set_shape(int index, std::optional<Dims> shape) {
  if (shape) check_rank(std::ssize(*shape));
  if (index < std::ssize(outputs_)) outputs_[index] = Type::tensor(outputs_[index].element, std::move(shape));
}

void ShapeCall::set_element_type(int index, ElementType type) {
  if (index < std::ssize(outputs_)) outputs_[index] = Type::tensor(type, std::move(outputs_[index].shape));
}

void ShapeCall::set_type(int index, Type type) {
  if (type.shape) check_rank(std::ssize(*type.shape));
  if (index < std::ssize(outputs_)) outputs_[index] = std::move(type);
}

bool ShapeCall::all_ranks_known() const {
  return std::ranges::all_of(inputs_, [](const Fact* input) { return !input || input->type.shape; });
}

void same_shape(ShapeCall& call) {
  for (int i = 0; i < call.node().output_count(); ++i) call.set_shape(i, call.type(0).shape);
}

Dims broadcast_shapes(std::span<const Dim> a, std::span<const Dim> b) {
  const auto longer = a.size() >= b.size() ? a : b;
  Dims shape(longer.begin(), longer.end());
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    std::optional<Dim> size = broadcast(a[a.size() - back], b[b.size() - back]);
    require(size.has_value(), "the shapes ", a, " and ", b, " do not broadcast");
    shape[shape.size() - back] = std::move(*size);
  }
  return shape;
}

void check_broadcasts_to(std::span<const Dim> from, std::span<const Dim> to) {
  const auto may_fit = [](const Dim& size, const Dim& target) {
    return !differ(size, 1) || !differ(size, target);
  };
  require(from.size() <= to.size() && std::ranges::equal(from, to.last(from.size()), may_fit), "the shape ",
          from, " does not broadcast to ", to);
}

Ints broadcast_strides(std::span<const int64_t> from, std::span<const int64_t> to) {
  Ints strides = strides_of(from);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

}  // namespace onnxhone

// The operators that build a sequence and read it, item by item. Items are shared, not copied.
#include "ir/convert.h"
#include "kernels/containers/contents.h"
#include "kernels/containers/family.h"

namespace onnxhone {
namespace {

void check_position(const Type& type) {
  require(may_hold_indices(type) && !(type.shape && differ(product(*type.shape), 1)),
          "the position must be a single int32 or int64, not ", type);
}

void check_position(const ShapeCall& call, int input) {
  if (call.has_input(input)) check_position(call.type(input));
}

// The position in `input`, counted from the front. It may be at most `last`, which is also the default.
int64_t position_in(const KernelCall& call, int input, int64_t length, int64_t last) {
  if (call.has_input(input)) check_position(type_of(call.input(input)));
  const int64_t position = call.has_input(input) ? to_int(call.input(input)) : last;
  require(position >= -length && position <= last, "position ", position,
          " is out of range for a sequence of length ", length);
  return position < 0 ? position + length : position;
}

// The element type of a sequence of `held` that takes in a tensor of `added`. Either may be unknown.
ElementType shared_element(ElementType held, ElementType added) {
  if (held == ElementType::undefined) return added;
  require(added == held || added == ElementType::undefined, "a sequence of ", held,
          " cannot hold a tensor of ", added);
  return held;
}

Type with_item(const Type& items, const Type& added) {
  return Type::tensor(shared_element(items.element, added.element), common_type(items, added).shape);
}

ElementType stated_element(const Node& node) {
  const ElementType type =
      element_type_from_code(node.get<int64_t>("dtype", static_cast<int64_t>(ElementType::float32)));
  require(type != ElementType::undefined, R"(its "dtype" names no element type)");
  return type;
}

void empty_shape(ShapeCall& call) {
  call.set_type(0, Type::sequence(Type::tensor(stated_element(call.node()))));
}

void empty_kernel(KernelCall& call) { call.set_output(0, Sequence{stated_element(call.node())}); }

void construct_shape(ShapeCall& call) {
  Type items = call.type(0);
  for (int i = 0; i < call.input_count(); ++i) items = with_item(items, call.type(i));
  call.set_type(0, Type::sequence(std::move(items)));
}

void construct_kernel(KernelCall& call) {
  Sequence sequence;
  for (int i = 0; i < call.input_count(); ++i) {
    sequence.element_type = shared_element(sequence.element_type, call.input(i).type());
    sequence.items.push_back(call.datum(i));
  }
  call.set_output(0, std::move(sequence));
}

void insert_shape(ShapeCall& call) {
  check_position(call, 2);
  Type items = with_item(tensors_of(call.type(0)), call.type(1));
  if (call.node().input(0).producer_if(Op::SequenceEmpty)) items.shape = call.type(1).shape;
  call.set_type(0, Type::sequence(std::move(items)));
}

void insert_kernel(KernelCall& call) {
  const auto& [element, items] = call.datum(0).sequence();
  require(items.empty() || items.front().is_tensor(), "expected a sequence of tensors");
  const auto position = items.begin() + position_in(call, 2, std::ssize(items), std::ssize(items));
  Sequence longer{shared_element(element, call.input(1).type())};
  longer.items.reserve(items.size() + 1);
  longer.items.assign(items.begin(), position);
  longer.items.push_back(call.datum(1));
  longer.items.insert(longer.items.end(), position, items.end());
  call.set_output(0, std::move(longer));
}

void erase_shape(ShapeCall& call) {
  check_position(call, 1);
  call.set_type(0, Type::sequence(items_of(call.type(0))));
}

void erase_kernel(KernelCall& call) {
  Sequence sequence = call.datum(0).sequence();
  const int64_t length = std::ssize(sequence.items);
  sequence.items.erase(sequence.items.begin() + position_in(call, 1, length, length - 1));
  call.set_output(0, std::move(sequence));
}

void at_shape(ShapeCall& call) {
  check_position(call, 1);
  call.set_type(0, tensors_of(call.type(0)));
}

void at_kernel(KernelCall& call) {
  const std::vector<Datum>& items = call.datum(0).sequence().items;
  call.set_output(0, items[position_in(call, 1, std::ssize(items), std::ssize(items) - 1)].tensor());
}

void length_shape(ShapeCall& call) {
  items_of(call.type(0));
  call.set_shape(0, Dims{});
}

void length_kernel(KernelCall& call) {
  call.set_output(0, Tensor::scalar<int64_t>(std::ssize(call.datum(0).sequence().items)));
}

}  // namespace

Operators sequence_operators() {
  return {
      {"SequenceEmpty", empty_shape, empty_kernel, Trait::self_typed},
      {"SequenceConstruct", construct_shape, construct_kernel, Trait::self_typed},
      {"SequenceInsert", insert_shape, insert_kernel, Trait::self_typed},
      {"SequenceErase", erase_shape, erase_kernel, Trait::self_typed},
      {"SequenceAt", at_shape, at_kernel, Trait::self_typed},
      {"SequenceLength", length_shape, length_kernel, Trait::self_typed},
  };
}

}  // namespace onnxhone

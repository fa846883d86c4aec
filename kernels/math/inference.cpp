#include "kernels/math/inference.h"

#include <numeric>

namespace onnxhone {
namespace {

bool is_variadic(const Node& node) {
  return node.is(Op::Max) || node.is(Op::Min) || node.is(Op::Sum) || node.is(Op::Mean);
}

bool broadcasts_both_ways(const Node& node) {
  return !node.is(Op::PRelu) && node.opset() >= (is_variadic(node) ? 8 : 7);
}

Dims lined_up_shape(const ShapeCall& call, int input) {
  Dims shape = call.shape(input);
  if (input == 1) shape.resize(shape.size() + trailing_ones(call.node(), call.rank(0), call.rank(1)), 1);
  return shape;
}

Dims equal_shapes(const Dims& a, const Dims& b) {
  constexpr std::string_view hint = " must be equal: the node does not broadcast at this opset";
  require(a.size() == b.size(), "the shapes ", a, " and ", b, hint);
  Dims shape;
  for (size_t i = 0; i < a.size(); ++i)
    shape.push_back(unify(a[i], b[i], "the shapes ", a, " and ", b, hint));
  return shape;
}

// An input's elements at each position of a result of `shape`.
Dims spread_elements(const ShapeCall& call, int input, const Shape& shape) {
  const std::optional<Shape> own_shape = to_constants(lined_up_shape(call, input));
  const std::optional<Dims> elements = own_shape ? call.elements(input) : std::nullopt;
  Dims spread(element_count(shape), Dim::unknown());
  if (!elements) return spread;
  const Ints strides = broadcast_strides(*own_shape, shape);
  Ints index(shape.size());
  for (Dim& element : spread) {
    element = elements->at(std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0}));
    // A Dim is signed, so the upper half of uint64 reads as negative.
    if (call.element_type(input) == ElementType::uint64 && !at_most(0, element)) element = Dim::unknown();
    next_index(index, shape);
  }
  return spread;
}

}  // namespace

int64_t trailing_ones(const Node& node, int64_t first_rank, int64_t second_rank) {
  if (node.opset() >= 7) return 0;
  if (node.is(Op::PRelu)) return second_rank == 1 ? std::max<int64_t>(first_rank - 2, 0) : 0;
  const int64_t* axis = node.find<int64_t>("axis");
  if (!axis || !node.flag("broadcast") || second_rank == 0) return 0;
  const int64_t count = first_rank - resolve_axis(*axis, first_rank) - second_rank;
  require(count >= 0, "an operand of rank ", second_rank, " does not fit at axis ", *axis, " of rank ",
          first_rank);
  return count;
}

void broadcast_shape(ShapeCall& call) {
  const Node& node = call.node();
  Dims shape = call.shape(0);
  for (int i = 1; i < call.input_count(); ++i) {
    if (broadcasts_both_ways(node)) {
      shape = broadcast_shapes(shape, call.shape(i));
    } else if (node.is(Op::PRelu) || node.flag("broadcast")) {
      check_broadcasts_to(lined_up_shape(call, i), shape);
    } else {
      shape = equal_shapes(shape, call.shape(i));
    }
  }
  call.set_shape(0, std::move(shape));
}

void check_single_number(const ShapeCall& call, int input) {
  if (!call.has_input(input) || !call.type(input).shape) return;
  const auto is_not_one = [](const Dim& size) { return differ(size, 1); };
  require(std::ranges::none_of(call.shape(input), is_not_one), "its input \"",
          call.node().schema().input(input)->name, "\" must be a single number, not ", call.type(input));
}

std::optional<Dims> map_symbolic(const ShapeCall& call, FunctionRef<Dim(std::span<const Dim>)> formula) {
  const Shape shape = call.output_type(0).static_shape().value();
  Dims results(element_count(shape), Dim::unknown());
  if (results.empty()) return results;
  std::vector<Dims> inputs;
  for (int i = 0; i < call.input_count(); ++i) inputs.push_back(spread_elements(call, i, shape));
  Dims operands(inputs.size());
  for (size_t position = 0; position < results.size(); ++position) {
    for (size_t i = 0; i < inputs.size(); ++i) operands[i] = inputs[i][position];
    try {
      results[position] = formula(operands);
    } catch (const Error&) {
      // A Dim refuses to overflow or to divide by zero. What the node does then is for its kernel to say.
      results[position] = Dim::unknown();
    }
  }
  return results;
}

}  // namespace onnxhone

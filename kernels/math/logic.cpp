// Comparisons, operations on truth values and on bits, and Where.
#include <climits>
#include <functional>

#include "kernels/math/elementwise.h"
#include "kernels/math/family.h"
#include "kernels/math/inference.h"

namespace onnxhone {
namespace {

// Calls body(position in the result, positions in the operands), for types that are not plain bytes.
void for_each_position(const KernelCall& call, Operands operands, const Tensor& result,
                       FunctionRef<void(int64_t, const std::array<int64_t, max_operands>&)> body) {
  for_each_block(operands, result, costly_element, call.team(), [&](const BroadcastBlock& block) {
    const auto& [a, b, c] = block.operands;
    for (int64_t row = 0; row < block.rows; ++row) {
      for (int64_t i = 0; i < block.columns; ++i) {
        body(block.first + row * block.columns + i, {a.at(row, i), b.at(row, i), c.at(row, i)});
      }
    }
  });
}

template <class Predicate, class Types>
void test_pairs(KernelCall& call, Types types, const Tensor& a, const Tensor& b) {
  dispatch(types, a.type(),
           [&]<class T>() { map_elements<T, T>(call, {&a, &b}, call.output(0), Predicate{}); });
}

void equal_kernel(KernelCall& call) {
  const Tensor& a = call.input(0);
  const Tensor b = right_operand(call);
  if (a.type() != ElementType::string) return test_pairs<std::equal_to<>>(call, numbers | booleans, a, b);
  Tensor& y = call.output(0);
  for_each_position(call, {&a, &b}, y, [&](int64_t to, const auto& from) {
    y.writable<bool>()[to] = a.values<std::string>()[from[0]] == b.values<std::string>()[from[1]];
  });
}

template <class Order>
void ascending_kernel(KernelCall& call) {
  test_pairs<Order>(call, numbers, call.input(0), right_operand(call));
}

template <class Order>
void descending_kernel(KernelCall& call) {
  test_pairs<Order>(call, numbers, right_operand(call), call.input(0));
}

template <class Connective>
void connective_kernel(KernelCall& call) {
  test_pairs<Connective>(call, booleans, call.input(0), right_operand(call));
}

void not_kernel(KernelCall& call) { map_input(call, booleans, std::logical_not{}); }

void bitwise_not_kernel(KernelCall& call) { map_input(call, integers, std::bit_not{}); }

template <class Types, class Function>
void map_bits(KernelCall& call, Types types, Function function) {
  Tensor& y = call.output_in_place({0, 1});
  dispatch(types, y.type(), [&]<class T>() {
    using Bits = std::make_unsigned_t<T>;
    map_elements<Bits, Bits>(call, {&call.input(0), &call.input(1)}, y,
                             [=](Bits a, Bits b) -> Bits { return function(a, b); });
  });
}

template <class Function>
void bitwise_kernel(KernelCall& call) {
  map_bits(call, integers, Function{});
}

bool shifts_left(const Node& node) {
  const std::string& direction = node.get<std::string>("direction");
  require(direction == "LEFT" || direction == "RIGHT", R"("direction" must be "LEFT" or "RIGHT", not )",
          quote(direction));
  return direction == "LEFT";
}

void bit_shift_shape(ShapeCall& call) {
  shifts_left(call.node());
  broadcast_shape(call);
}

void bit_shift_kernel(KernelCall& call) {
  map_bits(call, unsigned_integers, [left = shifts_left(call.node())]<class T>(T bits, T distance) {
    if (distance >= sizeof(T) * CHAR_BIT) return wrapping(T{});
    return left ? wrapping(bits) << distance : wrapping(bits) >> distance;
  });
}

void where_shape(ShapeCall& call) {
  const ElementType condition = call.element_type(0);
  require(condition == ElementType::boolean || condition == ElementType::undefined,
          "the condition must be bool, not ", condition);
  broadcast_shape(call);
}

void where_kernel(KernelCall& call) {
  const Tensor& condition = call.input(0);
  const Tensor& a = call.input(1);
  const Tensor& b = call.input(2);
  Tensor& y = call.output_in_place({1, 2});
  if (y.type() == ElementType::string) {
    return for_each_position(call, {&condition, &a, &b}, y, [&](int64_t to, const auto& from) {
      const bool is_set = condition.bytes()[from[0]] != std::byte{0};
      y.writable<std::string>()[to] =
          is_set ? a.values<std::string>()[from[1]] : b.values<std::string>()[from[2]];
    });
  }
  const auto select = [&]<class Word>(Word /*of the elements' size*/) {
    map_elements<bool, Word, Word>(call, {&condition, &a, &b}, y,
                                   [](bool is_set, Word p, Word q) { return is_set ? p : q; });
  };
  switch (byte_size(y.type())) {
    case 1: return select(uint8_t{});
    case 2: return select(uint16_t{});
    case 4: return select(uint32_t{});
    case 8: return select(uint64_t{});
    default: return select(std::array<uint64_t, 2>{});
  }
}

Dim truth(bool shown_true, bool shown_false) {
  return shown_true ? 1 : shown_false ? Dim(0) : Dim::unknown();
}

Dim is_equal(const Dim& a, const Dim& b) { return truth(a == b, differ(a, b)); }
Dim is_less(const Dim& a, const Dim& b) { return truth(below(a, b), at_most(b, a)); }
Dim is_at_most(const Dim& a, const Dim& b) { return truth(at_most(a, b), below(b, a)); }
Dim is_greater(const Dim& a, const Dim& b) { return is_less(b, a); }
Dim is_at_least(const Dim& a, const Dim& b) { return is_at_most(b, a); }

// One operand can settle these even if the other is unknown.
Dim both(const Dim& a, const Dim& b) { return a == 0 || b == 0 ? 0 : min(a, b); }
Dim either(const Dim& a, const Dim& b) { return a == 1 || b == 1 ? 1 : max(a, b); }

Dim opposite(const Dim& x) { return 1 - x; }
Dim just_one(const Dim& a, const Dim& b) { return max(a, b) - min(a, b); }

std::optional<Dims> where_elements(const ShapeCall& call) {
  return map_symbolic(call, [](std::span<const Dim> x) {
    if (differ(x[0], 0) || x[1] == x[2]) return x[1];
    return x[0] == 0 ? x[2] : Dim::unknown();
  });
}

}  // namespace

Operators logic_operators() {
  constexpr Trait none = Trait::none;
  return {
      {"Equal", broadcast_shape, equal_kernel, none, binary_elements<is_equal>},
      {"Less", broadcast_shape, ascending_kernel<std::less<>>, none, binary_elements<is_less>},
      {"LessOrEqual", broadcast_shape, ascending_kernel<std::less_equal<>>, none,
       binary_elements<is_at_most>},
      {"Greater", broadcast_shape, descending_kernel<std::less<>>, none, binary_elements<is_greater>},
      {"GreaterOrEqual", broadcast_shape, descending_kernel<std::less_equal<>>, none,
       binary_elements<is_at_least>},
      {"And", broadcast_shape, connective_kernel<std::logical_and<>>, none, binary_elements<both>},
      {"Or", broadcast_shape, connective_kernel<std::logical_or<>>, none, binary_elements<either>},
      {"Xor", broadcast_shape, connective_kernel<std::not_equal_to<>>, none, binary_elements<just_one>},
      {"Not", same_shape, not_kernel, none, unary_elements<opposite>},
      {"BitwiseAnd", broadcast_shape, bitwise_kernel<std::bit_and<>>},
      {"BitwiseOr", broadcast_shape, bitwise_kernel<std::bit_or<>>},
      {"BitwiseXor", broadcast_shape, bitwise_kernel<std::bit_xor<>>},
      {"BitwiseNot", same_shape, bitwise_not_kernel},
      {"BitShift", bit_shift_shape, bit_shift_kernel},
      {"Where", where_shape, where_kernel, Trait::handles_half, where_elements},
  };
}

}  // namespace onnxhone

// The operators that compute each element of their result from the elements at the same position alone.
#pragma once

#include <algorithm>
#include <array>

#include "ir/op.h"

namespace onnxhone {

// Any input after the first is one number.
inline constexpr auto unary_operators = [] {
  using enum Op;
  return std::to_array(
      {Abs,   Acos, Acosh,       Asin,      Asinh, Atan,  Atanh,     BitCast, BitwiseNot,
       Cast,  Ceil, Celu,        Clip,      Cos,   Cosh,  Elu,       Erf,     Exp,
       Floor, Gelu, HardSigmoid, HardSwish, IsInf, IsNaN, LeakyRelu, Log,     Mish,
       Neg,   Not,  Reciprocal,  Relu,      Round, Selu,  Shrink,    Sigmoid, Sign,
       Sin,   Sinh, Softplus,    Softsign,  Sqrt,  Swish, Tan,       Tanh,    ThresholdedRelu});
}();

inline constexpr auto broadcasting_operators = [] {
  using enum Op;
  return std::to_array(
      {Add,  And,         BitShift, BitwiseAnd, BitwiseOr, BitwiseXor, Div, Equal, Greater, GreaterOrEqual,
       Less, LessOrEqual, Max,      Mean,       Min,       Mod,        Mul, Or,    Pow,     PRelu,
       Sub,  Sum,         Where,    Xor});
}();

inline bool is_elementwise(Op op) {
  return std::ranges::count(unary_operators, op) + std::ranges::count(broadcasting_operators, op) > 0;
}

}  // namespace onnxhone

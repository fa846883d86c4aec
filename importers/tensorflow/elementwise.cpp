// Operators that work on each element, with broadcasting as in NumPy.
#include <numeric>

#include "importers/tensorflow/family.h"

namespace onnxhone::importers::tensorflow {
namespace {

Results erfc(Call& call) { return call.input(0).like(1) - emit(Op::Erf, {call.input(0)}); }

Results relu6(Call& call) { return clip(call.input(0), 0, 6); }

Results leaky_relu(Call& call) {
  return emit(Op::LeakyRelu, {call.input(0)}, {{"alpha", call.single("alpha", 0.2)}});
}

Results convert_type(Call& call) {
  call.expect("Truncate", 0);
  return cast(call.input(0), type_attribute(call, "DstT"));
}

Results bias_add(Call& call) {
  const Term x = call.input(0);
  const int64_t axis = channel_axis(call);
  return x + aligned(call.input(1, "bias", {x.dim(axis)}), x, axis);
}

Results squared_difference(Call& call) {
  const Term difference = call.input(0) - call.input(1);
  return difference * difference;
}

// Mod of integers takes the sign of the divisor, as FloorMod does. Div truncates them.
Results floor_divide(Call& call) {
  const Term a = call.input(0), b = call.input(1);
  return is_float(a.type()) ? emit(Op::Floor, {a / b}) : (a - emit(Op::Mod, {a, b})) / b;
}

Results floor_remainder(Call& call) {
  const Term a = call.input(0), b = call.input(1);
  if (!is_float(a.type())) return emit(Op::Mod, {a, b});
  const Term truncated = emit(Op::Mod, {a, b}, {{"fmod", int64_t{1}}});
  const Term has_other_sign = emit(Op::Less, {truncated * emit(Op::Sign, {b}), a.like(0)});
  return where(has_other_sign, truncated + b, truncated);
}

Results add_all(Call& call) {
  const Terms& terms = call.inputs();
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0]);
}

Results not_equal(Call& call) { return emit(Op::Not, {emit(Op::Equal, {call.input(0), call.input(1)})}); }

template <int Greater>
Results greater_or_equal(Call& call) {
  return at_least(call.input(Greater), call.input(1 - Greater));
}

// The condition of the older Select may be a vector, which chooses along the first axis.
Results select(Call& call) {
  const Term condition = call.input(0), a = call.input(1);
  return where(call.layer().op == "Select" ? aligned(condition, a, 0) : condition, a, call.input(2));
}

Results clip_by_value(Call& call) {
  return emit(Op::Max, {emit(Op::Min, {call.input(0), call.input(2)}), call.input(1)});
}

}  // namespace

Converters elementwise_converters() {
  return {{{"Abs"}, unary<Op::Abs>},
          {{"Neg"}, unary<Op::Neg>},
          {{"Sign"}, unary<Op::Sign>},
          {{"Floor"}, unary<Op::Floor>},
          {{"Ceil"}, unary<Op::Ceil>},
          {{"Round", "Rint"}, unary<Op::Round>},
          {{"Exp"}, unary<Op::Exp>},
          {{"Log"}, unary<Op::Log>},
          {{"Sqrt"}, unary<Op::Sqrt>},
          {{"Rsqrt"}, reciprocal_root},
          {{"Reciprocal", "Inv"}, unary<Op::Reciprocal>},
          {{"Square"}, square},
          {{"Sin"}, unary<Op::Sin>},
          {{"Cos"}, unary<Op::Cos>},
          {{"Erf"}, unary<Op::Erf>},
          {{"Erfc"}, erfc},
          {{"Tanh"}, unary<Op::Tanh>},
          {{"Sigmoid"}, unary<Op::Sigmoid>},
          {{"Relu"}, unary<Op::Relu>},
          {{"Relu6"}, relu6},
          {{"LeakyRelu"}, leaky_relu},
          {{"Elu"}, unary<Op::Elu>},
          {{"Selu"}, unary<Op::Selu>},
          {{"Softplus"}, unary<Op::Softplus>},
          {{"Softsign"}, unary<Op::Softsign>},
          {{"Cast"}, convert_type},
          {{"Add", "AddV2"}, binary<Op::Add>},
          {{"AddN"}, add_all},
          {{"BiasAdd", "BiasAddV1"}, bias_add},
          {{"Sub"}, binary<Op::Sub>},
          {{"Mul"}, binary<Op::Mul>},
          {{"RealDiv", "Div"}, binary<Op::Div>},
          {{"FloorDiv"}, floor_divide},
          {{"FloorMod"}, floor_remainder},
          {{"Pow"}, binary<Op::Pow>},
          {{"Maximum"}, binary<Op::Max>},
          {{"Minimum"}, binary<Op::Min>},
          {{"SquaredDifference"}, squared_difference},
          {{"ClipByValue"}, clip_by_value},
          {{"Equal"}, binary<Op::Equal>, {"incompatible_shape_error"}},
          {{"NotEqual"}, not_equal, {"incompatible_shape_error"}},
          {{"Greater"}, binary<Op::Greater>},
          {{"Less"}, binary<Op::Less>},
          {{"GreaterEqual"}, greater_or_equal<0>},
          {{"LessEqual"}, greater_or_equal<1>},
          {{"LogicalNot"}, unary<Op::Not>},
          {{"LogicalAnd"}, binary<Op::And>},
          {{"LogicalOr"}, binary<Op::Or>},
          {{"Select", "SelectV2"}, select}};
}

}  // namespace onnxhone::importers::tensorflow

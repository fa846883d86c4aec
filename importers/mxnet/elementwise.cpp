// Operators that work on each element.
#include <numbers>

#include "importers/mxnet/family.h"
#include "importers/mxnet/reader.h"

namespace onnxhone::importers::mxnet {
namespace {

Results activation(Call& call) {
  const std::map<std::string, Op> ops{{"relu", Op::Relu},
                                      {"sigmoid", Op::Sigmoid},
                                      {"tanh", Op::Tanh},
                                      {"softrelu", Op::Softplus},
                                      {"softsign", Op::Softsign}};
  require(call.has("act_type"), "it has no act_type");
  return emit(ops.at(call.choice("act_type", {"relu", "sigmoid", "tanh", "softrelu", "softsign"})),
              {call.input(0)});
}

// In inference, rrelu has the slope in the middle of its bounds.
Results leaky_relu(Call& call) {
  const Term x = call.input(0);
  const std::string kind = call.choice("act_type", {"leaky", "prelu", "rrelu", "elu", "selu", "gelu"});
  const float slope = call.single("slope", 0.25);
  const float middle = (call.single("lower_bound", 0.125) + call.single("upper_bound", 0.334)) / 2;
  if (kind == "selu") return emit(Op::Selu, {x});
  if (kind == "gelu") return x * (emit(Op::Erf, {x / std::numbers::sqrt2}) + 1) * 0.5;
  if (kind != "prelu")
    return emit(kind == "elu" ? Op::Elu : Op::LeakyRelu, {x}, {{"alpha", kind == "rrelu" ? middle : slope}});
  const Term gamma = call.input(1);
  if (gamma.rank() != 1) return emit(Op::PRelu, {x, gamma});
  if (gamma.dim(0) != 1) call.input(1, "gamma", {x.dim(1)});
  return emit(Op::PRelu, {x, aligned(gamma, x, 1)});
}

Results hard_sigmoid(Call& call) {
  return emit(Op::HardSigmoid, {call.input(0)},
              {{"alpha", call.single("alpha", 0.2)}, {"beta", call.single("beta", 0.5)}});
}

Results clip_between(Call& call) { return clip(call.input(0), call.number("a_min"), call.number("a_max")); }

Results convert_type(Call& call) {
  const std::string name = call.text("dtype");
  const ElementType type = element_type_named(name);
  if (type == ElementType::undefined) unsupported("we cannot translate the dtype ", quote(name));
  return cast(call.input(0), type);
}

// With the mode `always` it would drop values in inference too.
Results dropout(Call& call) {
  call.choice("mode", {"training"});
  return call.input(0);
}

template <Op Same>
Results with_scalar(Call& call) {
  return emit(Same, {call.input(0), call.input(0).like(call.number("scalar"))});
}

template <Op Same>
Results with_scalar_first(Call& call) {
  return emit(Same, {call.input(0).like(call.number("scalar")), call.input(0)});
}

}  // namespace

Converters elementwise_converters() {
  const std::vector<std::string_view> of_scalar{"is_int"};
  return {{{"Activation"}, activation},
          {{"LeakyReLU"}, leaky_relu},
          {{"relu"}, unary<Op::Relu>},
          {{"sigmoid"}, unary<Op::Sigmoid>},
          {{"hard_sigmoid"}, hard_sigmoid},
          {{"tanh"}, unary<Op::Tanh>},
          {{"abs"}, unary<Op::Abs>},
          {{"negative"}, unary<Op::Neg>},
          {{"floor"}, unary<Op::Floor>},
          {{"ceil"}, unary<Op::Ceil>},
          {{"exp"}, unary<Op::Exp>},
          {{"log"}, unary<Op::Log>},
          {{"erf"}, unary<Op::Erf>},
          {{"sqrt"}, unary<Op::Sqrt>},
          {{"rsqrt"}, reciprocal_root},
          {{"square"}, square},
          {{"clip"}, clip_between},
          {{"Cast", "cast"}, convert_type},
          {{"identity", "_copy", "BlockGrad", "stop_gradient"}, identity},
          {{"Dropout"}, dropout, {"p", "axes"}},
          {{"LinearRegressionOutput", "MAERegressionOutput"}, identity, {"grad_scale"}},
          {{"LogisticRegressionOutput"}, unary<Op::Sigmoid>, {"grad_scale"}},
          {{"elemwise_add", "broadcast_add", "broadcast_plus", "_Plus", "_plus", "_add"}, binary<Op::Add>},
          {{"elemwise_sub", "broadcast_sub", "broadcast_minus", "_Minus", "_minus", "_sub"}, binary<Op::Sub>},
          {{"elemwise_mul", "broadcast_mul", "_Mul", "_mul"}, binary<Op::Mul>},
          {{"elemwise_div", "broadcast_div", "_Div", "_div"}, binary<Op::Div>},
          {{"broadcast_maximum", "_Maximum", "_maximum"}, binary<Op::Max>},
          {{"broadcast_minimum", "_Minimum", "_minimum"}, binary<Op::Min>},
          {{"add_n", "ElementWiseSum"}, variadic<Op::Sum>, {"num_args"}},
          {{"_plus_scalar", "_PlusScalar"}, with_scalar<Op::Add>, of_scalar},
          {{"_minus_scalar", "_MinusScalar"}, with_scalar<Op::Sub>, of_scalar},
          {{"_mul_scalar", "_MulScalar"}, with_scalar<Op::Mul>, of_scalar},
          {{"_div_scalar", "_DivScalar"}, with_scalar<Op::Div>, of_scalar},
          {{"_power_scalar", "_PowerScalar"}, with_scalar<Op::Pow>, of_scalar},
          {{"_maximum_scalar", "_MaximumScalar"}, with_scalar<Op::Max>, of_scalar},
          {{"_minimum_scalar", "_MinimumScalar"}, with_scalar<Op::Min>, of_scalar},
          {{"_rminus_scalar", "_RMinusScalar"}, with_scalar_first<Op::Sub>, of_scalar},
          {{"_rdiv_scalar", "_RDivScalar"}, with_scalar_first<Op::Div>, of_scalar}};
}

}  // namespace onnxhone::importers::mxnet

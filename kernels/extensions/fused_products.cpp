// FusedConv, FusedGemm and FusedMatMul of com.microsoft: a product and its neighbours in one node.
#include "ir/function_body.h"
#include "kernels/extensions/family.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/movement/copy.h"

namespace onnxhone {
namespace {

// The operator that the attribute "activation" names, and its attributes in the order of "activation_params".
struct Activation {
  std::string op_type;
  Strings parameters;
};

Activation activation_of(const Node& node) {
  const std::vector<Activation> known{
      {"Relu"},
      {"Tanh"},
      {"Sigmoid"},
      {"Softplus"},
      {"Softsign"},
      {"HardSwish"},
      {"LeakyRelu", {"alpha"}},
      {"Elu", {"alpha"}},
      {"ThresholdedRelu", {"alpha"}},
      {"Selu", {"alpha", "gamma"}},
      {"Clip", {"min", "max"}},
      {"HardSigmoid", {"alpha", "beta"}},
      {"ScaledTanh", {"alpha", "beta"}},
      {"ParametricSoftplus", {"alpha", "beta"}},
  };
  const std::string name = node.get<std::string>("activation", "");
  if (name.empty()) return {"Identity"};
  const auto found = std::ranges::find(known, name, &Activation::op_type);
  if (found == known.end()) unsupported("onnxhone does not know the activation ", quote(name));
  return *found;
}

// `nodes` compute "sum" from the node's inputs. The activation follows, with the given attributes.
std::unique_ptr<Graph> activated_body(const Node& node, std::string_view nodes, const Activation& activation,
                                      Attributes parameters) {
  // After opset 10, the bounds of a Clip are inputs.
  const int opset = activation.op_type == "Clip" ? 10 : 22;
  std::unique_ptr<Graph> body =
      body_from_text(node, text_of(R"(<opset_import: ["" : )", opset, "]> Fused (a, b, c, z) => (y) {", nodes,
                                   " y = ", activation.op_type, "(sum) }"));
  body->edit(body->nodes().back()).attributes = std::move(parameters);
  return body;
}

// activation(Conv(a, b, c) + z)
std::unique_ptr<Graph> fused_conv_body(const Node& node, std::span<const Type> /*input_types*/) {
  check_arity(node, {.required = {0, 1}, .most_inputs = 4});
  const Activation activation = activation_of(node);
  const Floats values = node.get<Floats>("activation_params", {});
  require(values.size() >= activation.parameters.size(), activation.op_type, " needs ",
          activation.parameters.size(), " activation_params, not ", values.size());
  Attributes parameters;
  for (const std::string& name : activation.parameters)
    parameters.push_back({name, values[parameters.size()]});
  const std::string conv =
      R"(Conv<auto_pad: string = @auto_pad, dilations: ints = @dilations, group: int = @group,
    kernel_shape: ints = @kernel_shape, pads: ints = @pads, strides: ints = @strides>(a, b, c))";
  return activated_body(node,
                        node.has_input(3) ? "product = " + conv + " sum = Add(product, z)" : "sum = " + conv,
                        activation, std::move(parameters));
}

// activation(Gemm(a, b, c))
std::unique_ptr<Graph> fused_gemm_body(const Node& node, std::span<const Type> /*input_types*/) {
  check_arity(node, {.required = {0, 1}, .most_inputs = 3});
  const Activation activation = activation_of(node);
  Attributes parameters;
  for (const std::string& name : activation.parameters) {
    if (const float* value = node.find<float>("activation_" + name)) parameters.push_back({name, *value});
  }
  return activated_body(node, R"(sum = Gemm<alpha: float = @alpha, beta: float = @beta,
    transA: int = @transA, transB: int = @transB>(a, b, c))",
                        activation, std::move(parameters));
}

bool transposes_matrix(const Node& node, int input) { return node.flag(input == 0 ? "transA" : "transB"); }

// Such an operand has its rows first: [rows, batch..., columns].
bool transposes_batch(const Node& node, int input) {
  return node.flag(input == 0 ? "transBatchA" : "transBatchB");
}

template <class Axes>
Axes with_batch_first(Axes axes) {
  std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
  return axes;
}

// The shape of an operand after its transpositions.
Dims operand_shape(const ShapeCall& call, int input) {
  Dims shape = call.shape(input);
  if (transposes_batch(call.node(), input)) {
    require(shape.size() >= 3, "input ", input, " has no batch to transpose: its shape is ", shape);
    shape = with_batch_first(std::move(shape));
  }
  if (transposes_matrix(call.node(), input) && shape.size() >= 2) std::swap(shape.end()[-2], shape.back());
  return shape;
}

void fused_matmul_shape(ShapeCall& call) {
  check_arity(call.node(), {.required = {0, 1}, .most_inputs = 2});
  check_floats(call, {0, 1});
  call.set_shape(0, matrix_product_shape(operand_shape(call, 0), operand_shape(call, 1)));
}

void fused_matmul_kernel(KernelCall& call) {
  const Node& node = call.node();
  const auto operand = [&](int input) {
    const Tensor& x = call.input(input);
    return transposes_batch(node, input) ? transposed(call, x, with_batch_first(count_up(x.rank()))) : x;
  };
  multiply_into(call,
                {.a = operand(0),
                 .b = operand(1),
                 .transpose_a = transposes_matrix(node, 0),
                 .transpose_b = transposes_matrix(node, 1),
                 .scale = node.get<float>("alpha", 1),
                 .b_input = transposes_batch(node, 1) ? std::nullopt : std::optional(1)},
                call.output(0));
}

Dim fused_matmul_work(const ShapeCall& call) {
  return product(call.output_shape(0)) * operand_shape(call, 0).back();
}

}  // namespace

Operators fused_product_operators() {
  return in_microsoft_domain({
      {.name = "FusedConv", .body = fused_conv_body},
      {.name = "FusedGemm", .body = fused_gemm_body},
      {.name = "FusedMatMul",
       .shape = fused_matmul_shape,
       .kernel = fused_matmul_kernel,
       .traits = Trait::reads_stored_weight,
       .multiply_adds = fused_matmul_work},
  });
}

}  // namespace onnxhone

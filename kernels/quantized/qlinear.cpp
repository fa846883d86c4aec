// onnxruntime's QLinear operators: each dequantizes its operands, runs a standard operator, and quantizes.
#include "ir/function_body.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/quantized/family.h"
#include "kernels/quantized/operands.h"

namespace onnxhone {
namespace {

using InputTypes = std::span<const Type>;

// Input i is called i0, i1 and so on in a body, and x0, x1 and so on once it is dequantized.
struct Recipe {
  // The inputs that are quantized. Each is followed by its scale and its zero point.
  std::vector<int> operands;
  // The input that is the result's scale. Its zero point follows.
  int result_scale;
  // Nodes that compute y.
  std::string nodes;
  int opset = 21;
};

void check_per_tensor(InputTypes types, int scale) {
  for (int i = scale; i < std::min<int64_t>(scale + 2, std::ssize(types)); ++i)
    require(!types[i].shape || may_be_single(*types[i].shape), "input ", i, " must be a scalar, not ",
            types[i]);
}

std::unique_ptr<Graph> body_of(const Node& node, InputTypes types, const Recipe& recipe) {
  const int scale = recipe.result_scale;
  const int input_count = std::max(recipe.operands.back() + 3, scale + 2);
  check_arity(node, {.most_inputs = input_count});
  for (const int i : recipe.operands) require(node.has_input(i), "input ", i, " is missing");
  std::string nodes;
  for (const int i : recipe.operands) {
    require(types[i].element == ElementType::int8 || types[i].element == ElementType::uint8, "input ", i,
            " must be quantized to 8 bits, but is ", types[i].element);
    check_per_tensor(types, i + 1);
    nodes += text_of("x", i, " = DequantizeLinear(i", i, ", i", i + 1, ", i", i + 2, ")\n");
  }
  check_per_tensor(types, scale);
  // Without a zero point, the result has the type of the operands.
  const int type_code = static_cast<int>(types[recipe.operands[0]].element);
  const std::string attributes = node.has_input(scale + 1) ? "" : text_of("<output_dtype = ", type_code, ">");
  nodes += text_of(recipe.nodes, "\nq = QuantizeLinear", attributes, "(y, i", scale, ", i", scale + 1, ")");
  return body_from_text(node, text_of(R"(<opset_import: ["" : )", recipe.opset, "]> body (i",
                                      join(count_up(input_count), ", i"), ") => (q) {", nodes, "}"));
}

std::unique_ptr<Graph> add(const Node& node, InputTypes types) {
  return body_of(node, types, {{0, 3}, 6, "y = Add(x0, x3)"});
}

std::unique_ptr<Graph> mul(const Node& node, InputTypes types) {
  return body_of(node, types, {{0, 3}, 6, "y = Mul(x0, x3)"});
}

std::unique_ptr<Graph> where(const Node& node, InputTypes types) {
  return body_of(node, types, {{1, 4}, 7, "y = Where(i0, x1, x4)"});
}

std::unique_ptr<Graph> sigmoid(const Node& node, InputTypes types) {
  return body_of(node, types, {{0}, 3, "y = Sigmoid(x0)"});
}

std::unique_ptr<Graph> leaky_relu(const Node& node, InputTypes types) {
  return body_of(node, types, {{0}, 3, "y = LeakyRelu<alpha: float = @alpha>(x0)"});
}

// The attribute `opset` is that of the Softmax which it stands for.
std::unique_ptr<Graph> softmax(const Node& node, InputTypes types) {
  require(node.has_input(4), "input 4 is missing");
  return body_of(node, types,
                 {{0},
                  3,
                  text_of("y = Softmax<axis = ", node.get<int64_t>("axis", -1), ">(x0)"),
                  node.get<int64_t>("opset") < 13 ? 12 : 13});
}

std::unique_ptr<Graph> concat(const Node& node, InputTypes types) {
  require(node.input_count() >= 5 && node.input_count() % 3 == 2,
          "it needs the result's scale and zero point, then three inputs for each part");
  std::vector<int> parts;
  for (int i = 2; i < node.input_count(); i += 3) parts.push_back(i);
  return body_of(
      node, types,
      {parts, 0, text_of("y = Concat<axis = ", node.get<int64_t>("axis"), ">(x", join(parts, ", x"), ")")});
}

// `pool` is an operator with its attributes.
std::unique_ptr<Graph> pool_body(const Node& node, InputTypes types, std::string_view pool) {
  if (!node.flag("channels_last")) return body_of(node, types, {{0}, 3, text_of("y = ", pool, "(x0)")});
  const int64_t rank = types.empty() || !types[0].shape ? 0 : std::ssize(*types[0].shape);
  require(rank >= 2, "the input must have axes for the batch and the channels");
  Ints to_first = count_up(rank);
  Ints to_last = count_up(rank);
  std::rotate(to_first.begin() + 1, to_first.end() - 1, to_first.end());
  std::rotate(to_last.begin() + 1, to_last.begin() + 2, to_last.end());
  return body_of(node, types,
                 {{0},
                  3,
                  text_of("image = Transpose<perm = ", to_first, ">(x0)\npooled = ", pool,
                          "(image)\ny = Transpose<perm = ", to_last, ">(pooled)")});
}

std::unique_ptr<Graph> average_pool(const Node& node, InputTypes types) {
  return pool_body(node, types, R"(AveragePool<
      kernel_shape: ints = @kernel_shape, strides: ints = @strides, pads: ints = @pads,
      auto_pad: string = @auto_pad, ceil_mode: int = @ceil_mode, count_include_pad: int = @count_include_pad>)");
}

std::unique_ptr<Graph> global_average_pool(const Node& node, InputTypes types) {
  return pool_body(node, types, "GlobalAveragePool");
}

}  // namespace

Operators qlinear_operators() {
  return in_microsoft_domain({
      {.name = "QLinearAdd", .body = add},
      {.name = "QLinearAveragePool", .body = average_pool},
      {.name = "QLinearConcat", .body = concat},
      {.name = "QLinearGlobalAveragePool", .body = global_average_pool},
      {.name = "QLinearLeakyRelu", .body = leaky_relu},
      {.name = "QLinearMul", .body = mul},
      {.name = "QLinearSigmoid", .body = sigmoid},
      {.name = "QLinearSoftmax", .body = softmax},
      {.name = "QLinearWhere", .body = where},
  });
}

}  // namespace onnxhone

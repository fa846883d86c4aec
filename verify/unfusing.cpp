#include "verify/unfusing.h"

#include "interpreter/inference.h"
#include "ir/clone.h"
#include "ir/function_body.h"
#include "ir/traversal.h"
#include "kernels/registry.h"
#include "verify/nodes.h"

namespace onnxhone {
namespace {

bool is_fused(const Model& model, const Node& node) {
  const bool quantizes =
      node.op_type().starts_with("QLinear") || (node.op_type() == "QGemm" && node.has_input(7));
  return quantizes && node.output_count() == 1 && find_operator(node.schema()) && !model.function_for(node);
}

OpCounts count_fused(const Model& model) {
  OpCounts counts;
  for_each_node(*model.graph, [&](const Node& node) {
    if (is_fused(model, node)) ++counts[node.op_type()];
  });
  return counts;
}

bool is_one_float(const Value& scale) {
  const std::optional<Shape> shape = scale.type().static_shape();
  return scale.element_type() == ElementType::float32 && shape && element_count(*shape) == 1;
}

// Nodes that give the float weight `w`. Its scales and zero points take `shape`, unless that is empty.
std::string dequantized_weight(const Node& node, const Ints& shape) {
  const auto arranged = [&](std::string_view input) {
    return shape.empty() ? text_of("Identity(", input, ")\n") : text_of("Reshape(", input, ", shape)\n");
  };
  return text_of(
      shape.empty() ? "" : text_of("shape = Constant<value_ints = ", shape, ">()\n"),
      node.has_input(5) ? "points = Cast<to = 1>(wz)\n" : "points = Constant<value_float = 0.0>()\n",
      "zeros = ", arranged("points"), "scales = ", arranged("ws"),
      "whole = Cast<to = 1>(wq) centred = Sub(whole, zeros) w = Mul(centred, scales)\n");
}

// Null if the scales of the activations are not one float32 each.
std::unique_ptr<Graph> product_body(const Node& node) {
  const bool is_gemm = node.op_type() == "QGemm";
  const std::optional<int64_t> rank = node.input(3).rank();
  if (!is_one_float(node.input(1)) || !is_one_float(node.input(is_gemm ? 7 : 6)) || rank < 2) return nullptr;
  Ints shape;
  std::string product = "MatMul(x, w)";
  const bool has_bias = node.has_input(is_gemm ? 6 : 8);
  const std::string_view operands = has_bias ? "(x, w, b)" : "(x, w)";
  if (is_gemm) {
    if (node.flag("transB")) shape = {-1, 1};
    product = text_of(
        "Gemm<alpha: float = @alpha, beta: float = @alpha, transA: int = @transA, "
        "transB: int = @transB>",
        operands);
  } else if (node.is(Op::QLinearConv)) {
    shape.assign(*rank, 1);
    shape[0] = -1;
    product = text_of(
        "Conv<auto_pad: string = @auto_pad, dilations: ints = @dilations, group: int = @group, "
        "kernel_shape: ints = @kernel_shape, pads: ints = @pads, strides: ints = @strides>",
        operands);
  }
  return body_from_text(
      node, text_of(R"(<opset_import: ["" : 21]> body (xq, xs, xz, wq, ws, wz, )",
                    is_gemm ? "bq, ys, yz" : "ys, yz, bq", ") => (q) { x = DequantizeLinear(xq, xs, xz)\n",
                    dequantized_weight(node, shape),
                    has_bias ? "bs = Mul(xs, ws) sums = Cast<to = 1>(bq) b = Mul(sums, bs)\n" : "",
                    "y = ", product, "\nq = QuantizeLinear(y, ys, yz) }"));
}

// Null for a form that we do not spell out. The node's own kernel then runs it, or says what is wrong.
std::unique_ptr<Graph> body_of(const Node& node) {
  if (node.output().element_type() == ElementType::undefined) return nullptr;
  std::vector<Type> types;
  for (const Value* input : node.inputs()) types.push_back(input ? input->type() : Type{});
  const Operator& op = *find_operator(node.schema());
  try {
    return op.body ? op.body(node, types) : product_body(node);
  } catch (const Error&) {
    return nullptr;
  }
}

void call_in_place(Model& model, const Node& node, std::unique_ptr<Graph> body) {
  const std::string overload = to_text(model.functions.size());
  model.functions.push_back({.domain = std::string(unfused_domain),
                             .name = node.op_type(),
                             .overload = overload,
                             .body = std::move(body)});
  Values inputs = node.inputs();
  std::erase(inputs, nullptr);
  Graph& graph = model.graph->edit(node.graph());
  Node& call = graph.create(graph.opsets().schema(unfused_domain, node.op_type()), std::move(inputs));
  call.name = node.name;
  call.overload = overload;
  Value& result = call.add_output(node.output().name);
  result.fact = node.output().fact;
  result.stored = node.output().stored;
  graph.insert(call, node);
  graph.replace_uses(node.output(), result);
  graph.erase(node);
}

}  // namespace

std::optional<Model> unfuse_quantized(const Model& model, const Model& other) {
  const OpCounts counts = count_fused(model);
  if (counts.empty() || counts == count_fused(other)) return std::nullopt;
  Model copy = clone(model);
  Inference(copy).infer_model();
  copy.graph->opsets().add_import({std::string(unfused_domain), 1});
  for (const Node* node : nodes_where(copy, [&](const Node& one) { return is_fused(copy, one); })) {
    if (std::unique_ptr<Graph> body = body_of(*node)) call_in_place(copy, *node, std::move(body));
  }
  return copy;
}

}  // namespace onnxhone

// Products of matrices and their biases.
#include <cmath>

#include "optimizer/match.h"
#include "optimizer/rules/layout/reshaping.h"
#include "optimizer/rules/weights/family.h"
#include "optimizer/rules/weights/layer_arithmetic.h"

namespace onnxhone {
namespace {

// For a product of matrices that has no addend yet.
Outcome add_into_product(const Node& add, Patch& patch, Op op) {
  Outcome outcome = no_match;
  for (const int side : {0, 1}) {
    const Node* product = add.input(side).producer_if(op);
    // Few runtimes have a Gemm of integers.
    if (!product || product->has_input(2) || product->input(0).rank() != 2 || product->input(1).rank() != 2 ||
        !is_float(add.output().element_type()))
      continue;
    const Value& addend = add.input(1 - side);
    if (!product->output().sole_reader()) {
      outcome = declined("the product has another reader");
    } else if (!product->output().shape() || !broadcasts_into(addend, *product->output().shape())) {
      outcome = declined("the addend does not broadcast into the product");
    } else {
      const Operands operands{product->input(0), product->input(1), addend};
      return patch.replace(add, op == Op::Gemm ? patch.copy(*product, operands, {}, {"beta"}).output()
                                               : patch.add(Op::Gemm, operands));
    }
  }
  return outcome;
}

Outcome matmul_add_to_gemm(const Node& add, Patch& patch) { return add_into_product(add, patch, Op::MatMul); }

Outcome fold_add_into_gemm(const Node& add, Patch& patch) { return add_into_product(add, patch, Op::Gemm); }

Outcome drop_zero_bias(const Node& node, Patch& patch) {
  constexpr int optional_addend_opset = 11;
  if (!node.has_input(2) || !is_all(node.input(2), 0) || !std::isfinite(node.get<float>("beta", 1)))
    return no_match;
  if (node.is(Op::Gemm) && patch.opset() < optional_addend_opset)
    return declined("Gemm needs a C at this opset");
  return patch.replace(node, patch.copy(node, {node.input(0), node.input(1)}, {}, {"beta"}));
}

// The operand with the factor and the transposition that the Gemm applies to it. Null if that takes a node
// or more room.
const Value* as_applied(Patch& patch, const Value& operand, float factor, bool transposed) {
  if (factor == 1 && !transposed) return &operand;
  if (!operand.constant() || !can_scale(operand, factor)) return nullptr;
  const Value& value = scaled(patch, operand, factor);
  return transposed ? &patch.add(Op::Transpose, {value}) : &value;
}

// Reshape(Gemm(Reshape(x, [-1, K]), B, C), [..., N])  ->  MatMul(x, B) + C
Outcome unflatten_product(const Node& outer, Patch& patch) {
  const Node* gemm = outer.input(0).producer();
  if (!gemm || !(gemm->is(Op::Gemm) || gemm->is(Op::MatMul)) || gemm->flag("transA")) return no_match;
  const Node* inner = gemm->input(0).producer();
  if (!inner || !is_reshaping(*inner) || inner->output().rank() != 2 || gemm->input(1).rank() != 2 ||
      outer.output().rank() < 3 || !is_ordinary_float(outer.output().element_type()))
    return no_match;
  Dims shape = *outer.output().shape();
  const Dims& sizes = *gemm->input(1).shape();
  const bool transposed = gemm->flag("transB");
  const Dim& columns = sizes[transposed ? 0 : 1];
  if (shape.back() != columns || !below(0, columns)) return no_match;
  if (gemm->has_input(2) && !broadcasts_into(gemm->input(2), {1, columns})) return declined("C has rows");

  shape.back() = sizes[transposed ? 1 : 0];
  const Value* x = &inner->input(0);
  patch.require_no_more_nodes();
  if (!x->shape() || *x->shape() != shape) {
    x = reshape_by_constant(patch, *x, shape);
    if (!x) return declined("the leading sizes of the input are not shown to be those of the result");
    // Else a computed shape loses a reader, and goes with the last.
    if (!outer.has_input(1) || outer.input(1).constant()) patch.require_fewer_nodes();
  }
  const Value* b = as_applied(patch, gemm->input(1), gemm->get<float>("alpha", 1), transposed);
  const Value* c =
      gemm->has_input(2) ? as_applied(patch, gemm->input(2), gemm->get<float>("beta", 1), false) : nullptr;
  if (!b || (gemm->has_input(2) && !c))
    return declined("B or C would have to change, and is shared or not constant");
  const Value& product = patch.add(Op::MatMul, {x, b});
  patch.absorb(*gemm);
  return patch.replace(outer, c ? patch.add(Op::Add, {product, c}) : product);
}

}  // namespace

Rules gemm_rules() {
  return {{"matmul-add-to-gemm",
           "MatMul(a, b) + c -> Gemm(a, b, c), for matrices",
           {Op::Add},
           matmul_add_to_gemm,
           Stage::simplify,
           Accuracy::rounding},
          {"fold-add-into-gemm",
           "Gemm(a, b) + c -> Gemm(a, b, c)",
           {Op::Add},
           fold_add_into_gemm,
           Stage::simplify,
           Accuracy::rounding},
          {"drop-zero-bias",
           "Conv, ConvTranspose or Gemm with a bias of zeros -> the same without it",
           {Op::Conv, Op::ConvTranspose, Op::Gemm},
           drop_zero_bias,
           Stage::simplify,
           Accuracy::rounding},
          {"unflatten-product",
           "Reshape(Gemm(Reshape(x), b, c)) -> MatMul(x, b) + c",
           {Op::Reshape, Op::Unsqueeze},
           unflatten_product,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone

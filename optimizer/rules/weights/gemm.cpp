#include "optimizer/match.h"
#include "optimizer/rules/weights/family.h"

namespace onnxhone {
namespace {

Outcome matmul_add_to_gemm(const Node& add, Patch& patch) {
  Outcome outcome = no_match;
  for (const int side : {0, 1}) {
    const Node* product = add.input(side).producer_if(Op::MatMul);
    // Few runtimes have a Gemm of integers.
    if (!product || product->input(0).rank() != 2 || product->input(1).rank() != 2 ||
        !is_float(add.output().element_type()))
      continue;
    const Value& addend = add.input(1 - side);
    if (!product->output().sole_reader()) {
      outcome = declined("the product has another reader");
    } else if (!product->output().shape() || !broadcasts_into(addend, *product->output().shape())) {
      outcome = declined("the addend does not broadcast into the product");
    } else {
      return patch.replace(add, patch.add(Op::Gemm, {product->input(0), product->input(1), addend}));
    }
  }
  return outcome;
}

}  // namespace

Rules gemm_rules() {
  return {{"matmul-add-to-gemm",
           "MatMul(a, b) + c -> Gemm(a, b, c), for matrices",
           {Op::Add},
           matmul_add_to_gemm,
           Stage::simplify,
           Accuracy::rounding}};
}

}  // namespace onnxhone

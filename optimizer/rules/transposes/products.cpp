// Gemm reads either matrix transposed, and (A B + C)^T = B^T A^T + C^T.
#include "optimizer/rules/transposes/family.h"
#include "optimizer/rules/transposes/view.h"

namespace onnxhone {
namespace {

// Runtimes pack a weight beforehand only if it is B. For a small one that does not matter.
constexpr int64_t largest_unpacked_weight = 4096;

// Few runtimes have a Gemm of integers.
bool multiplies_matrices(const Node& node) {
  return node.is(Op::Gemm) || (node.is(Op::MatMul) && node.input(0).rank() == 2 &&
                               node.input(1).rank() == 2 && is_float(node.output().element_type()));
}

bool is_quantized(const Node& product) {
  return product.input(0).producer_if(Op::DequantizeLinear) ||
         product.input(1).producer_if(Op::DequantizeLinear);
}

struct Factor {
  const Value* matrix;
  bool is_transposed;
};

Factor factor_of(const Node& product, int index) {
  return {&product.input(index), product.flag(index == 0 ? "transA" : "transB")};
}

Factor transposed(Factor factor) { return {factor.matrix, !factor.is_transposed}; }

// With the alpha and beta of `product`.
const Value& gemm(Patch& patch, const Node& product, Factor a, Factor b, const Value* c) {
  if (!c && patch.opset() < 11) c = &patch.scalar(0, product.output().element_type());
  const Attributes flags{{"transA", int64_t{a.is_transposed}}, {"transB", int64_t{b.is_transposed}}};
  if (product.is(Op::Gemm)) return patch.copy(product, {a.matrix, b.matrix, c}, flags).output();
  return patch.add(Op::Gemm, {a.matrix, b.matrix, c}, flags);
}

const Value* addend_of(const Node& product) { return product.has_input(2) ? &product.input(2) : nullptr; }

bool swaps_two_axes(const Node& transpose) { return view_made_by(transpose) == Order{1, 0}; }

Outcome fold_transposed_factor(const Node& transpose, Patch& patch) {
  const Value& value = transpose.output();
  const auto is_factor = [&](const Use& use) {
    return use.index < 2 && &use.node->graph() == &transpose.graph() && multiplies_matrices(*use.node);
  };
  if (!swaps_two_axes(transpose) || std::ranges::none_of(value.uses(), is_factor)) return no_match;
  if (!std::ranges::all_of(value.uses(), is_factor)) return declined("the Transpose has another reader");

  // One product at a time, since one may read another.
  const Node& product = *std::ranges::min(value.uses(), [](const Use& a, const Use& b) {
                           return a.node->precedes(*b.node);
                         }).node;
  if (product.is(Op::MatMul) && is_quantized(product)) return declined("runtimes have a quantized MatMul");
  const auto direct = [&](int index) {
    const Factor factor = factor_of(product, index);
    return factor.matrix == &value ? transposed({&transpose.input(0), factor.is_transposed}) : factor;
  };
  return patch.replace(product, gemm(patch, product, direct(0), direct(1), addend_of(product)));
}

Outcome fold_transposed_product(const Node& transpose, Patch& patch) {
  const Node* product = transpose.input(0).producer();
  if (!product || !multiplies_matrices(*product) || !swaps_two_axes(transpose)) return no_match;
  if (is_quantized(*product)) return declined("the product is quantized");
  const Tensor* weight = product->input(1).constant();
  if (weight && weight->size() > largest_unpacked_weight)
    return declined("runtimes are faster with the weight as B");
  const Value* addend = addend_of(*product);
  if (addend && !addend->constant()) return declined("the addend would need a Transpose");
  if (addend && addend->rank() == 1)
    addend = &patch.add(Op::Unsqueeze, {addend}, {{"axes", Ints{1}}});
  else if (addend && addend->rank() == 2)
    addend = &patch.add(Op::Transpose, {addend});
  patch.absorb(*product);
  return patch.replace(transpose, gemm(patch, *product, transposed(factor_of(*product, 1)),
                                       transposed(factor_of(*product, 0)), addend));
}

}  // namespace

Rules transpose_product_rules() {
  return {
      {"fold-transposed-factor",
       "MatMul or Gemm of Transpose(a) -> Gemm of a with transA or transB, for matrices",
       {Op::Transpose},
       fold_transposed_factor,
       Stage::move,
       Accuracy::rounding},
      {"fold-transposed-product",
       "Transpose(a b + c) -> Gemm(b, a, Transpose(c)) with transA and transB, for matrices",
       {Op::Transpose},
       fold_transposed_product,
       Stage::move,
       Accuracy::rounding},
  };
}

}  // namespace onnxhone

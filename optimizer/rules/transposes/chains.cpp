#include "kernels/movement/transpose.h"
#include "optimizer/match.h"
#include "optimizer/rules/transposes/family.h"

namespace onnxhone {
namespace {

Outcome merge_transposes(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0).producer_if(Op::Transpose);
  if (!inner) return no_match;
  const Ints p = permutation(Query(*inner));
  Ints composed;
  for (const int64_t axis : permutation(Query(outer))) composed.push_back(p.at(axis));
  if (std::ranges::is_sorted(composed)) return patch.replace(outer, inner->input(0));
  return patch.replace(outer, patch.copy(outer, 0, inner->input(0), {{"perm", composed}}));
}

}  // namespace

Rules transpose_chain_rules() {
  return {{"merge-transposes",
           "Transpose(Transpose(x, p), q) -> Transpose(x, p[q])",
           {Op::Transpose},
           merge_transposes,
           Stage::simplify,
           Accuracy::exact}};
}

}  // namespace onnxhone

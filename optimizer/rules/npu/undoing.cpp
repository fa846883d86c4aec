// The default rules that make what the NPU profile lowers. With both, rewriting would go round in circles.
#include "optimizer/rules/layout/phases.h"
#include "optimizer/rules/npu/family.h"
#include "optimizer/rules/sizes/sources.h"

namespace onnxhone {
namespace {

constexpr std::string_view undoing_rules[] = {
    "absorb-negation",        // Sub
    "absorb-reciprocal",      // Div
    "slices-to-split",        // Split
    "gathers-to-split",       // Split
    "merge-sibling-matmuls",  // Split
    "concat-to-gather",       // Gather
    "repeat-to-gather",       // Gather
    "merge-row-orders",       // Gather
    "tile-to-expand",         // Expand
    "unflatten-product",      // MatMul and Add, out of a Gemm
};

}  // namespace

Rules without_undoing(Rules rules) {
  std::erase_if(rules, [](const Rule& rule) { return std::ranges::count(undoing_rules, rule.name) > 0; });
  for (Rule& rule : rules) {
    if (rule.name == "shorten-size") rule.apply = shorten_size_without_gather;
    if (rule.name == "merge-strided-slices") rule.apply = merge_phases_without_gather;
  }
  return rules;
}

}  // namespace onnxhone

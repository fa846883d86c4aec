// Reshape(f(Reshape(x), c)) -> Reshape(f(x, c')), for elementwise nodes f, or f(x, c') alone.
//
// The nodes f work as well in the shape of x, or in the final shape, if their operands broadcast alike there.
#include <map>
#include <ranges>

#include "optimizer/elementwise.h"
#include "optimizer/match.h"
#include "optimizer/rules/layout/family.h"
#include "optimizer/rules/layout/rearrangement.h"
#include "optimizer/rules/layout/reshaping.h"

namespace onnxhone {
namespace {

// Enough for a spelled-out Gelu.
constexpr size_t largest_region = 12;

// Elementwise nodes with results of one shape, which only they and `last` read. Readers come first.
struct Region {
  const Node& last;
  std::vector<const Node*> nodes;

  bool has(const Node* node) const { return std::ranges::count(nodes, node) > 0; }
  bool has_all_readers_of(const Value& value) const {
    return std::ranges::all_of(value.uses(), [&](Use use) { return use.node == &last || has(use.node); });
  }
  void grow_from(const Value& value) {
    const Node* node = value.producer();
    if (!node || has(node) || nodes.size() == largest_region || &node->graph() != &last.graph() ||
        !is_elementwise(node->op()) || !have_same_shape(value, last.input(0)) || !has_all_readers_of(value))
      return;
    nodes.push_back(node);
    for (const Value* input : node->inputs()) {
      if (input) grow_from(*input);
    }
  }
  Values operands() const {
    Values values;
    for (const Node* node : nodes) {
      for (const Value* input : node->inputs()) {
        if (input && !has(input->producer()) && std::ranges::count(values, input) == 0)
          values.push_back(input);
      }
    }
    return values;
  }
};

// The shape in which an operand that broadcasts to `from` does the same to `to`, if there is one.
std::optional<Dims> operand_shape(const Dims& operand, const Dims& from, const Dims& to) {
  if (operand == from && !operand.empty()) return to;
  if (product(operand) == 1) return operand.size() <= to.size() ? operand : Dims{};
  // The axes of `from` in stretches, along which the operand by turns varies and repeats.
  Dims stretches{1};
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const size_t behind = from.size() - axis;
    const Dim size = behind > operand.size() ? 1 : operand[operand.size() - behind];
    if (size != 1 && size != from[axis]) return std::nullopt;
    if (from[axis] != 1 && (size == 1) == (stretches.size() % 2 == 1)) stretches.emplace_back(1);
    stretches.back() = stretches.back() * from[axis];
  }
  const auto shared = shared_factors(to, stretches);
  if (!shared || std::ranges::adjacent_find(*shared, {}, &SharedFactor::left) != shared->end())
    return std::nullopt;
  Dims shape(to.size(), 1);
  for (const SharedFactor& factor : *shared) shape[factor.left] = factor.right % 2 == 0 ? factor.size : 1;
  // A bias is known to runtimes by its rank of 1.
  while (shape.size() > 1 && shape.front() == 1) shape.erase(shape.begin());
  return shape;
}

const Value* before_reshaping(const Value* value) {
  const Node* node = value->producer();
  return node && is_reshaping(*node) && node->input(0).shape() ? &node->input(0) : value;
}

// The result of `region.last` with the region computed in this shape, or null if that saves no node.
const Value* computed_in(Patch& patch, const Region& region, const Dims& shape) {
  std::map<const Value*, const Value*> counterparts{{nullptr, nullptr}};
  int saved = 1;
  for (const Value* operand : region.operands()) {
    const auto wanted = operand->shape()
                            ? operand_shape(*operand->shape(), *region.last.input(0).shape(), shape)
                            : std::nullopt;
    if (!wanted) return nullptr;
    const Value& source = wanted == *operand->shape() ? *operand : *before_reshaping(operand);
    const Value* counterpart = counterparts[operand] = in_shape(patch, source, *wanted);
    if (!counterpart) return nullptr;
    saved += (&source != operand && region.has_all_readers_of(*operand)) -
             (counterpart != &source && !source.constant());
  }
  const Dims& final_shape = *region.last.output().shape();
  if (saved - (shape != final_shape) < 1) return nullptr;
  for (const Node* node : region.nodes | std::views::reverse) {
    Values inputs = node->inputs();
    for (const Value*& input : inputs) input = counterparts.at(input);
    counterparts[&node->output()] = &patch.copy(*node, inputs).output();
  }
  return in_shape(patch, *counterparts.at(&region.last.input(0)), final_shape);
}

Outcome merge_across_arithmetic(const Node& last, Patch& patch) {
  if (!last.output().shape()) return no_match;
  Region region{last};
  region.grow_from(last.input(0));
  const Values operands = region.operands();
  const auto reshaped = std::ranges::find_if(operands, [&](const Value* operand) {
    return before_reshaping(operand) != operand && have_same_shape(*operand, last.input(0));
  });
  if (reshaped == operands.end()) return no_match;

  // The first shape keeps a bias or an activation next to the layer that it follows.
  const Value* result = computed_in(patch, region, *before_reshaping(*reshaped)->shape());
  if (!result) result = computed_in(patch, region, *last.output().shape());
  if (!result) return declined("an operand fits neither the first shape nor the last");
  patch.require_fewer_nodes();
  return patch.replace(last, *result);
}

}  // namespace

Rules reshaped_arithmetic_rules() {
  return {{"merge-reshapes-across-arithmetic",
           "Reshape(f(Reshape(x))) -> Reshape(f(x)) or f(x), for elementwise nodes f",
           {Op::Reshape, Op::Flatten, Op::Squeeze, Op::Unsqueeze},
           merge_across_arithmetic,
           Stage::move,
           Accuracy::exact}};
}

}  // namespace onnxhone

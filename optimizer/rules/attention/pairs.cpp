#include "optimizer/rules/attention/pairs.h"

#include <cstring>

#include "kernels/movement/slice.h"
#include "kernels/movement/split.h"
#include "kernels/movement/transpose.h"
#include "optimizer/match.h"

namespace onnxhone {
namespace {

constexpr int max_depth = 12;

const Value* unreshaped(const Value* x) {
  while (x->producer() && is_reshaping(*x->producer())) x = &x->producer()->input(0);
  return x;
}

// The input [..., n, 2] of a reshaping node that makes x [..., 2n].
const Value* before_flattening(const Value& x) {
  if (!x.producer() || !is_reshaping(*x.producer())) return nullptr;
  const Value& input = x.producer()->input(0);
  return input.rank() >= 2 && input.shape()->back() == 2 && input.shape()->end()[-2] * 2 == x.shape()->back()
             ? &input
             : nullptr;
}

bool holds_equal_pairs(const Tensor& tensor, bool interleaved) {
  if (tensor.type() == ElementType::string || tensor.dim(-1) % 2 != 0) return false;
  const int64_t run = byte_size(tensor.type()) * (interleaved ? 1 : tensor.dim(-1) / 2);
  const std::span<const std::byte> bytes = tensor.bytes();
  for (size_t start = 0; start < bytes.size(); start += 2 * run) {
    if (std::memcmp(bytes.data() + start, bytes.data() + start + run, run) != 0) return false;
  }
  return true;
}

// Whether the node makes x by doubling a tensor along the last axis.
bool doubles_channels(const Node& node, const Value& x, bool interleaved) {
  const std::optional<Pairs> pairs = as_pairs(x);
  if (pairs) return pairs->interleaved == interleaved && pairs->first == pairs->second;
  if (node.is(Op::Gather) && node.input(1).constant() && node.input(1).rank() == 1)
    return resolve_axis(node.get<int64_t>("axis"), *x.rank()) == *x.rank() - 1 &&
           holds_equal_pairs(*node.input(1).constant(), interleaved);
  const Value* repeated = interleaved ? before_flattening(x) : &node.output();
  const Node* repeat = repeated ? repeated->producer() : nullptr;
  return repeat && (repeat->is(Op::Tile) || repeat->is(Op::Expand)) && repeat->input(0).rank() >= 1 &&
         repeat->input(0).shape()->back() * 2 == repeated->shape()->back();
}

// Whether each row of the node's result is a row of its first input.
bool moves_whole_rows(const Node& node) {
  const Value& input = node.input(0);
  if (input.rank() < 1 || input.shape()->back() != node.output().shape()->back()) return false;
  const int64_t last = *input.rank() - 1;
  if (node.is(Op::Gather)) return resolve_axis(node.get<int64_t>("axis"), last + 1) != last;
  if (node.is(Op::Slice)) return slice_ranges(Query(node)).back().step == 1;
  if (node.is(Op::Transpose)) return permutation(Query(node)).back() == last;
  return node.is(Op::Expand) || node.is(Op::Tile) || is_reshaping(node);
}

// The last axis of x has an even size, or the size 1 of an operand that is broadcast.
bool has_equal_pairs_within(const Value& x, bool interleaved, int depth) {
  if (!x.shape()) return false;
  if (x.rank() == 0 || x.shape()->back() == 1) return true;
  if (x.constant()) return holds_equal_pairs(*x.constant(), interleaved);
  const Node* node = x.producer();
  if (!node || !node->has_input(0) || x.index() > 0 || depth == 0) return false;
  const auto is_paired = [&](const Value* input) {
    return has_equal_pairs_within(*input, interleaved, depth - 1);
  };
  constexpr std::array elementwise{Op::Cos, Op::Sin, Op::Cast, Op::Mul, Op::Div};
  if (std::ranges::count(elementwise, node->op()) > 0) return std::ranges::all_of(node->inputs(), is_paired);
  return doubles_channels(*node, x, interleaved) || (moves_whole_rows(*node) && is_paired(&node->input(0)));
}

}  // namespace

std::optional<Pairs> as_pairs(const Value& x) {
  if (x.rank() < 1) return std::nullopt;
  const Value* stacked = before_flattening(x);
  const Value& joined = stacked ? *stacked : x;
  const Node* concat = joined.producer_if(Op::Concat);
  if (!concat || concat->input_count() != 2 || !have_same_shape(concat->input(0), concat->input(1)) ||
      seam_axis(*concat, *joined.rank()) != *joined.rank() - 1)
    return std::nullopt;
  return Pairs{unreshaped(&concat->input(0)), unreshaped(&concat->input(1)), stacked != nullptr};
}

bool has_equal_pairs(const Value& table, bool interleaved) {
  return has_equal_pairs_within(table, interleaved, max_depth);
}

}  // namespace onnxhone

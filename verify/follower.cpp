#include "verify/follower.h"

#include "verify/layout.h"
#include "verify/nodes.h"
#include "verify/operator_kinds.h"

namespace onnxhone {
namespace {

// How far from the likely place to look for a partner, so that long loops take linear time.
constexpr size_t search_window = 128;
constexpr size_t layout_window = 8;
constexpr int64_t max_permuted_rank = 5;
// An operand further than both from the original's is another quantity, as x is in ArgMax(Softmax(x)).
constexpr double close_share_of_range = 0.05;
constexpr double close_share_of_scale = 0.002;
// A few numbers are close to those of an unrelated step by chance, as are the many scales of a quantized
// model.
constexpr int64_t least_telling_size = 4;
constexpr double close_ulps = 16;

bool same_inputs(const Node& node, std::span<const Datum> a, std::span<const Datum> b) {
  if (a.size() != b.size()) return false;
  for (int i = 0; i < std::ssize(a); ++i) {
    if (outline(a[i]) != outline(b[i])) return false;
    if (a[i].is_tensor() && decides_on(node, i) && !identical(a[i].tensor(), b[i].tensor())) return false;
  }
  return true;
}

}  // namespace

Follower::Follower(const Decisions& decisions, Memo& memo, const std::optional<Tolerance>& tolerance)
    : decisions_(decisions), memo_(memo), tolerance_(tolerance) {
  for (size_t i = 0; i < decisions.operands.size(); ++i) {
    const Decisions::Operand& operand = decisions.operands[i];
    by_name_[{decisions.steps[operand.step].name, operand.input}].items.push_back(i);
    by_size_[operand.tensor.size()].items.push_back(i);
  }
  for (size_t i = decisions.steps.size(); i-- > 0;) {
    if (decisions.steps[i].is_random) unclaimed_.push_back(i);
  }
}

std::optional<double> Follower::distance(const Tensor& original, const Tensor& candidate,
                                         Kinship kinship) const {
  const Difference difference = compare(original, candidate, tolerance_);
  const double rounding = close_ulps * epsilon_of(original.type());
  double limit = std::max(close_share_of_range * (difference.highest - difference.lowest),
                          std::max(close_share_of_scale, rounding) * difference.scale());
  if (kinship == Kinship::stranger) {
    // The elements that both share, such as those of a mask, must not set the scale.
    const double share = original.size() < least_telling_size ? rounding : 2 * close_share_of_range;
    limit = std::min(limit, share * difference.differing_scale);
  }
  if (difference.mismatch || (!tolerance_ && difference.max_absolute > limit)) return std::nullopt;
  return difference.max_absolute;
}

void Follower::consider(size_t operand, const Tensor& tensor, Kinship kinship, bool any_layout,
                        std::optional<Match>& best) const {
  const Tensor& original = decisions_.operands[operand].tensor;
  if (original.type() != tensor.type() || original.size() != tensor.size()) return;
  const auto offer = [&](const Tensor& arranged, const Ints& axes) {
    const std::optional<double> gap = distance(original, arranged, kinship);
    if (gap && (!best || *gap < best->distance)) best = {operand, axes, *gap};
  };
  offer(tensor, {});
  if (!any_layout || tensor.rank() != original.rank() || tensor.rank() > max_permuted_rank ||
      tensor.size() < 4)
    return;
  for (Ints axes = count_up(tensor.rank()); std::ranges::next_permutation(axes).found;) {
    if (best && best->distance == 0) return;
    if (permuted(tensor.shape(), axes) == original.shape()) offer(permuted(tensor, axes), axes);
  }
}

std::optional<Follower::Match> Follower::find_partner(const Node& node, int input, const Tensor& tensor) {
  std::optional<Match> best;
  Queue& namesakes = by_name_[{node.output().name, input}];
  if (namesakes.next < namesakes.items.size()) {
    // Another operator may have inherited the name, as Floor does where Ceil(Floor(x)) was an output.
    const size_t operand = namesakes.items[namesakes.next++];
    if (decisions_.steps[decisions_.operands[operand].step].op == node.op())
      consider(operand, tensor, Kinship::namesake, true, best);
  }

  Queue& alike = by_size_[tensor.size()];
  // A namesake may be close and still not the one, as where operands or names have changed places.
  const size_t count = alike.items.size();
  const size_t window = std::min(count, best ? layout_window : search_window);
  const bool has_namesake = best.has_value();
  // Outwards from the likely place: 0, -1, 1, -2, ...
  for (size_t turn = 0; turn < window && !(best && best->distance == 0); ++turn) {
    const size_t offset = turn % 2 == 0 ? turn / 2 : count - (turn + 1) / 2;
    consider(alike.items[(alike.next + offset) % count], tensor, Kinship::stranger,
             !has_namesake && turn < layout_window, best);
  }
  if (best) alike.next = std::ranges::upper_bound(alike.items, best->operand) - alike.items.begin();
  return best;
}

// Seeds go by name, and a rewrite may rename the value. Two steps that became one still differ, as each
// of the original's serves once.
std::optional<size_t> Follower::find_random_step(const Node& node, std::span<const Datum> inputs) {
  const auto fits = [&](size_t index) {
    const Decisions::Step& step = decisions_.steps[index];
    return step.op == node.op() && same_attributes(step.attributes, node.attributes) &&
           same_inputs(node, step.inputs, inputs);
  };
  const auto first = unclaimed_.rbegin();
  const auto last = first + static_cast<int64_t>(std::min(unclaimed_.size(), search_window));
  auto found = std::find_if(first, last, [&](size_t index) {
    return decisions_.steps[index].name == node.output().name && fits(index);
  });
  if (found == last) found = std::find_if(first, last, fits);
  if (found == last) return std::nullopt;
  const size_t step = *found;
  unclaimed_.erase(std::next(found).base());
  return step;
}

void Follower::decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) {
  for (const int input : operands) {
    const Tensor tensor = inputs[input].tensor();
    const std::optional<Match> match = find_partner(node, input, tensor);
    has_compared_ |= match && !literal_of(node.input(input));
    if (!match) {
      const bool is_computed = node.input(input).producer() && !node.input(input).producer_if(Op::Constant);
      if (first_unpaired_.empty() && is_computed && !tolerance_) first_unpaired_ = to_text(node);
      continue;
    }
    if (match->distance == 0) continue;
    const Tensor& original = decisions_.operands[match->operand].tensor;
    pairs_.push_back({match->operand, in_original_layout(tensor, match->axes, original.shape())});
    inputs[input] = in_candidate_layout(original, match->axes, tensor.shape());
  }
  const bool is_read = std::ranges::any_of(node.outputs(), &Value::is_used);
  random_step_ = is_random(node) && is_read ? find_random_step(node, inputs) : std::nullopt;
}

void Follower::decided(const Node& /*node*/, std::span<Datum> results) {
  if (!random_step_) return;
  const std::vector<Datum>& drawn = decisions_.steps[*random_step_].results;
  for (size_t i = 0; i < std::min(results.size(), drawn.size()); ++i) {
    if (!drawn[i].is_nothing()) results[i] = drawn[i];
  }
}

}  // namespace onnxhone

// Transpose(f(Transpose(x, p)), q) -> Transpose(f'(x), p[q]), for a whole region f of the graph.
//
// A move through one node often gains nothing, so a region grows from a Transpose node by node, over such
// plateaus and at last uphill, and is then cut back to the cheapest that it has been.
#include <deque>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "ir/traversal.h"
#include "optimizer/match.h"
#include "optimizer/rules/transposes/family.h"
#include "optimizer/rules/transposes/region.h"

namespace onnxhone {
namespace {

// A search ends after so many nodes without a gain. A longer reach is tried only if a shorter one finds
// nothing, which keeps the work in proportion to the region that is rewritten.
constexpr size_t reaches[] = {8, 64, 1024};
// It also ends after meeting so many views without a gain, so that few searches pass through any one node.
constexpr int patience = 8;
constexpr size_t most_nodes = 1024;
constexpr size_t most_offers_per_value = 256;

class Search {
 public:
  // The nodes next to `value`, one side of the Transpose, are offered the order of its other side.
  Search(const Node& transpose, const Value& value, const Order& order, Accuracy accuracy)
      : graph_(transpose.graph()),
        region_(graph_),
        accuracy_(accuracy),
        size_(product(*transpose.output().shape())) {
    spread(value, order);
  }

  // Goes on until `reach` nodes in a row have brought no gain.
  void grow(size_t reach) {
    while (members_.size() < std::min(best_count_ + reach, most_nodes) && region_.views_met() <= deadline_ &&
           !(level_.empty() && uphill_.empty())) {
      if (!take_next() || !is_cheaper(region_.cost(), best_) || !is_allowed(region_.cost())) continue;
      best_ = region_.cost();
      best_count_ = members_.size();
      deadline_ = region_.views_met() + patience;
    }
  }

  bool found_gain() const { return best_count_ > 0; }
  bool was_held_by_accuracy() const { return held_by_accuracy_; }
  const Cost& best() const { return best_; }

  // Nodes that add nothing to the gain stay as they are, and so next to those that runtimes fuse them with.
  Region best_region() && {
    for (; members_.size() > best_count_; members_.pop_back()) region_.leave(*members_.back().node);
    for (const auto& [node, move] : members_ | std::views::reverse) {
      const Cost with = region_.cost();
      region_.leave(*node);
      const Cost& without = region_.cost();
      const bool is_needed = is_cheaper(with, without) || !is_cheaper(without, {}) || !is_allowed(without);
      if (is_needed) region_.join(*node, move);
    }
    return std::move(region_);
  }

 private:
  struct Candidate {
    const Node* node;
    Move move;
  };

  void offer(const Node* node, const Value& value, const Order& order) {
    if (!node || node->is_sink() || offered_.contains(node)) return;
    held_by_accuracy_ = held_by_accuracy_ || accuracy_of_moving(*node) > accuracy_;
    if (std::optional<Move> move = find_move(*node, value, order, accuracy_)) {
      offered_.insert(node);
      level_.push_back({node, *std::move(move)});
    }
  }

  void spread(const Value& value, const View& view) {
    if (value.constant() || !value.rank() || !is_order(view, *value.rank()) || std::ranges::is_sorted(view))
      return;
    offer(value.producer(), value, view);
    // In the order of the graph. That of the uses depends on earlier rewrites, and a second run would differ.
    std::vector<const Node*> readers;
    for (const Use& use : value.uses() | std::views::take(most_offers_per_value)) {
      if (&use.node->graph() == &graph_) readers.push_back(use.node);
    }
    sort_nodes(readers);
    for (const Node* reader : readers) offer(reader, value, view);
  }

  // Fewer Transposes are no gain if they move more, by more than the one that the search began at.
  bool is_allowed(const Cost& cost) const {
    return cost.misplaced == 0 && cost.nodes <= 0 &&
           !is_cheaper({.elements = size_}, {.elements = cost.elements});
  }

  // Whether the next candidate has become a member.
  bool take_next() {
    const bool must_climb = level_.empty();
    std::deque<Candidate>& queue = must_climb ? uphill_ : level_;
    Candidate next = std::move(queue.front());
    queue.pop_front();
    const int before = region_.cost().transposes;
    if (!region_.join(*next.node, next.move)) return false;
    if (!must_climb && region_.cost().transposes > before) {
      region_.leave(*next.node);
      uphill_.push_back(std::move(next));
      return false;
    }
    const auto& [node, move] = members_.emplace_back(std::move(next));
    for (const Value* output : node->outputs()) spread(*output, move.results);
    for (int i = 0; i < std::ssize(move.inputs); ++i) {
      if (node->has_input(i) && move.inputs[i]) spread(node->input(i), *move.inputs[i]);
    }
    return true;
  }

  const Graph& graph_;
  Region region_;
  Accuracy accuracy_;
  bool held_by_accuracy_ = false;
  Dim size_;
  std::unordered_set<const Node*> offered_;
  // Candidates not yet tried, and those that added a Transpose when they were.
  std::deque<Candidate> level_, uphill_;
  std::vector<Candidate> members_;
  // The cost of the first `best_count_` members.
  Cost best_;
  size_t best_count_ = 0;
  int deadline_ = patience;
};

// The rule that may round is tried right after the exact one. It need not repeat a search that met no sums.
struct LastSearch {
  const Node* failed_at_any_accuracy = nullptr;
};

std::optional<Region> find_region(const Node& transpose, const Order& order, Accuracy accuracy,
                                  LastSearch& last) {
  if (std::exchange(last.failed_at_any_accuracy, nullptr) == &transpose && accuracy == Accuracy::rounding)
    return std::nullopt;
  Search after(transpose, transpose.output(), inverse_order(order), accuracy);
  Search before(transpose, transpose.input(0), order, accuracy);
  for (const size_t reach : reaches) {
    after.grow(reach);
    before.grow(reach);
    Search& best = !after.found_gain() || is_cheaper(before.best(), after.best()) ? before : after;
    if (best.found_gain()) return std::move(best).best_region();
  }
  if (accuracy == Accuracy::exact && !after.was_held_by_accuracy() && !before.was_held_by_accuracy())
    last.failed_at_any_accuracy = &transpose;
  return std::nullopt;
}

template <Accuracy accuracy>
Outcome move_transposes(const Node& transpose, Patch& patch) {
  const std::optional<Order> order = view_made_by(transpose);
  std::optional<Region> region =
      order ? find_region(transpose, *order, accuracy, patch.memo<LastSearch>()) : std::nullopt;
  if (!region) return no_match;
  if (region->cost().transposes == 0 && region->cost().elements == 0) {
    patch.require_fewer_nodes();
  } else {
    patch.require_no_more_nodes();
  }
  region->rewrite(patch);
  return matched;
}

// Conv and the like, perhaps with the Add of a bias.
bool is_weighted_sum(const Value& value) {
  const Node* node = value.producer();
  if (node && node->is(Op::Add)) {
    const std::optional<WithConstant> biased = split_off_constant(*node);
    node = biased ? biased->variable.producer() : nullptr;
  }
  constexpr Op weighted[] = {Op::BatchNormalization, Op::Conv, Op::ConvTranspose, Op::Gemm, Op::MatMul};
  return node && std::ranges::count(weighted, node->op()) > 0;
}

// A bias, scale or activation costs the same on either side, but next to the sum it goes into the weights, or
// is fused by the runtime.
Outcome sink_transpose(const Node& transpose, Patch& patch) {
  constexpr Op steps[] = {Op::Add, Op::Clip, Op::Div,     Op::HardSigmoid, Op::LeakyRelu,
                          Op::Mul, Op::Relu, Op::Sigmoid, Op::Sub,         Op::Tanh};
  const Value& transposed = transpose.output();
  const Node* step = transposed.sole_reader();
  if (!step || !transposed.shape() || std::ranges::count(steps, step->op()) == 0 ||
      !is_weighted_sum(transpose.input(0)))
    return no_match;
  if (!transpose.input(0).sole_reader()) return declined("the sum has another reader");
  for (const Value* input : step->inputs()) {
    if (input && input != &transposed && !(input->constant() && broadcasts_into(*input, *transposed.shape())))
      return no_match;
  }
  const std::optional<Move> move =
      find_move(*step, transposed, inverse_order(*view_made_by(transpose)), Accuracy::exact);
  Region region(transpose.graph());
  if (!move || !region.join(*step, *move) || is_cheaper({}, region.cost())) return no_match;
  if (region.cost().misplaced > 0) return declined("it would part an operator from its QuantizeLinear");
  patch.absorb(transpose);
  region.rewrite(patch);
  return matched;
}

}  // namespace

Rules transpose_move_rules() {
  return {
      {"move-transposes",
       "f(Transpose(x), ...) <-> Transpose(f'(x, ...)), towards fewer or smaller Transposes, for a region f "
       "of nodes that map or move elements",
       {Op::Transpose},
       move_transposes<Accuracy::exact>,
       Stage::move,
       Accuracy::exact},
      {"move-transposes-past-sums",
       "the same for a region with reductions, Softmax, normalizations, Resize or MatMul",
       {Op::Transpose},
       move_transposes<Accuracy::rounding>,
       Stage::move,
       Accuracy::rounding},
      {"sink-transpose",
       "f(Transpose(y)) -> Transpose(f'(y)), for a bias, scale or activation f after a Conv or MatMul y",
       {Op::Transpose},
       sink_transpose,
       Stage::move,
       Accuracy::exact},
  };
}

}  // namespace onnxhone

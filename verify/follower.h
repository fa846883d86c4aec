// Watches the candidate, and pairs its discontinuous and random steps with the original's.
#pragma once

#include <unordered_map>

#include "verify/comparison.h"
#include "verify/decisions.h"

namespace onnxhone {

// An operand that is close to one of the original's, in any order of axes, is replaced by it. The candidate's
// own node then decides, so a fault in the step itself still shows. Names only say where to look first.
class Follower final : public DecisionObserver {
 public:
  struct Pair {
    // In Decisions::operands.
    size_t operand;
    // What the candidate had, in the original's layout.
    Tensor tensor;
  };

  // With a tolerance, close means within it.
  Follower(const Decisions& decisions, Memo& memo, const std::optional<Tolerance>& tolerance);

  bool recall(const Node& node, std::span<const Datum> inputs, std::span<Datum> results) override {
    return memo_.recall(node, inputs, results);
  }

  // Without those that are identical.
  const std::vector<Pair>& pairs() const { return pairs_; }
  // The first step with a computed operand that is like none of the original's. Empty if there is none.
  const std::string& first_unpaired() const { return first_unpaired_; }
  // Whether a computed operand has been held against one of the original's.
  bool has_compared() const { return has_compared_; }

 private:
  // Positions in Decisions::operands, and where among them the next is likely to be.
  struct Queue {
    std::vector<size_t> items;
    size_t next = 0;
  };
  struct Match {
    size_t operand;
    // The candidate's axes in the original's order. Empty if the elements are in the same order.
    Ints axes;
    double distance;
  };
  // A namesake is presumed to be the same quantity. Any other must show it by its elements.
  enum class Kinship { namesake, stranger };

  void decide(const Node& node, std::span<Datum> inputs, std::span<const int> operands) override;
  void decided(const Node& node, std::span<Datum> results) override;

  std::optional<Match> find_partner(const Node& node, int input, const Tensor& tensor);
  void consider(size_t operand, const Tensor& tensor, Kinship kinship, bool any_layout,
                std::optional<Match>& best) const;
  std::optional<double> distance(const Tensor& original, const Tensor& candidate, Kinship kinship) const;
  std::optional<size_t> find_random_step(const Node& node, std::span<const Datum> inputs);

  const Decisions& decisions_;
  Memo& memo_;
  const std::optional<Tolerance> tolerance_;
  std::map<std::pair<std::string, int>, Queue> by_name_;
  std::unordered_map<int64_t, Queue> by_size_;
  // The random steps that no step of the candidate has claimed, the last first.
  std::vector<size_t> unclaimed_;
  std::optional<size_t> random_step_;
  std::vector<Pair> pairs_;
  std::string first_unpaired_;
  bool has_compared_ = false;
};

}  // namespace onnxhone

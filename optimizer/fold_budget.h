#pragma once

#include <vector>

#include "interpreter/engine.h"

namespace onnxhone {

// What one fold may cost. The memory is for the largest weights; growth is limited apart from this.
inline constexpr RunLimits fold_limits{
    .multiply_adds = 10'000'000'000, .body_runs = 10'000, .bytes = int64_t{8} << 30};

// Computes the folds of one optimization, and limits their work and the growth of the file in all. What is
// small is always allowed and never counted, so the rules go on once a budget is spent.
class FoldBudget {
 public:
  FoldBudget(const Model& model, int threads);

  // With the baseline loops, so that every machine gets the same bits. A fold that fails is paid for too.
  std::vector<Datum> evaluate(const Node& node, std::vector<Datum> operands);

  // Fails unless the file may grow by so much, where one rewrite may grow it by `max_growth`.
  void check_growth(int64_t bytes, int64_t max_growth);
  void add_growth(int64_t bytes);

  // Whether a rewrite was refused only for what others had spent.
  bool has_refused_work() const { return has_refused_work_; }
  bool has_refused_growth() const { return has_refused_growth_; }

 private:
  Engine engine_, small_engine_;
  int64_t work_left_, growth_ = 0;
  bool has_refused_work_ = false, has_refused_growth_ = false;
};

}  // namespace onnxhone

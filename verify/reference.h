// The original's runs on one draw. They do not depend on the candidate, so several verifications may share
// them.
#pragma once

#include "interpreter/interpreter.h"
#include "verify/decisions.h"

namespace onnxhone {

class Reference {
 public:
  // It keeps the tensors of reruns, up to `max_kept_bytes`, for whoever asks again.
  Reference(const Model& original, const RunOptions& options, int64_t max_kept_bytes = 0)
      : model_(original), options_(options), max_kept_bytes_(max_kept_bytes), runner_(original, options) {}

  const Model& model() const { return model_; }
  Interpreter& runner() { return runner_; }

  // Does nothing if the last run was on the same feeds, and did not fail.
  void run(std::span<const NamedDatum> feeds);

  // These are about the last run, as far as it got.
  const std::vector<Datum>& outputs() const { return last_.outputs; }
  const Decisions& decisions() const { return last_.decisions; }
  const Probes& probes() const { return last_.probes; }
  const Branches& branches() const { return last_.branches; }
  Memo& memo() { return last_.memo; }
  // In the time of a multiply-add.
  int64_t work() const { return last_.work; }

  // Call it when a candidate has run. If the memo has not paid, it is dropped, and later runs keep none.
  void review_memo();

  // A Rerun (rounding.h). Returns the operands of the decisions, then the tensors in the outputs and in the
  // probes.
  std::vector<Tensor> rerun(int number);

 private:
  struct Run {
    // Unset if it failed.
    std::optional<std::vector<NamedDatum>> feeds;
    std::vector<Datum> outputs;
    Decisions decisions;
    Probes probes;
    Branches branches;
    Memo memo;
    int64_t work = 0;
    std::map<int, std::vector<Tensor>> reruns;
    int64_t rerun_bytes = 0;
  };

  std::vector<Tensor> replay(int number) const;

  const Model& model_;
  const RunOptions options_;
  const int64_t max_kept_bytes_;
  Interpreter runner_;
  Run last_;
  bool keeps_memo_ = true;
};

}  // namespace onnxhone

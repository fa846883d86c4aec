// Chooses the sizes that a model's inputs leave open.
#pragma once

#include <optional>

#include "interpreter/inference.h"
#include "verify/inputs.h"
#include "verify/size_equations.h"

namespace onnxhone {

// The symbols that the spec settles, by --dim, --input-shape or the shape of a feed. Fails if two disagree.
Sizes given_sizes(const Graph& graph, const InputSpec& spec);

class SizeSearch {
 public:
  struct Wish {
    // Each number gives other sizes. In 0 the first symbol is 1, and in 1 none is.
    int variant = 0;
    // For all but batch sizes.
    int64_t scale = 1;
    // Whether to check the sizes by inference, and to look for others if they conflict.
    bool checked = false;
  };

  SizeSearch(const Model& model, const InputSpec& spec);

  // A copy of the model's graph. Until the first checked choice, its facts are in terms of `symbols`.
  const Graph& graph() const { return *model_.graph; }
  // The open sizes. One that has no name in the model has one here.
  const Strings& symbols() const { return symbols_; }
  // Of the graph's input at `index`, in terms of `symbols`.
  const Type& input_type(size_t index) const { return inputs_[index].type; }

  Sizes choose(const Wish& wish);
  // Sizes in which the symbol at this index is 0, and no other. The model may well not run with them.
  Sizes choose_empty(size_t symbol, int64_t scale);

 private:
  Fact input_fact(const Value& input, const InputSpec& spec, const Sizes& given);
  int64_t small_size(size_t symbol, int variant) const;
  size_t infer(const Sizes& sizes, size_t max_conflicts);
  bool fits(Sizes& sizes);
  std::optional<Sizes> grow(int variant);

  Model model_;
  Inference inference_;
  std::vector<Fact> inputs_;
  Strings symbols_;
  // For each symbol, whether it appears on an axis other than the first.
  std::map<std::string, bool> is_inner_;
  bool has_convolution_ = false;
  std::optional<SizeEquations> equations_;
  // The conflicts that no sizes can mend, such as those in a branch that never runs.
  size_t standing_conflicts_ = 0;
  // Bounds the time of a search that finds nothing.
  int64_t nodes_left_ = 1'000'000;
};

}  // namespace onnxhone

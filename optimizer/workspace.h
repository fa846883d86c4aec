#pragma once

#include <any>
#include <typeindex>
#include <unordered_map>

#include "interpreter/inference.h"
#include "optimizer/fold_budget.h"
#include "optimizer/optimize.h"
#include "optimizer/weight_store.h"

namespace onnxhone {

// Names for new values that no value of the model has, or has had.
class NameSupply {
 public:
  explicit NameSupply(const Graph& graph);

  // As in conv1.weight_1, for a name like conv1.weight or like one made from it.
  std::string like(const std::string& name);
  // `name` itself if no values have it but `leaving` ones, which are about to go. Else one like it.
  std::string claim(const std::string& name, int leaving);

 private:
  struct Entry {
    // Null for a name of the model's own.
    const std::string* stem = nullptr;
    int holders = 0;
    int64_t last_suffix = 0;
  };

  std::unordered_map<std::string, Entry> names_;
};

// What the patches of one optimization share.
struct Workspace {
  Workspace(Model& target, const OptimizerOptions& chosen);

  Model& model;
  const OptimizerOptions& options;
  Inference inference;
  FoldBudget folds;
  NameSupply names;
  WeightStore weights;
  std::unordered_map<std::type_index, std::any> memos;
};

}  // namespace onnxhone

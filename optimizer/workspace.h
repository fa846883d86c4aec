#pragma once

#include <any>
#include <typeindex>
#include <unordered_map>

#include "interpreter/inference.h"
#include "optimizer/fold_budget.h"
#include "optimizer/name_supply.h"
#include "optimizer/optimize.h"
#include "optimizer/weight_store.h"

namespace onnxhone {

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

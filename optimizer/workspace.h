#pragma once

#include <any>
#include <typeindex>
#include <unordered_map>

#include "interpreter/inference.h"
#include "optimizer/optimize.h"
#include "optimizer/weight_store.h"

namespace onnxhone {

// What one fold may cost. The memory is for the largest weights; growth is limited apart from this.
inline constexpr RunLimits fold_limits{
    .multiply_adds = 10'000'000'000, .body_runs = 10'000, .bytes = int64_t{8} << 30};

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
  Evaluator evaluator;
  NameSupply names;
  WeightStore weights;
  std::unordered_map<std::type_index, std::any> memos;
};

}  // namespace onnxhone

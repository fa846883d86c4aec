#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/tensor.h"

namespace onnxhone {

// Bounds the memory that computed weights take, since a model may have all of its weights rewritten.
class WeightStore {
 public:
  explicit WeightStore(int64_t budget_bytes = int64_t{128} << 20) : budget_bytes_(budget_bytes) {}

  // The weight itself while those in memory fit the budget, and then a copy that lies in a temporary file.
  Tensor keep(Tensor weight);

 private:
  struct InMemory {
    std::weak_ptr<const void> owner;
    int64_t bytes;
  };

  int64_t budget_bytes_;
  std::vector<InMemory> in_memory_;
};

}  // namespace onnxhone

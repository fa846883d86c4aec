// How large the calls of local functions become when they are spelled out, as inference and inlining do.
#pragma once

#include <map>

#include "ir/model.h"

namespace onnxhone {

class CallSizes {
 public:
  explicit CallSizes(const Model& model) : model_(model) {}

  // The nodes of the function with all its calls spelled out. Infinite if these nest too deep. In floating
  // point, which does not wrap.
  double spelled_out(const Function& function, int depth = 0);
  // The nodes of the functions that `spelled_out` has met, each counted once.
  double stored() const { return stored_; }

 private:
  const Model& model_;
  std::map<const Function*, double> sizes_;
  double stored_ = 0;
};

// Fails with Unsupported if the calls that are each small enough to be spelled out are too large together.
void check_size_of_calls(const Model& model);

}  // namespace onnxhone

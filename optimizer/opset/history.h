#pragma once

#include <array>
#include <vector>

#include "optimizer/opset/changes.h"

namespace onnxhone::opset {

// The versions of the standard operators up to one opset, and the steps between them.
class History {
 public:
  explicit History(int opset);

  // Takes the node through each later version of its operator.
  void advance(Draft& draft);

 private:
  // The oldest first.
  const std::vector<Schema>& versions(Op op);
  // Null if `opset` has the latest.
  const Schema* version_after(Op op, int opset);
  // Null before the first.
  const Schema* version_at(Op op, int opset);

  int opset_;
  std::array<std::optional<std::vector<Schema>>, op_count> versions_;
  std::map<std::pair<Op, int>, Change::Convert> changes_;
};

}  // namespace onnxhone::opset

// Limits on the form of a model, which no flag lifts. docs/limits.md lists all limits.
#pragma once

#include <cstdint>

#include "ir/error.h"

namespace onnxhone {

// As in NumPy. A Gather of a tensor by itself doubles the rank, so results are held to it too.
inline constexpr int64_t max_rank = 64;
// In all graphs and functions of a file.
inline constexpr int64_t max_nodes_in_file = 2'000'000;
// As in ONNX's checker.
inline constexpr int64_t max_functions = 10'000;
// Sparse tensors are held dense in memory. This is for all those of a file together.
inline constexpr int64_t max_densified_bytes = int64_t{1} << 30;

inline void check_rank(int64_t rank) {
  if (rank > max_rank) unsupported("a rank of ", rank, " is past the limit of ", max_rank);
}

// The system refused memory, so raising a limit of ours would not help.
class OutOfMemory : public TooCostly {
 public:
  using TooCostly::TooCostly;
};

}  // namespace onnxhone

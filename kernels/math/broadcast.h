// Walks a result and the operands that broadcast to it, in parallel, whatever their element types.
#pragma once

#include <array>
#include <initializer_list>

#include "ir/function_ref.h"
#include "ir/tensor.h"

namespace onnxhone {

namespace tuned {
class Team;
}  // namespace tuned

inline constexpr int max_operands = 3;
using Operands = std::initializer_list<const Tensor*>;

// Elements of the result that lie together, seen as a matrix. Positions and strides count elements.
struct BroadcastBlock {
  struct Operand {
    int64_t first;
    int64_t row_stride;
    int64_t column_stride;  // 0 or 1

    int64_t at(int64_t row, int64_t column) const {
      return first + row * row_stride + column * column_stride;
    }
  };

  int64_t first;
  int64_t rows;
  int64_t columns;
  std::array<Operand, max_operands> operands;
};

// The operands must broadcast to the result's shape. `cost` is that of one element, as Team counts it.
void for_each_block(Operands operands, const Tensor& result, int64_t cost, const tuned::Team& team,
                    FunctionRef<void(const BroadcastBlock&)> body);

// `count` elements that lie together in the result and in each operand.
struct BroadcastRun {
  std::array<const void*, max_operands> operands;
  void* result;
  int64_t count;
};

// An operand that repeats along a run is spelled out in a buffer, so an operation needs just one loop per
// element type. Not for strings.
void for_each_run(Operands operands, Tensor& result, int64_t cost, const tuned::Team& team,
                  FunctionRef<void(const BroadcastRun&)> body);

}  // namespace onnxhone

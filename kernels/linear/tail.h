// The elementwise nodes that follow a product or a convolution. The kernel may do their work in its last
// step, while the result is still in registers. That gives the same bits as the nodes would.
#pragma once

#include <variant>
#include <vector>

#include "kernels/kernel_call.h"
#include "kernels/tuned/products.h"

namespace onnxhone {

struct Tail {
  struct Sum {
    const Datum* addend;
  };
  struct Clamp {
    double low, high;
  };
  using Operation = std::variant<Sum, Clamp>;

  // Each works on the result of the one before it.
  std::vector<Operation> operations;
  // How many of them, from the first on, the kernel has done.
  size_t taken = 0;
};

// Adds to `epilogue` as much of the call's tail as it can hold. `columns` is the length of the result's rows
// where the loop takes a bias for them, and else 0.
template <class T>
void take_tail(const KernelCall& call, int64_t columns, tuned::Epilogue<T>& epilogue);

}  // namespace onnxhone

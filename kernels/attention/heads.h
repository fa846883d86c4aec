#pragma once

#include "kernels/movement/copy.h"

namespace onnxhone {

// Elements of a tensor, seen as [batch, heads, length, size] without a copy. The last axis is contiguous.
struct Heads {
  Tensor tensor;
  View view;

  // From [batch, heads, length, size].
  static Heads of(Tensor tensor);
  // From [batch, length, heads * size].
  static Heads split(Tensor tensor, int64_t heads);
  // From the columns first, ..., first + width - 1 of [batch, length, columns].
  static Heads split(Tensor tensor, int64_t heads, int64_t first, int64_t width);
  // From either layout. `heads` counts only at rank 3.
  static Heads by_rank(Tensor tensor, int64_t heads);

  int64_t batch() const { return view.shape[0]; }
  int64_t count() const { return view.shape[1]; }
  int64_t length() const { return view.shape[2]; }
  int64_t size() const { return view.shape[3]; }
  int64_t token_stride() const { return view.strides[2]; }

  // The vector of one token in one head.
  template <class T>
  const T* at(int64_t item, int64_t head, int64_t token) const {
    return tensor.values<T>().data() + offset(item, head, token);
  }
  template <class T>
  T* writable_at(int64_t item, int64_t head, int64_t token) {
    return tensor.writable<T>().data() + offset(item, head, token);
  }

  // In memory as [batch, heads, length, size].
  Tensor dense(const KernelCall& call) const { return extracted(call, tensor, view); }

 private:
  int64_t offset(int64_t item, int64_t head, int64_t token) const {
    if (tensor.size() == 0) return 0;
    return view.offset + item * view.strides[0] + head * view.strides[1] + token * view.strides[2];
  }
};

// The tokens of `past`, which is dense or no tensor, followed by those of `recent`. They also become the
// result `output`, if the node has it.
Heads update_cache(KernelCall& call, const Tensor& past, const Heads& recent, int output);

}  // namespace onnxhone

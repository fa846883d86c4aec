#include "kernels/attention/heads.h"

#include <utility>

namespace onnxhone {

Heads Heads::of(Tensor tensor) {
  View view = View::whole(tensor.shape());
  return {std::move(tensor), std::move(view)};
}

Heads Heads::split(Tensor tensor, int64_t heads) {
  const int64_t width = tensor.dim(2);
  return split(std::move(tensor), heads, 0, width);
}

Heads Heads::split(Tensor tensor, int64_t heads, int64_t first, int64_t width) {
  const int64_t size = width / heads;
  View view{.shape = {tensor.dim(0), heads, tensor.dim(1), size},
            .strides = {tensor.dim(1) * tensor.dim(2), size, tensor.dim(2), 1},
            .offset = first};
  return {std::move(tensor), std::move(view)};
}

Heads Heads::by_rank(Tensor tensor, int64_t heads) {
  return tensor.rank() == 3 ? split(std::move(tensor), heads) : of(std::move(tensor));
}

Heads update_cache(KernelCall& call, const Tensor& past, const Heads& recent, int output) {
  if (!past) {
    if (call.has_output(output)) call.set_output(output, recent.dense(call));
    return recent;
  }
  const int64_t cached = past.dim(2);
  Shape shape = past.shape();
  shape[2] = checked_add(cached, recent.length());
  Heads all = Heads::of(call.temporary(past.type(), shape));
  copy_view(call, past, View::whole(past.shape()), all.tensor, all.view.sliced(2, 0, cached));
  copy_view(call, recent.tensor, recent.view, all.tensor, all.view.sliced(2, cached, recent.length()));
  if (call.has_output(output)) call.set_output(output, all.tensor);
  return all;
}

}  // namespace onnxhone

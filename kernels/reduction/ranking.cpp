// ArgMax, ArgMin, Hardmax and TopK: operators that pick elements by their order.
#include <bit>

#include "kernels/reduction/axes.h"
#include "kernels/reduction/family.h"
#include "kernels/tuned/team.h"

namespace onnxhone {
namespace {

// Calls `body(line, first)` for each line along the middle axis, with the position of its first element.
void for_each_line(const KernelCall& call, const AxisSplit& layout,
                   FunctionRef<void(int64_t line, int64_t first)> body) {
  call.team().parallel_for(layout.outer * layout.inner, 8 * layout.size, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line)
      body(line, line / layout.inner * layout.size * layout.inner + line % layout.inner);
  });
}

// A number that orders like `value`, so that one sort serves all types. NaN is above infinity.
template <class T>
uint64_t order_key(T value) {
  constexpr uint64_t sign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (value != value) return UINT64_MAX;
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);  // The sum turns -0 into 0.
    return (bits & sign) != 0 ? ~bits : bits | sign;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? sign : 0);
  }
}

// A NaN is both the largest and the least, as it is what ReduceMax and ReduceMin give.
template <class T>
int64_t extreme_index(const T* line, const AxisSplit& layout, bool largest, bool last) {
  const int64_t step = last ? -1 : 1;
  int64_t best = last ? layout.size - 1 : 0;
  T extreme = line[best * layout.inner];
  for (int64_t i = best + step; i >= 0 && i < layout.size && extreme == extreme; i += step) {
    const T value = line[i * layout.inner];
    if (largest ? value <= extreme : value >= extreme) continue;
    extreme = value;
    best = i;
  }
  return best;
}

void arg_shape(ShapeCall& call) {
  const Ints axes{resolve_axis(call.node().get<int64_t>("axis"), call.rank(0))};
  call.set_shape(0, reduced_shape(call.shape(0), axes, call.node().flag("keepdims")));
}

void arg_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const AxisSplit layout = split_at(x.shape(), call.node().get<int64_t>("axis"));
  require(layout.size > 0, "the axis is empty in the shape ", x.shape());
  const bool largest = call.node().is(Op::ArgMax);
  const bool last = call.node().flag("select_last_index");
  const std::span<int64_t> indices = call.output(0).writable<int64_t>();
  dispatch(numbers, x.type(), [&]<class T>() {
    const T* values = x.values<T>().data();
    for_each_line(call, layout, [&](int64_t line, int64_t first) {
      indices[line] = extreme_index(values + first, layout, largest, last);
    });
  });
}

void hardmax_kernel(KernelCall& call) {
  const AxisSplit layout = softmax_lines(call);
  dispatch(floats, call.input(0).type(), [&]<class T>() {
    const T* x = call.input(0).values<T>().data();
    const std::span<T> y = call.output(0).writable<T>();
    std::ranges::fill(y, 0);
    for_each_line(call, layout, [&](int64_t /*line*/, int64_t first) {
      y[first + extreme_index(x + first, layout, true, false) * layout.inner] = 1;
    });
  });
}

void top_k_shape(ShapeCall& call) {
  const Dims given = call.elements(call.opset() < 10 ? "k" : "K").value_or(Dims{Dim::unknown()});
  require(given.size() == 1, "K must be a single number, not ", given.size());
  const Dim& k = given.front();
  Dims shape = call.shape(0);
  Dim& size = shape[resolve_axis(call.node().get<int64_t>("axis"), call.rank(0))];
  require(!below(k, 0) && !below(size, k), "K is ", k, ", but the axis has ", size, " elements");
  size = k;
  call.set_shape(0, shape);
  call.set_shape(1, shape);
}

// All elements are compared, and the chosen ones sorted.
Dim top_k_work(const ShapeCall& call) {
  return product(call.shape(0)) * 30 + product(call.output_shape(0)) * 3000;
}

// An element's key and its index. Of equal elements, the first comes first.
using Candidate = std::pair<uint64_t, int64_t>;

void sort_first(std::span<Candidate> candidates, int64_t count) {
  const auto end = candidates.begin() + count;
  std::nth_element(candidates.begin(), end, candidates.end());
  std::sort(candidates.begin(), end);
}

// The results are sorted even where `sorted` leaves their order open.
void top_k_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = call.node().get<int64_t>("axis");
  const AxisSplit layout = split_at(x.shape(), axis);
  Tensor& top = call.output(0);
  Tensor top_indices = call.temporary(ElementType::int64, top.shape());
  const std::span<int64_t> indices = top_indices.writable<int64_t>();
  const int64_t k = top.dim(axis);
  const uint64_t flip = call.node().get<int64_t>("largest", 1) != 0 ? UINT64_MAX : 0;
  dispatch(numbers, x.type(), [&]<class T>() {
    const T* from = x.values<T>().data();
    T* to = top.writable<T>().data();
    for_each_line(call, layout, [&](int64_t line, int64_t first) {
      const std::span<Candidate> candidates = call.team().scratch<Candidate>(layout.size);
      for (int64_t i = 0; i < layout.size; ++i)
        candidates[i] = {order_key(from[first + i * layout.inner]) ^ flip, i};
      sort_first(candidates, k);
      for (int64_t i = 0; i < k; ++i) {
        const int64_t position = (line / layout.inner * k + i) * layout.inner + line % layout.inner;
        indices[position] = candidates[i].second;
        to[position] = from[first + candidates[i].second * layout.inner];
      }
    });
  });
  if (call.has_output(1)) call.set_output(1, std::move(top_indices));
}

}  // namespace

Operators ranking_operators() {
  return {
      {"ArgMax", arg_shape, arg_kernel},
      {"ArgMin", arg_shape, arg_kernel},
      {"Hardmax", same_shape_along_axis, hardmax_kernel},
      {.name = "TopK", .shape = top_k_shape, .kernel = top_k_kernel, .multiply_adds = top_k_work},
  };
}

}  // namespace onnxhone

// Operators that reduce.
#include "importers/lowering/pooling.h"

#include "importers/mxnet/family.h"

namespace onnxhone::importers::mxnet {
namespace {

Results pooling(Call& call) {
  require_channels_first(call);
  const Term x = call.input(0);
  const std::string kind = call.choice("pool_type", {"max", "avg", "sum"});
  const bool rounds_up = call.choice("pooling_convention", {"valid", "full"}) == "full";
  const bool counts_padding = call.flag("count_include_pad", true);
  if (call.flag("global_pool")) {
    call.ignore({"kernel", "stride", "pad"});
    if (kind == "sum") return reduce(Op::ReduceSum, x, axes_from(x, 2));
    return emit(kind == "max" ? Op::GlobalMaxPool : Op::GlobalAveragePool, {x});
  }
  const Ints kernel = call.ints("kernel");
  const Pooling window{.kernel = kernel,
                       .strides = call.per_axis("stride", std::ssize(kernel), 1),
                       .padding = call.per_axis("pad", std::ssize(kernel), 0),
                       .rounding = rounds_up ? Pooling::Rounding::up : Pooling::Rounding::down};
  if (kind == "max") return max_pool(x, window);
  return kind == "sum" ? sum_pool(x, window) : average_pool(x, window, counts_padding);
}

// Window i of `count` spans floor(i * size / count) to ceil((i + 1) * size / count).
std::vector<std::pair<int64_t, int64_t>> adaptive_windows(int64_t size, int64_t count) {
  // MXNet divides in float32, which finds the same bounds below this.
  constexpr int64_t exact_product = 1 << 24;
  require(size > 0 && count > 0 && count <= max_layer_outputs && size < exact_product / count,
          "we cannot translate ", count, " windows over a size of ", size);
  std::vector<std::pair<int64_t, int64_t>> windows;
  for (int64_t i = 0; i < count; ++i)
    windows.emplace_back(i * size / count, ((i + 1) * size + count - 1) / count);
  return windows;
}

// An axis whose windows differ in length or distance has each averaged on its own.
Results adaptive_average_pool(Call& call) {
  Term x = call.input(0);
  x.require_rank(4);
  const Ints counts = call.per_axis("output_size", 2, 1), ones(2, 1);
  if (counts == ones) return emit(Op::GlobalAveragePool, {x});
  Pooling regular{.kernel = ones, .strides = ones, .padding = Ints(2)};
  for (const int64_t axis : {2, 3}) {
    const auto windows = adaptive_windows(x.fixed_size(axis), counts[axis - 2]);
    const int64_t kernel = windows[0].second, stride = windows.size() > 1 ? windows[1].first : 1;
    bool is_regular = stride > 0;
    for (int64_t i = 0; i < std::ssize(windows); ++i)
      is_regular = is_regular && windows[i] == std::pair(i * stride, i * stride + kernel);
    if (is_regular) {
      regular.kernel[axis - 2] = kernel;
      regular.strides[axis - 2] = stride;
      continue;
    }
    Terms means;
    for (const auto& [start, end] : windows)
      means.push_back(reduce(Op::ReduceMean, slice(x, axis, start, end), {axis}));
    x = concat(means, axis);
  }
  return regular.kernel == ones ? x : average_pool(x, regular, false);
}

// MXNet has no scalars, so the result keeps one axis at least.
template <Op Reduction>
Results reduction(Call& call) {
  const Term x = call.input(0);
  Ints axes = count_up(x.rank());
  const Ints named = resolve_axes(call.ints("axis", Ints{}), x.rank());
  const bool excludes = call.flag("exclude");
  if (!named.empty())
    std::erase_if(axes, [&](int64_t axis) { return (std::ranges::count(named, axis) > 0) == excludes; });
  const Term result = reduce(Reduction, x, axes, call.flag("keepdims"));
  return result.rank() == 0 ? unsqueeze(result, {0}) : result;
}

}  // namespace

Converters pooling_converters() {
  return {{{"Pooling"}, pooling, {"p_value"}},
          {{"_contrib_AdaptiveAvgPooling2D"}, adaptive_average_pool},
          {{"mean"}, reduction<Op::ReduceMean>},
          {{"sum", "sum_axis"}, reduction<Op::ReduceSum>},
          {{"max", "max_axis"}, reduction<Op::ReduceMax>},
          {{"min", "min_axis"}, reduction<Op::ReduceMin>}};
}

}  // namespace onnxhone::importers::mxnet

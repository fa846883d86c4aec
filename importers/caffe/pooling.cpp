// Layers that reduce, or change the resolution.
#include "importers/lowering/pooling.h"

#include <cmath>

#include "importers/caffe/family.h"
#include "importers/lowering/resizing.h"

namespace onnxhone::importers::caffe {
namespace {

// Caffe has round_mode. The two flags come from forks.
bool rounds_up(Call& call) {
  const bool by_mode = call.choice("round_mode", {"CEIL", "FLOOR"}) == "CEIL";
  const bool by_flag = call.flag("ceil_mode", true), is_like_torch = call.flag("torch_pooling");
  return by_mode && by_flag && !is_like_torch;
}

Results pooling(Call& call) {
  call.expect("dilation", 1);
  const Term x = call.input(0);
  const int64_t count = x.rank() - 2;
  require(count > 0, "its input ", x.value().type(), " has no spatial axis");
  const bool is_max = call.choice("pool", {"MAX", "AVE"}) == "MAX", is_ceiled = rounds_up(call);
  Pooling window{.strides = spatial_field(call, "stride", "stride", count, 1),
                 .padding = spatial_field(call, "pad", "pad", count, 0)};
  const bool is_padded = std::ranges::max(window.padding) > 0;
  if (call.flag("global_pooling")) {
    require(!is_padded, "global pooling takes no padding");
    return emit(is_max ? Op::GlobalMaxPool : Op::GlobalAveragePool, {x});
  }
  window.kernel = spatial_field(call, "kernel_size", "kernel", count);
  if (is_ceiled) window.rounding = is_padded ? Pooling::Rounding::up_within_input : Pooling::Rounding::up;
  return is_max ? max_pool(x, window) : average_pool(x, window, true);
}

Results reduction(Call& call) {
  const Term x = call.input(0);
  const std::string operation = call.choice("operation", {"SUM", "ASUM", "SUMSQ", "MEAN"});
  const std::map<std::string, Op> ops{{"SUM", Op::ReduceSum},
                                      {"ASUM", Op::ReduceL1},
                                      {"SUMSQ", Op::ReduceSumSquare},
                                      {"MEAN", Op::ReduceMean}};
  return reduce(ops.at(operation), x, axes_from(x, call.integer("axis", 0)), false) * call.number("coeff", 1);
}

// The position comes as a float. Of equal elements the last wins.
Results arg_max(Call& call) {
  call.expect("top_k", 1);
  call.expect("out_max_val", 0);
  const Term x = call.input(0);
  const bool has_axis = call.has("axis");
  const Term position = emit(Op::ArgMax, {has_axis ? x : merge_axes(x, 1, -1)},
                             {{"axis", call.integer("axis", 1)}, {"select_last_index", int64_t{1}}});
  const Term number = cast(position, x.type());
  if (has_axis) return number;
  Sizes sizes(std::max<int64_t>(x.rank(), 3), 1);
  sizes[0] = 0;
  return reshape(number, sizes);
}

// From the forks for YOLO.
Results upsample(Call& call) {
  const double factor = call.number("scale");
  require(factor >= 1 && factor <= INT32_MAX && factor == std::floor(factor),
          "the scale must be a whole number");
  return enlarge(call.input(0), static_cast<int64_t>(factor), static_cast<int64_t>(factor));
}

}  // namespace

Converters pooling_converters() {
  return {
      {{"Pooling"}, pooling}, {{"Reduction"}, reduction}, {{"ArgMax"}, arg_max}, {{"Upsample"}, upsample}};
}

}  // namespace onnxhone::importers::caffe

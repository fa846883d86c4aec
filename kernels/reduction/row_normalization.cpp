// Layer, RMS, instance and group normalization. Each takes its statistics over a run of neighbouring
// elements. They are computed in float32 or float64, as the result is, whatever `stash_type` asks for.
#include "kernels/reduction/row_normalization.h"

#include "ir/convert.h"
#include "kernels/operands.h"
#include "kernels/reduction/axes.h"
#include "kernels/reduction/family.h"
#include "kernels/reduction/formulas.h"

namespace onnxhone {
namespace {

// The optional parts of tuned::RowNormalization, as tensors.
struct RowOptions {
  float epsilon = 0;
  bool centered = true;
  Tensor scale, bias, mean, inverse_deviation;
};

void normalize_rows(const KernelCall& call, int64_t rows, const Tensor& x, Tensor& y, RowOptions& options) {
  if (rows == 0) return;
  dispatch(floats, x.type(), [&]<class T>() {
    const auto data = [](Tensor& tensor) { return tensor ? tensor.writable<T>().data() : nullptr; };
    vector_loops_of<T>(call).normalize({.rows = rows,
                                        .size = x.size() / rows,
                                        .input = x.values<T>().data(),
                                        .output = data(y),
                                        .epsilon = options.epsilon,
                                        .centered = options.centered,
                                        .scale = data(options.scale),
                                        .bias = data(options.bias),
                                        .mean = data(options.mean),
                                        .inverse_deviation = data(options.inverse_deviation)},
                                       call.team());
  });
}

void layer_normalization_shape(ShapeCall& call) {
  Dims shape = call.shape(0);
  const int64_t axis = resolve_axis(call.node().get<int64_t>("axis"), call.rank(0));
  check_broadcasts_to(call.shape(1), shape);
  if (call.has_input(2)) check_broadcasts_to(call.shape(2), shape);
  call.set_shape(0, shape);
  std::fill(shape.begin() + axis, shape.end(), 1);
  for (int i = 1; i < call.node().output_count(); ++i) {
    const ElementType stash = element_type_from_code(call.node().get<int64_t>("stash_type"));
    require(is_ordinary_float(stash), "stash_type must be a floating-point type, not ", stash);
    call.set_type(i, Type::tensor(stash, shape));
  }
}

// Whether `parameter` is left out, or is one whole row of `x`: an element for each of the axes from `axis`
// on.
bool is_one_row(const Tensor& parameter, const Tensor& x, int64_t axis) {
  if (!parameter) return true;
  const int64_t row_rank = std::min(parameter.rank(), x.rank() - resolve_axis(axis, x.rank()));
  return parameter.size() == rows_from(x.shape(), axis).size &&
         parameter.size() == element_count(std::span(parameter.shape()).last(row_rank));
}

void layer_normalization_kernel(KernelCall& call) {
  normalize_layer(call, call.input(0), call.output_in_place({0}),
                  {.axis = call.node().get<int64_t>("axis"),
                   .epsilon = call.node().get<float>("epsilon"),
                   .centered = call.node().is(Op::LayerNormalization),
                   .scale = call.input(1),
                   .bias = optional_input(call, 2),
                   .mean_output = 1,
                   .inverse_deviation_output = 2});
}

// Before opset 21, GroupNormalization has a scale and a bias for each group, not for each channel.
bool scales_groups(const Node& node) { return node.is(Op::GroupNormalization) && node.opset() < 21; }

void group_normalization_shape(ShapeCall& call) {
  require(call.rank(0) >= 2, "the input must have rank 2 or more, not ", call.rank(0));
  const Dim& channels = call.shape(0)[1];
  const int64_t groups = call.node().get<int64_t>("num_groups", 1);
  require(groups > 0 && channels.constant().value_or(0) % groups == 0, "the ", channels,
          " channels do not split into ", groups, " groups");
  const Dims expected{scales_groups(call.node()) ? groups : channels};
  for (const int i : {1, 2}) {
    require(std::ranges::equal(call.shape(i), expected, std::not_fn(differ)),
            "the scale and the bias must have the shape ", expected, ", not ", call.shape(i));
  }
  same_shape(call);
}

// InstanceNormalization has a group for each channel.
void group_normalization_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Tensor& scale = call.input(1);
  Tensor& y = call.output_in_place({0});
  const int64_t samples = x.dim(0);
  const int64_t groups =
      call.node().is(Op::GroupNormalization) ? call.node().get<int64_t>("num_groups") : x.dim(1);
  RowOptions options{call.node().get<float>("epsilon")};
  normalize_rows(call, samples * groups, x, y, options);
  scale_and_shift(call, {samples, scale.size(), x.size() / samples / scale.size()}, y, scale, call.input(2),
                  y);
}

}  // namespace

void normalize_layer(KernelCall& call, const Tensor& input, Tensor& y, const LayerNormOptions& layer) {
  const Tensor x = converted(input, y.type());
  const auto statistic = [&](std::optional<int> output) {
    if (!output || !call.has_output(*output)) return Tensor();
    Tensor values = call.temporary(x.type(), call.output_shape(*output));
    call.set_output(*output, values);
    return values;
  };
  const bool fused = is_one_row(layer.scale, x, layer.axis) && is_one_row(layer.bias, x, layer.axis);
  RowOptions options{layer.epsilon,
                     layer.centered,
                     fused ? layer.scale : Tensor(),
                     fused ? layer.bias : Tensor(),
                     statistic(layer.mean_output),
                     statistic(layer.inverse_deviation_output)};
  normalize_rows(call, rows_from(x.shape(), layer.axis).outer, x, y, options);
  if (fused) return;
  y = combined(call, tuned::Binary::mul, std::move(y), layer.scale);
  if (layer.bias) y = combined(call, tuned::Binary::add, std::move(y), layer.bias);
}

Operators row_normalization_operators() {
  return {
      {"LayerNormalization", layer_normalization_shape, layer_normalization_kernel},
      {"RMSNormalization", layer_normalization_shape, layer_normalization_kernel},
      {"GroupNormalization", group_normalization_shape, group_normalization_kernel},
      {"InstanceNormalization", group_normalization_shape, group_normalization_kernel},
  };
}

}  // namespace onnxhone

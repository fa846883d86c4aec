// Conv and ConvTranspose.
#include "kernels/linear/convolution.h"

#include <map>

#include "kernels/linear/family.h"
#include "kernels/linear/matrix_product.h"
#include "kernels/linear/tail.h"
#include "kernels/linear/window.h"
#include "kernels/operands.h"
#include "kernels/tuned/build.h"

namespace onnxhone {
namespace {

int64_t checked_groups(const Node& node, const Dims& input, const Dims& weights) {
  require(input.size() >= 3, "the input must have a batch, channels and a spatial axis, but has the shape ",
          input);
  require(weights.size() == input.size(), "the input ", input, " and the weight ", weights,
          " differ in rank");
  const int64_t groups = node.get<int64_t>("group", 1);
  require(groups >= 1, "group is ", groups, ", but must be positive");
  const std::optional<int64_t> count = weights[0].constant();
  require(!count || *count % groups == 0, "the weight ", weights, " cannot be split into ", groups,
          " groups");
  return groups;
}

void check_channels(const Dim& given, const Dim& expected) {
  unify(given, expected, "the input has ", given, " channels, but the weight expects ", expected);
}

using SizeRule = Dims (*)(const Window&, std::span<const Dim>);

Dims result_shape(const Node& node, const Dims& input, const Dims& weights, const Dims* bias,
                  const Dim& channels, SizeRule size_rule) {
  require(!bias || (bias->size() == 1 && !differ(bias->front(), channels)), "the bias must have the shape [",
          channels, "]");
  const std::optional<Ints> kernel = to_constants(spatial_part(weights));
  if (!kernel && node.get<Ints>("kernel_shape", {}).empty()) {
    return image_shape(input[0], channels, Dims(input.size() - 2, Dim::unknown()));
  }
  return image_shape(input[0], channels,
                     size_rule(read_window(node, kernel.value_or(Ints{})), spatial_part(input)));
}

// The loops' view of a node's tensors. `axes` must outlive it.
template <class T>
tuned::Convolution<T> convolution_of(const Node& node, const WindowAxes& axes, const Tensor& input,
                                     const Tensor& weights, const Tensor& bias, Tensor& result) {
  const int64_t groups = node.get<int64_t>("group", 1);
  return {.batch = input.dim(0),
          .groups = groups,
          .input_channels = input.dim(1) / groups,
          .output_channels = result.dim(1) / groups,
          .window = axes,
          .input = input.values<T>().data(),
          .weights = stored_elements<T>(weights),
          .output = result.writable<T>().data(),
          .epilogue = {.row_bias = bias ? bias.values<T>().data() : nullptr}};
}

Window window_of(const Node& node, const Tensor& weights) {
  return read_window(node, spatial_part(weights.shape()));
}

// Null unless Winograd's method pays, and the node will run again with these weights.
template <class T>
const T* transformed_weights(const KernelCall& call, const tuned::Convolution<T>& convolution) {
  // The tile depends on the size of the input, which may change from run to run.
  struct Transforms {
    mutable std::map<int, Tensor> by_tile;
  };
  const tuned::ProductLoops<T>& loops = call.build().loops<T>().products;
  const int tile = loops.winograd_tile(convolution);
  const Transforms* kept = tile > 0 ? call.cached<Transforms>(1, [] { return Transforms{}; }) : nullptr;
  if (!kept) return nullptr;
  Tensor& transformed = kept->by_tile[tile];
  if (!transformed) {
    transformed = Tensor(element_type_of<T>(), {loops.transformed_size(convolution)});
    loops.transform_weights(convolution, transformed.writable<T>().data(), call.team());
  }
  return transformed.values<T>().data();
}

// Either of the input and the weight tells the rank of the other.
template <auto Rule>
void convolution_rule(ShapeCall& call) {
  const std::optional<Dims>& input = call.type(0).shape;
  const std::optional<Dims>& weights = call.type(1).shape;
  if (!input && !weights) return;
  const Dims unknown((input ? input : weights)->size(), Dim::unknown());
  const Dims* bias = call.has_input(2) && call.type(2).shape ? &call.shape(2) : nullptr;
  call.set_shape(0, Rule(call.node(), input ? *input : unknown, weights ? *weights : unknown, bias));
}

Dims transposed_shape(const Node& node, const Dims& input, const Dims& weights, const Dims* bias) {
  const int64_t groups = checked_groups(node, input, weights);
  check_channels(input[1], weights[0]);
  return result_shape(node, input, weights, bias, weights[1] * groups, transposed_output_sizes);
}

template <bool Transposed>
void convolution_kernel(KernelCall& call) {
  const Tensor& input = call.input(0);
  const Tensor& weights = call.input(1);
  const WindowAxes axes =
      (Transposed ? transposed_window_axes : window_axes)(window_of(call.node(), weights), input.shape());
  dispatch(floats, input.type(), [&]<class T>() {
    const tuned::ProductLoops<T>& loops = call.build().loops<T>().products;
    tuned::Convolution<T> convolution =
        convolution_of<T>(call.node(), axes, input, weights, optional_input(call, 2), call.output(0));
    take_tail(call, 0, convolution.epilogue);
    if (!Transposed) convolution.transformed_weights = transformed_weights(call, convolution);
    (Transposed ? loops.convolve_transposed : loops.convolve)(convolution, call.team());
  });
}

// Each element of a Conv's result, or of a ConvTranspose's input, meets one slice of the weight.
Dim slice_size(const ShapeCall& call) { return product(std::span(call.shape(1)).subspan(1)); }
Dim conv_work(const ShapeCall& call) { return product(call.output_shape(0)) * slice_size(call); }
Dim transposed_work(const ShapeCall& call) { return product(call.shape(0)) * slice_size(call); }

}  // namespace

Dims convolution_shape(const Node& node, const Dims& input, const Dims& weights, const Dims* bias) {
  const int64_t groups = checked_groups(node, input, weights);
  check_channels(input[1], weights[1] * groups);
  Dims result = result_shape(node, input, weights, bias, weights[0], output_sizes);
  // Runtimes refuse this, and the optimizer relies on it: see interpreter/least_sizes.h.
  require(!node.is(Op::Conv) || std::count(result.begin() + 2, result.end(), 0) == 0, "the input ", input,
          " has no room for a window");
  return result;
}

void convolve_into(const KernelCall& call, const Tensor& input, const Tensor& weights, const Tensor& bias,
                   Tensor& result) {
  const WindowAxes axes = window_axes(window_of(call.node(), weights), input.shape());
  dispatch(floats, input.type(), [&]<class T>() {
    call.build().loops<T>().products.convolve(
        convolution_of<T>(call.node(), axes, input, weights, bias, result), call.team());
  });
}

Operators convolution_operators() {
  constexpr Trait traits = Trait::reads_stored_weight | Trait::any_rank | Trait::takes_tail;
  return {
      {.name = "Conv",
       .shape = convolution_rule<convolution_shape>,
       .kernel = convolution_kernel<false>,
       .traits = traits,
       .multiply_adds = conv_work},
      {.name = "ConvTranspose",
       .shape = convolution_rule<transposed_shape>,
       .kernel = convolution_kernel<true>,
       .traits = traits,
       .multiply_adds = transposed_work},
  };
}

}  // namespace onnxhone

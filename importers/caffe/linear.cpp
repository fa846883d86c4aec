// Convolutions and products.
#include "importers/caffe/family.h"

namespace onnxhone::importers::caffe {
namespace {

Term bias_of(Call& call, int64_t outputs) {
  return call.flag("bias_term", true) ? call.constant(blob(call, 1, "bias", {outputs})) : Term();
}

// A layer with several bottoms applies the same weights to each.
Results convolution(Call& call) {
  const Term first = call.input(0);
  const int64_t count = first.rank() - 2, outputs = call.integer("num_output");
  require(count > 0, "its input ", first.value().type(), " has no spatial axis");
  if (resolve_axis(call.integer("axis", 1), first.rank()) != 1)
    unsupported("we translate only channels on axis 1");
  const bool is_transposed = call.layer().op == "Deconvolution";
  const bool is_depthwise = !is_transposed && call.layer().op != "Convolution";
  const int64_t groups = call.integer("group", is_depthwise ? first.fixed_size(1) : 1);
  require(groups > 0 && outputs % groups == 0, "its ", outputs, " outputs do not split into ", groups,
          " groups");

  const Ints kernel = spatial_field(call, "kernel_size", "kernel", count);
  Dims shape =
      is_transposed ? Dims{first.dim(1), outputs / groups} : Dims{outputs, floor_div(first.dim(1), groups)};
  shape.insert(shape.end(), kernel.begin(), kernel.end());
  const Term weight = call.constant(blob(call, 0, "weight", shape)), bias = bias_of(call, outputs);
  const Ints padding = spatial_field(call, "pad", "pad", count, 0);
  Ints pads = padding;
  pads.insert(pads.end(), padding.begin(), padding.end());
  const Attributes attributes{{"kernel_shape", kernel},
                              {"strides", spatial_field(call, "stride", "stride", count, 1)},
                              {"pads", pads},
                              {"dilations", call.per_axis("dilation", count, 1)},
                              {"group", groups}};
  Terms results;
  for (const Term& x : call.inputs())
    results.push_back(emit(is_transposed ? Op::ConvTranspose : Op::Conv, {x, weight, bias}, attributes));
  return results;
}

Results inner_product(Call& call) {
  const Term x = merge_axes(call.input(0), call.integer("axis", 1), -1);
  const int64_t outputs = call.integer("num_output");
  const bool is_by_input = call.flag("transpose");
  const Term weight = call.constant(
      blob(call, 0, "weight", is_by_input ? Dims{x.dim(-1), outputs} : Dims{outputs, x.dim(-1)}));
  return dense(x, weight, bias_of(call, outputs), !is_by_input);
}

}  // namespace

Converters linear_converters() {
  return {{{"Convolution", "ConvolutionDepthwise", "DepthwiseConvolution"}, convolution},
          {{"Deconvolution"}, convolution},
          {{"InnerProduct"}, inner_product}};
}

}  // namespace onnxhone::importers::caffe

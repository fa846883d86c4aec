// Weights, convolutions and products.
#include "importers/mxnet/family.h"

namespace onnxhone::importers::mxnet {
namespace {

Results variable(Call& call) { return call.constant(call.weight(0, "values")); }

Term bias_of(Call& call, int64_t outputs, bool is_absent_by_default) {
  return call.flag("no_bias", is_absent_by_default) ? Term() : call.input(2, "bias", {outputs});
}

struct Filter {
  explicit Filter(Call& call)
      : kernel(call.ints("kernel")),
        strides(call.per_axis("stride", count(), 1)),
        dilations(call.per_axis("dilate", count(), 1)),
        padding(call.per_axis("pad", count(), 0)),
        outputs(call.integer("num_filter")),
        groups(call.integer("num_group", 1)) {
    require_channels_first(call);
    call.input(0).require_rank(count() + 2);
    require(groups > 0 && outputs % groups == 0, "its ", outputs, " filters do not split into ", groups,
            " groups");
  }

  int64_t count() const { return std::ssize(kernel); }

  Term weight(Call& call, Dims channels) const {
    channels.insert(channels.end(), kernel.begin(), kernel.end());
    return call.input(1, "weight", channels);
  }

  Attributes attributes(const Ints& padding_after) const {
    Ints pads = padding;
    pads.insert(pads.end(), padding_after.begin(), padding_after.end());
    return {{"kernel_shape", kernel},
            {"strides", strides},
            {"dilations", dilations},
            {"pads", pads},
            {"group", groups}};
  }

  Ints kernel, strides, dilations, padding;
  int64_t outputs, groups;
};

Results convolution(Call& call) {
  const Filter filter(call);
  const Term x = call.input(0),
             weight = filter.weight(call, {filter.outputs, floor_div(x.dim(1), filter.groups)});
  return emit(Op::Conv, {x, weight, bias_of(call, filter.outputs, false)}, filter.attributes(filter.padding));
}

// `adj` gives back cells at the end that the padding took. A target shape decides both.
Results deconvolution(Call& call) {
  Filter filter(call);
  const Term x = call.input(0), weight = filter.weight(call, {x.dim(1), filter.outputs / filter.groups});
  Ints adjustments = call.per_axis("adj", filter.count(), 0), after, beyond;
  const Ints target = call.per_axis("target_shape", filter.count(), 0);
  const bool has_target = std::ranges::count(target, 0) < filter.count();
  for (int64_t i = 0; i < filter.count(); ++i) {
    if (has_target) {
      const Dim whole = Dim(x.fixed_size(i + 2) - 1) * filter.strides[i] +
                        (Dim(filter.kernel[i]) - 1) * filter.dilations[i];
      const int64_t excess = (whole + 1 - target[i]).constant().value();
      require(excess >= 0, "its target_shape ", target, " is too large");
      adjustments[i] = excess % 2;
      filter.padding[i] = excess / 2 + excess % 2;
    }
    require(filter.padding[i] >= 0 && adjustments[i] >= 0, "its pad and adj must not be negative");
    after.push_back(std::max<int64_t>(filter.padding[i] - adjustments[i], 0));
    beyond.push_back(std::max<int64_t>(adjustments[i] - filter.padding[i], 0));
  }
  Attributes attributes = filter.attributes(after);
  attributes.push_back({"output_padding", beyond});
  return emit(Op::ConvTranspose, {x, weight, bias_of(call, filter.outputs, true)}, std::move(attributes));
}

Results fully_connected(Call& call) {
  const Term x = call.flag("flatten", true) ? emit(Op::Flatten, {call.input(0)}) : call.input(0);
  const int64_t outputs = call.integer("num_hidden");
  const Term weight = call.input(1, "weight", {outputs, x.dim(-1)}), bias = bias_of(call, outputs, false);
  return dense(x, weight, bias, /*is_transposed=*/true);
}

}  // namespace

Converters linear_converters() {
  return {{{"null"}, variable},
          {{"Convolution", "Convolution_v1"}, convolution},
          {{"Deconvolution"}, deconvolution},
          {{"FullyConnected"}, fully_connected}};
}

}  // namespace onnxhone::importers::mxnet

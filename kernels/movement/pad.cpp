// Pad and CenterCropPad.
#include "kernels/movement/pad.h"

#include "ir/convert.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/family.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

std::string_view value_parameter(int opset) { return opset < 11 ? "value" : "constant_value"; }

// `given` is no tensor if the value is left out.
Tensor fill_value(const Tensor& given, ElementType type) {
  if (!given) return Tensor::zeros(type, {});
  require(given.size() == 1, "the constant value must have one element, not ", given.size());
  return converted(given, type).reshaped({});
}

template <class Call>
std::vector<PadAmount> amounts_for(const Call& call, int64_t rank) {
  const std::optional<Ints> axes = listed_axes(call, rank);
  if (!axes) return std::vector(rank, PadAmount{Dim::unknown(), Dim::unknown()});
  const Dims pads = listed(call, call.opset() < 2 ? "paddings" : "pads", 2 * axes->size());
  std::vector<PadAmount> amounts(rank);
  for (size_t i = 0; i < axes->size(); ++i) amounts[(*axes)[i]] = {pads[i], pads[axes->size() + i]};
  return amounts;
}

// One axis of the result: `kept` positions of the input, from `source_start` on, land at `start`.
struct PaddedAxis {
  int64_t size, start, kept, source_start;

  PaddedAxis(int64_t input_size, int64_t before, int64_t output_size)
      : size(output_size),
        start(std::clamp<int64_t>(before, 0, size)),
        source_start(-std::clamp<int64_t>(before, -input_size, 0)) {
    kept = std::min(input_size - source_start, size - start);
  }

  // Which of the kept positions, counted from 0, this position of the result shows. -1 for the constant.
  int64_t origin(int64_t position, PadMode mode) const {
    const int64_t at = position - start;
    if (at >= 0 && at < kept) return at;
    if (mode == PadMode::constant) return -1;
    require(kept > 0, "only the constant mode can pad an axis that has no elements");
    if (mode == PadMode::edge || kept == 1) return std::clamp<int64_t>(at, 0, kept - 1);
    const int64_t period = mode == PadMode::wrap ? kept : 2 * (kept - 1);
    const int64_t phase = (at % period + period) % period;
    return phase < kept ? phase : period - phase;
  }
};

using PaddedAxes = std::vector<PaddedAxis>;

// The amounts are constant.
PaddedAxes padded_axes(const Shape& input, const std::vector<PadAmount>& amounts, const Shape& output) {
  PaddedAxes axes;
  for (size_t i = 0; i < input.size(); ++i)
    axes.emplace_back(input[i], *amounts[i].before.constant(), output[i]);
  return axes;
}

// Fills positions [begin, end) on one axis of `region` from its kept ones: a copy for each straight run.
void repeat_into_border(const KernelCall& call, Tensor& y, const View& region, int64_t axis,
                        const PaddedAxis& padded, PadMode mode, int64_t begin, int64_t end) {
  while (begin < end) {
    const int64_t origin = padded.origin(begin, mode);
    const int64_t step = padded.origin(begin + 1, mode) - origin;
    int64_t count = 1;
    while (begin + count < end && padded.origin(begin + count, mode) == origin + count * step) ++count;
    copy_view(call, y, region.sliced(axis, padded.start + origin, count, step), y,
              region.sliced(axis, begin, count));
    begin += count;
  }
}

// Copies the kept box, then grows it to the full size, one axis after another.
void pad_into_output(KernelCall& call, const std::vector<PadAmount>& amounts, PadMode mode,
                     const Tensor& value) {
  const Tensor& x = call.input(0);
  if (std::ranges::all_of(amounts, [](const PadAmount& a) { return a.before == 0 && a.after == 0; }))
    return call.set_output(0, x);
  Tensor& y = call.output(0);
  const PaddedAxes axes = padded_axes(x.shape(), amounts, y.shape());
  View source = View::whole(x.shape());
  // Entry i is the part of the result that is kept on the first i axes, and whole on the others.
  std::vector<View> regions{View::whole(y.shape())};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    source = source.sliced(axis, axes[axis].source_start, axes[axis].kept);
    regions.push_back(regions.back().sliced(axis, axes[axis].start, axes[axis].kept));
  }
  copy_view(call, x, source, y, regions.back());
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const PaddedAxis& padded = axes[axis];
    const std::pair<int64_t, int64_t> borders[] = {{0, padded.start},
                                                   {padded.start + padded.kept, padded.size}};
    for (const auto& [begin, end] : borders) {
      if (mode == PadMode::constant) {
        fill_view(call, value, y, regions[axis].sliced(axis, begin, end - begin));
      } else {
        repeat_into_border(call, y, regions[axis], axis, padded, mode, begin, end);
      }
    }
  }
}

void pad_shape(ShapeCall& call) {
  Dims shape = call.shape(0);
  for (size_t axis = 0; const auto& [before, after] : pad_amounts(call)) {
    Dim& size = shape[axis++];
    size = size + before + after;
  }
  check_nonnegative(shape, "the padded sizes");
  call.set_shape(0, std::move(shape));
}

void pad_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const PadMode mode = pad_mode(call.node());
  const Tensor value = mode == PadMode::constant
                           ? fill_value(call.parameter(value_parameter(call.opset())), x.type())
                           : Tensor();
  pad_into_output(call, amounts_for(call, x.rank()), mode, value);
}

std::optional<Dims> pad_elements(const ShapeCall& call) {
  const std::optional<Shape> input = call.type(0).static_shape();
  const std::optional<Dims> elements = call.elements(0);
  const std::vector<PadAmount> amounts = pad_amounts(call);
  const Shape output = *call.output_type(0).static_shape();
  const auto is_constant = [](const PadAmount& amount) { return amount.before.is_constant(); };
  if (!input || !elements || element_count(output) == 0 || !std::ranges::all_of(amounts, is_constant))
    return std::nullopt;

  const PadMode mode = pad_mode(call.node());
  const std::string_view parameter = value_parameter(call.opset());
  Dim value = call.has(parameter) ? listed(call, parameter, 1)[0] : 0;
  const PaddedAxes axes = padded_axes(*input, amounts, output);
  const auto element_at = [&](const Ints& index) {
    int64_t position = 0;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const int64_t origin = axes[axis].origin(index[axis], mode);
      if (origin < 0) return value;
      position = position * (*input)[axis] + axes[axis].source_start + origin;
    }
    return (*elements)[position];
  };
  Dims padded;
  Ints index(output.size());
  do {
    padded.push_back(element_at(index));
  } while (next_index(index, output));
  return padded;
}

void center_crop_pad_shape(ShapeCall& call) {
  const Ints axes = *listed_axes(call, call.rank(0));
  const Dims sizes = listed(call, "shape", axes.size());
  check_nonnegative(sizes, "the sizes");
  Dims shape = call.shape(0);
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  call.set_shape(0, std::move(shape));
}

// An odd element is added to the end, or taken from it.
void center_crop_pad_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  std::vector<PadAmount> amounts;
  for (int64_t axis = 0; const int64_t size : call.output_shape(0)) {
    const int64_t growth = size - x.dim(axis++);
    amounts.push_back({growth / 2, growth - growth / 2});
  }
  pad_into_output(call, amounts, PadMode::constant, Tensor::zeros(x.type(), {}));
}

}  // namespace

PadMode pad_mode(const Node& node) {
  const std::string& mode = node.get<std::string>("mode");
  if (mode == "constant") return PadMode::constant;
  if (mode == "reflect") return PadMode::reflect;
  if (mode == "edge") return PadMode::edge;
  if (mode == "wrap") return PadMode::wrap;
  fail("the mode ", quote(mode), " is none of constant, reflect, edge and wrap");
}

std::vector<PadAmount> pad_amounts(const ShapeCall& call) { return amounts_for(call, call.rank(0)); }

Tensor pad_value(const ShapeCall& call) {
  const std::string_view parameter = value_parameter(call.opset());
  const Tensor given = call.constant(parameter);
  if (call.element_type(0) == ElementType::undefined || (!given && call.has(parameter))) return {};
  return fill_value(given, call.element_type(0));
}

Operators pad_operators() {
  return {
      {"Pad", pad_shape, pad_kernel, Trait::handles_half, pad_elements},
      {"CenterCropPad", center_crop_pad_shape, center_crop_pad_kernel, Trait::handles_half},
  };
}

}  // namespace onnxhone

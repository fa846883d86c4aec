// Operators that change the resolution of an image.
#include <cmath>

#include "importers/lowering/resizing.h"
#include "importers/mxnet/family.h"

namespace onnxhone::importers::mxnet {
namespace {

// The bilinear kind is a transposed convolution of each channel, with weights of its own.
Results upsampling(Call& call) {
  const Term x = call.input(0);
  const int64_t factor = call.integer("scale");
  require(factor > 0 && factor <= INT32_MAX, "the scale ", factor, " is not valid");
  if (call.choice("sample_type", {"nearest", "bilinear"}) == "nearest") return enlarge(x, factor, factor);
  const int64_t kernel = 2 * factor - factor % 2;
  return emit(Op::ConvTranspose, {x, call.input(1, "weight", {x.dim(1), 1, kernel, kernel})},
              {{"strides", Ints(2, factor)}, {"pads", Ints(4, factor / 2)}, {"group", x.fixed_size(1)}});
}

// BilinearResize2D keeps its sizes in 16 bits.
constexpr int64_t longest_side = INT16_MAX;

// MXNet multiplies in float32, and drops the fraction.
Term scaled(Term size, double given) {
  require(given > 0 && given <= longest_side, "the scale ", given, " is not valid");
  const auto scale = static_cast<float>(given);
  if (scale == std::floor(scale)) return size * scale;
  if (const std::optional<int64_t> known = Size(size).known(); known && *known <= INT32_MAX)
    return size.ints({static_cast<int64_t>(static_cast<float>(*known) * scale)});
  return cast(cast(size, ElementType::float32) * scale, ElementType::int64);
}

// `side` is height or width.
Term resized_side(Call& call, int64_t axis, const std::string& side) {
  const std::string mode = call.choice(
      "mode", {"size", "like", "odd_scale", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"});
  const std::string scale = "scale_" + side;
  call.ignore({side, scale});
  if (mode == "like") return size_of(call.input(1), axis);
  const Term size = size_of(call.input(0), axis);
  if (mode == "size") {
    // With one alone, MXNet does not do what its manual says.
    require(call.has("scale_height") == call.has("scale_width"),
            "it needs both scale_height and scale_width, or neither");
    return call.has(scale) ? scaled(size, call.number(scale)) : size.ints({call.integer(side, 1)});
  }
  const Term odd = emit(Op::Mod, {size, size.like(2)});
  if (mode == "odd_scale") return scaled(size - odd, call.number(scale)) + odd;
  const Term step = mode.starts_with("to_even") ? odd : odd.like(1) - odd;
  return mode.ends_with("up") ? size + step : size - step;
}

// A side of 1 takes the first element, however the corners are aligned.
Results bilinear_resize(Call& call) {
  const Term x = call.input(0);
  x.require_rank(4);
  const Sizes sides{resized_side(call, 2, "height"), resized_side(call, 3, "width")};
  for (const Size& side : sides) {
    const int64_t length = side.known().value_or(1);
    require(length > 0 && length <= longest_side, "the new size ", length, " is not from 1 to ",
            longest_side);
  }
  const char* coordinates = call.flag("align_corners", true) ? "align_corners" : "pytorch_half_pixel";
  return resize(x, sides[0], sides[1], {.mode = "linear", .coordinates = coordinates});
}

}  // namespace

Converters image_converters() {
  return {{{"UpSampling"}, upsampling, {"num_args", "num_filter", "multi_input_mode"}},
          {{"_contrib_BilinearResize2D"}, bilinear_resize}};
}

}  // namespace onnxhone::importers::mxnet

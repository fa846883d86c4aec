// The operators that early ONNX marked as experimental and then withdrew. Where their schemas left something
// open, onnxruntime decides.
#include "ir/convert.h"
#include "ir/function_body.h"
#include "kernels/extensions/family.h"
#include "kernels/extensions/schemaless.h"
#include "kernels/math/elementwise.h"
#include "kernels/movement/copy.h"
#include "kernels/movement/operands.h"

namespace onnxhone {
namespace {

void affine_kernel(KernelCall& call) {
  const float alpha = call.node().get<float>("alpha", 1);
  const float beta = call.node().get<float>("beta", 0);
  map_input(call, floats, [=](auto x) { return alpha * x + beta; });
}

void scale_kernel(KernelCall& call) {
  map_input(call, floats, [scale = call.node().get<float>("scale", 1)](auto x) { return scale * x; });
}

void thresholded_relu_kernel(KernelCall& call) {
  map_input(call, floats, [alpha = call.node().get<float>("alpha", 1)](auto x) { return x > alpha ? x : 0; });
}

// alpha * f(beta * x). Neither factor has a default.
template <tuned::Unary Function>
void scaled_function_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const auto factor = [&](std::string_view name) {
    return converted(Tensor::scalar(call.node().get<float>(name)), x.type());
  };
  Tensor& y = call.output_in_place({0});
  apply_tuned(call, tuned::Binary::mul, x, factor("beta"), y);
  apply_tuned(call, {Function}, y, y);
  apply_tuned(call, tuned::Binary::mul, y, factor("alpha"), y);
}

void same_image_shape(ShapeCall& call) {
  float_function_shape(call);
  require(call.rank(0) == 4, "the input must be [N,C,H,W], not ", call.shape(0));
}

void image_scaler_shape(ShapeCall& call) {
  same_image_shape(call);
  const int64_t count = std::ssize(call.node().get<Floats>("bias", {}));
  require(count == 0 || !differ(call.shape(0)[1], count), "the input has ", call.shape(0)[1],
          " channels, but the bias has ", count);
}

// scale * x + bias[channel]
void image_scaler_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  const Floats bias = call.node().get<Floats>("bias", {});
  Tensor& y = call.output_in_place({0});
  apply_tuned(call, tuned::Binary::mul, x,
              converted(Tensor::scalar(call.node().get<float>("scale", 1)), x.type()), y);
  if (bias.empty()) return;
  apply_tuned(call, tuned::Binary::add, y, converted(Tensor::of({x.dim(1), 1, 1}, bias), x.type()), y);
}

// The rows and the columns that a Crop keeps. "border" is left, top, right, bottom. "scale" is height, width,
// and takes the place of the last two borders.
struct Span {
  int64_t start;
  Dim count;
};

Span cropped(const Node& node, int64_t axis, const Dim& size) {
  const Ints& border = node.get<Ints>("border");
  const Ints scale = node.get<Ints>("scale", {});
  require(border.size() == 4 && std::ranges::min(border) >= 0,
          "the border must be 4 numbers, none negative, not ", border);
  require(scale.empty() || scale.size() == 2, "the scale must be a height and a width, not ", scale);
  const int64_t start = border[3 - axis];
  const Dim count = scale.empty() ? size - start - border[5 - axis] : scale[axis - 2];
  require(!below(count, 0) && !below(size, count + start), "the crop does not fit in axis ", axis,
          ", of size ", size);
  return {start, count};
}

void crop_shape(ShapeCall& call) {
  same_image_shape(call);
  Dims shape = call.shape(0);
  for (const int64_t axis : {2, 3}) shape[axis] = cropped(call.node(), axis, shape[axis]).count;
  call.set_shape(0, std::move(shape));
}

void crop_kernel(KernelCall& call) {
  const Tensor& x = call.input(0);
  View view = View::whole(x.shape());
  for (const int64_t axis : {2, 3}) {
    const auto [start, count] = cropped(call.node(), axis, x.dim(axis));
    view = view.sliced(axis, start, *count.constant());
  }
  call.set_output(0, extracted(call, x, view));
}

std::unique_ptr<Graph> dynamic_slice_body(const Node& node, std::span<const Type> /*input_types*/) {
  check_arity(node, {.required = {0, 1, 2}, .most_inputs = 4});
  return body_from_text(node, R"(<opset_import: ["" : 13]>
    DynamicSlice (data, starts, ends, axes) => (y) { y = Slice(data, starts, ends, axes) })");
}

// The statistics span the batch too, as they do in the standard operator of opset 9.
std::unique_ptr<Graph> mean_variance_body(const Node& node, std::span<const Type> input_types) {
  check_arity(node);
  const std::optional<Dims>& shape = input_types[0].shape;
  require(shape && shape->size() == 4, "the input must be [N,C,H,W], not ", input_types[0]);
  const std::string axes = node.flag("across_channels") ? "<axes = [0, 1, 2, 3]>" : "<axes = [0, 2, 3]>";
  const std::string nodes = node.get<int64_t>("normalize_variance", 1) != 0
                                ? "y = MeanVarianceNormalization" + axes + "(x)"
                                : "mean = ReduceMean" + axes + "(x) y = Sub(x, mean)";
  return body_from_text(node, R"(<opset_import: ["" : 13]> Normalize (x) => (y) {)" + nodes + "}");
}

// The attribute "shape" if there is no input. Else the input's shape or its elements, and then "extra_shape".
std::optional<Dims> filled_shape(const ShapeCall& call) {
  const Node& node = call.node();
  check_arity(node, {.required = {}});
  require(!call.has_input(0) || node.get<Ints>("shape", {}).empty(), "it has both an input and a shape");
  std::optional<Dims> shape = to_dims(node.get<Ints>("shape", {}));
  if (call.has_input(0) && node.flag("input_as_shape")) {
    const ElementType type = call.element_type(0);
    require(is_integer(type) || type == ElementType::undefined, "a shape must hold integers, not ", type);
    shape = call.elements(0);
  } else if (call.has_input(0)) {
    shape = call.type(0).shape;
  }
  if (!shape) return shape;
  for (const int64_t size : node.get<Ints>("extra_shape", {})) shape->emplace_back(size);
  check_nonnegative(*shape, "the sizes");
  return shape;
}

void constant_fill_shape(ShapeCall& call) {
  const int64_t* code = call.node().find<int64_t>("dtype");
  const ElementType type = code ? element_type_from_code(*code) : ElementType::float32;
  require(is_ordinary_float(type) || is_integer(type) || type == ElementType::boolean,
          "the result cannot be of type ", type);
  call.set_type(0, Type::tensor(type, filled_shape(call)));
}

void constant_fill_kernel(KernelCall& call) {
  Tensor& y = call.output(0);
  fill_view(call, converted(Tensor::scalar(call.node().get<float>("value", 0)), y.type()), y,
            View::whole(y.shape()));
}

void given_tensor_fill_shape(ShapeCall& call) {
  const std::optional<Dims> shape = filled_shape(call);
  const int64_t count = std::ssize(call.node().get<Floats>("values", {}));
  if (shape) unify(product(*shape), count, count, " values do not fill the shape ", *shape);
  const bool like_input = call.has_input(0) && !call.node().flag("input_as_shape");
  if (like_input) check_floats(call, {0});
  call.set_type(0, Type::tensor(like_input ? call.element_type(0) : ElementType::float32, shape));
}

void given_tensor_fill_kernel(KernelCall& call) { convert_into(call.parameter("values"), call.output(0)); }

}  // namespace

Operators experimental_operators() {
  return in_default_domain({
      {"Affine", float_function_shape, affine_kernel},
      {"Scale", float_function_shape, scale_kernel},
      {"ThresholdedRelu", float_function_shape, thresholded_relu_kernel},
      {"ScaledTanh", float_function_shape, scaled_function_kernel<tuned::Unary::tanh>},
      {"ParametricSoftplus", float_function_shape, scaled_function_kernel<tuned::Unary::softplus>},
      {"ImageScaler", image_scaler_shape, image_scaler_kernel},
      {"Crop", crop_shape, crop_kernel, Trait::moves_first_input},
      {.name = "DynamicSlice", .body = dynamic_slice_body},
      {.name = "MeanVarianceNormalization", .body = mean_variance_body},
      {"ConstantFill", constant_fill_shape, constant_fill_kernel, Trait::any_rank},
      {"GivenTensorFill", given_tensor_fill_shape, given_tensor_fill_kernel, Trait::any_rank},
  });
}

}  // namespace onnxhone
